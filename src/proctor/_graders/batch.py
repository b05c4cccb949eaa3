"""A batch of samples that is given back by a deadline, graded or not."""

import asyncio
import threading
import uuid
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import Future, wait
from typing import Any

from proctor._core.errors import InputError
from proctor._core.grade import Grade, Grading, Machine, Submission, Verdict
from proctor._core.task import Suite, Task
from proctor._graders.executor import Caller, current_caller
from proctor._tasks.rows import tasks_from_rows
from proctor._tasks.samples.reading import samples_from_rows
from proctor._tasks.suite import suite_of
from proctor._verifiers.broken import without_broken

Prepare = Callable[[Sequence[Task]], Machine]

_LATE = Grade(Verdict.HARNESS_ERROR, "The batch's deadline passed before this sample was graded")


def inline_suite(rows: Sequence[Mapping[str, Any]]) -> Suite:
    if not rows:
        raise InputError("The list of tasks is empty.")
    return suite_of("the list of tasks", tasks_from_rows(rows))


def submissions_of(suite: Suite, rows: Sequence[Mapping[str, Any]]) -> list[Submission]:
    tasks = {task.id: task for task in suite.tasks}
    return [
        sample.submission(tasks[sample.task_id], len(sample.attempts) - 1)
        for sample in samples_from_rows(rows, suite)
    ]


class Batch:
    """Starts at once. `read` gives the `size` submissions.

    Loading a suite and checking a toolchain can be slow, so they too run against the deadline.
    Batches of one `client` and `name` share their turns. A named batch is only a part of its
    caller's samples, so it leaves the caller to say which tasks are broken.
    """

    def __init__(
        self,
        grading: Grading,
        size: int,
        read: Callable[[], list[Submission]],
        *,
        client: str = "",
        name: str = "",
        prepare: Prepare | None = None,
    ) -> None:
        self._caller = Caller(client, name or uuid.uuid4().hex)
        self._prepare = prepare or grading.prepare
        self._size = self._ungraded = size
        self._is_whole = not name
        self._task_ids: list[str] = []
        self._futures: list[Future[Grade]] = []
        self._done: Future[None] = Future()
        self._done.set_running_or_notify_cancel()
        self._lock = threading.Lock()
        self._abandoned = False
        threading.Thread(target=self._start, args=(grading, read), daemon=True).start()

    def grades(self, deadline: float | None) -> list[Grade]:
        try:
            wait([self._done], deadline)
        finally:
            self._abandon()
        return self._collect()

    async def grades_async(self, deadline: float | None) -> list[Grade]:
        done = asyncio.wrap_future(self._done)
        try:
            await asyncio.wait([done], timeout=deadline)
        finally:
            done.cancel()
            self._abandon()
        return self._collect()

    def _start(self, grading: Grading, read: Callable[[], list[Submission]]) -> None:
        current_caller.set(self._caller)
        try:
            submissions = read()
            if self._abandoned or not submissions:
                self._done.set_result(None)
                return
            self._task_ids = [each.task.id for each in submissions]
            self._prepare(list({each.task.id: each.task for each in submissions}.values()))
            for submission in submissions:
                with self._lock:
                    if self._abandoned:
                        return
                    self._futures.append(future := grading.submit(submission))
                future.add_done_callback(self._count)
        except Exception as error:
            self._done.set_exception(error)

    def _count(self, future: Future[Grade]) -> None:
        with self._lock:
            self._ungraded -= 1
            if not self._ungraded:
                self._done.set_result(None)

    def _abandon(self) -> None:
        with self._lock:
            self._abandoned = True
        # The last first, or a stopped sample's worker would start the next one.
        for future in reversed(self._futures):
            future.cancel()

    def _collect(self) -> list[Grade]:
        if self._done.done():
            self._done.result()
        grades = [
            future.result() if future.done() and not future.cancelled() else _LATE
            for future in self._futures
        ]
        # The futures' callbacks lead back here, and the cycle would keep every grade alive.
        self._futures = []
        if self._is_whole:
            grades = without_broken(self._task_ids[: len(grades)], grades)
        return grades + [_LATE] * (self._size - len(grades))
