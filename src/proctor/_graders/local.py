"""Grading on this machine."""

from collections import defaultdict
from collections.abc import Sequence
from concurrent.futures import Future
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, cast

from proctor._core.errors import BrokenTaskError, HarnessError, ProctorError
from proctor._core.grade import (
    Candidate,
    Grade,
    GradingSettings,
    Isolation,
    Machine,
    Submission,
    Verdict,
)
from proctor._core.job import Limits
from proctor._core.machine import usable_cores
from proctor._core.project import Environment
from proctor._core.task import Task
from proctor._graders.courier import check_all_present
from proctor._graders.fair_pool import FairPool, current_caller
from proctor._graders.machine import check_landlock, without_paths
from proctor._graders.pinning import Pinning
from proctor._graders.station import Station
from proctor._graders.stations import Stations
from proctor._roots.installer import InstallOptions
from proctor._tasks.checks import checks_nothing, output_check, usual_limits
from proctor._verifiers.evaluator import Evaluator
from proctor._verifiers.with_files import with_files

if TYPE_CHECKING:
    from proctor._verifiers.project.verifier import ProjectEvaluator

# Enough waiting submissions that no worker idles while results are being stored.
_QUEUED_PER_WORKER = 16


class LocalGrading:
    def __init__(
        self,
        settings: GradingSettings,
        *,
        workers: int | None = None,
        hidden: Sequence[str] = (),
        install: InstallOptions | None = None,
    ) -> None:
        self._settings = settings
        self.workers = workers or usable_cores()
        self.capacity = _QUEUED_PER_WORKER * self.workers
        self._stations = Stations(settings, self.workers, hidden, install)
        # Those of the tasks that have no environment.
        self.registry, self.sandbox = self._stations.plain.registry, self._stations.plain.sandbox
        self.prepare_evaluator = self._stations.plain.prepare_evaluator
        self._pinning = Pinning(self.workers)
        self._threads = FairPool(self.workers, "grade", self._pinning.pin)

    def prepare(self, tasks: Sequence[Task]) -> Machine:
        check_all_present(tasks)
        return self.prepare_toolchains(tasks)

    def prepare_toolchains(self, tasks: Sequence[Task]) -> Machine:
        """For tasks from another machine, whose blobs arrive as they are needed."""
        shares: dict[Environment | None, list[Task]] = defaultdict(list)
        for task in tasks:
            shares[task.environment].append(task)
        versions: dict[str, str] = {}
        warnings = list(self.registry.warnings)
        for needs, share in shares.items():
            with self._stations.at(needs) as station:
                installed = self._stations.installed(needs)
                for evaluator, version in station.prepare(share).items():
                    name = evaluator.names[0]
                    warnings += evaluator.warnings
                    if versions.setdefault(name, version) != version:
                        versions[f"{name} ({', '.join(installed) or 'no environment'})"] = version
            versions |= {label: ", ".join(each.versions) for label, each in installed.items()}
        versions |= self.registry.plugin_versions
        return Machine(self.sandbox.confinement, versions, tuple(dict.fromkeys(warnings)))

    def submit(self, submission: Submission) -> Future[Grade]:
        return self._threads.submit(current_caller.get(), partial(self.grade, submission))

    def grade(self, submission: Submission) -> Grade:
        try:
            with self._stations.at(submission.task.environment) as station:
                grade = self._grade_at(station, submission)
                return self._beside_reference(station, submission, grade)
        except Exception as error:
            return _unscored(error)

    def _beside_reference(self, station: Station, submission: Submission, grade: Grade) -> Grade:
        """Tests that call the reference wrong may call a wrong answer right."""
        task = submission.task
        if not (task.reference and grade.verdict.scored) or _runs_its_reference(task):
            return grade
        own = Submission(task, task.reference, "solution")

        def failure() -> Grade | None:
            found = grade if submission == own else self._grade_at(station, own)
            # It gets a second try, as tests may draw random numbers or run near their limit.
            if found.passed or (found := self._grade_at(station, own)).passed:
                return None
            if found.verdict.is_error and not found.broken_task:
                raise HarnessError(f"The task's reference cannot be graded: {found.message}")
            # One that was only refused, for want of a sandbox, shows nothing.
            return None if found.verdict in (Verdict.REFUSED, Verdict.UNCHECKED) else found

        failed = station.references.get(replace(task, id=""), failure)
        if not failed or (grade.passed and failed.verdict is not Verdict.WRONG_ANSWER):
            return grade
        fault = f"The task's own reference fails here ({failed.verdict}: {failed.message})"
        return replace(grade, reference_fault=fault)

    def _grade_at(self, station: Station, submission: Submission) -> Grade:
        task, found = submission.task, {}
        try:
            evaluator, rule = station.registry.choose(task, submission.text)
            name = evaluator.names[0]
            found = {"evaluator": name, "language": name, "language_rule": rule}
            sandbox, limits = with_files(station.sandbox, task), self.limits(task)
            candidate = None if task.project else _candidate(evaluator, submission)
            if candidate:
                found |= {"code": candidate.code, "extraction": candidate.rule}
            station.ensure_prepared(evaluator, task)
            if task.project:
                found["language"] = task.language or name
                with self._pinning.lifted():
                    project = cast("ProjectEvaluator", evaluator)
                    grade = project.grade_edits(submission, sandbox, limits)
            elif candidate is None:
                # On a broken task, this is no more a failure than any other reply.
                isolation = evaluator.probe_task(task, sandbox, limits)
                grade = Grade(Verdict.NO_CODE, "The reply holds no answer", isolation=isolation)
            else:
                grade = evaluator.grade(task, candidate, sandbox, limits)
            grade = without_paths(_unless_checked(grade, task, evaluator))
            if not grade.passed and sandbox.confinement.backend == "landlock":
                check_landlock(task, replace(grade, code=found.get("code", "")))
        except Exception as error:
            grade = _unscored(error)
        return replace(grade, **found)  # type: ignore[arg-type]

    def isolation(self, task: Task) -> Isolation | None:
        """None for a task that is broken, or that a plugin grades in its own way."""
        try:
            with self._stations.at(task.environment) as station:
                evaluator = station.registry.choose(task, "")[0]
                return evaluator.probe_task(
                    task, with_files(station.sandbox, task), self.limits(task)
                )
        except ProctorError:
            return None

    def limits(self, task: Task) -> Limits:
        check, usual = output_check(task), usual_limits(task)
        longest = check.longest_output if check else 0
        return Limits(
            # A character may take four bytes.
            output_mb=Limits.output_mb + (4 * longest >> 20),
            cpu_seconds=self._settings.timeout or task.timeout or usual.cpu_seconds,
            memory_mb=self._settings.memory or task.memory or usual.memory_mb,
        )

    def close(self) -> None:
        self._threads.cancel_all()
        self._stations.close()
        self._threads.join()


