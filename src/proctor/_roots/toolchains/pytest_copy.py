"""Lending Proctor's own pytest to another interpreter, which may have none."""

import functools
import os
import shutil
import sys
from importlib.metadata import Distribution, distribution
from pathlib import Path

from proctor._cache.builds import cached
from proctor._roots.toolchains.toolchain import ask

# All are pure Python. The last three are for older interpreters.
_PACKAGES = (
    *("pytest", "pytest-asyncio", "pytest-mock", "iniconfig", "packaging", "pluggy", "pygments"),
    *("exceptiongroup", "tomli", "typing-extensions"),
)
_LENDER = "lend_pytest.py"


@functools.cache
def _installed() -> list[Distribution]:
    return list(map(distribution, _PACKAGES))


def pytest_for(python: str) -> Path | None:
    """A module that puts the copy last on the path, so that the interpreter's own packages win."""
    if python == sys.executable:
        return None
    # A virtual environment's own interpreter would run its packages' code, unconfined.
    python, packages = os.path.realpath(python), _installed()

    def copy(folder: Path) -> None:
        for file in (file for package in packages for file in package.files or ()):
            if file.parts[0] != ".." and file.suffix not in (".pyc", ".so"):
                (folder / file).parent.mkdir(parents=True, exist_ok=True)
                shutil.copyfile(file.locate(), folder / file)
        (folder / _LENDER).write_text(f"import sys\nsys.path.append({str(folder)!r})\n")
        ask(
            python,
            "-I",
            "-c",
            "import compileall; compileall.compile_dir('.', quiet=2)",
            cwd=folder,
        )

    return cached("pytest", (python, [package.version for package in packages]), copy) / _LENDER
