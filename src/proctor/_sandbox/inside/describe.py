"""Says where an interpreter keeps its files. Another interpreter runs this as a script."""

import json
import site
import sys


def describe() -> "dict[str, list[str]]":
    user_site = [site.getusersitepackages()] if site.ENABLE_USER_SITE else []
    return {
        "executable": [sys.executable, getattr(sys, "_base_executable", sys.executable)],
        "version": [str(part) for part in sys.version_info[:3]],
        "prefixes": [sys.prefix, sys.base_prefix],
        "packages": [*site.getsitepackages(), *user_site],
        "user_base": [site.getuserbase()] if user_site else [],
    }


if __name__ == "__main__":
    sys.stdout.write(json.dumps(describe()))
