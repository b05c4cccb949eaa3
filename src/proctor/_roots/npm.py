"""A `node_modules`."""

import json
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from proctor._core.errors import MissingToolError, SetupError
from proctor._core.requirements import Package, npm_package
from proctor._core.root import SYSTEM_PATH, Root
from proctor._roots.installer import Installer, InstallOptions
from proctor._roots.prepared import Installed
from proctor._roots.toolchains.node import node_toolchain, package_links
from proctor._roots.toolchains.toolchain import locate

# Spelled out, as the user's own configuration may say otherwise.
_LAYOUT = ("--global=false", "--package-lock", "--lockfile-version=3", "--bin-links")
# npm builds a dependency from git even when it ignores scripts.
_NO_SCRIPTS = ("--ignore-scripts", "--git=/bin/false")


class Npm(Installer):
    kind = "npm"

    def __init__(self, names: Sequence[str], key: str = "") -> None:
        """`key` is for whatever else decides its packages."""
        try:
            self.node = node_toolchain()
        except SetupError as error:
            raise _no_node(error) from None
        # Native modules are built for one major version.
        packages = [*map(npm_package, names), *[Package("project", key, True)] * bool(key)]
        super().__init__(packages, self.node.version.partition(".")[0])

    def added_to(self, root: Root) -> Root:
        modules = self.folder / "node_modules"
        root = self._with_node(root, modules)
        return replace(root, links=tuple(package_links(modules).items()))

    def _with_node(self, root: Root, modules: Path) -> Root:
        node = str(self.node.programs["node"].parent)
        path = (*root.path, str(modules / ".bin"), *[node] * (node not in SYSTEM_PATH))
        readable = (*root.readable, str(self.folder), *self.node.readable)
        return replace(
            root, readable=readable, path=path, env=(*root.env, ("NODE_PATH", str(modules)))
        )

    def _install(self, install: InstallOptions) -> Installed:
        wanted = {package.name: package.wanted for package in self.packages}
        (self.folder / "package.json").write_text(json.dumps({"dependencies": wanted}))
        self._npm(install, self.folder, "install")
        return self._installed(self.folder, install)

    def _npm(self, install: InstallOptions, folder: Path, *arguments: str) -> None:
        try:
            npm = locate("npm")
        except SetupError as error:
            raise _no_node(error) from None
        scripts = ("--ignore-scripts=false",) if install.allow_scripts else _NO_SCRIPTS
        usual = ("--no-audit", "--no-fund", "--loglevel=http", "--include=dev", *_LAYOUT, *scripts)
        self._run(install, npm, *arguments, *usual, cwd=folder)

    def _installed(self, folder: Path, install: InstallOptions) -> Installed:
        # npm's own record of what it has laid out.
        record = folder / "node_modules" / ".package-lock.json"
        locked = json.loads(record.read_bytes())["packages"] if record.exists() else {}
        # The lock also lists other platforms' packages.
        present = [
            (path.rpartition("node_modules/")[2], entry)
            for path, entry in locked.items()
            if path and "version" in entry and (folder / path).exists()
        ]
        versions = {f"{name}@{entry['version']}" for name, entry in present}
        scripted = {name for name, entry in present if entry.get("hasInstallScript")}
        skipped = () if install.allow_scripts else tuple(sorted(scripted))
        return Installed(self.folder, tuple(sorted(versions)), skipped)

    def _is_progress(self, line: str) -> bool:
        return line.startswith("added ")

    def _advice(self, said: str, install: InstallOptions) -> str:
        return "\nA dependency comes from git, which needs --allow-scripts." * (
            "/bin/false" in said
        )


def _no_node(error: SetupError) -> SetupError:
    return MissingToolError(
        f"An npm environment needs Node.js: {error}. Run: sudo apt install nodejs npm"
    )
