"""Grades HumanEval samples on a two-node Ray cluster, killing one node in mid-run.

    python benchmarks/ray_node_loss.py [SAMPLES]

It prints how the verdicts compare with this machine's, and exits 1 if any is lost or different.
The node that is left must then take a task's blob, and stop a sample that is cancelled.
Ray probes outside addresses, so everything runs in new network and process namespaces.
"""

import json
import os
import secrets
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import closing, redirect_stdout, suppress
from pathlib import Path

import psutil
from peers import DATA, ENVIRONMENT, PROCTOR

import proctor
from proctor._core.grade import GradingSettings, Submission
from proctor._core.project import Project
from proctor._core.task import Case, Task
from proctor._graders.ray_nodes import open_cluster
from proctor._store import read_record
from proctor._tasks.packing import packed
from proctor._trees.trees import tree_of

QWEN = DATA / "samples" / "humaneval.qwen3-0.6b.jsonl.gz"
HEAD = "127.0.0.1:6379"
SLEEP = ["/bin/sleep", "100"]
LIMITS = ("timeout", "memory_limit")
NAMESPACES = "--map-current-user --keep-caps --net --pid --fork --kill-child --mount-proc"


def start_node(cache, *arguments):
    command = [
        PROCTOR.with_name("ray"),
        "start",
        "--block",
        "--num-cpus=1",
        "--disable-usage-stats",
    ]
    command += ["--node-ip-address=127.0.0.1", f"--object-store-memory={100 * 2**20}", *arguments]
    environment = {**os.environ, "PYTHONUNBUFFERED": "1", "XDG_CACHE_HOME": str(cache)}
    node = psutil.Popen(command, env=environment, stdout=subprocess.PIPE, text=True)
    if not any("Ray runtime started" in line for line in node.stdout):
        sys.exit("A Ray node did not start")
    return node


def kill(node):
    for process in (node, *node.children(recursive=True)):
        with suppress(psutil.NoSuchProcess):
            process.kill()


def graded_so_far(folder):
    with suppress(proctor.ProctorError):
        return sum(sample.grade is not None for sample in read_record(folder).samples)
    return 0


def verdicts(folder):
    """An endless loop that fills its memory meets either limit first, by the machine's speed."""
    found = ((s.task_id, s.index, s.grade and s.grade.verdict) for s in read_record(folder).samples)
    return [(*key, "a limit" if verdict in LIMITS else verdict) for *key, verdict in found]


def check(samples, folder):
    proctor.grade("humaneval", samples, out=folder / "here", quiet=True)
    wanted = verdicts(folder / "here")
    head = ("--head", "--port=6379", "--include-dashboard=false", f"--temp-dir={folder}/ray")
    start_node(folder / "head", *head)
    doomed = start_node(folder / "doomed", f"--address={HEAD}")
    command = [PROCTOR, "grade", "humaneval", samples, "--out", folder / "there", "--json"]
    started = time.monotonic()
    with subprocess.Popen([*command, "--ray", HEAD], stdout=subprocess.PIPE) as grading:
        while graded_so_far(folder / "there") < len(wanted) // 5 and grading.poll() is None:
            time.sleep(0.2)
        had_actor = any("_NodeGrader" in " ".join(p.cmdline()) for p in doomed.children(True))
        kill(doomed)
        graded_before = graded_so_far(folder / "there")
        envelope = json.load(grading.stdout)
    found = verdicts(folder / "there")
    return {
        "samples": len(wanted),
        "stored": len(found),
        "same_verdict": len(set(wanted) & set(found)),
        "only_here": sorted(set(wanted) - set(found)),
        "only_there": sorted(set(found) - set(wanted)),
        "killed_in_mid_run": had_actor and graded_before < len(wanted),
        "graded_before_the_kill": graded_before,
        "unscored": envelope["metrics"]["n_unscored"],
        "seconds": round(time.monotonic() - started, 1),
    }


def comes_to_sleep(count):
    for _ in range(200):
        commands = [each.info["cmdline"] for each in psutil.process_iter(["cmdline"])]
        if commands.count(SLEEP) == count:
            return True
        time.sleep(0.1)
    return False


def check_the_node_that_is_left(folder):
    os.environ["XDG_CACHE_HOME"] = str(folder / "caller")
    large = packed(Task("large", "", "python", cases=(Case("x" * 10**7, str(10**7)),)))
    copy = folder / "head" / "proctor" / "blobs" / large.packed.blob
    hidden = tree_of({"test_n.py": b"import m, n\ndef test_it(): assert n.N == 2 * m.M\n"})
    files = tree_of({"n.py": b"N = 0\n", "m.py": b"M = 3\n", "binary": b"\0"})
    project = Task("project", "", files=files, project=Project("pytest", hidden=hidden))
    with closing(open_cluster(HEAD, GradingSettings(timeout=100))) as grading:

        def submit(code):
            return grading.submit(Submission(large, code, "solution"))

        def passes():
            grade = submit("print(len(input()))").result(60)
            if not grade.passed:
                sys.exit(f"A right answer got {grade.verdict}: {grade.message}")
            return True

        grading.prepare([large])
        found = {"blob_arrives": passes()}
        arrived = copy.stat().st_mtime_ns
        found["blob_is_sent_once"] = passes() and copy.stat().st_mtime_ns == arrived
        copy.unlink()
        found["lost_blob_is_sent_again"] = passes()
        edit = Submission(project, "n.py\n```\nN = 2\n```", earlier=("m.py\n```\nM = 1\n```",))
        found["project_passes"] = grading.submit(edit).result(60).passed
        slow = submit(f"import os; os.execv({SLEEP[0]!r}, {SLEEP})")
        found["cancelled_sample_stops"] = (
            comes_to_sleep(1) and slow.cancel() and comes_to_sleep(0) and passes()
        )
    return found


def main(samples):
    if os.getpid() != 1 or [name for _, name in socket.if_nameindex()] != ["lo"]:
        sys.exit("This must run in namespaces of its own")
    subprocess.run(["ip", "link", "set", "lo", "up"], check=True)
    os.environ.update(
        ENVIRONMENT,
        RAY_USAGE_STATS_ENABLED="0",
        RAY_AUTH_MODE="token",
        RAY_AUTH_TOKEN=secrets.token_hex(32),
    )
    # Ray prints the node's death whenever it notices, and stdout is for the result alone.
    with (
        tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder,
        redirect_stdout(sys.stderr),
    ):
        try:
            result = check(samples, Path(folder))
            afterwards = check_the_node_that_is_left(Path(folder))
        finally:
            for child in psutil.Process().children():
                kill(child)
    print(json.dumps(result | afterwards, indent=2))
    complete = result["samples"] == result["stored"] == result["same_verdict"]
    sys.exit(not (complete and result["killed_in_mid_run"] and all(afterwards.values())))


if __name__ == "__main__":
    match sys.argv[1:]:
        case ["--inside", samples]:
            main(samples)
        case [] | [_] as given if "--help" not in given:
            inside = [sys.executable, __file__, "--inside", *(given or [QWEN])]
            os.execvp("unshare", ["unshare", *NAMESPACES.split(), *inside])
        case _:
            sys.exit(__doc__)
