"""How `run`, `grade` and `regrade` end: the summary, and the exit status."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import click

from proctor._cli.output import CHECK_FAILED, UNSCORED, console, print_json, warn

if TYPE_CHECKING:
    from proctor._runs.result import Run


def _share(context: click.Context, parameter: click.Parameter, value: float | None) -> float | None:
    if value is not None and not 0 <= value <= 1:
        raise click.BadParameter(f"{value:g} is not a share from 0 to 1, such as 0.8")
    return value


fail_under_option = click.option(
    "--fail-under",
    type=float,
    metavar="PASS_AT_1",
    callback=_share,
    help="Exit 1 if pass@1 is below this, from 0 to 1.",
)


def conclude(runs: Sequence["Run"], *, as_json: bool, fail_under: float | None = None) -> None:
    if as_json:
        print_json(runs[0].envelope if len(runs) == 1 else [run.envelope for run in runs])
    else:
        _summarise(runs)
    for run in runs:
        click.echo(f"Stored in {click.format_filename(run.path)}", err=True)
    statuses = {_status(run, fail_under) for run in runs} - {0}
    if statuses:
        raise click.exceptions.Exit(CHECK_FAILED if CHECK_FAILED in statuses else UNSCORED)


def _status(run: "Run", fail_under: float | None) -> int:
    from proctor._results.stats.metrics import compute_metrics

    # The envelope of a run that was already complete may be older than the range.
    metrics = run.metrics if "n_unchecked" in run.metrics else compute_metrics(run._record)
    if not fail_under:
        return UNSCORED * bool(metrics["n_unscored"] or metrics["n_missing"])
    low, high = metrics.get("pass_at_1_at_least"), metrics.get("pass_at_1_at_most")
    if low is None or high is None:
        warn(f"There is no pass@1 to hold to --fail-under {fail_under:g}")
        return UNSCORED
    # A mean of floats can fall a hair short of a threshold that it equals.
    if high < fail_under - 1e-12:
        warn(f"pass@1 is {'at most ' * (low < high)}{high:.4f}, below --fail-under {fail_under:g}")
        return CHECK_FAILED
    if low < fail_under - 1e-12:
        warn(f"pass@1 lies between {low:.4f} and {high:.4f}, so --fail-under is undecided")
        return UNSCORED
    return UNSCORED * bool(run._record.info.broken_tasks)


def _summarise(runs: Sequence["Run"]) -> None:
    from proctor._core.errors import InputError
    from proctor._results.text.terminal import print_summary

    terminal = console()
    for run in runs:
        terminal.print()
        print_summary(terminal, run._record)
    terminal.print()
    if len(runs) > 1:
        from proctor._cli.commands.compare import show_comparison

        try:
            show_comparison(runs, limits={})
        except InputError as error:
            warn(f"No comparison: {error}")
