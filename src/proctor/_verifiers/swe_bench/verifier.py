"""The evaluator of SWE-bench's rows. A reference runs only once an answer has failed."""

from collections.abc import Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, replace
from functools import cached_property

from proctor._answers.edits.kinds import EditError
from proctor._cache.builds import cached_value
from proctor._core.errors import BrokenTaskError
from proctor._core.files import Changes
from proctor._core.grade import Candidate, Grade, Reported, Submission, Verdict
from proctor._core.job import Sandbox
from proctor._core.once import Once
from proctor._core.project import Tree
from proctor._core.root import Root
from proctor._core.shell import Shell
from proctor._core.task import Task
from proctor._core.text import clip, quoted
from proctor._tasks.checks import ProjectCheck
from proctor._trees import commits
from proctor._verifiers.project.agent_shell import project_shell
from proctor._verifiers.project.baseline import Baseline
from proctor._verifiers.project.diagnosis import check_loading, wanted_the_network
from proctor._verifiers.project.files import Answer
from proctor._verifiers.project.runners.runner import Outcome, Runner, output_of
from proctor._verifiers.project.trial import Trials
from proctor._verifiers.project.verdict import fails_outside_tests, grade_of
from proctor._verifiers.project.verifier import NO_CHANGE, ProjectEvaluator, with_answer
from proctor._verifiers.swe_bench.applying import changes_of
from proctor._verifiers.swe_bench.in_image import ImageWorkspaces
from proctor._verifiers.swe_bench.names import Lists
from proctor._verifiers.verifier import Context, Probe

_MOST_BY_CHANCE = 3


@dataclass(frozen=True)
class _Listed(Baseline):
    """`excused` are the listed names that no test has."""

    def marked(self, tests: Sequence[Reported], runner: Runner) -> list[Reported]:
        return [test for test in tests if test.name not in self.excused]


class InstanceEvaluator(ProjectEvaluator):
    def prepare(self, sandbox: Sandbox, tasks: Sequence[Task]) -> str:
        # The project may be the runner itself. Its reference proves it.
        is_own = sandbox.root.venv or sandbox.root.image
        return "the project's own" if is_own else super().prepare(sandbox, tasks)

    def shell(self, context: Context, tools: Root) -> AbstractContextManager[Shell]:
        return project_shell(self._trials(context).workspaces, tools)

    def probe(self, check: ProjectCheck, context: Context) -> Probe:
        return Probe(isolation="guarded")

    def verify(
        self, check: ProjectCheck, answer: Candidate, context: Context, probe: Probe
    ) -> Grade:
        task, trials = context.task, self._trials(context)
        submission, outcome = answer.edits or Submission(task, answer.code), None
        try:
            given = _answer(submission, trials)
        except EditError as error:
            given = Answer({}, {}, ())
            grade = Grade(Verdict.NO_CODE, f"The patch does not apply: {error}")
        else:
            grade = NO_CHANGE
        is_reference = bool(given.judged) and submission.text == task.reference
        if given.judged:
            outcome = _run(trials, given.judged)
            grade = grade_of(outcome, _as_listed(task), trials, given.judged.keys())
        if task.reference and (is_reference or not grade.passed):
            baseline = self._proved(trials, outcome if is_reference else None)
            grade = grade_of(outcome, baseline, trials, given.judged.keys()) if outcome else grade
        elif outcome and not grade.passed:
            check_loading(trials, trials.run({}))
            grade = grade_of(outcome, _without_strays(trials, outcome), trials, given.judged.keys())
        return with_answer(grade, given, trials.space)

    def _trials(self, context: Context) -> Trials:
        task, others = context.task, (self._runner, context.sandbox, context.limits)
        if not context.sandbox.root.image:
            commits.allow_gaps(task.files if task.reference else None)
            return Trials(task, *others)
        files = self._in_images.get(task.id, ImageWorkspaces(task, *others).tracked_files)
        trials = Trials(task := replace(task, files=files), *others)
        trials.workspaces = ImageWorkspaces(task, *others)
        return trials

    @cached_property
    def _in_images(self) -> Once[Tree]:
        return Once()

    def _proved(self, trials: Trials, known: Outcome | None) -> _Listed:
        """What the reference shows. Raises BrokenTaskError."""

        def find() -> _Listed | str:
            try:
                kept, _ = cached_value(
                    "probe", key, _Listed, lambda _: _by_reference(trials, known)
                )
            except BrokenTaskError as error:
                return str(error)
            return kept

        key = self._key(trials.workspaces)
        if isinstance(found := self._references.get(repr(key), find), str):
            raise BrokenTaskError(found)
        return replace(found, passing=_as_listed(trials.space.task).passing)

    @cached_property
    def _references(self) -> Once[_Listed | str]:
        return Once()


def _answer(submission: Submission, trials: Trials) -> Answer:
    if not submission.text.strip():
        return Answer({}, {}, ())
    if submission.form == "reply":
        return trials.space.answer(submission.text, "reply", submission.earlier)
    patch = submission.text.encode(errors="surrogateescape")
    return trials.space.parted(changes_of(patch, trials))


def _lists(task: Task) -> Lists:
    assert task.project
    assert task.project.instance
    return Lists(task.project.instance, task.project.runner)


def _run(trials: Trials, changes: Changes) -> Outcome:
    outcome, lists = trials.run(changes), _lists(trials.space.task)
    tests = lists.results(outcome.tests or (), outcome.titles)
    # A trick names its test as the runner does, so it has to void them all.
    tricks = tuple(("", label) for _, label in outcome.tricks)
    return replace(outcome, tests=tuple(tests), tricks=tricks)


def _as_listed(task: Task) -> _Listed:
    return _Listed(passing=_lists(task).instance.pass_to_pass)


def _without_strays(trials: Trials, outcome: Outcome) -> _Listed:
    task, paths = trials.space.task, {*trials.space.files, *trials.space.hidden}
    tests, lists = outcome.tests or (), _lists(task)
    absent = [test.name for test in tests if test.outcome == "missing" and not test.message]
    strays = [name for name in absent if lists.could_be_stray(name, paths)]
    # Where a test is missing, a docstring that is missing may be another's.
    if {*lists.instance.fail_to_pass} <= {*strays} or (
        lists.runner != "pytest" and strays != absent
    ):
        strays = []
    return replace(_as_listed(task), excused=tuple(strays))


def _by_reference(trials: Trials, known: Outcome | None) -> _Listed:
    """It gets a second try, as tests may draw random numbers."""
    task = trials.space.task
    try:
        changes = _answer(Submission(task, task.reference or "", "patch"), trials).judged
    except EditError as error:
        raise BrokenTaskError(f"The task's own reference does not apply: {error}") from None
    for given in (known, None):
        outcome = given or _run(trials, changes)
        found = replace(
            _without_strays(trials, outcome),
            tricks=tuple(sorted({label for _, label in outcome.tricks})),
            ignores_status=fails_outside_tests(outcome),
        )
        if (grade := grade_of(outcome, found, trials)).passed:
            return replace(found, passing=())
        if sum(t.required and t.outcome != "passed" for t in grade.tests) > _MOST_BY_CHANCE:
            break
    head = f"The task's own reference fails here ({grade.verdict}: {clip(grade.message, 500)})"
    if gaps := commits.gaps_in(task.files):
        head += f". The clone lacks the content of {', '.join(gaps)}. Make a full one"
    elif wanted_the_network(outcome):
        head += ". Its tests need the network. Add: --network public"
    raise BrokenTaskError(head + quoted(output_of(outcome.execution)))
