"""Bringing one run to its end."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

from proctor._core.errors import ProctorError
from proctor._core.grade import GradeFacts, Grading
from proctor._core.model import Model, Sampling
from proctor._core.record import Record, RunInfo, Summary
from proctor._core.task import Task
from proctor._graders.judged import JudgedGrading
from proctor._graders.many import WithoutRepeats
from proctor._results.attest.envelope import FILE_NAME, write_envelope
from proctor._results.text.progress import Narrator
from proctor._runs.result import Run, open_run
from proctor._runs.verifying import verified
from proctor._store import Store, read_record
from proctor._tasks.prompt import request_of
from proctor._verifiers.broken import as_broken, broken_tasks
from proctor._verifiers.rubric import answer_key


class Tools(NamedTuple):
    grading: Grading
    judge: Model | None
    narrator: Narrator
    key: Path | None


class ActiveRun:
    """A run that this process has the right to write."""

    def __init__(
        self,
        tools: Tools,
        store: Store,
        info: RunInfo,
        tasks: Mapping[int, Task],
        stored: Record | None,
    ) -> None:
        self._tools, self.store, self._stored = tools, store, stored
        self.tasks = {
            task.id: replace(task, fail_fast=True) if info.grading.fail_fast else task
            for task in tasks.values()
        }
        self.samples = list(stored.samples) if stored else []
        self.info = info
        if stored:
            kept: tuple[str, ...] = ("id", "created", "energy_joules", "broken_tasks")
            kept += ("name",) * (info.name is None)
            self.info = replace(info, **{name: getattr(stored.info, name) for name in kept})
            judge = info.grading.judge or stored.info.grading.judge
            self.info = replace(self.info, grading=replace(info.grading, judge=judge))
        self._asks_judge_again = False
        store.save_tasks(tasks)
        if stored and not _grades_alike(stored.info, self.info):
            self.forget_grades()

    def save_prompts(self, sampling: Sampling) -> None:
        known = self._stored.prompts if self._stored else {}
        new = (
            t for t in self.tasks.values() if (t.project or sampling.agent) and t.id not in known
        )
        self.store.save_prompts((task.id, request_of(task, sampling)) for task in new)

    def forget_grades(self, *, judgements_too: bool = False) -> None:
        self._asks_judge_again = judgements_too
        if self._stored and (judge := self._stored.info.grading.judge):
            paid = (
                (answer_key(self.tasks[sample.task_id], grade), grade.judgement)
                for sample in map(self.store.whole, self.samples)
                for attempt in sample.attempts
                if (grade := attempt.grade) and grade.judgement and not grade.verdict.is_error
            )
            self.store.save_judgements(judge, paid)
        self.store.forget_grades(id for id in self.tasks if not self._was_judged_in_place(id))
        kept = self._was_judged_in_place
        self.samples = [s if kept(s.task_id) else s.ungraded() for s in self.samples]

    def replay(self) -> None:
        """A verdict on a workspace that is gone stands, whatever its commands give now."""
        judged = [s for s in self.samples if self._was_judged_in_place(s.task_id) and not s.is_open]
        warnings = list(self.info.warnings)
        for sample, grade in verified(judged, self.store.whole, self.tasks, self._tools.grading):
            assert sample.grade
            if (grade.passed, grade.score) != (sample.grade.passed, sample.grade.score):
                found = (
                    "cannot be replayed" if grade.verdict.is_error else f"is now {grade.verdict}"
                )
                text = (
                    f"{sample.task_id} sample {sample.index} {found}, and keeps its verdict "
                    f"{sample.grade.verdict}: {grade.message}"
                )
                self._tools.narrator.warn(text)
                warnings += [text] * (text not in warnings)
        self.info = replace(self.info, warnings=tuple(warnings))

    def _was_judged_in_place(self, task_id: str) -> bool:
        return self.info.kind == "run" and bool(self.tasks[task_id].script)

    @property
    def is_unchanged(self) -> bool:
        return bool(self._stored and self._stored.info == self.info)

    def verify(self, samples: Sequence[Summary]) -> bool:
        """Grades those that lack a verdict. False when the run was complete as it stood."""
        ungraded = [sample for sample in samples if sample.is_open and not sample.unfinished]
        if self.is_unchanged and not ungraded:
            return False
        with self.working(len(ungraded)) as (grading, count):
            for sample, grade in verified(ungraded, self.store.whole, self.tasks, grading):
                self.store.save_grade(sample, grade)
                if not sample.conversation or sample.graded(grade).deciding == sample.deciding:
                    count(grade)
        return True

    @contextmanager
    def working(
        self, total: int, spent: Callable[[], float] = float
    ) -> Iterator[tuple[Grading, Callable[[GradeFacts], None]]]:
        """Gives the grader, and what counts each sample that is done."""
        # Until the new one is written, an envelope would describe another state of the run.
        (self.store.folder / FILE_NAME).unlink(missing_ok=True)
        self.save_info()
        with ExitStack() as stack:
            stack.callback(self.store.commit)
            grading = self._tools.grading
            if judge := self.info.grading.judge:
                known = {} if self._asks_judge_again else self.store.judgements(judge)
                grading = JudgedGrading(grading, self._tools.judge, known)
                stack.callback(grading.close)
            is_slow = bool(self.info.sampling and self.info.sampling.agent)
            counting = self._tools.narrator.counting(
                self.info.model.id, total, spent, is_slow=is_slow
            )
            count = stack.enter_context(counting)
            yield WithoutRepeats(grading), count

    def save_info(self, **changes: Any) -> None:
        self.info = replace(self.info, **changes)
        self.store.save_info(self.info)
        self.store.commit()

    def finish(self, *, changed: bool) -> Run:
        folder, key = self.store.folder, self._tools.key
        if not changed and not key and (run := open_run(folder))._envelope:
            return run
        record = read_record(folder)
        found = broken_in(record)
        if found or self.info.broken_tasks:
            for sample in (record.whole(s) for s in record.samples if s.task_id in found):
                if sample.grade:
                    self.store.save_grade(sample, as_broken(sample.grade, found[sample.task_id]))
            self.save_info(broken_tasks=found)
            record = read_record(folder)
        try:
            return Run(folder, record, write_envelope(folder, record, key))
        except OSError as error:
            raise ProctorError(
                f"Cannot write {folder / FILE_NAME}: {error.strerror}. "
                "The run is saved, and once this is fixed the same command finishes it."
            ) from error


def broken_in(record: Record) -> dict[str, str]:
    return broken_tasks((s.task_id, a.grade) for s in record.samples for a in s.attempts if a.grade)


def _grades_alike(before: RunInfo, now: RunInfo) -> bool:
    """A toolchain that only new tasks need changes no earlier verdict. A new plugin may."""
    old, new = before.environment.toolchains, now.environment.toolchains
    plugins = {name for name in (*old, *new) if name.endswith(" plugin")}
    same_tools = all(old.get(name) == new.get(name) for name in old.keys() & new.keys() | plugins)
    return same_tools and _grader_of(before) == _grader_of(now)


def _grader_of(info: RunInfo) -> tuple[object, ...]:
    return replace(info.grading, sandbox=info.environment.confinement.backend), info.proctor_version
