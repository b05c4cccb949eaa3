"""What every test runner does: it says how to start the tests, and reads what they report."""

import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field, replace
from typing import ClassVar

from proctor._cache.builds import repair
from proctor._core.errors import HarnessError, SetupError
from proctor._core.files import Files
from proctor._core.grade import Reported
from proctor._core.job import Ending, Execution, Limits, Sandbox
from proctor._core.project import Project
from proctor._core.proof import without_secrets
from proctor._core.text import clip, decode, encode
from proctor._roots.toolchains.toolchain import Toolchain
from proctor._trees.checkouts import in_project
from proctor._verifiers.outcome import how_it_ended
from proctor._verifiers.project.runners.results import merged
from proctor._verifiers.project.shell import open_workspace, project_job

Argv = tuple[str, ...]
SET_UP_LIMITS = Limits(cpu_seconds=120, disk_mb=1024)
# The message of a pass that is only a failure which the test's own text expects.
EXPECTED_FAILURE = "It failed, as the test expects"


@dataclass(frozen=True)
class Outcome:
    execution: Execution
    # None where the runner has no report to give, and only its exit status counts.
    # One that is not `required` is no test, but a file or a package that did not load.
    tests: tuple[Reported, ...] | None
    # False when the code or its tests did not compile.
    built: bool = True
    # What makes a result void if an answer does it: a test, or none for all, and then
    # the file, the class and the deed, with bars between them.
    tricks: tuple[tuple[str, str], ...] = ()
    # By name, the first line of a test's docstring, which unittest shows in its place.
    titles: Mapping[str, str] = field(default_factory=dict)

    @property
    def is_whole(self) -> bool:
        """Whether no limit stopped it."""
        return self.execution.ending in (Ending.EXITED, Ending.SIGNALLED)


@dataclass(frozen=True)
class Invocation:
    # For `sh`, in the project's folder. Other paths are relative to the workspace's home.
    script: str
    read: Callable[[Execution], Outcome]
    arguments: Argv = ()
    files: Files = field(default_factory=dict)
    removed: Collection[str] = ()
    stdin: bytes = b""
    fetch: tuple[str, ...] = ()


class Runner(ABC):
    """One instance serves one sandbox, from several threads."""

    name: str
    # How to get what it needs.
    install: str
    # A shell command that prints its version.
    version: str
    # Globs of the files that steer it.
    configuration: tuple[str, ...] = ()
    # A project whose one test passes. A runner that projects bring themselves has none, as it
    # may work only with their configuration. The task's own probe proves it.
    trial: ClassVar[Mapping[str, str]] = {}
    # CPU seconds beyond the task's limit, in which to start and to compile.
    allowance: float = 0
    # None where the sandbox's own PATH has the programs.
    toolchain: Toolchain | None = None

    @abstractmethod
    def invocation(
        self, project: Project, files: Files, sandbox: Sandbox, limits: Limits
    ) -> Invocation:
        """`files` is the whole of the project's folder."""

    def toolchain_for(self, project: Project, sandbox: Sandbox) -> Toolchain | None:
        return self.toolchain

    def scripts(self, project: Project, files: Files) -> Collection[str]:
        """The files that it is told to start, which judge the answer."""
        return ()

    def is_inline(self, test: str) -> bool:
        """Whether the test lies in the source, where an answer or a reference can add one."""
        return False

    def prepare(self, sandbox: Sandbox) -> str:
        """Returns its version. Raises SetupError with the line that installs what is missing."""
        try:
            self.toolchain = None if sandbox.root.image else self._locate(sandbox)
            return self._prove(sandbox)
        except (SetupError, OSError) as error:
            fix = "Install it in the task's image." if sandbox.root.image else self.install
            raise SetupError(f"Cannot run {self.name}: {error}. {fix}") from error

    def outcome(
        self, invocation: Invocation, execution: Execution, files: Files, sandbox: Sandbox
    ) -> Outcome:
        """Raises HarnessError for a fault of the machine."""
        if execution.was_killed:
            raise HarnessError(f"{self.name} was killed, perhaps for want of memory")
        outcome = invocation.read(execution)
        if outcome.tests is not None and not (outcome.tests and outcome.built):
            self._check_toolchain(outcome, files, sandbox)
        tests = None if outcome.tests is None else merged(outcome.tests)
        built = outcome.built or not outcome.is_whole
        return replace(
            outcome, execution=without_secrets(outcome.execution), tests=tests, built=built
        )

    def run(self, project: Project, files: Files, sandbox: Sandbox, limits: Limits) -> Outcome:
        """On files that belong to no task."""
        invocation = self.invocation(project, files, sandbox, limits)
        execution = self._execute(invocation, files, sandbox, limits)
        return self.outcome(invocation, execution, files, sandbox)

    def _locate(self, sandbox: Sandbox) -> Toolchain | None:
        return None

    def _version(self, sandbox: Sandbox) -> Invocation:
        return Invocation(self.version, lambda done: Outcome(done, None))

    def _execute(
        self, invocation: Invocation, files: Files, sandbox: Sandbox, limits: Limits
    ) -> Execution:
        disk = max(limits.disk_mb, SET_UP_LIMITS.disk_mb)
        limits = replace(limits, cpu_seconds=limits.cpu_seconds + self.allowance, disk_mb=disk)
        with open_workspace(sandbox, [], limits, self.toolchain) as workspace:
            workspace.put({**in_project(files), **dict.fromkeys(invocation.removed)})
            job = project_job(invocation.script, limits, *invocation.arguments)
            job = replace(job, stdin=invocation.stdin, fetch=invocation.fetch)
            return workspace.exec(replace(job, files=invocation.files))

    def _prove(self, sandbox: Sandbox) -> str:
        asked = self._execute(self._version(sandbox), {}, sandbox, SET_UP_LIMITS)
        if not asked.succeeded:
            if sandbox.root.build_tools:
                return "the project's own"
            raise SetupError(
                f"it {how_it_ended(asked)} and printed {clip(output_of(asked), 600)!r}"
            )
        if files := {path: encode(text) for path, text in self.trial.items()}:
            invocation = self.invocation(Project(), files, sandbox, SET_UP_LIMITS)
            done = self._execute(invocation, files, sandbox, SET_UP_LIMITS)
            if [test.outcome for test in invocation.read(done).tests or ()] != ["passed"]:
                said = clip(output_of(done), 600)
                raise SetupError(f"its self-test {how_it_ended(done)} and printed {said!r}")
        return output_of(asked).partition("\n")[0]

    def _check_toolchain(self, outcome: Outcome, files: Files, sandbox: Sandbox) -> None:
        if self.toolchain and repair(*self.toolchain.readable):
            raise DamagedCacheError(f"The build cache of {self.name} was damaged")
        if outcome.is_whole and not _blames(outcome.execution, files):
            try:
                self._prove(sandbox)
            except SetupError as error:
                raise HarnessError(f"{self.name} no longer works: {error}") from error


class DamagedCacheError(HarnessError):
    """It has been built again, so a fresh workspace may do better."""


def output_of(execution: Execution) -> str:
    return decode(execution.stdout + execution.stderr).strip()


def _blames(execution: Execution, files: Files) -> bool:
    """Whether the output points at a line of the project's, as a broken toolchain's does not."""
    places = re.findall(
        r'(?<![\w.-])([\w.-]++)(?::|", line )\d', clip(output_of(execution), 20_000)
    )
    return not {path.rpartition("/")[2] for path in files}.isdisjoint(places)
