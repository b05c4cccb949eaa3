"""Grading on this machine."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from concurrent.futures import Future
from contextlib import contextmanager, nullcontext
from functools import partial

from proctor._core.errors import NotPreparedError, ProctorError, SetupError
from proctor._core.grade import (
    Grade,
    GradingSettings,
    Isolation,
    Machine,
    Submission,
)
from proctor._core.job import Limits
from proctor._core.machine import usable_cores
from proctor._core.project import Environment
from proctor._core.root import Root
from proctor._core.shell import Shell
from proctor._core.task import Task
from proctor._graders.executor import FairExecutor, current_caller
from proctor._graders.fallback import Fallback, has_two_ways, is_fetched_late, stands_alone
from proctor._graders.pinning import Pinning
from proctor._graders.sandboxes import Sandboxes
from proctor._roots.installer import InstallOptions
from proctor._tasks.checks import output_check, usual_limits
from proctor._tasks.packing import hold_blobs
from proctor._verifiers.task import unscored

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
        self._sandboxes = Sandboxes(settings, self.workers, hidden, install)
        # Those of the tasks that have no environment.
        self.registry, self.sandbox = self._sandboxes.plain.registry, self._sandboxes.plain.sandbox
        self.prepare_evaluator = self._sandboxes.plain.prepare_evaluator
        if settings.network and self.sandbox.confinement.backend != "bubblewrap":
            self._sandboxes.close()
            raise SetupError("--network needs the bubblewrap sandbox: apt install bubblewrap")
        self._pinning, self._fallback = Pinning(self.workers), Fallback(install)
        self._threads = FairExecutor(self.workers, "grade", self._pinning.pin)

    def prepare(self, tasks: Sequence[Task]) -> Machine:
        hold_blobs(tasks)
        return self.prepare_toolchains(tasks)

    def prepare_toolchains(self, tasks: Sequence[Task]) -> Machine:
        """For tasks from another machine, whose blobs arrive as they are needed."""
        shares: dict[Environment | None, list[Task]] = defaultdict(list)
        for task in tasks:
            if not is_fetched_late(task):
                shares[task.environment].append(task)
        versions: dict[str, str] = {}
        warnings = list(self.registry.warnings)
        faults: list[SetupError] = []
        for needs, share in shares.items():
            with self._deferring(share, faults), self._sandboxes.at(needs) as verifier:
                installed = self._sandboxes.installed(needs)
                for evaluator, version in verifier.prepare(share).items():
                    name = evaluator.names[0]
                    warnings += evaluator.warnings
                    if versions.setdefault(name, version) != version:
                        versions[f"{name} ({', '.join(installed) or 'no environment'})"] = version
                versions |= {label: ", ".join(each.versions) for label, each in installed.items()}
        # Where nothing works, or only `prepare` is lacking, the user must hear of it at once.
        for fault in (f for f in faults if isinstance(f, NotPreparedError) or not versions):
            raise fault
        versions |= self.registry.plugin_versions
        return Machine(self.sandbox.confinement, versions, tuple(dict.fromkeys(warnings)))

    def submit(self, submission: Submission) -> Future[Grade]:
        return self._threads.submit(current_caller.get(), partial(self.grade, submission))

    @contextmanager
    def _deferring(self, share: Sequence[Task], faults: list[SetupError]) -> Iterator[None]:
        try:
            yield
            for task in filter(has_two_ways, share):
                self._fallback.clone(task)
        except SetupError as error:
            if not all(map(stands_alone, share)):
                raise
            faults.append(error)
            for task in share:
                self._fallback.note(task, " ".join(str(error).split()))

    def grade(self, submission: Submission) -> Grade:
        if stands_alone(submission.task):
            return self._fallback.grade(submission, self._grade)
        return self._grade(submission)

    def _grade(self, submission: Submission) -> Grade:
        task = submission.task
        try:
            # A project's tests may need several cores.
            cores = self._pinning.lifted() if task.project or task.script else nullcontext()
            with self._sandboxes.at(task.environment) as verifier, cores:
                return verifier.verify(submission, self.limits(task))
        except Exception as error:
            return unscored(error)

    @contextmanager
    def shell(self, task: Task, tools: Root | None = None) -> Iterator[Shell]:
        if has_two_ways(task):
            self.grade(Submission(task, "", "patch"))
            task = self._fallback.settled(task)
        with (
            self._sandboxes.at(task.environment) as verifier,
            verifier.shell(task, self.limits(task), tools or Root()) as shell,
        ):
            yield shell

    def isolation(self, task: Task) -> Isolation | None:
        """None for a task that is broken, or that a plugin grades in its own way."""
        try:
            with self._sandboxes.at(task.environment) as verifier:
                return verifier.isolation(task, self.limits(task))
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
            network=self._settings.network or None,
        )

    def close(self) -> None:
        self._threads.cancel_all()
        self._sandboxes.close()
        self._threads.join()
