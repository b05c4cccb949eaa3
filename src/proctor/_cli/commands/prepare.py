"""`proctor prepare`."""

from dataclasses import asdict
from typing import Any

import click

from proctor._cli.flags import flags
from proctor._cli.output import json_option, print_json, warn
from proctor._core.options import PrepareOptions


@click.command("prepare")
@click.argument("suite", required=False)
@flags(PrepareOptions)
@json_option
def command(suite: str | None, as_json: bool, **options: Any) -> None:
    """Download a suite and build its environments, or install an agent."""
    from proctor._api.prepare import prepare
    from proctor._results.text.printable import printable

    ready = prepare(suite, **options)
    for each in ready:
        if each.skipped_scripts:
            warn(
                f"Warning: the install scripts of {', '.join(each.skipped_scripts)} were not run. "
                "If a package needs its script, add --allow-scripts."
            )
    if as_json:
        print_json({"environments": [asdict(e) | {"folder": str(e.folder)} for e in ready]})
        return
    for each in ready:
        click.echo(printable(f"Ready: {each.description}, in {each.folder}"))
    if not ready:
        click.echo("Ready: these tasks need no environment.")
