"""Ubuntu 24.04 and later deny user namespaces to any program that has no profile for them."""

import os
import shutil
from contextlib import suppress
from pathlib import Path

_RESTRICTION = Path("/proc/sys/kernel/apparmor_restrict_unprivileged_userns")


def apparmor_fix() -> str:
    """Empty where AppArmor is not in the way."""
    with suppress(OSError):
        if _RESTRICTION.read_text().strip() == "1" and os.geteuid():
            program = os.path.realpath(shutil.which("bwrap") or "/usr/bin/bwrap")
            profile = f"abi <abi/4.0>, profile bwrap {program} flags=(unconfined) {{ userns, }}"
            return (
                "AppArmor denies bubblewrap its user namespaces. To allow them, run: "
                f"sudo apt install bubblewrap && echo '{profile}' | "
                "sudo tee /etc/apparmor.d/bwrap && sudo apparmor_parser -r /etc/apparmor.d/bwrap"
            )
    return ""
