"""Proctor beside human-eval: whole processes, on the same cores and the same file, in turn.

python benchmarks/grading_speed.py           throughput on 1,640 distinct passing solutions
python benchmarks/grading_speed.py --scale   also 16,400: time per sample, memory and leaks
python benchmarks/grading_speed.py --real    also a real model's 1,640, with 3 s for each
"""

import argparse
import compileall
import gzip
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from types import SimpleNamespace

import psutil
from peers import DATA, ENVIRONMENT, PROCTOR, ROOT, install

PROBLEMS = DATA / "benchmarks" / "HumanEval.jsonl.gz"
REAL = DATA / "samples" / "humaneval.qwen3-0.6b.jsonl.gz"
CORES = len(os.sched_getaffinity(0))
PEER = """
import sys
from human_eval.evaluation import evaluate_functional_correctness as evaluate
samples, problems, workers = sys.argv[1:]
score = evaluate(samples, k=[1], n_workers=int(workers), problem_file=problems)["pass@1"]
assert score == 1 or "real" in samples
"""


# The limit: a fork for each sample, with no isolation, no limits and nothing stored.
BARE = """
import gzip, json, os, sys
import collections, copy, math, random, re, string, typing
samples, problems, workers = sys.argv[1:]
tasks = {row["task_id"]: row for row in map(json.loads, gzip.open(problems))}
rows = list(map(json.loads, open(samples)))
for share in range(int(workers)):
    if not os.fork():
        for row in rows[share :: int(workers)]:
            task = tasks[row["task_id"]]
            if not os.fork():
                tests = f"{task['test']}\\ncheck({task['entry_point']})"
                exec(task["prompt"] + row["completion"] + tests, {})
                os._exit(0)
            assert not os.wait()[1]
        os._exit(0)
assert not any(os.wait()[1] for _ in range(int(workers)))
"""


def write_samples(path, variants):
    """Each reference with a different statement after it, so that no two programs are alike."""
    with gzip.open(PROBLEMS, "rt") as rows, path.open("w") as samples:
        for row in map(json.loads, rows):
            for variant in range(variants):
                completion = f"{row['canonical_solution']}\n\nVARIANT = {variant}\n"
                print(
                    json.dumps({"task_id": row["task_id"], "completion": completion}), file=samples
                )
    return path


def seconds(command):
    started = time.perf_counter()
    subprocess.run(command, check=True, capture_output=True, env=ENVIRONMENT)
    return time.perf_counter() - started


def proctor(samples, out, sandbox):
    return [
        PROCTOR,
        "grade",
        "humaneval",
        samples,
        "--out",
        out,
        "--sandbox",
        sandbox,
        "--fail-under",
        "1",
    ]


def watch(command, temporary):
    """Runs Proctor, and reads its memory and descriptors as it works."""
    started = time.perf_counter()
    process = psutil.Popen(
        command,
        env=ENVIRONMENT | {"TMPDIR": str(temporary)},
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
    )
    descriptors, family = [], set()
    while not (ended := os.wait4(process.pid, os.WNOHANG))[0]:
        descriptors.append(process.num_fds())
        family |= set(process.children(recursive=True))
        time.sleep(0.25)
    assert ended[1] == 0, "Proctor did not pass every sample"
    # Each kind of worker starts when it is first needed, so the first quarter is left out.
    quarter = len(descriptors) // 4
    second, last = descriptors[quarter : 2 * quarter], descriptors[3 * quarter :]
    return SimpleNamespace(
        seconds=round(time.perf_counter() - started, 1),
        peak_mb=ended[2].ru_maxrss // 1024,
        descriptors_early_and_late=(statistics.median(second), statistics.median(last)),
        processes_left=sum(member.is_running() for member in family),
        files_left=len(list(temporary.iterdir())),
    )


def start_up():
    ours, bare = [], []
    for _ in range(20):
        ours.append(seconds([PROCTOR, "--help"]))
        bare.append(seconds([sys.executable, "-c", "pass"]))
    ours, bare = statistics.median(ours), statistics.median(bare)
    times = f"proctor --help {ours * 1e3:.0f} ms, python -c pass {bare * 1e3:.0f} ms"
    print(f"{times}: {ours / bare:.1f}x")


def real_samples(peer_python, folder):
    samples = folder / "real.jsonl"
    samples.write_bytes(gzip.decompress(REAL.read_bytes()))
    theirs = seconds([peer_python, "-c", PEER, samples, PROBLEMS, str(CORES)])
    ours = seconds([PROCTOR, "grade", "humaneval", samples, "--timeout=3", f"--out={folder}/real"])
    print(f"real samples: human-eval {theirs:.1f} s, Proctor {ours:.1f} s: {theirs / ours:.2f}x")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--sandbox", default="auto")
    parser.add_argument("--scale", action="store_true")
    parser.add_argument("--real", action="store_true")
    options = parser.parse_args()
    peer_python = install("human-eval", "human-eval") / "python"
    # As an installation does, and as the peer's has.
    compileall.compile_dir(ROOT / "src", quiet=2)
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        samples = write_samples(folder / "samples.jsonl", 10)
        ours, theirs, bare = [], [], []
        for turn in range(options.rounds):
            theirs.append(seconds([peer_python, "-c", PEER, samples, PROBLEMS, str(CORES)]))
            ours.append(seconds(proctor(samples, folder / f"run{turn}", options.sandbox)))
            bare.append(seconds([sys.executable, "-c", BARE, samples, PROBLEMS, str(CORES)]))
            times = f"human-eval {theirs[-1]:.2f} s, Proctor {ours[-1]:.2f} s"
            print(f"round {turn + 1}: {times}, bare forks {bare[-1]:.2f} s")
        small, peer, limit = map(statistics.median, (ours, theirs, bare))
        print(f"1,640 samples on {CORES} cores: {peer / small:.2f}x human-eval", end="")
        print(f", where bare forks reach {peer / limit:.2f}x")
        if options.scale:
            (folder / "tmp").mkdir()
            many = write_samples(folder / "many.jsonl", 100)
            large = watch(proctor(many, folder / "large", options.sandbox), folder / "tmp")
            ratio = large.seconds / 10 / small
            print(f"16,400 samples: {ratio:.2f}x the time per sample; {vars(large)}")
        if options.real:
            real_samples(peer_python, folder)
    start_up()


if __name__ == "__main__":
    main()
