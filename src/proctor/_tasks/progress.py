"""Telling the user of a long download, or of a long first reading."""

import os
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from itertools import count
from pathlib import Path

from proctor._tasks.formats.values import Row
from proctor._tasks.limits import MB

_SLOW_BYTES = 100 * MB


@contextmanager
def progress(text: str, size: int | None, *, in_bytes: bool) -> Iterator[Callable[[int], object]]:
    """Gives a function that takes how much is done. Away from a terminal, it prints one line."""
    from rich.console import Console
    from rich.progress import BarColumn, DownloadColumn, MofNCompleteColumn, Progress, TextColumn

    if not sys.stderr.isatty():
        print(text, file=sys.stderr)
    amount = DownloadColumn() if in_bytes else MofNCompleteColumn()
    columns = (TextColumn("{task.description}", markup=False), BarColumn(), amount)
    console = Console(stderr=True)
    with Progress(
        *columns, console=console, transient=True, disable=not sys.stderr.isatty()
    ) as bar:
        task = bar.add_task(text, total=size)
        yield lambda done: bar.update(task, completed=done)


def with_progress(paths: Sequence[Path], rows: Iterator[Row]) -> Iterator[Row]:
    if (size := sum(map(os.path.getsize, paths))) < _SLOW_BYTES:
        yield from rows
        return
    with progress(f"Reading {size // MB:,} MB of tasks, once", None, in_bytes=False) as show:
        yield from map(lambda row, number: (show(number), row)[1], rows, count(1))
