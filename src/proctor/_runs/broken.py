"""The broken tasks of a stored run."""

from proctor._core.grade import Grade
from proctor._core.record import Record, Sample
from proctor._store import abridged
from proctor._verifiers import broken


def broken_tasks(record: Record) -> dict[str, str]:
    attempts = ((s.task_id, a.grade) for s in record.samples for a in s.attempts if a.grade)
    return broken.broken_tasks(attempts)


def unscored(record: Record, faults: dict[str, str]) -> list[tuple[Sample, Grade]]:
    """New grades for the samples of those tasks."""
    samples = (record.whole(sample) for sample in record.samples if sample.task_id in faults)
    return [
        (abridged(sample), broken.as_broken(sample.grade, faults[sample.task_id]))
        for sample in samples
        if sample.grade
    ]
