"""`proctor report`."""

import click

from proctor._cli.output import json_option, print_json


@click.command("report")
@click.argument("runs", nargs=-1, required=True, metavar="RUN...")
@click.option("--out", default="report.html", show_default=True, metavar="FILE")
@json_option
def command(runs: tuple[str, ...], out: str, as_json: bool) -> None:
    """Write one HTML file on these runs, which works offline."""
    from proctor._api.report import report

    path = report(*runs, out=out)
    if as_json:
        print_json({"path": str(path)})
    else:
        click.echo(f"Wrote {click.format_filename(path)}")
