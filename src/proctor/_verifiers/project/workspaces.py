"""A project's workspaces: its starting files, installed, with its runner's toolchain."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import cached_property, partial
from pathlib import Path

from proctor._core.job import Job, Limits, Sandbox
from proctor._core.task import Task
from proctor._sandbox.workspace import Workspace
from proctor._trees.checkouts import BUILD_DATE, checkout
from proctor._verifiers.project.installation import Installation, installation_of
from proctor._verifiers.project.runners.runner import Runner
from proctor._verifiers.project.shared_builds import shared_installation
from proctor._verifiers.project.shell import open_workspace, project_job

_DISK_MB = 2048


class Workspaces:
    def __init__(self, task: Task, runner: Runner, sandbox: Sandbox, limits: Limits) -> None:
        assert task.project
        self.task, self.project, self.sandbox = task, task.project, sandbox
        self.limits = replace(limits, disk_mb=max(limits.disk_mb, _DISK_MB))
        self._toolchain = runner.toolchain_for(task.project, sandbox)

    @contextmanager
    def open(self, *layers: Path, readable: tuple[str, ...] = ()) -> Iterator[Workspace]:
        """It holds no hidden file and no reference, unless one of these `layers` does."""
        installed = self.installation
        above = (*installed.layers, *layers)
        with self._bare(installed.shared, above, self.limits, readable) as workspace:
            workspace.put(installed.relocated(workspace.home), date=BUILD_DATE)
            yield workspace

    def job(self, script: str, *arguments: str, seconds: float = 0) -> Job:
        """`seconds` are beyond the task's limit."""
        limits = replace(self.limits, cpu_seconds=self.limits.cpu_seconds + seconds)
        return project_job(script, limits, *arguments)

    @cached_property
    def installation(self) -> Installation:
        offline = replace(self.limits, network=None)
        opener = partial(self._bare, above=(), limits=offline)
        if self.project.instance and self.task.environment and self.task.environment.pins:
            return shared_installation(self.task, self.sandbox, opener, offline)
        return installation_of(self.task, self.sandbox, partial(opener, ()), offline)

    @property
    def readable(self) -> tuple[str, ...]:
        return self._toolchain.readable if self._toolchain else ()

    @contextmanager
    def _bare(
        self,
        below: Sequence[Path],
        above: Sequence[Path],
        limits: Limits,
        readable: tuple[str, ...] = (),
    ) -> Iterator[Workspace]:
        sandbox, env = self.sandbox, dict(self.project.env)
        with (
            checkout(self.task.files, sandbox.user) as files,
            open_workspace(
                sandbox, [*below, files, *above], limits, self._toolchain, env, readable
            ) as opened,
        ):
            yield opened
