"""Grading many submissions, with few of them in memory and none of them twice."""

import hashlib
import threading
import time
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import Future
from dataclasses import replace
from queue import SimpleQueue
from typing import TypeVar

from proctor._core.grade import Grade, Grading, Machine, Submission
from proctor._core.serial import to_json
from proctor._core.stopping import next_of
from proctor._core.task import Task

_NAP_SECONDS = 0.02
# How much text of earlier grades is kept, for outputs that come again.
_REMEMBERED_CHARACTERS = 16 << 20
_Key = TypeVar("_Key")


def graded(
    grading: Grading, keyed: Iterable[tuple[_Key, Submission]]
) -> Iterator[tuple[_Key, Grade]]:
    """In the order in which they end."""
    ended: SimpleQueue[tuple[_Key, Future[Grade]]] = SimpleQueue()
    pending = 0
    for key, submission in keyed:
        grading.submit(submission).add_done_callback(lambda done, key=key: ended.put((key, done)))  # type: ignore[misc]
        if (pending := pending + 1) == grading.capacity:
            if ended.empty():
                # Every worker has work waiting. Waking for each grade would slow them.
                time.sleep(_NAP_SECONDS)
            first, future = next_of(ended)
            pending -= 1
            yield first, future.result()
    for _ in range(pending):
        key, future = next_of(ended)
        yield key, future.result()


class WithoutRepeats:
    """Identical outputs for a task are graded, and judged, once."""

    def __init__(self, inner: Grading) -> None:
        self._inner, self.capacity = inner, inner.capacity
        self._lock = threading.Lock()
        self._known: dict[bytes, Future[Grade]] = {}
        self._characters = 0

    def prepare(self, tasks: Sequence[Task]) -> Machine:
        return self._inner.prepare(tasks)

    def submit(self, submission: Submission) -> Future[Grade]:
        output = [submission.task.id, submission.form, *submission.earlier, submission.text]
        key = hashlib.sha256(to_json(output).encode()).digest()
        with self._lock:
            if is_new := key not in self._known:
                self._known[key] = self._inner.submit(submission)
            first = self._known[key]
        if is_new:
            first.add_done_callback(lambda done: self._weigh(key, done))
            return first
        twin: Future[Grade] = Future()
        first.add_done_callback(lambda done: _copy(done, twin))
        return twin

    def close(self) -> None:
        self._known = {}

    def _weigh(self, key: bytes, done: Future[Grade]) -> None:
        with self._lock:
            if done.cancelled() or (grade := done.result()).verdict.is_error:
                self._known.pop(key, None)
                return
            texts = (grade.code, grade.stdout, grade.diff, grade.screenshot or "")
            self._characters += sum(map(len, texts)) + sum(
                len(t.name + t.message) for t in grade.tests
            )
            if self._characters > _REMEMBERED_CHARACTERS:
                self._known = {k: each for k, each in self._known.items() if not each.done()}
                self._characters = 0


def _copy(done: Future[Grade], twin: Future[Grade]) -> None:
    if done.cancelled():
        twin.cancel()
    else:
        # The judge was paid once.
        twin.set_result(replace(done.result(), judgement=None))
