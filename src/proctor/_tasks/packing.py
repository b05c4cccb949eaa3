"""Moving a task's cases into a blob, and reading them back one at a time.

A blob holds each case's input and then its output, each as its length and its UTF-8.
"""

import struct
from collections.abc import Iterable, Iterator
from dataclasses import replace

from proctor._cache import blobs
from proctor._cache.entries import use
from proctor._core.project import Tree
from proctor._core.task import Case, PackedCases, Task
from proctor._trees.trees import portable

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


def trees_of(task: Task) -> list[Tree]:
    source = task.environment and task.environment.project
    needed = (source.files, source.earlier) if source else ()
    trees = (task.files, task.project and task.project.hidden, *needed)
    return [tree for tree in trees if tree] + (task.script.trees if task.script else [])


def blobs_of(task: Task) -> list[str]:
    return [each.blob for each in (task.packed, *trees_of(task)) if each and each.blob]


def commits_of(task: Task) -> list[str]:
    return [tree.commit for tree in trees_of(task) if tree.commit]


def with_portable_trees(task: Task) -> Task:
    """For a machine that lacks its repository."""
    if not commits_of(task):
        return task
    needs = task.environment
    if needs and needs.project:
        needs = replace(needs, project=replace(needs.project, files=portable(needs.project.files)))
    return replace(task, files=task.files and portable(task.files), environment=needs)


def hold_blobs(tasks: Iterable[Task]) -> None:
    """Keeps them in the cache while this process lives. Raises SetupError for one that is gone."""
    for task in tasks:
        for blob in blobs_of(task):
            use(blobs.path_of(blob))
            blobs.check_present(blob, task.id)


def read_cases(cases: PackedCases) -> Iterator[Case]:
    blobs.check_present(cases.blob)
    with blobs.path_of(cases.blob).open("rb") as file:

        def text() -> str:
            return file.read(*_LENGTH.unpack(file.read(_LENGTH.size))).decode(*_TEXT)

        for _ in range(cases.count):
            yield Case(text(), text())
