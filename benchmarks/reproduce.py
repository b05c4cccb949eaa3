"""Reruns the checks of published verdicts, and lists every row that differs.

python benchmarks/reproduce.py                   all of them
python benchmarks/reproduce.py 'mbpp*' '*-go*'   those whose names match
python benchmarks/reproduce.py --list            the names
"""

import argparse
import os
import sys
import tempfile
from fnmatch import fnmatch
from functools import partial

from peers import DATA, ENVIRONMENT

import proctor

# Each suite, with the tasks on which `validate` is known to object. The docs give the causes.
SUITES = {
    "humaneval": (),
    "humaneval-plus": (),
    "mbpp": (),
    "mbpp-sanitized": (),
    "mbpp-plus": (),
    "humanevalpack-js": (),
    "humanevalpack-go": ("Go/95",),
    "humanevalpack-java": (),
    "humanevalpack-cpp": ("CPP/23",),
}
# Programs graded verbatim, with how many rows may differ from their published verdicts.
VERBATIM = {
    "humaneval.qwen3-0.6b": 0,
    "humaneval-plus.qwen3.8-27b": 2,
    "mbpp-plus.qwen2.5-coder-7b": 4,
    **{f"multipl-e-{code}.qwen2.5-coder-7b": 2 for code in ("ts", "js", "java", "cpp")},
    "multipl-e-cs.qwen2.5-coder-7b": 5,
    "multipl-e-php.qwen2.5-coder-7b": 1,
    "multipl-e-sh.qwen2.5-coder-7b": 4,
}
# The same for raw replies.
VERBATIM |= {
    "livecodebench.qwen3-8b.replies": 9,
    "livecodebench.qwen2.5-coder-7b.replies": 0,
}
# Raw replies, with the published number of passes.
REPLIES = {
    "humaneval.gpt-4-turbo.replies": 146,
    "humaneval.qwencoder-turbo.replies": 118,
    "humaneval-plus.qwen3.8-27b.replies": 149,
    "humaneval-plus.bonsai-27b.replies": 137,
    "apps-150.gpt-4-turbo.replies": 19,
    "multipl-e-ts.llama3-70b.replies": 116,
    "multipl-e-js.llama3-70b.replies": 115,
    "multipl-e-java.llama3-70b.replies": 104,
    "multipl-e-cpp.llama3-70b.replies": 96,
    "multipl-e-cs.llama3-70b.replies": 109,
    "multipl-e-php.llama3-70b.replies": 72,
    "multipl-e-sh.llama3-70b.replies": 66,
    "multipl-e-rs.gpt-4.replies": 133,
    "multipl-e-go.gpt.replies": None,
}
ALLOWED_SHORTFALL = 2
# Published passes of replies that cannot pass. The docs give the cause of each.
DISPUTED = {"multipl-e-rs.gpt-4.replies": 10}


def validate(suite, known):
    result = proctor.validate(suite, quiet=True)
    counts = []
    for kind, outcome in (("reference", "pass"), ("stub", "fail"), ("buggy", "fail")):
        if oks := [trial.ok for trial in result.trials if trial.kind == kind]:
            counts.append(f"{kind} {outcome} {sum(oks)} of {len(oks)}")
    notes = [f"{t.task_id}: the {t.kind} got {t.verdict}. {t.message}" for t in result.problems]
    return all(trial.task_id in known for trial in result.problems), ", ".join(counts), notes


def graded(name):
    suite = name.partition(".")[0]
    files = {"apps-150": "apps-150.jsonl", "livecodebench": "livecodebench-public-tests.jsonl.gz"}
    suite = DATA / "benchmarks" / files[suite] if suite in files else suite
    with tempfile.TemporaryDirectory() as folder:
        samples = DATA / "samples" / f"{name}.jsonl.gz"
        return proctor.grade(suite, samples, out=f"{folder}/run", quiet=True).samples


def passes_base(row):
    return any(g["name"] == "base" and g["passed"] == g["total"] for g in row["groups"])


def differs(row):
    base = row.get("published_base", passes_base(row)) != passes_base(row)
    return base or row.get("published", row["passed"]) != row["passed"]


def is_unscored(row):
    return row["score"] is None


def summarise(rows):
    summary = f"{sum(row['passed'] for row in rows)} of {len(rows)} pass"
    if "published_base" in rows[0]:
        summary += f", base {sum(map(passes_base, rows))}"
    if "published" in rows[0]:
        summary += f", {sum(map(differs, rows))} differ"
    notes = [
        f"{row['task_id']}: published {row.get('published')}, {row['verdict']}. {row['message']}"
        for row in rows
        if differs(row) or is_unscored(row)
    ]
    return summary, notes


def row_for_row(name, allowed):
    rows = graded(name)
    return sum(differs(row) or is_unscored(row) for row in rows) <= allowed, *summarise(rows)


def in_total(name, published):
    rows = graded(name)
    summary, notes = summarise(rows)
    if published is None:
        return not any(map(is_unscored, rows)), summary, notes
    disputed = DISPUTED.get(name, 0)
    ok = sum(row["passed"] for row in rows) >= published - max(disputed, ALLOWED_SHORTFALL)
    summary += f"; published {published}" + (f", of which {disputed} disputed" if disputed else "")
    return ok, summary, notes


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("patterns", nargs="*", default=["*"])
    parser.add_argument("--list", action="store_true")
    options = parser.parse_args()
    os.environ.update(ENVIRONMENT)
    checks = {
        name: partial(check, name, expectation)
        for check, table in ((validate, SUITES), (row_for_row, VERBATIM), (in_total, REPLIES))
        for name, expectation in table.items()
        if any(fnmatch(name, pattern) for pattern in options.patterns)
    }
    if not checks:
        parser.error("no check matches; --list gives the names")
    if options.list:
        print(*checks, sep="\n")
        return 0
    failed = 0
    for name, check in checks.items():
        ok, summary, notes = check()
        failed += not ok
        print(f"{'ok' if ok else 'FAILED':6} {name}: {summary}", flush=True)
        for note in notes:
            print(f"         {' '.join(note.split())[:160]}", flush=True)
    return 1 if failed else 0


if __name__ == "__main__":
    sys.exit(main())
