"""`proctor regrade`."""

from typing import Any

import click

from proctor._cli.conclusion import conclude, fail_under_option
from proctor._cli.flags import flags
from proctor._cli.output import json_option
from proctor._core.options import GradingOptions


@click.command("regrade")
@click.argument("run")
@flags(GradingOptions)
@fail_under_option
@json_option
def command(run: str, as_json: bool, fail_under: float | None, **options: Any) -> None:
    """Grade a run's stored replies again, with no model call."""
    from proctor._api.grade import regrade

    conclude([regrade(run, **options)], as_json=as_json, fail_under=fail_under)
