"""What the named runners share: a toolchain, proved on a known project."""

import re
from abc import abstractmethod
from collections.abc import Mapping
from dataclasses import replace
from typing import ClassVar

from proctor._cache.builds import repair
from proctor._core.errors import HarnessError, SetupError
from proctor._core.job import Execution, Job, Limits, Sandbox
from proctor._core.project import Project
from proctor._core.proof import without_secrets
from proctor._core.text import clip, decode, encode
from proctor._roots.toolchains.toolchain import Toolchain
from proctor._tasks.trees import Files
from proctor._verifiers.outcome import how_it_ended, limit_hit
from proctor._verifiers.project.runners.folder import project_job
from proctor._verifiers.project.runners.landlock import with_landlock_shims
from proctor._verifiers.project.runners.results import held_to_status, merged
from proctor._verifiers.project.runners.runner import Argv, Outcome, Runner

SET_UP_LIMITS = Limits(cpu_seconds=120, disk_mb=1024)


class ToolRunner(Runner):
    name: str
    # How to get what it needs.
    install: str
    # A shell command that prints its version.
    version: str
    # A project whose one test passes.
    trial: ClassVar[Mapping[str, str]]
    # CPU seconds beyond the task's limit, in which to start and to compile.
    allowance: float
    # None where the sandbox's own PATH has the programs.
    _toolchain: Toolchain | None = None
    _backend = ""

    @abstractmethod
    def _test(self, arguments: Argv, files: Files, sandbox: Sandbox, limits: Limits) -> Outcome: ...

    def _locate(self) -> Toolchain | None:
        return None

    def _version(self, sandbox: Sandbox) -> str:
        return output_of(sandbox.run(self._job(self.version, {}, SET_UP_LIMITS)))

    def prepare(self, sandbox: Sandbox) -> str:
        self._backend = sandbox.confinement.backend
        try:
            self._toolchain = None if sandbox.has_own_root else self._locate()
            self._prove(sandbox)
        except (SetupError, OSError) as error:
            fix = "Install it in the task's image." if sandbox.has_own_root else self.install
            raise SetupError(f"Cannot run {self.name}: {error}. {fix}") from error
        return self._version(sandbox).partition("\n")[0]

    def run(self, project: Project, files: Files, sandbox: Sandbox, limits: Limits) -> Outcome:
        limits = replace(
            limits,
            cpu_seconds=limits.cpu_seconds + self.allowance,
            disk_mb=max(limits.disk_mb, SET_UP_LIMITS.disk_mb),
        )
        outcome = self._test(project.runner_args, files, sandbox, limits)
        if not outcome.built and self._toolchain and repair(*self._toolchain.readable):
            outcome = self._test(project.runner_args, files, sandbox, limits)
        execution = outcome.execution
        if (not outcome.tests or not outcome.built) and not _blames(execution, files):
            try:
                self._prove(sandbox)
            except SetupError as error:
                raise HarnessError(f"{self.name} no longer works: {error}") from error
        tests = held_to_status(merged(outcome.tests or ()), execution)
        built = outcome.built or limit_hit(execution, limits) is not None
        return Outcome(without_secrets(execution), tests, built)

    def _job(self, script: str, files: Files, limits: Limits, *arguments: str) -> Job:
        job, tools = project_job(script, files, limits, *arguments), self._toolchain
        job = replace(job, env=tools.environment, readable=tools.readable) if tools else job
        return with_landlock_shims(job, self._backend)

    def _prove(self, sandbox: Sandbox) -> None:
        files = {path: encode(text) for path, text in self.trial.items()}
        trial = self._test((), files, sandbox, SET_UP_LIMITS)
        if [test.outcome for test in merged(trial.tests or ())] != ["passed"]:
            said = clip(output_of(trial.execution), 600)
            raise SetupError(f"its self-test {how_it_ended(trial.execution)} and printed {said!r}")


def output_of(execution: Execution) -> str:
    return decode(execution.stdout + execution.stderr).strip()


def _blames(execution: Execution, files: Files) -> bool:
    """Whether the output points at a line of the project's, as a broken toolchain's does not."""
    places = re.findall(r"(?<![\w.-])([\w.-]++):\d", clip(output_of(execution), 20_000))
    return not {path.rpartition("/")[2] for path in files}.isdisjoint(places)
