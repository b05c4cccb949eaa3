"""A virtual environment. Its interpreter runs packages' code, so only the sandbox starts it."""

import os
import re
from collections.abc import Sequence
from importlib.metadata import distributions

from proctor._core.errors import SetupError
from proctor._core.requirements import pip_package
from proctor._roots.installer import PREPARE_COMMAND, Installer, InstallOptions
from proctor._roots.prepared import Installed
from proctor._roots.toolchains.toolchain import ask
from proctor._roots.uv import find_uv, index_settings

_DESCRIBE = "import sys; print(sys.version.split()[0]); print(sys._base_executable)"
_COMPILE = "import compileall; compileall.compile_dir('lib', quiet=2, workers=0)"
_PROGRESS = re.compile(r" ?(Resolved|Downloading|Building|Built|Prepared|Installed) ")


class Pip(Installer):
    kind = "pip"

    def __init__(self, requirements: Sequence[str], python: str, only_for: str | None) -> None:
        self._version, base = ask(python, "-I", "-S", "-c", _DESCRIBE).splitlines()
        if only_for and not self._version.startswith(f"{only_for}."):
            raise SetupError(
                f"This suite's packages are pinned for Python {only_for}, not {self._version}. "
                f"To build them, run: {PREPARE_COMMAND} --python python{only_for}\n"
                "Every command that grades them needs the same --python."
            )
        self._python = os.path.realpath(base)
        super().__init__(map(pip_package, requirements), f"Python {self._version}", self._python)

    def _install(self, install: InstallOptions) -> Installed:
        uv, (flags, env) = find_uv(), index_settings()
        self._run(install, uv, "venv", "--quiet", "--no-project", "--python", self._python, ".")
        own = self._own_files()
        self._run(
            install,
            uv,
            *("pip", "install", "--python", str(self.folder / "bin" / "python"), *flags),
            # With links, damage would reach uv's own cache, and so every later build.
            "--link-mode=copy",
            *(() if install.allow_scripts else ("--only-binary=:all:",)),
            *("--", *(package.wanted for package in self.packages)),
            env=env,
        )
        if changed := [name for name, now in self._own_files().items() if own.get(name) != now]:
            raise SetupError(f"Cannot use {self.title}: a package has replaced its {changed[0]}.")
        install.say("  Compiling to bytecode")
        self._run(install, self._python, "-I", "-S", "-W", "ignore", "-c", _COMPILE)
        found = distributions(path=list(map(str, self.folder.glob("lib/*/site-packages"))))
        versions = (f"{each.name.lower()}=={each.version}" for each in found)
        return Installed(self.folder, tuple(sorted(versions)))

    def _own_files(self) -> dict[str, object]:
        """What decides which program the environment's `python` is."""
        settings = self.folder / "pyvenv.cfg"
        return {
            "bin/python": (self.folder / "bin/python").resolve(),
            settings.name: settings.read_bytes(),
        }

    def _is_progress(self, line: str) -> bool:
        return bool(_PROGRESS.match(line.lstrip()))

    def _advice(self, said: str, install: InstallOptions) -> str:
        if install.allow_scripts or "wheel" not in said:
            return ""
        return (
            f"\nA package has no wheel for Python {self._version}. Choose another interpreter with "
            "--python, or add --allow-scripts, which runs the package's own build code."
        )
