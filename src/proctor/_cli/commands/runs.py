"""`proctor runs`."""

from pathlib import Path

import click

from proctor._cli.output import console, json_option, print_json, warn


@click.command("runs")
@click.argument(
    "folder",
    required=False,
    type=click.Path(exists=True, file_okay=False, path_type=Path),
    metavar="[DIR]",
)
@json_option
def command(folder: Path | None, as_json: bool) -> None:
    """List the runs under DIR, or under runs/, newest first."""
    from proctor._api.stored import list_runs
    from proctor._results.text.listing import print_listing
    from proctor._runs.resume import RUNS

    rows, problems = list_runs(folder or RUNS)
    for problem in problems:
        warn(problem)
    if as_json:
        print_json(rows)
    elif rows:
        print_listing(console(), rows)
    else:
        warn(f"There are no runs under {folder or RUNS}")
