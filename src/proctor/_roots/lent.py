"""Tools that are too large for the core install, and that are fetched into the cache on demand."""

import shutil
import sys
from contextlib import suppress
from functools import cache
from pathlib import Path

from proctor._cache.builds import cached
from proctor._core.errors import MissingToolError, SetupError
from proctor._roots.toolchains.toolchain import ask


@cache
def find_pip() -> tuple[str, ...]:
    """Empty if there is none. uv makes environments with no pip, from a Python that may have it."""
    for python in dict.fromkeys((sys.executable, vars(sys)["_base_executable"])):
        with suppress(SetupError):
            ask(python, "-I", "-c", "import pip")
            return python, "-I", "-m", "pip"
    return ()


def fetched(name: str, versions: str, lacking: str) -> Path:
    """The folder that it is installed in. `lacking` says what to do where nothing can fetch it."""

    def fetch(folder: Path) -> None:
        if pip := find_pip():
            command = (*pip, "install", "--no-user")
        elif uv := shutil.which("uv"):
            command = (uv, "pip", "install", "--python", sys.executable)
        else:
            raise MissingToolError(lacking)
        only_it = ("--only-binary", ":all:", "--no-deps", name + versions)
        ask(*command, "--quiet", "--target", folder, *only_it)

    return cached(name, (versions, sys.version_info[:2]), fetch)
