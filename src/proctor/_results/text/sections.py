"""One attempt, laid out in the sections that the terminal and the report both show."""

import json
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from textwrap import indent
from typing import NamedTuple

from proctor._core.grade import Grade, Reported
from proctor._core.message import Message, Part
from proctor._core.record import Record, Sample, Step, Summary
from proctor._core.task import Task
from proctor._models.sampling import arguments_of
from proctor._results.text.printable import one_line, printable
from proctor._results.text.remarks import spent
from proctor._results.text.summary import message_of, verdict_of
from proctor._tasks.prompt import prompt_sent


class Passage(NamedTuple):
    heading: str
    # Already printable.
    text: str


CODE, DIFF = "Code", "Diff"
_MARKS = {"failed": "✗", "missing": "?", "skipped": "-", "passed": "✓"}
_Texts = list[tuple[str, str | None]]


def attempt_verdict(sample: Sample, at: int) -> str:
    """An attempt is not needed once an earlier one passes, as it may on being graded again."""
    is_spare = at > sample.deciding and sample.grade and sample.grade.passed
    return "not_needed" if is_spare else verdict_of(sample.attempts[at])


def attempt_title(sample: Sample, at: int) -> str:
    return f"Attempt {at + 1}: {attempt_verdict(sample, at)}"


def sections(sample: Sample, at: int) -> dict[str, list[Passage]]:
    """Of one attempt, by title. Why it failed comes first, and whatever is empty is left out."""
    attempt, later = sample.attempts[at], sample.attempts[at + 1 :]
    texts: dict[str, _Texts] = {"Result": [("Message", message_of(attempt))]}
    if grade := attempt.grade:
        texts["Result"] += _opinions(grade)
        texts["Tests"] = _reported(grade.tests) if grade.tests else _tests(grade)
        whose = f"attempt{'s 1 to' * bool(at)} {at + 1}{' together' * bool(at)}"
        texts[f"Changes by {whose}" if sample.conversation else "Changes"] = [(DIFF, grade.diff)]
        texts["Program"] = [
            (CODE, grade.code),
            ("Standard output", grade.stdout),
            ("Standard error", grade.stderr),
        ]
    reply = attempt.reply
    texts["Steps"] = [
        each for n, step in enumerate(sample.trajectory, 1) for each in _step(n, step)
    ]
    if reply.ended and grade and grade.diff:
        # Its text is that diff.
        reply = replace(reply, text="")
    texts["From the model"] = [("Reasoning", reply.reasoning), ("Reply", reply.text)]
    texts["To the model"] = [(f"Feedback on attempt {at + 1}", step.told) for step in later[:1]]
    return {title: parts for title, each in texts.items() if (parts := _parts(each))}


def prompt_parts(record: Record, task: Task, samples: Sequence[Summary]) -> list[Passage]:
    """The prompt as it was sent. For a samples file, only the suite's own is known."""
    rubric = _parts([("Rubric", task.rubric)])
    if record.info.sampling:
        sent = prompt_sent(task, record.info.sampling, record.prompts.get(task.id))
        return _conversation("Prompt", sent) + rubric
    continued = task.starter and all(sample.form == "completion" for sample in samples)
    known = task.starter if continued else task.messages or task.prompt
    return _conversation("The suite's prompt", known) + rubric


def _step(number: int, step: Step) -> _Texts:
    reply, name = step.reply, f"Step {number}"
    calls = [_call(part) for part in reply.parts if part.kind == "call"]
    said = "\n\n".join(filter(None, [reply.error, reply.text.strip(), *calls])) or "(nothing)"
    return [
        (f"{name}: told", step.told),
        (f"{name}: reasoning", reply.reasoning),
        (f"{name}: {spent(reply)}".removesuffix(": "), said),
        *((f"{name}: output", result.text) for result in step.results),
    ]


def _call(call: Part) -> str:
    match arguments_of(call):
        case {"command": str(command), **rest} if not rest:
            return f"$ {command}"
    return f"{call.name} {call.text}"


def _conversation(heading: str, prompt: str | tuple[Message, ...]) -> list[Passage]:
    if isinstance(prompt, str):
        return _parts([(heading, prompt)])
    if len(prompt) == 1:
        return _parts([(heading, prompt[0].content)])
    return _parts([(f"{heading}: {one_line(turn.role)}", turn.content) for turn in prompt])


def _parts(texts: _Texts) -> list[Passage]:
    return [Passage(heading, _trimmed(heading, printable(text))) for heading, text in texts if text]


def _trimmed(heading: str, text: str) -> str:
    # Messages count a program's lines from its very first.
    return text.rstrip("\n") if heading == CODE else text.strip("\n")


def _opinions(grade: Grade) -> _Texts:
    details, parts = dict(grade.details), grade.weighing.parts if grade.weighing else {}
    feedback = [item for item in grade.feedback if item.message not in grade.message]
    # Its reason stands in the message or the feedback, unless no score could be read.
    judge = grade.judgement.text if grade.judgement and grade.verdict.is_error else None
    return [
        ("Parts of the score", ", ".join(f"{name} {value:g}" for name, value in parts.items())),
        ("Feedback", "\n".join(f"{item.level}: {item.message}" for item in feedback)),
        ("Details", json.dumps(details, indent=2, ensure_ascii=False) if details else None),
        ("Judge", judge),
    ]


def _tests(grade: Grade) -> _Texts:
    counts = (f"{group.name}: {group.passed:,} of {group.total:,}" for group in grade.groups)
    texts: _Texts = [("Tests passed", "\n".join(counts))]
    if failure := grade.failure:
        texts += [
            ("Failing test", failure.test),
            ("Expected", "(empty)" if failure.expected == "" else failure.expected),
            ("Actual", "(empty)" if failure.actual == "" else failure.actual),
        ]
    return texts


def _reported(tests: Sequence[Reported]) -> _Texts:
    """What decides the verdict comes first, so that a list that is cut short still has it."""
    order = list(_MARKS)
    tests = sorted(tests, key=lambda test: (not test.required, order.index(test.outcome)))
    counts = Counter(_outcome(test) for test in tests)
    lines = (f"{_MARKS[test.outcome]} {_outcome(test)}: {_name(test)}" for test in tests)
    reasons = (f"{_name(test)}\n{indent(test.message, '    ')}" for test in tests if test.message)
    return [
        ("Totals", ", ".join(f"{n:,} {outcome}" for outcome, n in counts.items())),
        ("Each test", "\n".join(lines)),
        ("What the runner said", "\n\n".join(reasons)),
    ]


def _outcome(test: Reported) -> str:
    return test.outcome if test.required else f"{test.outcome} (not required)"


def _name(test: Reported) -> str:
    return one_line(test.name, 1000)
