"""Getting uv, and giving it pip's settings."""

import ast
import os
import shutil
import sysconfig
from pathlib import Path

from proctor._roots.lent import fetched, find_pip
from proctor._roots.toolchains.toolchain import ask

# Later ones win.
_SECTIONS = ("global", "install", ":env:")
_VARIABLES = {
    "index-url": "UV_INDEX_URL",
    "extra-index-url": "UV_EXTRA_INDEX_URL",
    "trusted-host": "UV_INSECURE_HOST",
    "cert": "SSL_CERT_FILE",
    "client-cert": "SSL_CLIENT_CERT",
    "proxy": "ALL_PROXY",
}


def find_uv() -> Path:
    """The user's own, or else one that pip fetches into the cache."""
    if found := shutil.which("uv", path=sysconfig.get_path("scripts")) or shutil.which("uv"):
        return Path(found).absolute()
    lacking = "A pip environment is built with uv. Install uv, and put it on PATH."
    return fetched("uv", ">=0.8,<1", lacking) / "bin" / "uv"


def index_settings() -> tuple[list[str], dict[str, str]]:
    """Flags and variables that send uv where pip would go. uv's own variables come first."""
    settings = _pip_settings()
    env = {ours: settings[theirs] for theirs, ours in _VARIABLES.items() if settings.get(theirs)}
    # pip has further values, which uv refuses.
    if settings.get("keyring-provider") in ("disabled", "subprocess"):
        env["UV_KEYRING_PROVIDER"] = settings["keyring-provider"]
    # pip trusts the system's certificates and this variable. uv trusts neither unless it is told.
    if bundle := os.environ.get("REQUESTS_CA_BUNDLE") or os.environ.get("CURL_CA_BUNDLE"):
        env.setdefault("SSL_CERT_FILE", bundle)
    env["UV_SYSTEM_CERTS"] = env["UV_NATIVE_TLS"] = "1"
    if "UV_EXTRA_INDEX_URL" in env:
        # pip chooses among all of its indexes, and uv would stop at the first with the name.
        env["UV_INDEX_STRATEGY"] = "unsafe-best-match"
    links = settings.get("find-links", "").split()
    flags = [f"--find-links={link}" for link in map(_absolute, links) if link]
    if settings.get("no-index", "").lower() in ("1", "true", "yes", "on"):
        flags.append("--no-index")
    return flags, {name: value for name, value in env.items() if name not in os.environ}


def _pip_settings() -> dict[str, str]:
    if not (pip := find_pip()):
        return {}
    lines = (line.partition("=") for line in ask(*pip, "config", "list").splitlines())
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
