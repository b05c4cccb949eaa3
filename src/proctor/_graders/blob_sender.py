"""Getting large cases and files to the machine that grades, and only if it lacks them."""

import threading
from contextlib import suppress
from dataclasses import replace

from proctor._cache import blobs
from proctor._core.errors import ProctorError
from proctor._core.grade import Grade, Submission, Verdict
from proctor._core.once import Once
from proctor._core.stopping import holding
from proctor._core.task import PackedCases, Task
from proctor._graders.node import Node
from proctor._graders.wire import check_blob_size
from proctor._tasks.packing import blobs_of, packed, size_of_cases, with_portable_trees

# Cases that take more characters than this travel as a blob.
INLINE_CHARACTERS = 1 << 22
_JSON_AROUND_A_CASE = 25
_FRUITLESS_ROUNDS = 3
_NOT_KEPT = Grade(
    Verdict.HARNESS_ERROR,
    "The grading machine kept losing this task's tests. Its disk may be too small for them",
)

# A lock for each blob.
Transfers = dict[str, threading.Lock]

_packings: Once[PackedCases | None] = Once()


class BlobSender:
    def __init__(self, node: Node, transfers: Transfers) -> None:
        self.node, self._transfers = node, transfers

    def grade(self, submissions: list[Submission]) -> list[Grade]:
        """A blob that cannot be delivered leaves only its own task's samples unscored."""
        grades: dict[int, Grade] = {}
        left, fruitless = dict(enumerate(submissions)), 0
        while left and fruitless < _FRUITLESS_ROUNDS:
            grades |= self._round(left)
            fruitless += grades.keys().isdisjoint(left)
            left = {n: each for n, each in left.items() if n not in grades}
        return [grades.get(n, _NOT_KEPT) for n in range(len(submissions))]

    def _round(self, submissions: dict[int, Submission]) -> dict[int, Grade]:
        """Leaves out the samples whose blob was gone again by their turn."""
        grades, ready = {}, {}
        # By identity, as comparing large tasks is slow.
        tasks = {id(each.task): each.task for each in submissions.values()}
        delivered = {key: self.deliver(task) for key, task in tasks.items()}
        for n, each in submissions.items():
            if isinstance(sent := delivered[id(each.task)], Grade):
                grades[n] = sent
            else:
                ready[n] = replace(each, task=sent)
        if ready:
            grades.update(zip(ready, self.node.grade(list(ready.values())), strict=True))
        suspects = {n: blobs_of(each.task) for n, each in ready.items()}
        suspects = {n: names for n, names in suspects.items() if grades[n].verdict.is_error}
        gone: set[str] = set()
        with suppress(ProctorError):
            if names := list({name for names in suspects.values() for name in names}):
                gone = set(self.node.lacking(names))
        return {n: grade for n, grade in grades.items() if gone.isdisjoint(suspects.get(n, ()))}

    def deliver(self, task: Task) -> Task | Grade:
        """The task as it travels, or the grade of its samples if it cannot."""
        try:
            task = _light(with_portable_trees(task))
            for blob in blobs_of(task):
                with holding(self._transfers.setdefault(blob, threading.Lock())):
                    if self.node.lacking([blob]):
                        blobs.check_present(blob, task.id)
                        size = blobs.path_of(blob).stat().st_size
                        check_blob_size(size)
                        self.node.send(blob, size)
        except (ProctorError, OSError) as error:
            return Grade(Verdict.HARNESS_ERROR, str(error))
        return task


def _light(task: Task) -> Task:
    if size_of_cases(task) + _JSON_AROUND_A_CASE * len(task.cases) <= INLINE_CHARACTERS:
        return task
    cases = _packings.get(task.cases, lambda: packed(task).packed)
    return (
        replace(task, cases=(), packed=cases) if cases and blobs.has(cases.blob) else packed(task)
    )
