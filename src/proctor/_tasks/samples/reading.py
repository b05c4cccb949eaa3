"""Reading a file of outputs that were made elsewhere."""

import os
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from proctor._core.errors import InputError
from proctor._core.grade import Form, Verdict
from proctor._core.model import Reply
from proctor._core.record import Sample, Step
from proctor._core.task import Suite
from proctor._tasks import limits
from proctor._tasks.formats.files import read_lines
from proctor._tasks.formats.json_file import json_rows
from proctor._tasks.formats.parquet_file import is_parquet, parquet_rows
from proctor._tasks.formats.values import Row, as_id, as_text, blaming, fields_of, key_of, shown
from proctor._tasks.samples.attempts import attempts_of
from proctor._tasks.samples.foreign import Foreign, evalplus_programs, multipl_e_files
from proctor._tasks.samples.spool import Spool
from proctor._tasks.suite import task_finder

_FORMS: tuple[Form, ...] = ("completion", "solution", "reply", "patch")
_FIGURES = {"cost_usd": float, "tokens_in": int, "tokens_out": int, "total_ms": float, "steps": int}
# Code that a fence merely follows starts with an indent. Prose, fences and reasoning do not.
_CHAT = re.compile(r"\s*(```|<think>)|\n*\S.*?^```", re.DOTALL | re.MULTILINE)


def read_samples(
    path: str | os.PathLike[str], suite: Suite, *, extract: bool = False
) -> tuple[Spool, list[str]]:
    """The ungraded samples in the file's order, and warnings."""
    path, foreign, samples = Path(path), Foreign(suite, extract=extract), Spool()
    chatty = verbatim = 0
    projects = {task.id for task in suite.tasks if task.project}
    for sample in _samples(_own_rows(_rows(path), foreign), suite, extract):
        samples.append(sample)
        is_program = sample.form in ("completion", "solution") and sample.task_id not in projects
        verbatim += is_program
        chatty += is_program and bool(_CHAT.match(sample.reply.text))
    if not samples:
        raise InputError(f"{path} holds no samples.")
    warnings = []
    if chatty * 4 > verbatim:
        warnings.append(
            f"{chatty:,} of the {verbatim:,} programs in {path} look like chat replies, and are "
            "graded as they stand. Add --extract to take the code out of them."
        )
    if 0 < foreign.unnamed < len(suite.tasks):
        warnings.append(
            f"{path} names no tasks, so its {foreign.unnamed:,} lists are taken to be for the "
            f"first of the suite's {len(suite.tasks):,}."
        )
    return samples, warnings


def samples_from_rows(
    rows: Sequence[Mapping[str, Any]], suite: Suite, *, extract: bool = False
) -> list[Sample]:
    """Raises InputError, which names the row."""
    numbered = (Row(f"sample {n}", row) for n, row in enumerate(rows, 1))
    return list(_samples(numbered, suite, extract))


def _rows(path: Path) -> Iterator[Row]:
    if not path.is_dir():
        yield from parquet_rows(path) if is_parquet(path) else json_rows(path, read_lines(path))
    elif any(path.glob("*/*.py")):
        yield from evalplus_programs(path)
    else:
        for file in multipl_e_files(path):
            yield from _rows(file)


def _own_rows(rows: Iterable[Row], foreign: Foreign) -> Iterator[Row]:
    for row in rows:
        with blaming(row.place):
            samples = foreign.samples(row.value)
        yield from (Row(row.place, sample) for sample in samples)


def _samples(rows: Iterable[Row], suite: Suite, extract: bool) -> Iterator[Sample]:
    find = task_finder(suite)
    counts: Counter[str] = Counter()
    for number, row in enumerate(rows):
        with blaming(row.place):
            if number == limits.SAMPLES:
                raise ValueError(f"there are more samples than the limit of {limits.SAMPLES:,}.")
            fields = fields_of(row.value)
            id = _task_id(fields)
            if (task := find(id)) is None:
                raise ValueError(_unknown_task(id, suite, any_known=bool(counts)))
            listed, allowed = attempts_of(fields, "reply")
            form, attempts = _attempts(fields, listed, bool(task.project))
            if form == "patch" and not task.project:
                raise ValueError(f"a 'patch' is for a project, and {shown(task.id)} is not one.")
        read = ("task_id", form, *(("attempts", "attempts_allowed") if listed else ()))
        extra = {k: v for k, v in row.value.items() if key_of(k) not in read}
        form = "reply" if extract and form != "patch" else form
        sample = Sample(
            task.id, counts[task.id], form, Reply(""), extra=extra, attempts_allowed=allowed
        )
        yield sample.with_attempts(attempts)
        counts[task.id] += 1


