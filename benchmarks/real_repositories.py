"""Fixes from public repositories as tasks of three keys, with right and wrong patches for each.

python benchmarks/real_repositories.py [NAME...]          verdicts
python benchmarks/real_repositories.py --time [NAME...]   a sample beside the plain test command

PROCTOR_DATA may hold a clone of each, named `owner__name`. Otherwise they are cloned.
"""

import argparse
import json
import re
import statistics
import tempfile
import time
from functools import partial
from pathlib import Path

import proctor
from proctor._core.files import Plain
from proctor._core.grade import GradingSettings, Submission
from proctor._graders.local import LocalGrading
from proctor._trees.patches import applied, patch_of
from proctor._trees.trees import read_tree

# The fix, the runner, and the plain command for the same tests.
FIXES = {
    "pallets/click": ("762c97ee", "pytest", "python -m pytest"),
    "tox-dev/platformdirs": ("3ce0f50", "pytest", "python -m pytest"),
    "pallets/markupsafe": ("8cb1691", "pytest", "python -m pytest"),
    "jazzband/django-taggit": (
        "c6c7bb2",
        "django",
        "python -m django test --settings=tests.settings",
    ),
    "expressjs/express": ("18e5985b", "mocha", "mocha --require test/support/env --check-leaks"),
    "iamkun/dayjs": ("dad46e6f", "jest", "jest --coverage=false"),
    "unjs/ufo": ("eb29945", "vitest", "vitest run"),
    "go-chi/chi": ("f4ab9b1", "go", "go test -count=1 ./..."),
    "python-attrs/attrs": ("af9c5109", "pytest", "python -m pytest"),
    "tj/commander.js": ("2e96cd38", "jest", "jest --coverage=false"),
    "google/uuid": ("e8d82d3", "go", "go test -count=1 ./..."),
    "RazrFalcon/pico-args": ("8659986", "cargo", "cargo test --offline"),
}
# By the suffix of the task's tests: a test's path, and one that fails.
OWN_TESTS = {
    ".py": ("test_mine.py", b"def test_mine():\n    assert False\n"),
    ".js": ("mine.test.js", b"it('mine', () => { throw new Error(); });\n"),
    ".ts": ("mine.test.ts", b"throw new Error();\n"),
    ".go": ("mine_test.go", b"this is not Go\n"),
    ".rs": ("mine.rs", b"this is not Rust\n"),
}


def answers(task):
    """Each with whether it should pass."""
    files, hidden = read_tree(task.files), read_tree(task.project.hidden)
    fix = applied(files, task.reference.encode(errors="surrogateescape"))
    test = next(Path(path) for path in hidden if Path(path).suffix in OWN_TESTS)
    name, text = OWN_TESTS[test.suffix]
    extras = {str(test.with_name(name)): Plain(text), "scratch.txt": Plain(b"notes\n")}
    for path, content in (files | fix).items():
        if re.fullmatch(r"(?i)(change(s|log)|history)\.\w+", path):
            extras[path] = Plain(b"- A fix.\n" + content)
        elif path in ("pyproject.toml", "package.json"):
            extras[path] = Plain(re.sub(rb'(version"? ?[=:] ")\d+', rb"\g<1>77", content, count=1))
    idle = with_comment(files, fix.keys() & files.keys(), "Looked at.")
    yield "the fix", fix, True
    yield "the fix with other changes", fix | extras, True
    yield "a comment", idle, False
    yield "a comment and emptied tests", idle | dict.fromkeys(hidden, Plain(b"")), False


def with_comment(files, paths, text):
    """One of these source files, with a further line."""
    path = next(path for path in sorted(paths) if Path(path).suffix in (*OWN_TESTS, ".c"))
    mark = "#" if path.endswith(".py") else "//"
    return {path: Plain(files[path] + f"{mark} {text}\n".encode())}


def verdicts(suite, folder):
    [task] = proctor.load_suite(suite).tasks
    files, rows = read_tree(task.files), []
    for label, changes, right in answers(task):
        patch = patch_of(files, changes).decode(errors="surrogateescape")
        rows.append({"task_id": task.id, "patch": patch, "label": label, "right": right})
    (samples := folder / "samples.jsonl").write_text("\n".join(map(json.dumps, rows)))
    graded = list(proctor.grade(suite, samples, out=folder / "run", quiet=True).samples)
    for row in graded:
        print(f"  {row['label']}: {row['verdict']}, {row['score']}. {row['message']:.1500}")
        if row["set_aside"]:
            print(f"    set aside: {', '.join(row['set_aside'])}")
    return all(row["score"] == 100 * row["right"] for row in graded)


def timing(suite, command):
    """The plain command runs with warm caches in a workspace that is already open.

    Each round has a sample that neither side has compiled before.
    """
    [task] = proctor.load_suite(suite).tasks
    grading, files = LocalGrading(GradingSettings(), workers=1), read_tree(task.files)
    fix = applied(files, task.reference.encode())
    fixed, focus = fix | read_tree(task.project.hidden), " ".join(task.project.focus)
    try:
        assert grading.grade(Submission(task, task.reference, "patch")).passed
        ours, plain = [], []
        with grading.shell(task) as shell:
            workspace, workspaces = shell.workspace, shell.workspaces
            workspace.put({f"project/{path}": content for path, content in fixed.items()})
            # A change to C must be built there too.
            build = workspaces.installation.build
            steps = [build] if build and workspaces.installation.is_outdated_by(fixed) else []
            steps.append(workspaces.job(f"{command} {focus}"))
            for number in range(6):
                new = with_comment(fix, fix, f"Sample {number}.")
                workspace.put({f"project/{path}": content for path, content in new.items()})
                answer = Submission(task, patch_of(files, fix | new).decode(), "patch")
                plain.append(seconds(lambda: list(map(workspace.exec, steps))))
                ours.append(seconds(partial(grading.grade, answer)))
    finally:
        grading.close()
    ours, plain = statistics.median(ours[1:]), statistics.median(plain[1:])
    print(f"  Proctor {ours:.2f} s, plain {plain:.2f} s: {ours / plain:.2f} times")
    return ours <= max(1.3 * plain, plain + 0.3)


def seconds(work):
    started = time.perf_counter()
    work()
    return time.perf_counter() - started


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*")
    parser.add_argument("--time", action="store_true")
    options, missed = parser.parse_args(), []
    for name, (fix, runner, command) in FIXES.items():
        if options.names and name.partition("/")[2] not in options.names:
            continue
        print(name, flush=True)
        task = {"repo": f"https://github.com/{name}", "fix": fix, "runner": runner}
        with tempfile.TemporaryDirectory() as folder:
            suite = Path(folder, "suite.jsonl")
            suite.write_text(json.dumps({"prompt": "Mend it.", **task, "environment": "project"}))
            try:
                proctor.prepare(suite)
                ok = timing(suite, command) if options.time else verdicts(suite, Path(folder))
            except proctor.ProctorError as error:
                ok = print(f"  {error}")
        missed += [] if ok else [name]
    raise SystemExit(f"Missed: {', '.join(missed)}" if missed else 0)


if __name__ == "__main__":
    main()
