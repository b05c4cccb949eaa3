"""Grading batches: one route for any client, and two for `--grader`."""

import asyncio
from collections.abc import Callable
from dataclasses import replace
from functools import cache
from typing import Any

from fastapi import APIRouter, HTTPException, Request
from pydantic import BaseModel, ConfigDict, Field

from proctor._core.errors import InputError
from proctor._core.grade import Failure, Form, Group, Machine, Submission, Verdict
from proctor._core.options import MOST_ATTEMPTS
from proctor._core.task import Suite, Task
from proctor._graders.batch import Batch, Prepare, inline_suite, submissions_of
from proctor._graders.inbox import check_claims
from proctor._graders.local import LocalGrading
from proctor._graders.remote_shells import Order, Result, Shells
from proctor._graders.wire import MAX_DEADLINE_SECONDS, write_grade
from proctor._server import limits
from proctor._server.allowance import Allowance
from proctor._server.clients import client_of, while_connected
from proctor._server.metrics import Metrics
from proctor._server.responses import Json, problems
from proctor._tasks.benchmarks.catalogue import SUITES
from proctor._tasks.load import load_suite

_EXAMPLE: dict[str, Any] = {
    "tasks": [{"name": "add", "prompt": "Write add(a, b)", "tests": "assert add(1, 2) == 3"}],
    "samples": [{"task_id": "add", "solution": "def add(a, b): return a + b"}],
}


class Overrides(BaseModel):
    timeout: float | None = Field(None, gt=0, le=limits.SECONDS, description="CPU seconds")
    memory: int | None = Field(None, gt=0, le=limits.MEMORY_MB, description="MB")

    def applied_to(self, task: Task) -> Task:
        timeout, memory = self.timeout or task.timeout, self.memory or task.memory
        if not (0 <= (timeout or 0) <= limits.SECONDS and 0 <= (memory or 0) <= limits.MEMORY_MB):
            raise InputError(
                f"Task {task.id!r:.100} asks for more than this server allows: "
                f"{limits.SECONDS} s and {limits.MEMORY_MB} MB."
            )
        return replace(task, timeout=timeout, memory=memory)


class GradeRequest(Overrides):
    """Give `suite` or `tasks`."""

    model_config = ConfigDict(extra="forbid", json_schema_extra={"examples": [_EXAMPLE]})

    suite: str | None = Field(None, description="The name of a built-in suite")
    tasks: list[dict[str, Any]] | None = Field(
        None, max_length=limits.SAMPLES_PER_BATCH, description="Rows of a suite, in any format"
    )
    samples: list[dict[str, Any]] = Field(
        max_length=limits.SAMPLES_PER_BATCH,
        description="Each has `task_id`, and `completion`, `solution` or `reply`",
    )
    deadline: float = Field(
        MAX_DEADLINE_SECONDS,
        gt=0,
        le=MAX_DEADLINE_SECONDS,
        description="Seconds after which ungraded samples are given back as `harness_error`",
    )


class GradeRow(BaseModel):
    model_config = ConfigDict(extra="allow")

    task_id: str
    verdict: Verdict
    passed: bool
    score: float | None = Field(description="0 to 100, or null when the sample is unscored")
    message: str
    failure: Failure | None
    groups: list[Group]
    evaluator: str | None
    code: str
    stdout: str
    stderr: str


class Grades(BaseModel):
    grades: list[GradeRow] = Field(description="In the order of the samples")


class WholeTasks(Overrides):
    tasks: list[Task]


class WholeSample(BaseModel):
    task: int = Field(ge=0, description="A position in `tasks`")
    text: str
    form: Form
    earlier: tuple[str, ...] = Field((), max_length=MOST_ATTEMPTS)


class WholeBatch(WholeTasks):
    samples: list[WholeSample] = Field(max_length=limits.SAMPLES_PER_BATCH)
    caller: str = Field("", max_length=100, description="Requests with the same one share turns")


class ShellOrder(Overrides):
    order: Order


