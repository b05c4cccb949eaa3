"""Which failed tests feedback may describe. A model that saw them all could copy their values."""

import re
from collections.abc import Sequence

from proctor._core.grade import Grade
from proctor._core.project import Tree
from proctor._core.task import Task

_ASSERTION = re.compile(r"(?i)\b(?:assert\w*|expect|stopifnot|unless|is|ok|if)\b[ .(!]")


def described(task: Task, grades: Sequence[Grade]) -> set[str] | None:
    """Over a whole conversation, the first to fail of at most half of the tests. None is all."""
    if task.show_tests or (task.project and task.project.hidden == Tree()):
        return None
    if not (task.project or task.tests or task.calls or task.cases or task.packed):
        return None
    failed = dict.fromkeys(name for grade in grades for name in failed_tests(grade))
    return set(list(failed)[: max(_count(task, grade) for grade in grades) // 2])


def failed_tests(grade: Grade) -> list[str]:
    if grade.tests:
        return [test.name for test in grade.tests if test.outcome == "failed"]
    return [grade.failure.test] if grade.failure else []


def _count(task: Task, grade: Grade) -> int:
    counted = sum(test.required for test in grade.tests) or sum(g.total for g in grade.groups)
    lines = re.split(r"[;\n]", task.tests or "")
    return counted or sum(bool(_ASSERTION.search(line)) for line in lines if "import" not in line)
