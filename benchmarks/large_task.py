"""Grades a task with 1 GB of cases on a `proctor serve`, and shows what memory each side needs.

    python benchmarks/large_task.py [--megabytes 1024]

It exits 1 if the right answer fails, or if either side needs 200 MB.
"""

import argparse
import os
import re
import struct
import subprocess
import sys
import tempfile
import time
from contextlib import closing
from pathlib import Path

from peers import PROCTOR

from proctor._cache import blobs
from proctor._core.grade import GradingSettings, Submission
from proctor._core.task import PackedCases, Task
from proctor._graders.http_node import open_server

CASE_MB = 8


def large_task(megabytes):
    """Written case by case, so that the peak is that of sending it."""
    texts = (b"x" * (CASE_MB << 20), b"%d" % (CASE_MB << 20))
    case = b"".join(struct.pack("<Q", len(text)) + text for text in texts)
    count = megabytes // CASE_MB
    cases = PackedCases(blobs.put([case] * count), count, len(texts[1]))
    return Task("large", "", "python", packed=cases)


def peak_megabytes(pid):
    return int(re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{pid}/status").read_text())[1]) / 1024


def passes(url, task):
    with closing(open_server(url, GradingSettings())) as grading:
        grading.prepare([task])
        for state in ("lacks", "has"):
            started = time.monotonic()
            grade = grading.submit(Submission(task, "print(len(input()))", "solution")).result()
            print(f"The server {state} it: {grade.verdict} in {time.monotonic() - started:.1f} s")
            yield grade.passed


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--megabytes", type=int, default=1024)
    megabytes = parser.parse_args().megabytes
    command = [PROCTOR, "serve", "--port", "0"]
    with tempfile.TemporaryDirectory() as ours, tempfile.TemporaryDirectory() as theirs:
        os.environ.update(XDG_CACHE_HOME=ours, PROCTOR_TOKEN="")
        environment = os.environ | {"XDG_CACHE_HOME": theirs}
        with subprocess.Popen(command, env=environment, stderr=subprocess.PIPE) as server:
            try:
                url = re.search(r"http://\S+", server.stderr.readline().decode())[0]
                passed = list(passes(url, large_task(megabytes)))
                peaks = peak_megabytes("self"), peak_megabytes(server.pid)
            finally:
                server.terminate()
    print("Peak memory: {:.0f} MB in the client, and {:.0f} MB in the server".format(*peaks))
    sys.exit(not (all(passed) and max(peaks) < 200))


if __name__ == "__main__":
    main()
