"""Grading a folder of `tasks.jsonl` and `cases.jsonl`, whose rows list the outcomes they `want`."""

import proctor


def unwanted(folder, out, **options):
    run = proctor.grade(folder / "tasks.jsonl", folder / "cases.jsonl", out=out / "run", **options)
    return [
        (row["task_id"], row["verdict"], row["message"])
        for row in run.samples
        if outcome(row) not in row["want"]
    ]


def outcome(row):
    if row["verdict"] in ("unchecked", "harness_error"):
        return "unscored"
    return "passed" if row["passed"] else "failed"
