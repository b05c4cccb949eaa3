"""Moving a task's cases into a blob, and reading them back one at a time.

A blob holds each case's input and then its output, each as its length and its UTF-8.
"""

import struct
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import replace

from proctor._cache import blobs
from proctor._cache.entries import use
from proctor._core.errors import SetupError
from proctor._core.task import Case, PackedCases, Task

_LENGTH = struct.Struct("<Q")
_TEXT = ("utf-8", "surrogatepass")


def size_of_cases(task: Task) -> int:
    """In characters, of those that are in memory."""
    return sum(len(case.input) + len(case.output) for case in task.cases)


def packed(task: Task) -> Task:
    if not task.cases:
        return task
    texts = (text.encode(*_TEXT) for case in task.cases for text in (case.input, case.output))
    blob = blobs.put(part for text in texts for part in (_LENGTH.pack(len(text)), text))
    longest = max(len(case.output) for case in task.cases)
    return replace(task, cases=(), packed=PackedCases(blob, len(task.cases), longest))


def unpacked(task: Task) -> Task:
    return replace(task, cases=tuple(read_cases(task.packed)), packed=None) if task.packed else task


def blobs_of(task: Task) -> list[str]:
    holders = (task.packed, task.files, task.project and task.project.hidden)
    return [each.blob for each in holders if each and each.blob]


def hold_blobs(tasks: Iterable[Task]) -> None:
    """Keeps them in the cache while this process lives. Raises SetupError for one that is gone."""
    for task in tasks:
        for blob in blobs_of(task):
            use(blobs.path_of(blob))
            check_present(blob, task.id)


def check_present(blob: str, whose: str = "A task") -> None:
    if not blobs.has(blob):
        # So that the suite's file is read again, and not only its index.
        with suppress(OSError):
            blobs.path_of(blob).unlink()
        raise SetupError(
            f"{whose} has tests or files that are too large to store with a run, and their copy in "
            f"{blobs.folder()} is gone or damaged. Reading the suite's file puts them back: "
            "proctor validate SUITE --limit 1"
        )


def read_cases(cases: PackedCases) -> Iterator[Case]:
    check_present(cases.blob)
    with blobs.path_of(cases.blob).open("rb") as file:

        def text() -> str:
            return file.read(*_LENGTH.unpack(file.read(_LENGTH.size))).decode(*_TEXT)

        for _ in range(cases.count):
            yield Case(text(), text())
