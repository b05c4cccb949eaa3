"""Checks of Aider's polyglot benchmark, on a checkout of Aider-AI/polyglot-benchmark.

python benchmarks/polyglot.py replay CHECKOUT      published conversations, from a loopback server
python benchmarks/polyglot.py validate CHECKOUT    every reference and stub
python benchmarks/polyglot.py time CHECKOUT        some references, beside their plain test commands
"""

import argparse
import gzip
import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from peers import DATA, ROOT

import proctor
from proctor._core.files import with_changes
from proctor._core.root import Root
from proctor._tasks.benchmarks.exercism import TRACKS
from proctor._verifiers.project.files import ProjectFiles
from proctor._verifiers.project.runners import runner_for

sys.path.insert(0, str(ROOT / "tests"))

from conversations import attempt_of
from scripted_server import ScriptedServer

CONVERSATIONS = DATA / "samples" / "aider-polyglot.claude-3.5-sonnet.attempts.jsonl.gz"
TIMED = 5
JARS = "$(ls /usr/share/java/{junit-{jupiter,platform},opentest4j,assertj-core,picocli,apiguardian\
,byte-buddy,open-test,univocity}*.jar | tr '\\n' :)"
PLAIN = {
    "cpp": "cmake -B build -DEXERCISM_RUN_ALL_TESTS=1 && make -C build && ctest --test-dir build",
    "go": "go test -count=1 ./...",
    "java": f"jars={JARS}; javac -cp $jars -d out $(find src -name '*.java') && java -cp $jars:out "
    "org.junit.platform.console.ConsoleLauncher --scan-classpath out",
    "javascript": "ln -s $PACKAGES/node_modules && node_modules/.bin/jest",
    "python": f"PYTEST_DISABLE_PLUGIN_AUTOLOAD=1 {sys.executable} -m pytest",
    "rust": "cargo test --offline --test '*' -- --include-ignored",
}


def replay(checkout):
    with gzip.open(CONVERSATIONS, "rt") as file:
        rows = list(map(json.loads, file))
    suite, same = proctor.load_suite(checkout / "python"), 0
    for number in sorted({row["run"] for row in rows}):
        chosen = {row["task_id"]: row for row in rows if row["run"] == number}
        replies = {t.prompt: chosen[t.id]["replies"] for t in suite.tasks if t.id in chosen}

        def script(request, replies=replies):
            asked = next(each["content"] for each in request.messages if each["role"] == "user")
            [own] = (own for prompt, own in replies.items() if asked.startswith(prompt))
            return own[min(attempt_of(request), len(own) - 1)]

        with ScriptedServer(script) as server, tempfile.TemporaryDirectory() as folder:
            options = {"task": [*chosen], "attempts": 2, "edit_format": "diff", "quiet": True}
            run = proctor.run(suite, "replayed", base_url=server.url, out=folder, **options)
            for row in run.samples:
                verdicts = [attempt["verdict"] for attempt in row["attempts"]]
                published = chosen[row["task_id"]]["published"]
                agrees = row["score"] is not None and [v == "passed" for v in verdicts] == published
                same += agrees
                if not agrees:
                    print(f"{row['task_id']}, run {number}: {verdicts}, published {published}")
    print(f"{same} of {len(rows)} conversations end as published at each attempt")
    return same == len(rows)


def validate(checkout):
    suite, passing = proctor.load_suite(checkout), 0
    for language in TRACKS:
        started = time.monotonic()
        result = proctor.validate(suite, tag=[language], prepare=True)
        tasks = [task for task in suite.tasks if task.language == language]
        passed = sum(trial.ok for trial in result.trials if trial.kind == "reference")
        passing += passed
        print(f"{language}: {passed} of {len(tasks)} pass, in {time.monotonic() - started:.0f} s")
        for task in (task for task in tasks if not task.reference):
            print(f"  {task.id}: its reference needs crates that an answer may not use")
        for trial in result.problems:
            print(f"  {trial.task_id} {trial.kind}: {' '.join(trial.message.split())[:220]}")
    print(f"{passing} of {len(suite.tasks)} references pass")
    return passing >= 210


def plain_seconds(task, packages):
    space = ProjectFiles(task, runner_for(task.project), Root())
    with tempfile.TemporaryDirectory() as folder:
        files = with_changes(space.files, space.answer(task.reference, "solution").whole)
        files |= space.hidden
        for path, content in files.items():
            Path(folder, path).parent.mkdir(parents=True, exist_ok=True)
            Path(folder, path).write_bytes(content)
        started, env = time.monotonic(), os.environ | {"PACKAGES": str(packages)}
        command = ["bash", "-c", PLAIN[task.language]]
        subprocess.run(command, cwd=folder, env=env, check=True, capture_output=True)
        return time.monotonic() - started


def timings(checkout):
    """One at a time, with warm caches on both sides."""
    suite = proctor.load_suite(checkout)
    [packages] = proctor.prepare(suite)
    with proctor.Grader(workers=1) as grader:
        for language in TRACKS:
            pairs = []
            for task in (t for t in suite.tasks if t.language == language and t.reference):
                sample = [{"task_id": task.id, "reply": task.reference}]
                if not grader.grade(suite, sample)[0].passed:
                    continue
                started = time.monotonic()
                grader.grade(suite, sample)
                pairs.append((time.monotonic() - started, plain_seconds(task, packages.folder)))
                if len(pairs) > TIMED:
                    break
            ours, plain = (sum(side) / TIMED for side in zip(*pairs[1:], strict=True))
            print(f"{language}: Proctor {ours:.2f} s, plain {plain:.2f} s", flush=True)
    return True


def main():
    checks = {"replay": replay, "validate": validate, "time": timings}
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("check", choices=checks)
    parser.add_argument("checkout", type=Path)
    given = parser.parse_args()
    return not checks[given.check](given.checkout)


if __name__ == "__main__":
    sys.exit(main())
