"""One run of a project's tests, in a fresh workspace."""

from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from pathlib import Path

from proctor._core.files import Changes, Link, with_changes
from proctor._core.job import Execution, Limits, Sandbox
from proctor._core.project import Project
from proctor._core.task import Task
from proctor._sandbox.workspace import FileError, Workspace, size_in
from proctor._trees.checkouts import BUILD_DATE, PROJECT, SOURCE_DATE, write_layer
from proctor._verifiers.project.files import ProjectFiles
from proctor._verifiers.project.runners.runner import DamagedCacheError, Outcome, Runner
from proctor._verifiers.project.workspaces import Workspaces

# Below a workspace's home, for what makes the next run quicker.
CACHE = "cache"
_MOST_CACHED_BYTES = 512 << 20


class Trials:
    def __init__(self, task: Task, runner: Runner, sandbox: Sandbox, limits: Limits) -> None:
        self.runner, self.limits = runner, limits
        self.workspaces = Workspaces(task, runner, sandbox, limits)
        self._task, self._sandbox = task, sandbox
        # What the untouched project's run left in its caches. It may hold compiled hidden tests.
        self.warm: tuple[Path, ...] = ()

    @cached_property
    def space(self) -> ProjectFiles:
        return ProjectFiles(self._task, self.runner, self._sandbox.root)

    def run(
        self, changes: Changes, *, hidden: bool = True, keep_cache_in: Path | None = None
    ) -> Outcome:
        try:
            return self._run(changes, hidden, keep_cache_in)
        except DamagedCacheError:
            return self._run(changes, hidden, keep_cache_in)

    def _run(self, changes: Changes, hidden: bool, keep_cache_in: Path | None) -> Outcome:
        space = self.space
        laid: Changes = {**dict.fromkeys(space.retired), **space.hidden} if hidden else {}
        changes = space.with_inline(changes) if hidden else changes
        files = with_changes(space.files, {**changes, **laid})
        project = space.project if hidden else _without_hidden(space)
        invocation = self.runner.invocation(project, files, self._sandbox, self.limits)
        sealed = [f"{PROJECT}/{p}" for p, new in laid.items() if new is not None]
        sealed = [path for path in sealed if path not in invocation.removed]
        with self.workspaces.open(*self.warm if hidden else ()) as workspace:
            workspace.put(_in_project(changes))
            workspace.put(_in_project(laid), date=SOURCE_DATE)
            workspace.put({**dict.fromkeys(invocation.removed), **invocation.files})
            stamps = workspace.stamps(sealed)
            if failed := self._set_up(workspace, changes, tuple(sealed)):
                return Outcome(failed, () if project.runner or project.junit else None, built=False)
            seconds = self.runner.allowance
            job = self.workspaces.job(invocation.script, *invocation.arguments, seconds=seconds)
            job = replace(job, stdin=invocation.stdin, fetch=invocation.fetch, sealed=tuple(sealed))
            outcome = self.runner.outcome(invocation, workspace.exec(job), files, self._sandbox)
            with suppress(FileError):
                now = workspace.stamps(sealed)
                touched = (p.removeprefix(f"{PROJECT}/") for p in stamps if now.get(p) != stamps[p])
                tricks = (
                    ("", f"||The answer changed {path}, which is the task's") for path in touched
                )
                outcome = replace(outcome, tricks=(*outcome.tricks, *tricks))
                if keep_cache_in:
                    self._keep_cache(workspace, keep_cache_in)
        return outcome

    def _set_up(
        self, workspace: Workspace, changes: Changes, sealed: tuple[str, ...]
    ) -> Execution | None:
        """The step that failed, if one did."""
        installed, setup, jobs = self.workspaces.installation, self.space.project.setup, []
        if installed.build and installed.is_outdated_by(changes):
            # A build may pass over an extension that does not compile, and leave the old one.
            workspace.put(dict.fromkeys(installed.binaries))
            jobs.append(installed.build)
        if setup:
            jobs.append(replace(self.workspaces.job(setup, seconds=60), sealed=sealed))
        return next((done for done in map(workspace.exec, jobs) if not done.succeeded), None)

    def _keep_cache(self, workspace: Workspace, folder: Path) -> None:
        found = workspace.stamps([CACHE, PROJECT], ["node_modules"])
        paths = [path for path in found if path.startswith(CACHE) or "/__pycache__/" in path]
        if sum(size_in(found[path]) for path in paths) <= _MOST_CACHED_BYTES:
            files = {p: data for p, data in workspace.get(paths).items() if type(data) is not Link}
            with suppress(ValueError):
                self.warm = (write_layer(folder, files, self._sandbox.user, BUILD_DATE),)


def _in_project(changes: Changes) -> Changes:
    return {f"{PROJECT}/{path}": new for path, new in changes.items()}


def _without_hidden(space: ProjectFiles) -> Project:
    """A runner stops at once if it is told to run a file that is not there."""
    new, project = space.hidden.keys() - space.files.keys(), space.project
    arguments = tuple(word for word in project.runner_args if word.partition("::")[0] not in new)
    return replace(project, runner_args=arguments, focus=tuple(sorted(set(project.focus) - new)))
