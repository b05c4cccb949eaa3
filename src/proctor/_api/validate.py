"""`proctor.validate`."""

from collections.abc import Iterator, Mapping
from contextlib import closing
from dataclasses import dataclass, field, replace
from typing import Literal, Unpack, get_args

from proctor._api.prepare import naming
from proctor._core.grade import Grade, Isolation, Submission, Verdict, settings_of
from proctor._core.options import FilePath, ValidateOptions, check_options
from proctor._core.task import Suite, Task
from proctor._graders import install_options
from proctor._graders.local import LocalGrading
from proctor._results.text.progress import Narrator
from proctor._runs.strength import Mutant, share_caught, try_mutants
from proctor._tasks.load import as_suite
from proctor._tasks.selection import select
from proctor._verifiers.registry import Registry

_Kind = Literal["reference", "stub", "buggy"]


@dataclass(frozen=True)
class Trial:
    """A reference that must pass, or a stub or a buggy solution that must fail."""

    task_id: str
    kind: _Kind
    ok: bool
    verdict: str
    message: str


@dataclass(frozen=True)
class Validation:
    suite: str
    n_tasks: int
    trials: tuple[Trial, ...]
    # How many tasks give `isolated` verdicts, and how many `guarded` ones.
    isolation: Mapping[str, int] = field(default_factory=dict)
    mutants: tuple[Mutant, ...] = ()

    @property
    def strength(self) -> float | None:
        """The share of the mutants that the tests catch."""
        return share_caught(self.mutants)

    @property
    def problems(self) -> tuple[Trial, ...]:
        return tuple(trial for trial in self.trials if not trial.ok)

    @property
    def ok(self) -> bool:
        return not self.problems

    def __bool__(self) -> bool:
        return self.ok


def validate(suite: Suite | FilePath, **options: Unpack[ValidateOptions]) -> Validation:
    """Checks that, on this machine, every reference passes and every empty stub fails."""
    check_options(options, ValidateOptions)
    named = naming(suite, options)
    suite = as_suite(suite, options)
    tasks = list(select(suite, options).values())
    narrator = Narrator(quiet=bool(options.get("quiet")))
    settings = settings_of(options)
    # The time limit goes with each task, so that its mutants can have a shorter one.
    tasks = [replace(task, timeout=settings.timeout or task.timeout) for task in tasks]
    grading = LocalGrading(
        replace(settings, timeout=None),
        workers=options.get("workers"),
        hidden=suite.sources,
        install=install_options(options),
    )
    with named, closing(grading):
        environment = grading.prepare(tasks)
        narrator.announce(environment.confinement)
        for warning in (*suite.warnings, *environment.warnings):
            narrator.warn(warning)
        pending = [
            (each, kind, grading.submit(Submission(each, code, "solution")))
            for each in tasks
            for kind, code in _programs(each, grading.registry)
        ]
        trials, passed = [], []
        with narrator.counting(suite.info.id, len(pending)) as count:
            for task, kind, future in pending:
                count(grade := future.result())
                trials.append(_trial(task.id, kind, grade))
                if kind == "reference" and grade.passed:
                    passed.append((task, grade))
        for warning in _remarks(tasks, passed):
            narrator.warn(warning)
        most = options.get("mutants")
        mutants = tuple(try_mutants(grading, passed, most, narrator)) if most else ()
        labels = list(map(grading.isolation, tasks))
    counts = {label: labels.count(label) for label in get_args(Isolation)}
    return Validation(suite.info.id, len(tasks), tuple(trials), counts, mutants)


def _programs(task: Task, registry: Registry) -> Iterator[tuple[_Kind, str]]:
    if task.reference:
        yield "reference", task.reference
    evaluator = registry.for_task(task)
    if not (task.project and task.project.refactoring):
        yield "stub", evaluator.stub(task) if evaluator else ""
    if task.counterexample:
        yield "buggy", task.counterexample


def _remarks(tasks: list[Task], passed: list[tuple[Task, Grade]]) -> Iterator[str]:
    if ids := [task.id for task in tasks if task.project and task.project.refactoring]:
        yield f"The stubs of refactorings are meant to pass, and are not counted: {', '.join(ids)}."
    for task, grade in passed:
        yield from (f"{task.id}: {each.message}." for each in grade.feedback if task.project)


def _trial(task_id: str, kind: _Kind, grade: Grade) -> Trial:
    ok = grade.verdict.scored and grade.passed == (kind == "reference")
    ok = ok or (kind == "reference" and grade.verdict is Verdict.UNCHECKED)
    return Trial(task_id, kind, ok, grade.verdict.value, grade.message)
