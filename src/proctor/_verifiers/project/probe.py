"""What a task's tests say of its untouched files and of its reference."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass

from proctor._answers.edits import EditError
from proctor._core.errors import BrokenTaskError
from proctor._core.grade import Grade
from proctor._core.job import Limits
from proctor._core.text import clip, decode
from proctor._tasks.trees import Files
from proctor._verifiers.outcome import how_it_ended, limit_hit
from proctor._verifiers.project.files import ProjectFiles
from proctor._verifiers.project.required import Index, Required
from proctor._verifiers.project.runners.runner import Outcome
from proctor._verifiers.project.verdict import grade_of

_NO_MODULE = re.compile(
    r"No module named '(\w+)'"
    r"""|(?:Cannot find (?:module|package)|Failed to load url) ['"]?([@\w][\w/-]*)"""
)
_PYTHON_SYNTAX = re.compile(
    r'File "([^"\n]+)", line \d+\n(?:.*\n){0,2}.*(?:Syntax|Indentation)Error'
)


@dataclass(frozen=True)
class Baseline:
    required: Required
    # The reference's, which `validate` need not earn twice.
    grade: Grade | None = None


def probe(space: ProjectFiles, run: Callable[[Files], Outcome], limits: Limits) -> Baseline:
    """Raises BrokenTaskError."""
    task, project = space.task, space.project
    untouched = run(space.files)
    if task.reference:
        try:
            files = space.apply(space.files, task.reference, "solution")
        except EditError as error:
            raise BrokenTaskError(f"The task's own reference does not apply: {error}") from None
        found = _by_reference(space, run(files), limits)
    else:
        _check_loading(space, untouched, limits)
        found = Baseline(_by_untouched(project.must_pass, untouched))
    if grade_of(untouched, found.required, limits).passed and not project.refactoring:
        also = _unmet(found.grade) if found.grade else ""
        raise BrokenTaskError(
            f"The project passes its tests untouched. {also}"
            "If it is meant to, give the task `refactoring: true`"
        )
    return found


def _by_reference(space: ProjectFiles, outcome: Outcome, limits: Limits) -> Baseline:
    tests, wanted = outcome.tests or (), space.project.must_pass
    if wanted:
        index = Index([test.name for test in tests])
        required = Required(tuple(n for each in wanted for n in index.find(each) or [each]))
    else:
        passes = tuple(test.name for test in tests if test.outcome == "passed")
        # One that did not build or did not finish has not shown which tests it passes.
        is_whole = outcome.built and all(test.outcome != "missing" for test in tests)
        required = Required(passes, everything=not (passes and is_whole))
    grade = grade_of(outcome, required, limits)
    if not grade.passed:
        raise BrokenTaskError(
            f"The task's own reference fails here ({grade.verdict}: {grade.message})"
        )
    return Baseline(required, grade)


def _by_untouched(wanted: tuple[str, ...], outcome: Outcome) -> Required:
    tests = outcome.tests or ()
    if wanted:
        index = Index([test.name for test in tests if test.outcome == "passed"])
        return Required(tuple(name for each in wanted for name in index.find(each)), wanted)
    # What failed may be no test, but a file that cannot be imported until it is mended.
    passes = tuple(test.name for test in tests if test.outcome == "passed")
    skips = frozenset(test.name for test in tests if test.outcome == "skipped")
    return Required(
        passes, everything=True, excused=skips if len(skips) < len(tests) else frozenset()
    )


def _unmet(reference: Grade) -> str:
    failed = [test.name for test in reference.tests if test.outcome == "failed"]
    return f"{failed[0]} does not count, as it fails with the reference too. " if failed else ""


def _check_loading(space: ProjectFiles, outcome: Outcome, limits: Limits) -> None:
    """With no reference to show the tests sound, looks for faults that no answer could mend."""
    execution = outcome.execution
    said = [decode(execution.stdout), decode(execution.stderr)]
    output = "\n".join([*said, *(test.message for test in outcome.tests or ())])
    fixed = space.fixed_texts()
    fault = _bad_syntax(output, fixed) or _lacking_module(output, fixed, space)
    # An answer may mend code that ends the run before its first test, but then it is blamed.
    is_blamed = any(path.rpartition("/")[2] in output for path in space.files.keys() - fixed.keys())
    if outcome.tests == () and outcome.built and not (is_blamed or limit_hit(execution, limits)):
        ending = f"the runner found none, and {how_it_ended(execution)}"
        fault = fault or f"{ending}: {clip(' '.join(output.split()), 400)}".removesuffix(": ")
    if fault:
        raise BrokenTaskError(f"The tests cannot load: {fault}")


def _bad_syntax(output: str, fixed: Mapping[str, str]) -> str | None:
    for found in _PYTHON_SYNTAX.finditer(clip(output, 100_000)):
        for path in fixed:
            if f"/{found[1]}".endswith(f"/{path}"):
                return f"{path} is not valid Python"
    return None


def _lacking_module(output: str, fixed: Mapping[str, str], space: ProjectFiles) -> str | None:
    for name in {python or node for python, node in _NO_MODULE.findall(output)}:
        imported = re.compile(rf"""(?:import|from|require)[ (]+['"]?{re.escape(name)}\b""")
        is_asked = name in space.task.prompt and space.may_add(name)
        if not is_asked and any(map(imported.search, fixed.values())):
            return f"they need {name}. Name its package in the task's `environment`"
    return None
