"""How long a workspace takes to open, run `true` and close, beside a bare `bwrap true`."""

import statistics
import subprocess
import sys
import time

from proctor._core.job import Job, Limits
from proctor._sandbox import open_sandbox
from proctor._sandbox.workspace import Workspace
from proctor._trees.checkouts import checkout
from proctor._trees.trees import tree_of

ROUNDS = 25


def main():
    sandbox = open_sandbox("bubblewrap")
    small, large = (
        tree_of({f"d{n % 700}/f{n}.py": b"x = %d\n" % n * 500 for n in range(count)})
        for count in (10, 7000)
    )

    def start(tree):
        with checkout(tree, sandbox.user) as layer, Workspace(sandbox, [layer], Limits()) as opened:
            assert opened.exec(Job(("true",))).succeeded

    bare = ["bwrap", "--unshare-all", "--ro-bind", "/", "/", "true"]
    work = {
        "bwrap true": lambda: subprocess.run(bare, check=True),
        "10 files": lambda: start(small),
        "7,000 files": lambda: start(large),
    }
    times = {name: [] for name in work}
    for _ in range(ROUNDS):
        for name, each in work.items():
            started = time.perf_counter()
            each()
            times[name].append(time.perf_counter() - started)
    sandbox.close()
    peer, few, many = medians = list(map(statistics.median, times.values()))
    for name, seconds in zip(times, medians, strict=True):
        print(f"{name}: {seconds * 1000:.1f} ms, {seconds / peer:.1f} times bwrap")
    return many > 20 * peer or many > 1.3 * few


if __name__ == "__main__":
    sys.exit(main())
