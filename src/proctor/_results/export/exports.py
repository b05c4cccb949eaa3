"""A run's samples in other tools' formats. Each export yields text with its own line endings."""

import csv
import io
import json
from collections.abc import Callable, Container, Iterator, Sequence
from dataclasses import asdict, replace
from textwrap import indent
from typing import Any

from proctor._core.grade import Grade, Verdict
from proctor._core.record import Record, Sample, Step, Summary
from proctor._core.task import Task
from proctor._core.text import clip
from proctor._results.compare.baseline import baseline_lines
from proctor._results.export.atif import atif_lines
from proctor._results.export.junit import junit_lines
from proctor._results.stats.metrics import total_of
from proctor._results.text.printable import printable
from proctor._results.text.summary import is_scored, message_of, name_of, verdict_of
from proctor._tasks.prompt import prompt_sent

_NO_GRADE = Grade(Verdict.HARNESS_ERROR)
# A spreadsheet's cell holds 32,767 UTF-16 units.
_CELL_CHARACTERS = 16000
# Whoever made a samples file knows these better than Proctor does.
_KNOWN_TO_THE_INPUT = ("model", "prompt", "tags", "tokens_reasoning", "steps", "ended")
_USAGE = ("truncated", "total_ms", "tokens_in", "tokens_out", "tokens_reasoning", "cost_usd")
_FORMULA_STARTS = tuple("=+-@\uff1d\uff0b\uff0d\uff20")


def rows(*records: Record) -> Iterator[dict[str, Any]]:
    """Each sample as JSON values, followed by the other fields of its input row."""
    for record in records:
        for sample in record.whole_samples():
            yield _row(record, sample)


def _row(record: Record, sample: Sample) -> dict[str, Any]:
    reply, grade, task = sample.reply, _shown_grade(sample), record.tasks[sample.task_id]
    row = {
        "task_id": sample.task_id,
        "index": sample.index,
        "verdict": verdict_of(sample),
        "passed": grade.passed,
        "score": sample.grade and sample.grade.score,
        "evaluator": grade.evaluator,
        "message": message_of(sample),
        "reply": reply.text,
        "code": grade.code,
        "stdout": grade.stdout,
        "stderr": grade.stderr,
        "reasoning": reply.reasoning,
        "failure": grade.failure and asdict(grade.failure),
        "groups": [asdict(group) for group in grade.groups],
        "feedback": [asdict(item) for item in grade.feedback],
        "details": dict(grade.details),
        "language": grade.language,
        "language_rule": grade.language_rule,
        "extraction": grade.extraction,
        "isolation": grade.isolation,
        "ran_only": grade.ran_only,
        "truncated": reply.truncated,
        "cpu_seconds": grade.cpu_seconds,
        "peak_memory_mb": grade.peak_memory_mb,
        "ttft_ms": reply.ttft_ms,
        "total_ms": total_of(sample, "total_ms"),
        "tokens_in": total_of(sample, "tokens_in"),
        "tokens_out": total_of(sample, "tokens_out"),
        "cost_usd": total_of(sample, "cost_usd"),
        "model": record.info.model.id,
        "prompt": _prompt(task, record),
        "tags": list(task.tags),
        "tokens_reasoning": total_of(sample, "tokens_reasoning"),
        "diff": grade.diff,
        "test_results": [vars(test).copy() for test in grade.tests],
        "attempts_allowed": sample.attempts_allowed,
        "attempts": list(map(_attempt, sample.attempts[: sample.deciding + 1])),
        "served_by": reply.served_by,
        "score_parts": dict(grade.weighing.parts) if grade.weighing else {},
        "broken_task": sample.task_id in record.info.broken_tasks,
        "set_aside": list(grade.set_aside),
        "steps": reply.steps,
        "ended": reply.ended,
    }
    return row | {_column(name, row): value for name, value in sample.extra.items()}


def _shown_grade(sample: Sample) -> Grade:
    """An unfinished sample has no grade of its own, but its last attempt has one."""
    return sample.attempts[sample.deciding].grade or _NO_GRADE


def _attempt(attempt: Step) -> dict[str, Any]:
    reply, grade = attempt.reply, attempt.grade or _NO_GRADE
    return {
        "verdict": verdict_of(attempt),
        "score": grade.score,
        "message": message_of(attempt),
        "told": attempt.told,
        "reply": reply.text,
        **{name: getattr(reply, name) for name in _USAGE},
    }


def _allowance(record: Record) -> dict[str, int]:
    """For other tools' formats, whose scores would otherwise pass for those of one attempt."""
    return {"attempts_allowed": record.attempts_allowed} if record.attempts_allowed > 1 else {}


