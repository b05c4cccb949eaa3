"""The modules of a Go project, and the crates of a Rust one."""

import json
import platform
import tempfile
from dataclasses import replace
from pathlib import Path

from proctor._core.project import Source
from proctor._core.requirements import Package
from proctor._core.root import Root
from proctor._roots.installer import Installer, InstallOptions
from proctor._roots.prepared import Installed
from proctor._roots.projects.manifests import lay_out, manifests_in
from proctor._roots.toolchains.go import LOCAL, go_settings
from proctor._roots.toolchains.toolchain import locate
from proctor._trees.trees import read_tree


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
        files = manifests_in(self._source.files, ["go"])
        self._modules.mkdir()
        if "vendor/modules.txt" not in files and any(b"require" in text for text in files.values()):
            env = {**LOCAL, "GOMODCACHE": str(self._modules), "GOFLAGS": "-modcacherw"}
            # What the user has already downloaded needs no network, and no credentials.
            usual = go_settings(self._go)
            known = Path(usual["GOMODCACHE"], "cache", "download").absolute().as_uri()
            env["GOPROXY"] = f"{known},{usual['GOPROXY']}"
            with tempfile.TemporaryDirectory(prefix="proctor-") as name:
                project = lay_out(files, Path(name))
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
        # Cargo wants each target's file to exist. `.cargo` and `rust-toolchain` can name programs.
        files = {
            path: content if path.endswith(("Cargo.toml", "Cargo.lock")) else b""
            for path, content in read_tree(self._source.files).items()
            if path.endswith(("Cargo.toml", "Cargo.lock", ".rs"))
        }
        self._crates.mkdir()
        with tempfile.TemporaryDirectory(prefix="proctor-") as name:
            command = (locate("cargo"), "vendor", "--respect-source-config", "--versioned-dirs")
            self._run(install, *command, self._crates, cwd=lay_out(files, Path(name)))
        self._crates.mkdir(exist_ok=True)
        return Installed(self.folder, tuple(sorted(path.name for path in self._crates.iterdir())))
