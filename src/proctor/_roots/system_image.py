"""An image that is run as a whole system. Images share the files of the layers that they share."""

import json
import os
import re
import shutil
import tarfile
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from proctor._core.errors import SetupError
from proctor._core.root import Root
from proctor._roots import layers
from proctor._roots.image import ROOT, STAGED, ImageInstaller
from proctor._roots.installer import InstallOptions
from proctor._roots.prepared import Installed, fill, folder_for, inspect, turn_at
from proctor._sandbox.inside.folder import is_real_folder
from proctor._sandbox.users import system_root

_CONFIGURATION = "configuration.json"
_BY_THE_KERNEL = ("dev", "proc")


class SystemImage(ImageInstaller):
    kind = "system"

    def added_to(self, root: Root) -> Root:
        image, own = super().added_to(root).image, _json(self.folder / _CONFIGURATION)
        assert image
        whole = replace(
            image,
            owners=str(self.folder / layers.OWNERS),
            user=own.get("User") or "",
            workdir=own.get("WorkingDir") or "",
            entrypoint=tuple(own.get("Entrypoint") or ()),
        )
        return replace(root, image=whole)

    def _to_download(self, listed: Sequence[Mapping[str, Any]]) -> list[Mapping[str, Any]]:
        """skopeo passes over a layer whose file is there, be it an empty one of that size."""
        # With zstd, all of the layers are read again.
        plain = [] if "zstd" in str(listed) else listed
        known = [each for each in plain if isinstance(inspect(_folder(each["digest"])), Installed)]
        for layer in known:
            (blob := self._blob(layer["digest"])).parent.mkdir(parents=True, exist_ok=True)
            blob.touch()
            os.truncate(blob, layer["size"])
        return [layer for layer in listed if layer not in known]

    def _unpack(self, install: InstallOptions) -> None:
        install.say("  Unpacking")
        self.folder.chmod(0o700)
        self._without_zstd(install)
        [listed] = _json(self.folder / STAGED / "index.json")["manifests"]
        manifest, keeper = _json(self._blob(listed["digest"])), system_root()
        root = self.folder / ROOT
        try:
            folders = [self._layer(each["digest"], keeper) for each in manifest["layers"]]
            owners = layers.assemble(folders, root, keeper)
        except (OSError, EOFError, tarfile.TarError) as error:
            raise SetupError(f"Cannot unpack {self.title}: {error}") from None
        for name in (*_BY_THE_KERNEL, "etc", "tmp", ""):
            if name in (*_BY_THE_KERNEL, "") or not is_real_folder(f"{root}/{name}"):
                layers.make_folder(f"{root}/{name}", 0o1777 if name == "tmp" else 0o755, keeper)
        own = _json(self._blob(manifest["config"]["digest"])).get("config") or {}
        (self.folder / _CONFIGURATION).write_text(json.dumps(own))
        (self.folder / layers.OWNERS).write_text(json.dumps(owners))
        shutil.rmtree(self.folder / STAGED)

    def _layer(self, digest: str, keeper: int | None) -> Path:
        folder = _folder(digest)

        def unpack() -> Installed:
            folder.chmod(0o700)
            layers.unpack(self._blob(digest), folder, keeper)
            return Installed(folder, (digest,))

        with turn_at(folder, lambda: None):
            if not isinstance(inspect(folder), Installed):
                fill(folder, unpack)
        return folder

    def _blob(self, digest: str) -> Path:
        if not re.fullmatch(r"\w+:\w+", digest):
            raise SetupError(f"Cannot use {self.title}: {digest!r:.80} is no digest.")
        return self.folder / STAGED / "blobs" / digest.replace(":", "/")


def _folder(digest: str) -> Path:
    return folder_for("layer", (digest, system_root()))


def _json(path: Path) -> Any:
    return json.loads(path.read_bytes())
