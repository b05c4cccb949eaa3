"""Grading stored replies, with no model."""

from collections.abc import Callable, Iterable, Iterator, Mapping

from proctor._core.grade import Grade, Grading, Submission, Verdict
from proctor._core.record import Sample, Summary
from proctor._core.task import Task
from proctor._graders.many import graded


def verified(
    samples: Iterable[Summary],
    whole: Callable[[Summary], Sample],
    tasks: Mapping[str, Task],
    grading: Grading,
) -> Iterator[tuple[Summary, Grade]]:
    """Each sample as it stood, with the grade of its deciding attempt.

    A sample comes again if that attempt fails, and it has a later one.
    """

    def submission(sample: Summary) -> Submission:
        return whole(sample).submission(tasks[sample.task_id], sample.deciding)

    waiting = _with_firsts_ahead(samples, grading.capacity // 2)
    while waiting:
        yield from (
            (s, Grade(Verdict.MODEL_ERROR, s.reply.error))
            for s in waiting
            if s.reply.error is not None
        )
        answered, waiting = [s for s in waiting if s.reply.error is None], []
        for sample, grade in graded(grading, ((s, submission(s)) for s in answered)):
            yield sample, grade
            if sample.conversation and (after := sample.graded(grade)).deciding > sample.deciding:
                waiting.append(after)


def _with_firsts_ahead(samples: Iterable[Summary], lead: int) -> list[Summary]:
    """A task's first sample has it probed. Its others would only wait for that, on idle cores."""
    placed = sorted(enumerate(samples), key=lambda each: each[0] - lead * (each[1].index == 0))
    return [sample for _, sample in placed]
