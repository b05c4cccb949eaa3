"""The loop in which asking and grading overlap. It alone writes to the store."""

import hashlib
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Mapping
from concurrent.futures import Future
from dataclasses import replace
from queue import Empty, SimpleQueue

from proctor._core.grade import Form, Grade, Grading, Verdict
from proctor._core.record import Sample
from proctor._core.serial import to_json
from proctor._core.task import Task
from proctor._runs.asking import Asker
from proctor._store import Store, abridged

# A reply is saved at once. A grade costs nothing to redo, so grades are saved in batches.
_SAVE_SECONDS = 0.5
_NAP_SECONDS = 0.02

# How much text of earlier grades is kept, for outputs that come again.
_REMEMBERED_CHARACTERS = 16 << 20

# A task's id, the form, and the hash of the texts that are graded.
_Output = tuple[str, Form, bytes]
_Event = Sample | Exception | tuple[_Output, Future[Grade]]


class Pipeline:
    def __init__(
        self,
        store: Store,
        tasks: Mapping[str, Task],
        grading: Grading,
        asker: Asker | None,
        on_grade: Callable[[Grade], None],
    ) -> None:
        self._store, self._tasks, self._grading = store, tasks, grading
        self._asker, self._on_grade = asker, on_grade
        self._events: SimpleQueue[_Event] = SimpleQueue()
        # Stored, and with their texts left there where they are long.
        self._backlog: deque[Sample] = deque()
        self._being_graded = 0
        # Identical outputs for a task are graded once.
        self._waiting: dict[_Output, list[Sample]] = {}
        self._known: dict[_Output, Grade] = {}
        self._known_characters = 0
        self._unsaved: list[tuple[Sample, Grade]] = []
        self._saved_at = time.monotonic()

    def run(self, ungraded: Iterable[Sample]) -> None:
        self._backlog.extend(_with_firsts_ahead(ungraded, self._grading.capacity // 2))
        try:
            while self._dispatch():
                if self._backlog and self._events.empty() and not self._asker:
                    # Every worker has work waiting. Waking for each grade would slow them.
                    time.sleep(_NAP_SECONDS)
                try:
                    self._handle(self._events.get(timeout=_SAVE_SECONDS))
                except Empty:
                    self._save_grades()
        finally:
            self._save_arrived_replies()
            self._save_grades()

    def _dispatch(self) -> bool:
        """Starts what can start. False when nothing is under way."""
        while self._backlog and self._being_graded < self._grading.capacity:
            self._take(self._backlog.popleft())
        if self._asker:
            self._asker.start(self._whole, self._events.put)
        return bool(self._being_graded or (self._asker and self._asker.in_flight))

    def _whole(self, sample: Sample) -> Sample:
        self._save_grades()
        return self._store.whole(sample)

    def _handle(self, event: _Event) -> None:
        if isinstance(event, Exception):
            raise event
        if isinstance(event, Sample):
            self._save_reply(event)
            self._backlog.append(abridged(event))
        else:
            self._graded(event[0], event[1].result())
        if time.monotonic() - self._saved_at > _SAVE_SECONDS:
            self._save_grades()

    def _save_reply(self, sample: Sample) -> None:
        self._store.save_attempt(sample, sample.deciding)
        self._store.commit()
        if self._asker:
            self._asker.received(sample.reply)

    def _save_arrived_replies(self) -> None:
        while not self._events.empty():
            if isinstance(event := self._events.get(), Sample):
                self._save_reply(event)

    def _take(self, sample: Sample) -> None:
        task = self._tasks[sample.task_id]
        if sample.unfinished:
            if self._asker:
                self._asker.want_again(task, abridged(sample))
            return
        submission = self._store.whole(sample).submission(task, sample.deciding)
        digest = hashlib.sha256(to_json([*submission.earlier, submission.text]).encode()).digest()
        output = (sample.task_id, sample.form, digest)
        if sample.reply.error is not None:
            self._record(sample, Grade(Verdict.MODEL_ERROR, sample.reply.error))
        elif output in self._known:
            self._record(sample, self._known[output])
        elif output in self._waiting:
            self._waiting[output].append(sample)
        else:
            self._waiting[output] = [sample]
            self._being_graded += 1
            future = self._grading.submit(submission)
            future.add_done_callback(lambda done: self._events.put((output, done)))

    def _graded(self, output: _Output, grade: Grade) -> None:
        self._being_graded -= 1
        first, *twins = self._waiting.pop(output)
        self._record(first, grade)
        if grade.judgement:
            if self._asker:
                self._asker.charge(grade.judgement)
            # The judge was paid once.
            grade = replace(grade, judgement=None)
        for sample in twins:
            self._record(sample, grade)
        if not grade.verdict.is_error:
            self._remember(output, grade)

    def _remember(self, output: _Output, grade: Grade) -> None:
        texts = (grade.code, grade.stdout, grade.diff, grade.screenshot or "")
        self._known_characters += sum(map(len, texts))
        self._known_characters += sum(len(test.name + test.message) for test in grade.tests)
        if self._known_characters > _REMEMBERED_CHARACTERS:
            self._known, self._known_characters = {}, 0
        self._known[output] = grade

    def _record(self, sample: Sample, grade: Grade) -> None:
        self._unsaved.append((sample, grade))
        if sample.conversation:
            after = sample.graded(grade)
            if after.deciding > sample.deciding or (after.unfinished and self._asker):
                self._backlog.appendleft(abridged(after))
                return
        self._on_grade(grade)

    def _save_grades(self) -> None:
        self._store.save_grades(self._unsaved)
        self._store.commit()
        self._unsaved.clear()
        self._saved_at = time.monotonic()


def _with_firsts_ahead(samples: Iterable[Sample], lead: int) -> Iterator[Sample]:
    """A task's first sample has it probed. Its others would only wait for that, on idle cores."""
    placed = sorted(enumerate(samples), key=lambda each: each[0] - lead * (each[1].index == 0))
    return (sample for _, sample in placed)
