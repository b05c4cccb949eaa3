"""A task's `files`, in the working folder of each job that checks it."""

from dataclasses import replace
from typing import Any, cast

from proctor._core.files import Files
from proctor._core.job import Execution, Job, Sandbox
from proctor._core.task import Task
from proctor._trees.trees import read_tree


def with_files(sandbox: Sandbox, task: Task) -> Sandbox:
    """A project's runner lays its files out itself."""
    if task.project or not task.files:
        return sandbox
    return cast(Sandbox, _WithFiles(sandbox, read_tree(task.files)))


class _WithFiles:
    def __init__(self, inner: Sandbox, files: Files) -> None:
        self._inner, self._files = inner, files

    def __getattr__(self, name: str) -> Any:
        return getattr(self._inner, name)

    def run(self, job: Job) -> Execution:
        return self._inner.run(self._with_files(job))

    def run_pair(self, first: Job, second: Job) -> tuple[Execution, Execution]:
        return self._inner.run_pair(self._with_files(first), self._with_files(second))

    def _with_files(self, job: Job) -> Job:
        """The job's own files come first, even before a folder of the same name."""
        kept = {p: data for p, data in self._files.items() if p.split("/")[0] not in job.files}
        return replace(job, files={**kept, **job.files})
