"""A virtual environment. Its interpreter runs packages' code, so only the sandbox starts it."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import replace
from importlib.metadata import distributions

from proctor._core.errors import SetupError
from proctor._core.requirements import Package, pip_package
from proctor._core.root import Root
from proctor._roots.installer import Installer, InstallOptions
from proctor._roots.prepared import Installed
from proctor._roots.pythons import Python
from proctor._roots.uv import find_uv, index_settings

_COMPILE = "import compileall; compileall.compile_dir('lib', quiet=2, workers=0)"
_PROGRESS = re.compile(r" ?(Resolved|Downloading|Building|Built|Prepared|Installed) ")


class Pip(Installer):
    kind = "pip"

    def __init__(self, requirements: Sequence[str], python: Python, key: str = "") -> None:
        """`key` is for whatever else decides its packages."""
        self._python = python
        packages = [*map(pip_package, requirements), *[Package("project", key, True)] * bool(key)]
        self._asked = [package.wanted for package in sorted(set(map(pip_package, requirements)))]
        super().__init__(packages, f"Python {python.version}", python.program)

    def added_to(self, root: Root) -> Root:
        readable, path = (*root.readable, str(self.folder)), (str(self.folder / "bin"), *root.path)
        python = self._python.program
        return replace(root, python=python, venv=self.folder, readable=readable, path=path)

    def _install(self, install: InstallOptions) -> Installed:
        python = self._python.program
        self._run(install, find_uv(), "venv", "--quiet", "--no-project", "--python", python, ".")
        own = self._own_files()
        self._fill(install)
        if changed := [name for name, now in self._own_files().items() if own.get(name) != now]:
            raise SetupError(f"Cannot use {self.title}: a package has replaced its {changed[0]}.")
        install.say("  Compiling to bytecode")
        self._run(install, python, "-I", "-S", "-B", "-W", "ignore", "-c", _COMPILE)
        found = distributions(path=list(map(str, self.folder.glob("lib/*/site-packages"))))
        versions = (
            f"{each.name.lower()}=={each.version}" for each in found if each.metadata["Name"]
        )
        return Installed(self.folder, tuple(sorted(versions)))

    def _fill(self, install: InstallOptions) -> None:
        self._add(install, self._asked)

    def _add(self, install: InstallOptions, requirements: Iterable[str], *more: str) -> None:
        """`more` are flags."""
        if not (wanted := list(dict.fromkeys(requirements))):
            return
        outside = [each.name for each in map(pip_package, wanted) if not each.from_registry]
        self._check_trust(outside, install)
        flags, env = index_settings()
        self._run(
            install,
            find_uv(),
            *("pip", "install", "--python", str(self.folder / "bin" / "python"), *flags, *more),
            # With links, damage would reach uv's own cache, and so every later build.
            "--link-mode=copy",
            *(() if install.allow_scripts else ("--only-binary=:all:",)),
            *("--", *wanted),
            env=env,
        )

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
            f"\nA package has no wheel for Python {self._python.version}. Name another under "
            "`python` in the environment, or add --allow-scripts, which runs the package's own "
            "build code."
        )