def _attempts(
    fields: Mapping[str, Any], listed: Sequence[Mapping[str, Any]], is_project: bool
) -> tuple[Form, list[Step]]:
    """The row's own output, if it has one, is that of its last attempt."""
    *earlier, last = listed or [{}]
    has_own = not listed or any(fields.get(form) is not None for form in _FORMS)
    form, text = _output(fields if has_own else last, is_project)
    # A request that failed must not be graded as an empty answer.
    failed = not text and last.get("verdict") == Verdict.MODEL_ERROR
    error = as_text(last.get("message") or "The request failed") if failed else None
    figures = _figures(fields)
    # The row's figures are those of all its attempts.
    nothing: dict[str, Any] = dict.fromkeys(figures, 0)
    replies = [Reply(_output(each, is_project)[1], **nothing) for each in earlier]
    replies.append(Reply(text, error=error, **figures))
    told = (as_text(each.get("told") or "") for each in (*earlier, last))
    return form, [Step(reply, told=said) for reply, said in zip(replies, told, strict=True)]


def _figures(fields: Mapping[str, Any]) -> dict[str, Any]:
    """What making it took, as far as the row says."""
    found = {}
    for name, kind in _FIGURES.items():
        if str(value := fields.get(name)).strip().lower() in ("none", "null", "nan", ""):
            continue
        with suppress(ValueError):
            if 0 <= (number := float(str(value))) < 1e15:
                found[name] = kind(number)
        # Other tools give this name to a list.
        if name not in found and name != "steps":
            raise ValueError(f"'{name}' should be a number from 0 up, not {shown(value)}.")
    return found


def _task_id(fields: Mapping[str, Any]) -> str:
    if "task_id" not in fields:
        raise ValueError(f"a sample needs a 'task_id'. {_keys_of(fields)}")
    return as_id(fields["task_id"])


def _unknown_task(id: str, suite: Suite, *, any_known: bool) -> str:
    message = (
        f"{suite.info.id} has no task {shown(id)}. Its tasks run from "
        f"{shown(suite.tasks[0].id)} to {shown(suite.tasks[-1].id)}."
    )
    return message if any_known else f"{message} Is this file for another suite?"


def _output(fields: Mapping[str, Any], is_project: bool) -> tuple[Form, str]:
    forms = [form for form in _FORMS if fields.get(form) is not None]
    if len(forms) > 1 and "patch" in forms:
        # Elsewhere it is only a column. An export has an empty `completion` beside it.
        forms = (
            [form for form in forms if form == "patch" or fields[form]]
            if is_project
            else forms[:-1]
        )
    # As in EvalPlus, the whole program comes first.
    forms = ["solution"] if forms == ["completion", "solution"] else forms
    if len(forms) > 1:
        raise ValueError(f"there is both a '{forms[0]}' and a '{forms[1]}'. Keep the one to grade.")
    if not forms:
        own = "'patch', " * is_project
        raise ValueError(
            f"a sample needs text in {own}'completion', 'solution' or 'reply'. " + _keys_of(fields)
        )
    value = fields[forms[0]]
    # A data frame writes a missing value as NaN, which differs from itself.
    if isinstance(value, list | dict) or value != value:
        raise ValueError(f"'{forms[0]}' should be the text of one sample, not {shown(value)}.")
    text = as_text(value)
    if len(text) > limits.REPLY_CHARACTERS:
        raise ValueError(
            f"'{forms[0]}' is longer than the limit of {limits.REPLY_CHARACTERS:,} characters."
        )
    return forms[0], text


def _keys_of(fields: Mapping[str, Any]) -> str:
    keys = [shown(key) + (" (null)" if fields[key] is None else "") for key in list(fields)[:12]]
    return f"This row has: {', '.join(keys) or 'no keys'}."
