"""Stored runs, one to a line."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from rich.cells import cell_len, set_cell_size
from rich.console import Console
from rich.text import Text

from proctor._core.record import Record
from proctor._results.stats.metrics import compute_metrics
from proctor._results.text.printable import one_line
from proctor._results.text.summary import at_first, caveat, name_of

_HEAD = ("Started (UTC)", "Name", "Suite", "pass@1", "Tasks", "Samples", "Folder")


def listing_row(folder: Path, record: Record) -> dict[str, Any]:
    info = record.info
    return {
        "path": str(folder),
        "name": name_of(record),
        "model": info.model.id,
        "suite": info.suite.id,
        "kind": info.kind,
        "created": str(info.created),
        "metrics": compute_metrics(record),
    }


def print_listing(console: Console, rows: Sequence[Mapping[str, Any]]) -> None:
    """A line is never cut or wrapped, so that its folder can be copied."""
    table = list(map(_cells, rows))
    widths = [max(map(cell_len, column)) for column in zip(_HEAD, *table, strict=True)]

    def line(cells: Sequence[str], style: str = "") -> Text:
        return Text("  ".join(map(set_cell_size, cells, widths)).rstrip(), style)

    console.print(line(_HEAD, "bold"), soft_wrap=True)
    for row, cells in zip(rows, table, strict=True):
        warning = "; ".join(filter(None, [caveat(row["metrics"]), at_first(row["metrics"])]))
        console.print(line(cells).append(warning and f"  ({warning})", "yellow"), soft_wrap=True)


def _cells(row: Mapping[str, Any]) -> list[str]:
    metrics = row["metrics"]
    return [
        one_line(row["created"][:16].replace("T", " ")),
        row["name"],
        one_line(row["suite"]),
        f"{metrics['pass_at_1']:6.1%}" if "pass_at_1" in metrics else "  none",
        f"{metrics['n_tasks']:5,}",
        f"{metrics['n_samples']:7,}",
        one_line(row["path"], 4096),
    ]
