"""`proctor validate`."""

from dataclasses import asdict
from typing import TYPE_CHECKING, Any

import click

from proctor._cli.flags import flags
from proctor._cli.output import CHECK_FAILED, console, json_option, print_json
from proctor._core.options import ValidateOptions

if TYPE_CHECKING:
    from proctor._api.validate import Validation

_MOST_LINES = 20
_KINDS = {"reference": "references pass", "stub": "stubs fail", "buggy": "buggy solutions fail"}


@click.command("validate")
@click.argument("suite")
@flags(ValidateOptions)
@json_option
def command(suite: str, as_json: bool, **options: Any) -> None:
    """Check that every reference passes and every empty stub fails."""
    from proctor._api.validate import validate
    from proctor._cli import strength

    result = validate(suite, **options)
    counts = {}
    for kind in _KINDS:
        trials = [trial for trial in result.trials if trial.kind == kind]
        counts[kind] = {"ok": sum(trial.ok for trial in trials), "total": len(trials)}
    if as_json:
        problems = [asdict(problem) for problem in result.problems]
        head = {"suite": result.suite, "ok": result.ok, "n_tasks": result.n_tasks}
        body = {**counts, "isolation": result.isolation, "problems": problems}
        if options.get("mutants"):
            head |= {"strength": result.strength, "mutants": strength.as_json(result)}
        print_json(head | body)
    else:
        if options.get("mutants"):
            for line in strength.as_lines(result):
                _say(*line)
        _print(result, counts)
    if not result.ok:
        raise click.exceptions.Exit(CHECK_FAILED)


def _print(result: "Validation", counts: dict[str, dict[str, int]]) -> None:
    told = set()
    for problem in result.problems:
        head, *details = problem.message.split("\n")
        outcome = f"{problem.verdict}: {head}" if head else problem.verdict
        # A broken task gives each of its solutions the same message.
        if not head or (problem.task_id, problem.message) not in told:
            _say(f"{problem.task_id}: the {problem.kind} solution got {outcome}", "red")
            for line in details[:_MOST_LINES]:
                _say(f"  {line}")
        told.add((problem.task_id, problem.message))
    for kind, count in counts.items():
        if count["total"]:
            style = "green" if count["ok"] == count["total"] else "red"
            _say(f"{count['ok']:,} of {count['total']:,} {_KINDS[kind]}", style)
    _say("Tasks: " + ", ".join(f"{count:,} {label}" for label, count in result.isolation.items()))
    if without := result.n_tasks - counts["reference"]["total"]:
        _say(f"{without:,} of {result.n_tasks:,} tasks have no reference", "yellow")


def _say(text: str, style: str = "") -> None:
    from proctor._results.text.printable import printable

    line = printable(text[:700]).replace("\n", " ")
    console().print(line, style=style, markup=False, emoji=False, soft_wrap=True)
