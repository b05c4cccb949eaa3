"""A grader that stays warm, for programs that grade batch after batch."""

import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from functools import lru_cache
from typing import Any, Self, Unpack

from proctor._core.errors import InputError
from proctor._core.grade import Grade, Submission
from proctor._core.options import (
    ExecutionOptions,
    FilePath,
    GradingOptions,
    check_options,
    check_range,
)
from proctor._core.task import Suite
from proctor._graders import open_grading
from proctor._graders.batch import Batch, inline_suite, submissions_of
from proctor._tasks.formats.fields import Fields, FieldsOption, parse_fields
from proctor._tasks.load import load_suite
from proctor._tasks.rows import tasks_from_rows
from proctor._tasks.suite import suite_of

_LONGEST_DEADLINE = 30 * 86_400

_Fields = Mapping[str, Any]
Tasks = FilePath | Suite | Sequence[_Fields]


class Grader:
    """Grades samples and stores nothing. Threads and coroutines may share one.

    The options are those of `proctor grade`. `url` names a `proctor serve` that does the grading.
    """

    def __init__(
        self,
        *,
        url: str | None = None,
        ray: str | None = None,
        fail_fast: bool = False,
        field: FieldsOption = None,
        **options: Unpack[ExecutionOptions],
    ) -> None:
        check_options(options, ExecutionOptions)
        chosen = {**options, "grader": url, "ray": ray}
        check_options(chosen, GradingOptions)
        self._fail_fast, self._fields = fail_fast, parse_fields(field)
        self._grading = open_grading(chosen)
        self._load_suite = lru_cache(maxsize=32)(_load_suite)
        self._closed = False

    def grade(
        self, suite: Tasks, samples: Iterable[_Fields], *, deadline: float | None = None
    ) -> list[Grade]:
        """One grade for each sample, in order.

        `suite` is a name or a file, which is read once, or a `Suite`, or a list of tasks. Each
        sample is a row of a samples file. The call returns after at most `deadline` seconds, and
        what is not graded by then is a `harness_error`, whose score is None.
        """
        return self._start(suite, list(samples), deadline).grades(deadline)

    async def grade_async(
        self, suite: Tasks, samples: Iterable[_Fields], *, deadline: float | None = None
    ) -> list[Grade]:
        """As `grade`, without blocking the event loop."""
        return await self._start(suite, list(samples), deadline).grades_async(deadline)

    def close(self) -> None:
        if not self._closed:
            self._closed = True
            self._grading.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def _start(
        self, suite: Tasks, samples: list[_Fields], deadline: float | None, fail_fast: bool = False
    ) -> Batch:
        if self._closed:
            raise InputError("This Grader is closed.")
        check_range("deadline", deadline, 0, _LONGEST_DEADLINE)

        def read() -> list[Submission]:
            submissions = submissions_of(self._suite(suite), samples)
            if not (fail_fast or self._fail_fast):
                return submissions
            return [replace(each, task=replace(each.task, fail_fast=True)) for each in submissions]

        return Batch(self._grading, len(samples), read)

    def _suite(self, suite: Tasks, fields: Fields = ()) -> Suite:
        fields = fields or self._fields
        if isinstance(suite, Suite):
            return suite
        if isinstance(suite, str | os.PathLike):
            return self._load_suite(os.fspath(suite), fields)
        if fields:
            return suite_of("the list of tasks", tasks_from_rows(suite, fields))
        return inline_suite(suite)


def _load_suite(name: str, fields: Fields) -> Suite:
    return load_suite(name, field=list(map("=".join, fields)))
