"""The evaluator of projects. There is one for each runner."""

import os
from collections.abc import Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from proctor._answers.edits import EditError, NoEditError, diff_of
from proctor._cache.builds import cached_value
from proctor._core.files import Changes, Files, with_changes
from proctor._core.grade import Candidate, Feedback, Grade, Isolation, Submission, Verdict
from proctor._core.job import Sandbox
from proctor._core.project import Project
from proctor._core.root import SYSTEM_PATH, Root
from proctor._core.shell import Shell
from proctor._core.task import Task
from proctor._core.text import clip, decode
from proctor._core.version import VERSION
from proctor._tasks.checks import ProjectCheck
from proctor._verifiers.evaluator import Evaluator
from proctor._verifiers.programs.unsafe import unsafe_use
from proctor._verifiers.project.agent_shell import project_shell
from proctor._verifiers.project.baseline import Baseline
from proctor._verifiers.project.files import Answer, ProjectFiles
from proctor._verifiers.project.probe import probe
from proctor._verifiers.project.runners import runner_for
from proctor._verifiers.project.trial import Trials
from proctor._verifiers.project.verdict import grade_of
from proctor._verifiers.project.workspaces import Workspaces
from proctor._verifiers.verifier import Context, Probe, Verifier

_DIFF_CHARACTERS = 1 << 20
_LEFT_OUT_NAMED = 10
NO_CHANGE = Grade(Verdict.NO_CODE, "The answer changes no file that it may change")
_BY_STATUS = (
    "A `command` has no `junit`, so its exit status is all or nothing. "
    "Unless it starts a script of the task's, an answer that exits early with status 0 passes."
)


@dataclass(frozen=True, kw_only=True)
class _Probed(Probe):
    baseline: Baseline
    warm: tuple[Path, ...]


class ProjectEvaluator(Evaluator, Verifier[ProjectCheck]):
    extension = ".diff"

    def __init__(self, project: Project) -> None:
        self.names = (project.runner or "command",)
        self._runner, self._version = runner_for(project), ""
        self.verifiers = {ProjectCheck: self}

    def supports(self, task: Task) -> bool:
        return task.project is not None

    def prepare(self, sandbox: Sandbox, tasks: Sequence[Task]) -> str:
        if any(task.project and task.project.command and not task.project.junit for task in tasks):
            self.warnings = (_BY_STATUS,)
        self._version = self._version or self._runner.prepare(sandbox)
        return self._version

    def extract(self, task: Task, reply: str) -> Candidate:
        return Candidate(reply, "edits")

    def stub(self, task: Task) -> str:
        return ""

    def candidate(self, submission: Submission) -> Candidate:
        return Candidate("", "", edits=submission)

    def shell(self, context: Context, tools: Root) -> AbstractContextManager[Shell]:
        task, sandbox, limits = context
        return project_shell(Workspaces(task, self._runner, sandbox, limits), tools)

    def probe(self, check: ProjectCheck, context: Context) -> Probe:
        """The tests share a process with the answer's code, so a project is never `isolated`."""
        (task, sandbox, limits), project = context, check.project
        trials = Trials(task, self._runner, sandbox, limits)
        key = self._key(trials.workspaces)
        baseline, folder = cached_value("probe", key, Baseline, partial(probe, trials))
        isolation: Isolation | None = "guarded" if project.runner or project.junit else None
        return _Probed(isolation=isolation, baseline=baseline, warm=tuple(folder.glob("layer")))

    def verify(
        self, check: ProjectCheck, answer: Candidate, context: Context, probe: Probe
    ) -> Grade:
        assert isinstance(probe, _Probed)
        (task, sandbox, limits), baseline = context, probe.baseline
        trials, submission = Trials(task, self._runner, sandbox, limits), answer.edits
        trials.warm, space = probe.warm, trials.space
        space.ownership.holding_tests = baseline.holding_tests
        submission = submission or Submission(task, answer.code)
        try:
            given = space.answer(submission.text, submission.form, submission.earlier)
        except EditError as error:
            lead = "" if isinstance(error, NoEditError) else "No edit of this answer was applied. "
            diff = diff_shown(space.files, space.earlier(submission.earlier))
            return Grade(Verdict.NO_CODE, f"{lead}{error}", diff=diff)
        if not given.judged:
            grade = NO_CHANGE
        elif name := _unsafe_use(space.files, given.judged, sandbox):
            grade = Grade(Verdict.REFUSED, f"It uses {name}, which needs a sandbox")
        else:
            grade = grade_of(trials.run(given.judged), baseline, trials, given.judged.keys())
        left_out = tuple(Feedback("info", each) for each in baseline.left_out[:_LEFT_OUT_NAMED])
        return with_answer(replace(grade, feedback=left_out), given, space)

    def _key(self, workspaces: Workspaces) -> object:
        """All that could change what the tests say. Installing a package changes its folder."""
        task, sandbox = workspaces.task, workspaces.sandbox
        packages = (
            Path(sandbox.python).parents[1].glob("lib/*/*-packages")
            if "/" in sandbox.python
            else ()
        )
        folders = (*packages, *workspaces.readable, *SYSTEM_PATH, "/usr/share/java")
        machine = [os.stat(each).st_mtime_ns for each in folders if os.path.exists(each)]
        tested = (task.files, task.project, task.reference, task.prompt, task.environment)
        place = (sandbox.root, sandbox.python, sandbox.confinement, sandbox.user, machine)
        return VERSION, self._version, tested, workspaces.limits, place


def with_answer(grade: Grade, answer: Answer, space: ProjectFiles) -> Grade:
    score = 0 if space.task.fail_fast and not grade.passed else grade.score
    diff = diff_shown(space.files, answer.whole)
    return replace(grade, score=score, diff=diff, set_aside=answer.set_aside)


def diff_shown(files: Files, changes: Changes) -> str:
    before = {path: files[path] for path in changes if path in files}
    return clip(diff_of(before, with_changes(before, changes)), _DIFF_CHARACTERS)


def _unsafe_use(before: Files, changes: Changes, sandbox: Sandbox) -> str | None:
    """In a Python file that had none."""
    if sandbox.confinement.backend != "none":
        return None
    paths = (path for path in changes if path.endswith(".py"))
    clean = (path for path in paths if not unsafe_use(decode(before.get(path, b""))))
    return next(filter(None, (unsafe_use(decode(changes[path] or b"")) for path in clean)), None)
