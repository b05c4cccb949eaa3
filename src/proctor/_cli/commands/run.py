"""`proctor run`."""

from typing import Any

import click

from proctor._cli.conclusion import conclude, fail_under_option
from proctor._cli.flags import Grouped, flags
from proctor._cli.forecast import print_forecasts
from proctor._cli.output import json_option
from proctor._core.options import RunOptions


@click.command("run", cls=Grouped)
@click.argument("suite")
@click.option("--model", multiple=True, metavar="PROVIDER/NAME", help="It repeats: one run each.")
@flags(RunOptions)
@click.option("--dry-run", is_flag=True, help="Ask nothing. Forecast the tokens and the cost.")
@fail_under_option
@json_option
def command(
    suite: str,
    model: tuple[str, ...],
    dry_run: bool,
    as_json: bool,
    fail_under: float | None,
    **options: Any,
) -> None:
    """Ask a model, grade its replies, store and summarise."""
    from proctor._api.run import run

    if dry_run:
        print_forecasts(run(suite, list(model), dry_run=True, **options), as_json=as_json)
    else:
        conclude(run(suite, list(model), **options), as_json=as_json, fail_under=fail_under)