def _unscored(error: Exception) -> Grade:
    if not isinstance(error, ProctorError):
        return Grade(Verdict.HARNESS_ERROR, f"Proctor failed on this sample: {error!r}")
    return Grade(Verdict.HARNESS_ERROR, str(error), broken_task=isinstance(error, BrokenTaskError))


def _runs_its_reference(task: Task) -> bool:
    """Grading such a task takes the required tests, or the expected values, from the reference."""
    return bool(task.project) or any(calls.results is None for calls in task.calls)


def _unless_checked(grade: Grade, task: Task, evaluator: Evaluator) -> Grade:
    """An answer that only ran is no pass. One that did not run says as little about the task."""
    if grade.passed and grade.ran_only:
        score = grade.score if grade.weighing or evaluator.is_a_check else None
        message = grade.message or "There was nothing to check against"
        return replace(grade, verdict=Verdict.UNCHECKED, score=score, message=message)
    if grade.passed or evaluator.is_a_check or not checks_nothing(replace(task, rubric=None)):
        return grade
    return replace(grade, ran_only=True)


def _candidate(evaluator: Evaluator, submission: Submission) -> Candidate | None:
    task, text = submission.task, submission.text
    if not text.strip():
        return None
    if submission.form == "reply":
        return evaluator.extract(task, text)
    if submission.form == "solution":
        return Candidate(text, "solution")
    if task.cut_at_stop:
        text = text[: min((text.find(stop) for stop in task.stop if stop in text), default=None)]
    return Candidate(task.starter + text + task.closing, "completion")
