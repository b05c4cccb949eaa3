"""`proctor export`."""

import click

from proctor._cli.output import json_option, write


@click.command("export")
@click.argument("run")
@click.option(
    "--format",
    "form",
    type=click.Choice(
        ["jsonl", "csv", "junit", "human-eval", "livecodebench", "baseline", "atif", "swe-bench"],
        case_sensitive=False,
    ),
    default="jsonl",
    show_default=True,
)
@json_option
def command(run: str, form: str, as_json: bool) -> None:
    """Write a run's samples to stdout."""
    from proctor._results.export.exports import FORMATS, json_array
    from proctor._store import read_record

    record = read_record(run)
    write(json_array(record) if as_json else FORMATS[form](record))
