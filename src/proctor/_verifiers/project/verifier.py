"""The evaluator of projects. There is one for each runner."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

from proctor._answers.edits import EditError, NoEditError, diff_of
from proctor._core.grade import Candidate, Grade, Submission, Verdict
from proctor._core.job import Limits, Sandbox
from proctor._core.project import Project
from proctor._core.task import Task
from proctor._core.text import clip, decode
from proctor._tasks.checks import ProjectCheck
from proctor._tasks.trees import Files
from proctor._verifiers.evaluator import Evaluator
from proctor._verifiers.programs.unsafe import unsafe_use
from proctor._verifiers.project.files import ProjectFiles
from proctor._verifiers.project.probe import Baseline, probe
from proctor._verifiers.project.runners import runner_for
from proctor._verifiers.project.runners.runner import Outcome
from proctor._verifiers.project.verdict import grade_of
from proctor._verifiers.verifier import Context, Probe, Verifier

_DIFF_CHARACTERS = 1 << 20
_BY_STATUS = (
    "A `command` has no `junit`, so only its exit status counts. "
    "An answer that exits early with status 0 passes."
)
_OPEN_TESTS = (
    "A project has neither `hidden` nor `edit`, so an answer may rewrite the tests that judge it."
)


@dataclass(frozen=True, kw_only=True)
class _Probed(Probe):
    baseline: Baseline


class ProjectEvaluator(Evaluator, Verifier[ProjectCheck]):
    extension = ".diff"

    def __init__(self, project: Project) -> None:
        self.names = (project.runner or "command",)
        self._runner, self._version = runner_for(project), ""
        self.verifiers = {ProjectCheck: self}

    def supports(self, task: Task) -> bool:
        return task.project is not None

    def prepare(self, sandbox: Sandbox, tasks: Sequence[Task]) -> str:
        projects = [task.project for task in tasks if task.project]
        found = {
            _BY_STATUS: any(each.command and not each.junit for each in projects),
            _OPEN_TESTS: any(not (each.edit or each.hidden != Project.hidden) for each in projects),
        }
        self.warnings = tuple(each for each in found if found[each] or each in self.warnings)
        self._version = self._version or self._runner.prepare(sandbox)
        return self._version

    def extract(self, task: Task, reply: str) -> Candidate:
        return Candidate(reply, "edits")

    def stub(self, task: Task) -> str:
        return ""

    def candidate(self, submission: Submission) -> Candidate:
        return Candidate("", "", edits=submission)

    def probe(self, check: ProjectCheck, context: Context) -> Probe:
        """The tests share a process with the answer's code, so a project is never `isolated`."""
        (task, sandbox, limits), project = context, check.project
        space = ProjectFiles(task, self._runner.configuration)
        baseline = probe(space, lambda files: self._run(space, files, sandbox, limits), limits)
        return _Probed(
            False, "guarded" if project.runner or project.junit else None, baseline=baseline
        )

    def verify(
        self, check: ProjectCheck, answer: Candidate, context: Context, probe: Probe
    ) -> Grade:
        assert isinstance(probe, _Probed)
        (task, sandbox, limits), found = context, probe.baseline
        space = ProjectFiles(task, self._runner.configuration)
        submission = answer.edits or Submission(task, answer.code)
        files, fault = _edited(space, submission)
        if fault:
            grade = Grade(Verdict.NO_CODE, fault)
        elif name := _unsafe_use(space.files, files, sandbox):
            grade = Grade(Verdict.REFUSED, f"It uses {name}, which needs a sandbox")
        elif found.grade and submission == Submission(task, task.reference or "", "solution"):
            grade = found.grade
        else:
            edited = {path for path in files if files[path] != space.files.get(path)}
            outcome = self._run(space, files, sandbox, limits)
            grade = grade_of(outcome, found.required, limits, edited)
        return replace(
            grade,
            score=0 if task.fail_fast and not grade.passed else grade.score,
            diff=clip(diff_of(space.files, files), _DIFF_CHARACTERS),
        )

    def _run(self, space: ProjectFiles, files: Files, sandbox: Sandbox, limits: Limits) -> Outcome:
        return self._runner.run(space.project, {**files, **space.hidden}, sandbox, limits)


def _edited(space: ProjectFiles, submission: Submission) -> tuple[Files, str | None]:
    """The files as they now stand, and why the answer is not worth a run."""
    files: Files = space.files
    for reply in submission.earlier:
        with suppress(EditError):
            files = space.apply(files, reply, "reply")
    try:
        files = space.apply(files, submission.text, submission.form)
    except NoEditError as error:
        return files, str(error)
    except EditError as error:
        return files, f"No edit of this answer was applied. {error}"
    if files == space.files:
        return files, "The answer changes no file that it may change"
    return files, None


def _unsafe_use(before: Files, after: Files, sandbox: Sandbox) -> str | None:
    """In a Python file that had none."""
    if sandbox.confinement.backend != "none":
        return None
    paths = (path for path in after if path.endswith(".py") and after[path] != before.get(path))
    clean = (path for path in paths if not unsafe_use(decode(before.get(path, b""))))
    return next(filter(None, (unsafe_use(decode(after[path])) for path in clean)), None)
