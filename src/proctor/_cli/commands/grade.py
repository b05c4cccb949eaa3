"""`proctor grade`."""

from typing import Any

import click

from proctor._cli.conclusion import conclude, fail_under_option
from proctor._cli.flags import Grouped, flags
from proctor._cli.output import json_option
from proctor._core.options import GradeOptions


@click.command("grade", cls=Grouped)
@click.argument("suite")
@click.argument("samples")
@flags(GradeOptions)
@fail_under_option
@json_option
def command(
    suite: str, samples: str, as_json: bool, fail_under: float | None, **options: Any
) -> None:
    """Grade outputs that were made elsewhere."""
    from proctor._api.grade import grade

    conclude([grade(suite, samples, **options)], as_json=as_json, fail_under=fail_under)
