"""Adding a judge's opinion, on this machine, to grades made anywhere."""

from collections.abc import Mapping, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import replace

from proctor._core.grade import Grade, Grading, Machine, Submission, Verdict
from proctor._core.model import Model, Reply
from proctor._core.task import Task
from proctor._verifiers.rubric import (
    answer_key,
    judged,
    not_worth_judging,
    wants_judge,
    with_opinion,
)

REQUESTS_AT_ONCE = 8


class JudgedGrading:
    """`known` holds the judge's earlier replies, by `answer_key`. They are not paid for again."""

    def __init__(self, inner: Grading, judge: Model | None, known: Mapping[str, Reply]) -> None:
        self._inner, self._judge, self._known = inner, judge, known
        self._pool = ThreadPoolExecutor(self.capacity, thread_name_prefix="judge")

    @property
    def capacity(self) -> int:
        return self._inner.capacity + REQUESTS_AT_ONCE

    def prepare(self, tasks: Sequence[Task]) -> Machine:
        return self._inner.prepare(tasks)

    def submit(self, submission: Submission) -> Future[Grade]:
        return self._pool.submit(self._finish, submission.task, self._inner.submit(submission))

    def close(self) -> None:
        self._pool.shutdown(wait=False, cancel_futures=True)

    def _finish(self, task: Task, pending: Future[Grade]) -> Grade:
        grade = pending.result()
        try:
            if not wants_judge(task, grade):
                return not_worth_judging(task, grade)
            if reply := self._known.get(answer_key(task, grade)):
                return with_opinion(task, grade, reply)
            if self._judge:
                return judged(task, grade, self._judge)
            message = "The run has a judge, who has not seen this answer. Give --judge again"
            return replace(grade, verdict=Verdict.HARNESS_ERROR, message=message)
        except Exception as error:
            message = f"The judge failed: {error!r}"
            return replace(grade, verdict=Verdict.HARNESS_ERROR, message=message)
