"""How many small faults in the references a suite's tests catch."""

import difflib
import random
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Literal

from proctor._answers.code.mutants import mutants
from proctor._core.files import mode_of, with_mode
from proctor._core.grade import Grade, Submission, Verdict
from proctor._core.root import Root
from proctor._core.task import Task
from proctor._core.text import decode, encode
from proctor._graders.local import LocalGrading
from proctor._graders.many import graded
from proctor._results.text.progress import Narrator
from proctor._trees.patches import patch_of
from proctor._trees.trees import is_text
from proctor._verifiers.project.files import ProjectFiles
from proctor._verifiers.project.runners import runner_for
from proctor._verifiers.registry import Registry

Fate = Literal["caught", "survived", "not_compiled", "unscored"]

# A mutant's time limit, from the reference's CPU time, so that an endless one costs little.
_SLOWDOWN, _SPARE_SECONDS = 4, 0.2
# Their first run has no warm cache.
_SPARE_SECONDS_OF_PROJECTS = 10


@dataclass(frozen=True)
class Mutant:
    task_id: str
    fate: Fate
    diff: str
    verdict: str
    message: str


def try_mutants(
    grading: LocalGrading, passed: Sequence[tuple[Task, Grade]], most: int, narrator: Narrator
) -> Iterator[Mutant]:
    """`passed` holds the tasks whose references pass, each with that grade."""
    submissions, diffs, unchanged = [], [], 0
    passed = [(task, grade) for task, grade in passed if not task.script]
    hurried = (_hurried(task, grade, grading.limits(task).cpu_seconds) for task, grade in passed)
    controls = _graded(grading, (Submission(t, t.reference or "", "solution") for t in hurried))
    for (task, _), (control, grade) in zip(passed, controls, strict=True):
        # Tests that wait need more than their CPU time, or every mutant would seem caught.
        timed = control.task if grade.passed else replace(task, fail_fast=True)
        changed = list((_of_fix if task.project else _of_program)(task, grading.registry, most))
        unchanged += not changed
        submissions += [Submission(timed, text, "solution") for text, _ in changed]
        diffs += [diff for _, diff in changed]
    if unchanged:
        narrator.warn(
            f"{unchanged:,} of {len(passed):,} references have no mutant: "
            "they hold nothing to change, or their language has no grammar."
        )
    with narrator.counting("mutants", len(submissions)) as count:
        for diff, (submission, grade) in zip(
            diffs, _graded(grading, submissions, count), strict=True
        ):
            yield Mutant(submission.task.id, _fate(grade), diff, grade.verdict.value, grade.message)


def share_caught(tried: Sequence[Mutant]) -> float | None:
    counted = [each.fate == "caught" for each in tried if each.fate in ("caught", "survived")]
    return sum(counted) / len(counted) if counted else None


def _of_program(task: Task, registry: Registry, most: int) -> Iterator[tuple[str, str]]:
    """Each mutant, with how it differs."""
    reference = task.reference or ""
    grammar = registry.choose(task, reference)[0].grammar
    for code in mutants(reference, grammar, most, given=task.starter) if grammar else ():
        yield code, _diff(reference, code)


def _of_fix(task: Task, registry: Registry, most: int) -> Iterator[tuple[str, str]]:
    """Only the lines that the fix changed are changed again."""
    assert task.project
    space = ProjectFiles(task, runner_for(task.project), Root())
    fix, found = space.answer(task.reference or "", "solution").judged, []
    for path, content in fix.items():
        if not (content and is_text(content) and (grammar := registry.grammar_for(path))):
            continue
        old, new = decode(space.files.get(path, b"")).split("\n"), decode(content).split("\n")
        edits = difflib.SequenceMatcher(None, old, new, autojunk=False).get_opcodes()
        lines = {
            n for kind, _, _, start, end in edits if kind != "equal" for n in range(start, end)
        }
        found += [(path, code) for code in mutants(decode(content), grammar, most, lines=lines)]
    for path, code in random.Random(task.id).sample(found, min(most, len(found))):
        own = fix[path] or b""
        patch = patch_of(space.files, {**fix, path: with_mode(encode(code), mode_of(own))})
        yield patch.decode(errors="surrogateescape"), f"@@ {path}\n{_diff(decode(own), code)}"


def _hurried(task: Task, reference: Grade, limit: float) -> Task:
    spare = _SPARE_SECONDS_OF_PROJECTS if task.project else _SPARE_SECONDS
    if reference.cpu_seconds is not None:
        limit = min(limit, _SLOWDOWN * reference.cpu_seconds + spare)
    return replace(task, timeout=limit, fail_fast=True)


def _graded(
    grading: LocalGrading,
    submissions: Iterable[Submission],
    count: Callable[[Grade], object] = bool,
) -> Iterator[tuple[Submission, Grade]]:
    """In order, and without their output, of which there may be floods."""
    numbered = list(submissions)
    found = {}
    for number, grade in graded(grading, enumerate(numbered)):
        count(grade)
        found[number] = replace(grade, stdout="", stderr="")
    return ((submission, found[n]) for n, submission in enumerate(numbered))


def _fate(grade: Grade) -> Fate:
    if not grade.verdict.scored or grade.verdict is Verdict.REFUSED:
        return "unscored"
    if grade.verdict is Verdict.COMPILE_ERROR:
        return "not_compiled"
    return "survived" if grade.passed else "caught"


def _diff(reference: str, mutant: str) -> str:
    lines = difflib.unified_diff(reference.split("\n"), mutant.split("\n"), n=0, lineterm="")
    return "\n".join(list(lines)[2:])
