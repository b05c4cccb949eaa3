"""Turning a trainer's batch into grades, and those into rewards."""

import logging
import os
import threading
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache
from itertools import groupby
from typing import Any, Literal

from proctor._api.grader import Grader
from proctor._core.errors import HarnessError, InputError, ProctorError
from proctor._core.grade import Grade, Verdict
from proctor._core.task import Suite, SuiteInfo, Task
from proctor._tasks.checks import checks_nothing
from proctor._tasks.formats.fields import Fields, renamed
from proctor._tasks.formats.json_file import json_value
from proctor._tasks.formats.values import as_id, blaming
from proctor._tasks.rows import tasks_from_rows
from proctor._tasks.suite import task_finder

OnError = Literal["raise", "warn"]
GraderChoice = Grader | Mapping[str, Any] | None
# A task, or why its row is none.
_Found = Task | ProctorError

_log = logging.getLogger("proctor.rewards")
_graders: dict[tuple[int, str], Grader] = {}
_graders_lock = threading.Lock()


@dataclass(frozen=True)
class Rewards:
    suite: str | os.PathLike[str] | None
    fields: Fields
    partial: bool
    isolated_only: bool
    deadline: float | None
    on_error: OnError
    grader: GraderChoice

    def of(self, values: Sequence[Any], replies: Sequence[str]) -> list[float | None]:
        if self.on_error not in ("raise", "warn"):
            raise InputError(f'on_error must be "raise" or "warn", not {self.on_error!r}.')
        grader, started = _grader(self.grader), time.monotonic()
        pairs = list(zip(self._tasks(grader, values), replies, strict=True))
        # Only MultiPL-E cuts completions so, whether it comes by name, by path or in rows.
        if any(isinstance(task, Task) and task.cut_at_stop for task, _ in pairs):
            _warn_once("MultiPL-E's licence forbids using its tasks as training data")
        grades = list(map(self._unless_refused, self._graded(grader, pairs, started)))
        if unscored := [grade for grade in grades if grade.score is None]:
            problem = f"{len(unscored)} of {len(grades)} samples were not graded"
            if self.on_error == "raise":
                raise HarnessError(f"{problem}: {unscored[0].message}")
            _log.warning("%s: %s", problem, unscored[0].message)
        return list(map(self._reward, grades))

    def _tasks(self, grader: Grader, values: Sequence[Any]) -> list[_Found]:
        suite = grader._suite(self.suite, self.fields) if self.suite else None
        find = task_finder(suite) if suite else None
        found: list[_Found] = []
        # The completions of one prompt come together, each with a copy of the task.
        for value, copies in groupby(values):
            task: _Found | None
            try:
                with blaming(name := f"task {len(found) + 1}"):
                    task = find(as_id(value)) if find else self._task(value, name)
                if task is None:
                    raise InputError(f"{self.suite} has no task {value!r:.80}.")
            except InputError as error:
                if self.on_error == "raise":
                    raise
                task = error
            found += [task] * len(list(copies))
        return found

    def _task(self, value: Any, name: str) -> Task:
        try:
            row = json_value(value) if isinstance(value, str) else value
            # A data set gives every row the keys of all its rows.
            given = {key: item for key, item in row.items() if item is not None or self.fields}
        except (ValueError, AttributeError):
            raise InputError(
                f"{value!r:.80} is not a task. For an id, give the suite too."
            ) from None
        given = renamed(given, self.fields) if self.fields else given
        # No model is asked, so a conversation may end as it likes.
        prompt = _text_of(given.get("prompt") or "", "user") or "Solve the task."
        [task] = tasks_from_rows([{**given, "prompt": prompt}])
        if checks_nothing(replace(task, rubric=None)):
            raise InputError(f"A task has nothing to check against. Its keys are {list(given)}.")
        return replace(task, id=name)

    def _graded(
        self, grader: Grader, pairs: list[tuple[_Found, str]], started: float
    ) -> list[Grade]:
        """One task that cannot be prepared, such as for its language, does not stop the others."""
        tasks = {task.id: task for task, _ in pairs if isinstance(task, Task)}
        suite = Suite(SuiteInfo("the batch", "", len(tasks)), tuple(tasks.values()))
        samples: list[Mapping[str, Any]] = [
            {"task_id": t.id, "reply": text} for t, text in pairs if isinstance(t, Task)
        ]
        left = self.deadline and max(0, self.deadline - (time.monotonic() - started))
        try:
            grades = iter(grader._start(suite, samples, left, not self.partial).grades(left))
        except ProctorError as error:
            if self.on_error == "raise":
                raise
            if len(tasks) <= 1:
                return [_unscored(error)] * len(pairs)
            halves = pairs[: len(pairs) // 2], pairs[len(pairs) // 2 :]
            return [grade for half in halves for grade in self._graded(grader, half, started)]
        return [next(grades) if isinstance(task, Task) else _unscored(task) for task, _ in pairs]

    def _unless_refused(self, grade: Grade) -> Grade:
        if grade.ran_only:
            return _unscored("The task has nothing to check against")
        if self.isolated_only and grade.verdict.scored and grade.isolation != "isolated":
            return _unscored(
                "The task's tests share the solution's process, and isolated_only is set"
            )
        return grade

    def _reward(self, grade: Grade) -> float | None:
        if grade.score is None:
            return None
        return grade.score / 100 if self.partial else float(grade.passed)


class TrlReward:
    """Unlike a closure it can be pickled, and unlike a `partial` TRL logs it by its own name."""

    __name__ = "proctor"

    def __init__(self, rewards: Rewards, column: str | None) -> None:
        self._rewards, self._column = rewards, column

    def __call__(
        self, prompts: Any = None, completions: Sequence[Any] = (), **columns: Any
    ) -> list[float | None]:
        replies = [_text_of(completion, "assistant") for completion in completions]
        if self._column is None:
            columns["prompt"] = prompts
            kept = {
                k: v for k, v in columns.items() if isinstance(v, list) and len(v) == len(replies)
            }
            kept.pop("completion_ids", None)
            rows = [dict(zip(kept, row, strict=True)) for row in zip(*kept.values(), strict=True)]
            return self._rewards.of(rows, replies)
        if self._column not in columns:
            raise InputError(
                f"The data set has no column {self._column!r}. Name the tasks' with column=."
            )
        return self._rewards.of(columns[self._column], replies)


def _text_of(said: Any, role: str) -> Any:
    """Of a conversation, the last that this role said."""
    if not (isinstance(said, list | tuple) and all(isinstance(turn, Mapping) for turn in said)):
        return said
    own = [turn for turn in said if turn.get("role", role) == role]
    return (own[-1].get("content") or "") if own else ""


@cache
def _warn_once(text: str) -> None:
    _log.warning(text)


def _unscored(cause: object) -> Grade:
    return Grade(Verdict.HARNESS_ERROR, str(cause))


def _grader(choice: GraderChoice) -> Grader:
    if isinstance(choice, Grader):
        return choice
    # A forked process has none of its parent's threads, so it needs a grader of its own.
    key = (os.getpid(), repr(choice))
    with _graders_lock:
        if key not in _graders:
            _graders[key] = Grader(**(choice or {}))
        return _graders[key]
