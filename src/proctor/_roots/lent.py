"""Tools that are too large for the core install, and that pip fetches into the cache on demand."""

import sys
from importlib.util import find_spec
from pathlib import Path

from proctor._cache.builds import cached
from proctor._core.errors import SetupError
from proctor._roots.toolchains.toolchain import ask

PIP = (sys.executable, "-I", "-m", "pip")


def fetched(name: str, versions: str, lacking: str) -> Path:
    """The folder that it is installed in. `lacking` says what to do where there is no pip."""
    if not find_spec("pip"):
        raise SetupError(lacking)

    def fetch(folder: Path) -> None:
        only_it = ("--only-binary", ":all:", "--no-deps", "--no-user", name + versions)
        ask(*PIP, "install", "--quiet", "--target", folder, *only_it)

    return cached(name, (versions, sys.version_info[:2]), fetch)