class BatchQueue:
    """Used from the event loop alone."""

    def __init__(self, grading: LocalGrading, metrics: Metrics) -> None:
        self.open = Allowance()
        self._grading, self._metrics = grading, metrics

    async def grade(
        self,
        http: Request,
        size: int,
        read: Callable[[], list[Submission]],
        deadline: float = MAX_DEADLINE_SECONDS,
        *,
        name: str = "",
        prepare: Prepare | None = None,
    ) -> Json:
        client = client_of(http)
        if not self.open.take(client, size, limits.QUEUED_SAMPLES):
            raise HTTPException(503, "The queue is full.", {"Retry-After": "1"})
        ids = [""] * size

        def read_ids_too() -> list[Submission]:
            submissions = read()
            ids[:] = [each.task.id for each in submissions]
            return submissions

        try:
            batch = Batch(
                self._grading, size, read_ids_too, client=client, name=name, prepare=prepare
            )
            grades = await while_connected(http, batch.grades_async(deadline))
        finally:
            self.open.give_back(client, size)
        for grade in grades:
            self._metrics.samples.labels(grade.verdict).inc()
        rows = zip(ids, map(write_grade, grades), strict=True)
        return Json({"grades": [{"task_id": id, **row} for id, row in rows]})


def batch_routes(grading: LocalGrading, metrics: Metrics) -> APIRouter:
    router = APIRouter(responses=problems(503))
    queue, shells = BatchQueue(grading, metrics), Shells(grading)
    metrics.open_samples.set_function(lambda: queue.open.total)

    @router.post("/v1/grade", response_model=Grades, tags=["Grading"])
    async def grade(request: GradeRequest, http: Request) -> Json:
        """Grades samples of a named suite, or of the tasks that come with them."""
        return await queue.grade(
            http, len(request.samples), lambda: _read(request), request.deadline
        )

    @router.post("/v1/remote/prepare", response_model=Machine, tags=["For --grader"])
    def prepare(request: WholeTasks) -> Json:
        """Checks the toolchains that the tasks need. The format may change with any release."""
        return Json(grading.prepare_toolchains(list(map(request.applied_to, request.tasks))))

    @router.post("/v1/remote/grade", response_model=Grades, tags=["For --grader"])
    async def grade_whole(request: WholeBatch, http: Request) -> Json:
        """Grades tasks in Proctor's own form. The format may change with any release."""
        return await queue.grade(
            http,
            len(request.samples),
            lambda: _read_whole(request),
            name=request.caller,
            prepare=grading.prepare_toolchains,
        )

    @router.post("/v1/remote/shell", response_model=Result, tags=["For --grader"])
    async def shell(request: ShellOrder) -> Json:
        """Drives an agent's workspace. The format may change with any release."""
        order = request.order
        if order.task:
            order = replace(order, task=request.applied_to(order.task))
        return Json(await asyncio.wrap_future(shells.submit(order)))

    return router


def _read_whole(request: WholeBatch) -> list[Submission]:
    tasks = list(map(request.applied_to, request.tasks))
    if any(sample.task >= len(tasks) for sample in request.samples):
        raise InputError("A sample's task is not among the tasks.")
    for task in tasks:
        check_claims(task)
    return [Submission(tasks[s.task], s.text, s.form, s.earlier) for s in request.samples]


def _read(request: GradeRequest) -> list[Submission]:
    if (request.suite is None) == (request.tasks is None):
        raise InputError("Give either 'suite' or 'tasks'.")
    if request.suite is None:
        suite = inline_suite(request.tasks or ())
    else:
        suite = _named_suite(request.suite.lower().removeprefix("code.generation."))
    submissions = submissions_of(suite, request.samples)
    return [replace(each, task=request.applied_to(each.task)) for each in submissions]


@cache
def _named_suite(name: str) -> Suite:
    # Anything else would be taken for the name of a file.
    if name not in SUITES:
        raise InputError(f"There is no suite {name!r:.100}. There are: {', '.join(SUITES)}.")
    return load_suite(name)
