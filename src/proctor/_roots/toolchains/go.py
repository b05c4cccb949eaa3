"""This machine's Go."""

import json
from pathlib import Path

from proctor._roots.toolchains.toolchain import ask, locate

# Without it, Go would download the version that a module names.
LOCAL = {"GOTOOLCHAIN": "local"}


def go_settings(own: Path | None = None) -> dict[str, str]:
    """What `go env` says, and under `GO` the program itself."""
    go = own or locate("go")
    return {**json.loads(ask(go, "env", "-json", env=LOCAL)), "GO": str(go)}
