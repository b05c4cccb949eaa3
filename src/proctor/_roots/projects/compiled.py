"""The modules of a Go project, and the crates of a Rust one."""

import json
import platform
from dataclasses import replace
from pathlib import Path

from proctor._cache.scratch import temporary_folder
from proctor._core.project import Ecosystem, Source
from proctor._core.requirements import Package
from proctor._core.root import Root
from proctor._roots.installer import Installer, InstallOptions
from proctor._roots.prepared import Installed
from proctor._roots.projects.manifests import MARKS, lay_out, skeleton
from proctor._roots.toolchains.go import LOCAL, go_settings
from proctor._roots.toolchains.toolchain import locate


class GoModules(Installer):
    kind = "go"

    def __init__(self, source: Source, go: Path | None) -> None:
        super().__init__([Package("project", source.manifests, True)], platform.machine())
        self._source, self._go, self._modules = source, go, self.folder / "modules"
        self.title = "the project's Go modules"

    def added_to(self, root: Root) -> Root:
        env = (*root.env, ("GOMODCACHE", str(self._modules)))
        return replace(root, readable=(*root.readable, str(self.folder)), env=env)

    def _install(self, install: InstallOptions) -> Installed:
        self._modules.mkdir()
        for files in _skeletons(self._source, "go"):
            if "vendor/modules.txt" in files or not any(b"require" in t for t in files.values()):
                continue
            env = {**LOCAL, "GOMODCACHE": str(self._modules), "GOFLAGS": "-modcacherw"}
            # What the user has already downloaded needs no network, and no credentials.
            usual = go_settings(self._go)
            known = Path(usual["GOMODCACHE"], "cache", "download").absolute().as_uri()
            env["GOPROXY"] = f"{known},{usual['GOPROXY']}"
            with temporary_folder() as folder:
                project = lay_out(files, folder)
                self._run(install, usual["GO"], "mod", "download", env=env, cwd=project)
        archives = self._modules / "cache" / "download"
        found = (str(path.relative_to(archives)) for path in archives.rglob("*.zip"))
        return Installed(self.folder, tuple(sorted(p[:-4].replace("/@v/", "@") for p in found)))


class Crates(Installer):
    kind = "cargo"

    def __init__(self, source: Source) -> None:
        super().__init__([Package("project", source.manifests, True)], platform.machine())
        self._source, self._crates = source, self.folder / "crates"
        self.title = "the project's crates"

    def added_to(self, root: Root) -> Root:
        sources = (
            'source.crates-io.replace-with = "prepared"\n'
            f"source.prepared.directory = {json.dumps(str(self._crates))}"
        )
        env = (*root.env, ("SOURCES", sources))
        return replace(root, readable=(*root.readable, str(self.folder)), env=env)

    def _install(self, install: InstallOptions) -> Installed:
        self._crates.mkdir()
        with temporary_folder() as folder:
            project, *earlier = (
                lay_out(files, folder / str(at))
                for at, files in enumerate(_skeletons(self._source, "rust"))
            )
            command = (locate("cargo"), "vendor", "--respect-source-config", "--versioned-dirs")
            also = (f"--sync={each / 'Cargo.toml'}" for each in earlier)
            self._run(install, *command, *also, self._crates, cwd=project)
        self._crates.mkdir(exist_ok=True)
        return Installed(self.folder, tuple(sorted(path.name for path in self._crates.iterdir())))


def _skeletons(source: Source, kind: Ecosystem) -> list[dict[str, bytes]]:
    """Without `.cargo` and `rust-toolchain`, which can name programs."""
    found = [skeleton(tree, kind) for tree in (source.files, source.earlier) if tree]
    return [found[0], *(files for files in found[1:] if MARKS[kind] & files.keys())]