def _column(name: str, ours: Container[str]) -> str:
    return f"input_{name}" if name in ours and name not in _KNOWN_TO_THE_INPUT else name


def _prompt(task: Task, record: Record) -> str | list[dict[str, str]] | None:
    """As a suite would give it: text, unless there is more than one message."""
    sampling = record.info.sampling
    sent = prompt_sent(task, sampling, record.prompts.get(task.id)) if sampling else None
    if not isinstance(sent, tuple):
        return sent
    return (
        sent[0].content
        if len(sent) == 1
        else [{"role": m.role, "content": m.content} for m in sent]
    )


def json_array(*records: Record) -> Iterator[str]:
    yield "["
    for number, row in enumerate(rows(*records)):
        yield f"{',' * bool(number)}\n{indent(json.dumps(row, indent=2), '  ')}"
    yield "\n]\n"


def _jsonl(record: Record) -> Iterator[str]:
    for row in rows(record):
        yield f"{json.dumps(row)}\n"


def _human_eval(record: Record) -> Iterator[str]:
    for sample in record.whole_samples():
        grade = _shown_grade(sample)
        # `completion` is always there: the extracted code, unless the input had its own.
        row = {"task_id": sample.task_id, "completion": grade.code, sample.form: sample.reply.text}
        outcome = {"result": _human_eval_result(sample), "passed": grade.passed}
        yield f"{json.dumps({**row, **sample.extra, **outcome, **_allowance(record)})}\n"


def _human_eval_result(sample: Sample) -> str:
    verdict = verdict_of(sample)
    if verdict == Verdict.PASSED:
        return "passed"
    if verdict == Verdict.TIMEOUT:
        return "timed out"
    unscored = "" if is_scored(sample) else "unscored: "
    return f"failed: {unscored}{message_of(sample) or verdict}"


def _livecodebench(record: Record) -> Iterator[str]:
    """What its harness calls custom outputs."""
    by_task: dict[str, list[Summary]] = {}
    for sample in record.samples:
        by_task.setdefault(sample.task_id, []).append(sample)
    yield "["
    for number, (id, samples) in enumerate(by_task.items()):
        codes = [_shown_grade(record.whole(sample)).code for sample in samples]
        row = {"question_id": id, "code_list": codes, **_allowance(record)}
        yield f"{',' * bool(number)}\n{json.dumps(row)}"
    yield "\n]\n"


def _swe_bench(record: Record) -> Iterator[str]:
    """Its harness takes one patch for each task."""
    for sample in map(record.whole, (s for s in record.samples if not s.index)):
        is_patch = sample.form == "patch"
        patch = sample.reply.text if is_patch else _shown_grade(sample).diff
        row = {"instance_id": sample.task_id, "model_name_or_path": name_of(record)}
        if sample.reply.error is None:
            yield f"{json.dumps(row | {'model_patch': patch})}\n"


def csv_lines(*records: Record) -> Iterator[str]:
    columns = _columns(records)
    yield _csv_line(columns)
    for row in rows(*records):
        yield _csv_line([row.get(name) for name in columns])


def _columns(records: Sequence[Record]) -> list[str]:
    """Only the inputs' fields vary between rows, so one sample's texts are all that is read."""
    first = (_row(r, replace(r.whole(sample), extra={})) for r in records for sample in r.samples)
    ours = next(first, {})
    extras = (name for record in records for sample in record.samples for name in sample.extra)
    return list(dict.fromkeys([*ours, *(_column(name, ours) for name in extras)]))


def _csv_line(values: list[Any]) -> str:
    line = io.StringIO()
    # Quoting all text keeps a cell whole where the spreadsheet splits on ";" or a tab.
    csv.writer(line, quoting=csv.QUOTE_NONNUMERIC).writerow(map(_cell, values))
    return line.getvalue()


def _cell(value: Any) -> Any:
    if isinstance(value, list | dict):
        value = json.dumps(value, ensure_ascii=False) if value else ""
    if not isinstance(value, str):
        return value
    text = clip(printable(value), _CELL_CHARACTERS)
    return f"'{text}" if text.lstrip().startswith(_FORMULA_STARTS) else text


FORMATS: dict[str, Callable[[Record], Iterator[str]]] = {
    "jsonl": _jsonl,
    "csv": csv_lines,
    "junit": junit_lines,
    "human-eval": _human_eval,
    "livecodebench": _livecodebench,
    "baseline": baseline_lines,
    "atif": atif_lines,
    "swe-bench": _swe_bench,
}
