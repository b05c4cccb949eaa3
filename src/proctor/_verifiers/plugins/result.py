"""Checking what a plugin's `evaluate` returned, and turning it into a grade."""

import reprlib
from dataclasses import replace
from typing import Any

from proctor._core.grade import Failure, Feedback, Grade, Verdict
from proctor._core.task import Task
from proctor._core.text import clip
from proctor._verifiers.output.match import matches


def read_result(task: Task, result: Any) -> Grade:
    """`result` holds JSON values. Raises ValueError for one that breaks the contract."""
    if not isinstance(result, dict):
        raise ValueError(f"it must be a dict, not {reprlib.repr(result)}")
    score: Any = result.get("score")
    passed = result.get("passed")
    notes, details = result.get("feedback") or [], result.get("details") or {}
    for key, wanted, holds in (
        ("score", "a number from 0 to 100", type(score) in (int, float) and 0 <= score <= 100),
        ("passed", "True or False", passed in (True, False)),
        ("feedback", "a list", isinstance(notes, list)),
        ("details", "a dict", isinstance(details, dict)),
    ):
        if not holds:
            raise ValueError(f"`{key}` must be {wanted}, not {reprlib.repr(result.get(key))}")
    feedback = tuple(map(_feedback, notes))
    grade = Grade(Verdict.PASSED, score=score, feedback=feedback, details=_clipped(details))
    if not passed:
        errors = (note.message for note in feedback if note.level == "error")
        message = next(errors, f"The plugin gave {score:g} of 100")
        return replace(grade, verdict=Verdict.WRONG_ANSWER, message=message)
    if score < 100 and isinstance(details.get("output"), str):
        return _with_output_checked(grade, task, details["output"])
    return grade


def _with_output_checked(grade: Grade, task: Task, output: str) -> Grade:
    """Some plugins give the pass mark to any program that exits cleanly."""
    if task.expected is None:
        return replace(grade, ran_only=True)
    mode = task.match or "result"
    # A pattern is for the sandbox to run, and means nothing to such a plugin.
    if mode != "regex" and matches(output, task.expected, mode):
        return grade
    return replace(
        grade,
        verdict=Verdict.WRONG_ANSWER,
        message=f"The plugin gave {grade.score:g} of 100, but the output does not match ({mode})",
        failure=Failure("the output", clip(task.expected), clip(output)),
    )


def _feedback(note: Any) -> Feedback:
    if not isinstance(note, dict):
        return Feedback("info", clip(str(note)))
    level: Any = str(note.get("level")).lower()
    known = level in ("success", "warning", "error")
    return Feedback(level if known else "info", clip(str(note.get("message", ""))))


def _clipped(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _clipped(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_clipped(item) for item in value]
    return clip(value) if isinstance(value, str) else value
