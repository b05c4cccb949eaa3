"""PraisonAI Bench's command lines, which have flags and no subcommand."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import click

from proctor._cli.commands import run as run_command
from proctor._cli.conclusion import conclude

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
    from proctor._compat.praisonai import suite_for, write_results

    if not any(flags.values()):
        raise click.UsageError("Name a command, as in `proctor run SUITE`, or give --suite FILE.")
    options = _run_options(others, flags)
    ending = {name: options.pop(name) for name in ("as_json", "fail_under")}
    listed = (flags["models"] or flags["model"] or "").split(",")
    models = [name.strip() for name in listed if name.strip()]
    file = flags["suite"] or DEFAULT_SUITE
    suite = suite_for(file, flags["prompt"], own_models=not models, checked=not flags["no_eval"])
    runs = run(suite, models or [DEFAULT_MODEL], **options)
    if flags["output"] or flags["form"]:
        _announce(write_results(runs, flags["output"], flags["form"]))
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


def _announce(path: Path) -> None:
    click.echo(f"Wrote {click.format_filename(path)}", err=True)
