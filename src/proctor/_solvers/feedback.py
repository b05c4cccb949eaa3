"""What a model is told about its failure."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from proctor._core.grade import Grade, Reported, Verdict
from proctor._core.record import Step
from proctor._core.task import Task
from proctor._core.text import clip, without_colours
from proctor._solvers.held_back import described, failed_tests
from proctor._solvers.hidden import without_hidden

MOST_CHARACTERS = 8000
_PART_CHARACTERS = 2000
_TESTS_SHOWN, _TEST_CHARACTERS = 10, 600
# The folders before a file's name in a stack trace, which would describe the grading machine.
_FOLDERS = re.compile(
    r"""(?<![\w.-])(?:\.\.|~|<\w+>)?/[^\s"'():]{0,500}/(?=[\w.@+-]+(?:", line |:)\d)"""
)

_HELD_BACK = "Its values are held back."
_SET_ASIDE = "These files belong to the task, so your changes to them had no effect: {}"
_AGAIN = "Fix the problem, and give your whole answer again."
_EDIT_AGAIN = (
    "Fix the problem, in the same format as before. Your earlier edits are in the files, except "
    "for those of a reply that could not be applied. The tests are right, and cannot be changed."
)


def feedback(task: Task, failed: Sequence[Step]) -> str:
    reply, grade = failed[-1].reply, failed[-1].grade
    assert grade, "only a graded attempt has failed"
    open_tests = described(task, [each.grade for each in failed if each.grade])
    if open_tests is not None:
        grade = _held_back(grade, open_tests)
    found = without_colours("\n\n".join(_findings(task, grade)))
    known = [attempt.reply.text for attempt in failed] + [
        grade.failure.test if grade.failure else ""
    ]
    found = without_hidden(found, task, known)
    parts = [
        f"Your answer did not pass ({grade.verdict.replace('_', ' ')}).",
        "It was cut off by the token limit, so keep the next one shorter." * reply.truncated,
        clip(_FOLDERS.sub("", found), MOST_CHARACTERS),
        _SET_ASIDE.format(", ".join(grade.set_aside[:_TESTS_SHOWN])) * bool(grade.set_aside),
        _EDIT_AGAIN if task.project else _AGAIN,
    ]
    return "\n\n".join(filter(None, parts))


def _held_back(grade: Grade, open_tests: set[str]) -> Grade:
    """Without what it says of any other test."""
    failed, is_wrong = failed_tests(grade), grade.verdict is Verdict.WRONG_ANSWER
    if not (failed or is_wrong):
        return grade
    is_open = bool(failed) and failed[0] in open_tests
    # A runner prints every failure, and a program can print the input that it was given.
    has_own_output = is_open and grade.isolation == "isolated" and not grade.tests
    if not has_own_output:
        grade = replace(grade, stdout="", stderr="" if is_wrong else grade.stderr)
    tests = (
        replace(t, message=_HELD_BACK) if t.message and t.name not in open_tests else t
        for t in grade.tests
    )
    message = grade.message if is_open or not is_wrong else f"A test failed. {_HELD_BACK}"
    return replace(
        grade, message=message, failure=grade.failure if is_open else None, tests=tuple(tests)
    )


def _findings(task: Task, grade: Grade) -> Iterator[str]:
    problems = (item.message for item in grade.feedback if item.level in ("error", "warning"))
    yield clip("\n".join(dict.fromkeys([grade.message, *problems])), _PART_CHARACTERS)
    failed = [test for test in grade.tests if test.outcome == "failed" and test.message]
    # Where no required test failed, another may say why they did not run.
    if explained := [test for test in failed if test.required] or failed:
        yield from _tests(explained)
        return
    texts = {"Standard output": grade.stdout, "Standard error": grade.stderr}
    for heading, text in (_failure(task, grade) | texts).items():
        if text and text.strip():
            yield f"{heading}:\n{clip(text.rstrip(), _PART_CHARACTERS)}"


def _tests(failed: Sequence[Reported]) -> Iterator[str]:
    for test in failed[:_TESTS_SHOWN]:
        yield clip(f"{test.name} failed:\n{test.message}", _TEST_CHARACTERS)
    if len(failed) > _TESTS_SHOWN:
        yield f"And {len(failed) - _TESTS_SHOWN:,} more failed."


def _failure(task: Task, grade: Grade) -> dict[str, str | None]:
    if not (failure := grade.failure):
        return {}
    # A model that saw a task's one `expected` would only have to copy it.
    is_answer = task.expected and failure.expected == clip(task.expected)
    return {
        "Test": failure.test,
        "Expected": None if is_answer else failure.expected,
        "Got": None if failure.actual == grade.stdout else failure.actual,
    }
