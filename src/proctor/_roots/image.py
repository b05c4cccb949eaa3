"""A container image, pulled or built and then unpacked, all with no daemon."""

import json
import os
import platform
import re
import resource
import shutil
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from proctor._core.errors import SetupError
from proctor._core.images import LAYOUT, Fingerprint, dockerfile_in, registry_name
from proctor._core.job import LOCAL_NAMES
from proctor._core.requirements import Package
from proctor._core.root import Image, Root
from proctor._roots.installer import Installer, InstallOptions
from proctor._roots.prepared import Installed
from proctor._roots.toolchains.toolchain import ask

ROOT, _FACTS = "root", "image.json"
# The layout that is unpacked, and its one tag.
STAGED, _TAG = "layout", "image"
_PROGRESS = re.compile(
    r"(\[\d+/\d+\] )?STEP \d|Copying |Getting image|Writing manifest|Storing sig"
)
_LOOPBACK = re.compile(r"(localhost|127(\.\d+){3}|\[::1\])(:\d+)?/")
_AMPLE = 16_384
_ARCHITECTURES = {"x86_64": "amd64", "aarch64": "arm64"}


class ImageInstaller(Installer):
    kind = "image"

    def __init__(self, name: str, files: str | None) -> None:
        """`files` is the fingerprint of a layout or of a Dockerfile's folder."""
        self._name, self._files = name, files
        self._architecture = _ARCHITECTURES.get(platform.machine(), platform.machine())
        super().__init__([Package(self.kind, str(files or name), True)], self._architecture)
        self.title = f"the image {name}"

    def added_to(self, root: Root) -> Root:
        settings = json.loads((self.folder / _FACTS).read_bytes())["Env"] or ()
        env = tuple(
            (name, value) for name, _, value in (s.partition("=") for s in settings) if name
        )
        return replace(root, image=Image(self._name, str(self.folder / ROOT), env))

    def _install(self, install: InstallOptions) -> Installed:
        staged = f"{LAYOUT}{STAGED}:{_TAG}"
        if self._files is None:
            digest = self._pull(install, staged)
        elif not isinstance(self._files, Fingerprint):
            raise SetupError(
                f"Cannot build {self.title}, as only its suite says where its files are. "
                "Run `proctor prepare` on that suite, on the machine that grades."
            )
        elif self._name.startswith(LAYOUT):
            tag = self._name.removeprefix(LAYOUT).partition(":")[2]
            self._require("skopeo")
            digest = self._copy(install, f"{LAYOUT}{self._files.folder}:{tag}".rstrip(":"), staged)
        else:
            digest = self._build(install, self._files.folder, staged)
        self._unpack(install)
        return Installed(self.folder, (f"{self._name.partition('@')[0]}@{digest}",))

    def _pull(self, install: InstallOptions, staged: str) -> str:
        self._require("skopeo")
        repository, version = registry_name(self._name)
        # As for Docker, a registry on this machine needs no TLS.
        flags = ["--tls-verify=false"] if _LOOPBACK.match(repository) else []
        # By its digest, as the tag may move meanwhile.
        digest: str = self._inspect(install, f"docker://{repository}{version}", *flags)["Digest"]
        if listed := self._layers_of(repository, digest, flags):
            new = self._to_download(listed)
            size = sum(layer["size"] for layer in new) / 1e6
            install.say(f"  Downloading {size:,.0f} MB: {len(new)} of its {len(listed)} layers")
        flags = [flag.replace("--", "--src-") for flag in flags]
        self._copy(install, f"docker://{repository}@{digest}", staged, *flags)
        return digest

    def _layers_of(self, repository: str, digest: str, flags: Sequence[str]) -> list[Any]:
        source = f"docker://{repository}@{digest}"
        manifest = json.loads(ask("skopeo", "inspect", "--raw", *flags, source))
        for each in manifest.get("manifests", ()):
            if each.get("platform", {}).get("architecture") == self._architecture:
                return self._layers_of(repository, each["digest"], flags)
        return list(manifest.get("layers", ()))

    def _to_download(self, listed: Sequence[Mapping[str, Any]]) -> list[Mapping[str, Any]]:
        return list(listed)

    def _copy(self, install: InstallOptions, source: str, staged: str, *flags: str) -> str:
        # It would otherwise compress what is about to be unpacked.
        usual = ("--remove-signatures", "--dest-oci-accept-uncompressed-layers")
        self._run(install, "skopeo", "copy", *usual, *flags, source, staged)
        return str(self._inspect(install, staged)["Digest"])

    def _build(self, install: InstallOptions, context: Path, staged: str) -> str:
        if not install.allow_scripts:
            raise SetupError(
                f"Cannot build {self.title}: a Dockerfile's steps run unconfined, as you. "
                "If you trust the suite, add --allow-scripts."
            )
        self._require("buildah", "skopeo")
        self._run(
            install,
            # Only Docker's format keeps a SHELL instruction.
            *("buildah", "bud", "--format=docker", *_ulimits(), f"--tag={staged}"),
            # With nothing to add, as after a lone FROM, it would write no image.
            *("--label=built-by=proctor", f"--file={dockerfile_in(context)}", context),
            env={"BUILDAH_ISOLATION": os.environ.get("BUILDAH_ISOLATION", "chroot")},
        )
        return str(self._inspect(install, staged)["Digest"])

    def _inspect(self, install: InstallOptions, source: str, *flags: str) -> dict[str, Any]:
        """It also leaves the facts in their file."""
        # It came with skopeo 1.5.1, and only saves a request.
        brief = ["--no-tags"] * ("--no-tags" in ask("skopeo", "inspect", "--help"))
        command = ("skopeo", "inspect", *brief, *flags, source)
        self._run(install, "sh", "-c", f'"$@" > {_FACTS}', "sh", *command)
        facts: dict[str, Any] = json.loads((self.folder / _FACTS).read_bytes())
        if (system := f"{facts['Os']}/{facts['Architecture']}") != f"linux/{self._architecture}":
            raise SetupError(
                f"Cannot use {self.title}: it is for {system}, not linux/{self._architecture}."
            )
        return facts

    def _without_zstd(self, install: InstallOptions) -> None:
        small = (
            path
            for path in self.folder.glob(f"{STAGED}/blobs/*/*")
            if path.stat().st_size < 1 << 20
        )
        if any(b"tar+zstd" in path.read_bytes() for path in small):
            # Debian 12's umoci refuses such layers.
            places = (f"{LAYOUT}{STAGED}:{_TAG}", f"dir:{STAGED}/plain")
            self._run(install, "skopeo", "copy", "--dest-decompress", *places)
            (self.folder / STAGED / "plain").rename(plain := self.folder / "plain")
            shutil.rmtree(self.folder / STAGED)
            self._run(install, "skopeo", "copy", "dir:plain", places[0])
            shutil.rmtree(plain)

    def _unpack(self, install: InstallOptions) -> None:
        install.say("  Unpacking")
        self._require("umoci")
        self._without_zstd(install)
        image = f"--image={STAGED}:{_TAG}"
        self._run(install, "umoci", "--log=error", "raw", "unpack", "--rootless", image, ROOT)
        shutil.rmtree(self.folder / STAGED)
        # So that jobs read the same files, whichever user they run as. Neither follows a link.
        self._run(install, "chmod", "-R", "u+w,a+rX,a-s,go-w", ROOT)
        # Through a named pipe, one job could talk to another.
        self._run(install, "find", ROOT, "-type", "p", "-delete")
        etc = self.folder / ROOT / "etc"
        if not os.path.lexists(etc):
            etc.mkdir()
        if etc.is_dir() and not etc.is_symlink():
            (etc / "hosts").unlink(missing_ok=True)
            (etc / "hosts").write_bytes(LOCAL_NAMES)
            for path, mode in ((etc, 0o755), (etc / "hosts", 0o644)):
                path.chmod(mode)

    def _require(self, *programs: str) -> None:
        if missing := " ".join(name for name in programs if not shutil.which(name)):
            raise SetupError(
                f"Cannot build {self.title}, for lack of: {missing}. "
                f"To install that: sudo apt install {missing}"
            )

    def _is_progress(self, line: str) -> bool:
        return bool(_PROGRESS.match(line))

    def _advice(self, said: str, install: InstallOptions) -> str:
        if "/etc/subuid" in said:
            return (
                "\nTo build as an ordinary user, install uidmap and give the account a range of "
                "ids: sudo usermod --add-subuids 200000-265535 --add-subgids 200000-265535 $USER"
            )
        if "short-name" in said:
            return "\nAfter FROM, give the image's registry too, as in docker.io/library/golang."
        if self._files is None and not {":", "/"} & set(self._name):
            return f"\nIt was taken for a registry's name, as the suite has no folder {self._name}."
        return ""


def _ulimits() -> Iterator[str]:
    """buildah's defaults are above the limits of many machines."""
    for name, kind in (("nofile", resource.RLIMIT_NOFILE), ("nproc", resource.RLIMIT_NPROC)):
        most = resource.getrlimit(kind)[1]
        yield f"--ulimit={name}={most if 0 < most < _AMPLE else _AMPLE}"
