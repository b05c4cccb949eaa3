"""What `validate --mutants` reports."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import asdict
from typing import Any

from proctor._api.validate import Validation
from proctor._runs.strength import Mutant, share_caught

_WEAKEST = 10
_DIFF_STYLES = {"-": "red", "+": "green", "@": "dim"}


def as_json(result: Validation) -> dict[str, Any]:
    fates = Counter(each.fate for each in result.mutants)
    return {
        **{fate: fates[fate] for fate in ("caught", "survived", "not_compiled", "unscored")},
        "tasks": _weakest_first(result),
        "survivors": [
            {"task_id": each.task_id, "diff": each.diff}
            for each in result.mutants
            if each.fate == "survived"
        ],
        "errors": [asdict(each) for each in result.mutants if each.fate == "unscored"],
    }


def as_lines(result: Validation) -> Iterator[tuple[str, str]]:
    """Each line with its style. The figures come last, where a long list cannot hide them."""
    report = as_json(result)
    for survivor in report["survivors"]:
        yield f"{survivor['task_id']}: this change passes the tests", "yellow"
        for line in survivor["diff"].split("\n"):
            yield f"  {line}", _DIFF_STYLES[line[0]]
    for error in report["errors"]:
        yield f"{error['task_id']}: a mutant could not be graded: {error['message']}", "red"
    if weak := [task for task in report["tasks"] if task["survived"]][:_WEAKEST]:
        yield "Weakest tasks:", "bold"
        yield from ((f"  {task['task_id']}: {_caught(task)}", "") for task in weak)
    if result.strength is None:
        yield "Test strength: unknown, since no mutant was graded", "yellow"
    else:
        yield f"Test strength: {_caught(report)}", "bold"
    if report["not_compiled"]:
        yield f"Not counted: {report['not_compiled']:,} that did not compile", ""
    if report["survived"]:
        yield "Some survivors are equivalent programs, which no test can catch.", ""


def _weakest_first(result: Validation) -> list[dict[str, Any]]:
    by_task: dict[str, list[Mutant]] = defaultdict(list)
    for mutant in result.mutants:
        by_task[mutant.task_id].append(mutant)
    rows: list[dict[str, Any]] = []
    for task_id, tried in by_task.items():
        if (strength := share_caught(tried)) is not None:
            counts = {fate: sum(m.fate == fate for m in tried) for fate in ("caught", "survived")}
            rows.append({"task_id": task_id, "strength": strength, **counts})
    return sorted(rows, key=lambda row: (row["strength"], -row["survived"]))


def _caught(counts: dict[str, Any]) -> str:
    caught, total = counts["caught"], counts["caught"] + counts["survived"]
    return f"{caught / total:.1%} ({caught:,} of {total:,} mutants caught)"
