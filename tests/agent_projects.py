"""A small project for agents to mend."""

import json

BROKEN = "def total(cents):\n    return sum(cents)\n"
MENDED = "def total(cents):\n    return sum(cents) * 6 // 5\n"
HIDDEN = "from shop import total\n\n\ndef test_tax():\n    assert total([100]) == 120\n"
MEND = "sed -i 's|sum(cents)|sum(cents) * 6 // 5|' shop.py"


def write_suite(folder, count=1, **keys):
    task = {
        "prompt": "Totals leave out the tax of 20%.",
        "files": {"shop.py": BROKEN},
        "hidden": {"test_shop.py": HIDDEN},
        "runner": "pytest",
    }
    tests = [{"name": f"tax{n or ''}", **task, **keys} for n in range(count)]
    (path := folder / "shop.json").write_text(json.dumps({"tests": tests}))
    return path
