"""A `node_modules`."""

import json
from collections.abc import Sequence

from proctor._core.errors import SetupError
from proctor._core.requirements import npm_package
from proctor._roots.installer import Installer, InstallOptions
from proctor._roots.prepared import Installed
from proctor._roots.toolchains.node import node_toolchain
from proctor._roots.toolchains.toolchain import locate

# Spelled out, as the user's own configuration may say otherwise.
_LAYOUT = ("--global=false", "--package-lock", "--lockfile-version=3", "--bin-links")
# npm builds a dependency from git even when it ignores scripts.
_NO_SCRIPTS = ("--ignore-scripts", "--git=/bin/false")


class Npm(Installer):
    kind = "npm"

    def __init__(self, names: Sequence[str]) -> None:
        try:
            self.node = node_toolchain()
        except SetupError as error:
            raise _no_node(error) from None
        # Native modules are built for one major version.
        super().__init__(map(npm_package, names), self.node.version.partition(".")[0])

    def _install(self, install: InstallOptions) -> Installed:
        try:
            npm = locate("npm")
        except SetupError as error:
            raise _no_node(error) from None
        wanted = {package.name: package.wanted for package in self.packages}
        (self.folder / "package.json").write_text(json.dumps({"dependencies": wanted}))
        scripts = ("--ignore-scripts=false",) if install.allow_scripts else _NO_SCRIPTS
        self._run(install, npm, "install", "--no-audit", "--no-fund", *_LAYOUT, *scripts)
        locked = json.loads((self.folder / "package-lock.json").read_bytes())["packages"]
        # The lock also lists other platforms' packages.
        present = [
            (path.rpartition("node_modules/")[2], entry)
            for path, entry in locked.items()
            if path and "version" in entry and (self.folder / path).exists()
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
    return SetupError(
        f"An npm environment needs Node.js: {error}. Run: sudo apt install nodejs npm"
    )
