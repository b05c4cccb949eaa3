"""Getting uv, which is too large for the core install, and giving it pip's settings."""

import ast
import os
import shutil
import sys
import sysconfig
from importlib.util import find_spec
from pathlib import Path

from proctor._cache.builds import cached
from proctor._core.errors import SetupError
from proctor._roots.toolchains.toolchain import ask

_REQUIREMENT = "uv>=0.8,<1"
_PIP = (sys.executable, "-I", "-m", "pip")
# Later ones win.
_SECTIONS = ("global", "install", ":env:")
_VARIABLES = {
    "index-url": "UV_INDEX_URL",
    "extra-index-url": "UV_EXTRA_INDEX_URL",
    "trusted-host": "UV_INSECURE_HOST",
    "cert": "SSL_CERT_FILE",
    "client-cert": "SSL_CLIENT_CERT",
    "proxy": "ALL_PROXY",
    "keyring-provider": "UV_KEYRING_PROVIDER",
}


def find_uv() -> Path:
    """The user's own, or else one that pip fetches into the cache."""
    if found := shutil.which("uv", path=sysconfig.get_path("scripts")) or shutil.which("uv"):
        return Path(found).absolute()
    if not find_spec("pip"):
        raise SetupError("A pip environment is built with uv. Install uv, and put it on PATH.")

    def fetch(folder: Path) -> None:
        only_uv = ("--only-binary", ":all:", "--no-deps", "--no-user", _REQUIREMENT)
        ask(*_PIP, "install", "--quiet", "--target", folder, *only_uv)

    return cached("uv", _REQUIREMENT, fetch) / "bin" / "uv"


def index_settings() -> tuple[list[str], dict[str, str]]:
    """Flags and variables that send uv where pip would go. uv's own variables come first."""
    settings = _pip_settings()
    env = {ours: settings[theirs] for theirs, ours in _VARIABLES.items() if settings.get(theirs)}
    if "UV_EXTRA_INDEX_URL" in env:
        # pip chooses among all of its indexes, and uv would stop at the first with the name.
        env["UV_INDEX_STRATEGY"] = "unsafe-best-match"
    links = settings.get("find-links", "").split()
    flags = [f"--find-links={link}" for link in map(_absolute, links) if link]
    if settings.get("no-index", "").lower() in ("1", "true", "yes", "on"):
        flags.append("--no-index")
    return flags, {name: value for name, value in env.items() if name not in os.environ}


def _pip_settings() -> dict[str, str]:
    if not find_spec("pip"):
        return {}
    lines = (line.partition("=") for line in ask(*_PIP, "config", "list").splitlines())
    given = {key: value for key, _, value in lines}
    return {
        key.removeprefix(f"{section}."): " ".join(ast.literal_eval(value).split())
        for section in _SECTIONS
        for key, value in given.items()
        if key.startswith(f"{section}.")
    }


def _absolute(link: str) -> str | None:
    """None for a folder that is not there, which pip passes over and uv refuses."""
    path = os.path.abspath(os.path.expanduser(link))
    return link if "://" in link else path if os.path.exists(path) else None
