"""`proctor run`."""

from typing import Any

import click

from proctor._cli.conclusion import conclude, fail_under_option
from proctor._cli.flags import Grouped, flags
from proctor._cli.output import json_option
from proctor._core.options import RunOptions


@click.command("run", cls=Grouped)
@click.argument("suite")
@click.option("--model", multiple=True, metavar="PROVIDER/NAME", help="It repeats: one run each.")
@flags(RunOptions)
@fail_under_option
@json_option
def command(
    suite: str, model: tuple[str, ...], as_json: bool, fail_under: float | None, **options: Any
) -> None:
    """Ask a model, grade its replies, store and summarise."""
    from proctor._api.run import run

    conclude(run(suite, list(model), **options), as_json=as_json, fail_under=fail_under)
