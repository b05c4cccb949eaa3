"""`proctor mine --limit 10` on public repositories, and whether what it keeps is valid.

python benchmarks/mining.py FOLDER CLONE [CLONE ...]
"""

import os
import subprocess
import sys
import time
from pathlib import Path

import proctor
from proctor._cache.entries import root

# The rows as they were written are tried again, at the cost of mining them.
CHECKED = int(os.environ.get("CHECKED", 10))


def megabytes():
    root().mkdir(parents=True, exist_ok=True)
    return int(subprocess.check_output(["du", "-sm", root()]).split()[0])


for clone in map(Path, sys.argv[2:]):
    out, size, started = Path(sys.argv[1], f"{clone.name}.yaml"), megabytes(), time.monotonic()
    mined = proctor.mine(clone, out, limit=10)
    minutes, grown = (time.monotonic() - started) / 60, megabytes() - size
    valid = 0
    if mined.kept:
        validation = proctor.validate(out, limit=CHECKED, quiet=True)
        valid = validation.n_tasks - len({each.task_id for each in validation.problems})
        for problem in validation.problems:
            print(f"  {problem.task_id}: {problem.message:.300}")
    print(
        f"{clone.name}: {len(mined.kept) + len(mined.dropped)} commits, {len(mined.kept)} kept, "
        f"{valid} of the first {CHECKED} valid, {minutes:.1f} min, {grown} MB. "
        f"Dropped: {mined.reasons}"
    )
    for each in mined.dropped:
        if each.detail:
            print(f"  {each.commit:.7} {each.reason}: {' '.join(each.detail.split()):.300}")
