"""`proctor suites`: the suites that can be run by name."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from proctor._cli.output import console, json_option, print_json, warn

if TYPE_CHECKING:
    from proctor._tasks.benchmarks.catalogue import NamedSuite


@click.command()
@json_option
def command(as_json: bool) -> None:
    """List the suites that can be run by name. --json adds URLs and citations."""
    from proctor._tasks.names import named_suites

    suites, warnings = named_suites()
    for warning in warnings:
        warn(warning)
    rows = [_row(name, suite) for name, suite in suites.items()]
    if as_json:
        print_json(rows)
    else:
        _print_table(rows)


def _row(name: str, suite: "NamedSuite") -> dict[str, Any]:
    source = suite.source
    origin: dict[str, str | None]
    if isinstance(source, Path):
        origin = {"status": "bundled", "path": str(source), "url": None, "sha256": None}
    else:
        path = source.on_disk() if all(each.on_disk() for each in suite.more) else None
        origin = {
            "status": "on disk" if path else "to download",
            "path": str(path) if path else None,
            "url": source.url,
            "sha256": source.sha256,
        }
    facts = ("description", "language", "n_tasks", "licence", "citation")
    return {"name": name, **{fact: getattr(suite, fact) for fact in facts}, **origin}


def _print_table(rows: list[dict[str, Any]]) -> None:
    from rich.table import Column, Table
    from rich.text import Text

    columns = [Column("Suite", no_wrap=True), Column("Language"), Column("Tasks", justify="right")]
    table = Table(*columns, "Licence", "File", box=None, pad_edge=False)
    for row in rows:
        cells = (row[key] for key in ("name", "language", "n_tasks", "licence", "status"))
        table.add_row(*(Text(str(cell or "")) for cell in cells))
    console().print(table)
    console().print(
        "\nA file is downloaded on first use, unless it is in the folder PROCTOR_DATA.\n"
        "`proctor doctor` says which languages run here."
    )
