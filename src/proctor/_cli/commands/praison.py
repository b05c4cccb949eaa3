"""PraisonAI Bench's command lines, which have flags and no subcommand."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from proctor._cli.commands import run as run_command
from proctor._cli.conclusion import conclude

if TYPE_CHECKING:
    from proctor._core.task import Suite
    from proctor._runs.result import Run

DEFAULT_SUITE, DEFAULT_MODEL = "tests.yaml", "gpt-4o"


@click.command(context_settings={"ignore_unknown_options": True})
@click.option("--suite", metavar="FILE", help=f"[default: {DEFAULT_SUITE}]")
@click.option("--test", "--cross-model", "prompt", metavar="PROMPT", help="In place of a suite.")
@click.option("--model", help=f"[default: each test's own, or {DEFAULT_MODEL}]")
@click.option("--models", metavar="A,B", help="One run each.")
@click.option("--test-name", metavar="NAME")
@click.option("--concurrent", type=int, metavar="N")
@click.option("--no-eval", is_flag=True, help="Store the replies as text, and check nothing.")
@click.option("--no-llm-judge", is_flag=True)
@click.option("--output", type=click.Path(dir_okay=False, path_type=Path), metavar="FILE")
@click.option("--format", "form", type=click.Choice(["json", "csv"], case_sensitive=False))
@click.option("--report", is_flag=True, help="Write report.html in the run's folder.")
@click.argument("others", nargs=-1, type=click.UNPROCESSED, metavar="[OPTIONS OF `proctor run`]")
def command(others: tuple[str, ...], **flags: Any) -> None:
    """Run a PraisonAI Bench command line."""
    from proctor._api.run import run

    if not any(flags.values()):
        raise click.UsageError("Name a command, as in `proctor run SUITE`, or give --suite FILE.")
    options = _run_options(others, flags)
    ending = {name: options.pop(name) for name in ("as_json", "fail_under")}
    listed = (flags["models"] or flags["model"] or "").split(",")
    models = [name.strip() for name in listed if name.strip()]
    suite = _suite(flags, overrides_models=bool(models))
    runs = run(suite, models or [DEFAULT_MODEL], **options)
    if flags["output"] or flags["form"]:
        _write_results(runs, flags["output"], flags["form"])
    if flags["report"]:
        from proctor._api.report import report

        _announce(report(*runs, out=runs[0].path / "report.html"))
    conclude(runs, **ending)


def _run_options(others: Sequence[str], flags: dict[str, Any]) -> dict[str, Any]:
    try:
        context = run_command.command.make_context("proctor", [DEFAULT_SUITE, *others])
    except click.UsageError as error:
        raise click.UsageError(error.format_message()) from error
    options = {k: v for k, v in context.params.items() if k not in ("suite", "model")}
    if flags["test_name"] is not None:
        options["task"] = flags["test_name"]
    if flags["concurrent"] is not None:
        options["concurrency"] = flags["concurrent"]
    if flags["no_llm_judge"]:
        options["judge"] = None
    return options


def _suite(flags: dict[str, Any], *, overrides_models: bool) -> "Suite":
    from proctor._core.task import Task
    from proctor._tasks.load import load_suite
    from proctor._tasks.suite import suite_of

    if flags["prompt"] is not None:
        suite = suite_of("prompt", [Task("test", flags["prompt"])])
    else:
        suite = load_suite(flags["suite"] or DEFAULT_SUITE)
    tasks = [replace(task, model=None) if overrides_models else task for task in suite.tasks]
    if flags["no_eval"]:
        tasks = [Task(t.id, t.prompt, "text", model=t.model, messages=t.messages) for t in tasks]
        suite = replace(suite, info=suite_of(suite.info.id, tasks).info)
    return replace(suite, tasks=tuple(tasks))


def _write_results(runs: Sequence["Run"], output: Path | None, form: str | None) -> None:
    """One file for all the runs, whose rows are those of `export`."""
    from proctor._results.export.exports import csv_lines, json_array

    form = form or ("csv" if output and output.suffix.lower() == ".csv" else "json")
    path = output or runs[0].path / f"results.{form}"
    texts = (csv_lines if form == "csv" else json_array)(*(run._record for run in runs))
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("w", encoding="utf-8", errors="backslashreplace", newline="") as file:
        file.writelines(texts)
    _announce(path)


def _announce(path: Path) -> None:
    click.echo(f"Wrote {click.format_filename(path)}", err=True)
