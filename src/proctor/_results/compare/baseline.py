"""Baselines: a run's verdicts as a small file, and such a file or a `jsonl` export as a run."""

import json
import math
from collections import Counter
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from proctor._core.errors import InputError
from proctor._core.grade import Grade, GradingSettings, Machine, Verdict
from proctor._core.job import Confinement
from proctor._core.model import ModelInfo, Reply
from proctor._core.record import Record, RunInfo, Sample, Step
from proctor._core.task import SuiteInfo, Task
from proctor._results.harbor import trial_rows
from proctor._results.text.settings import compared_settings
from proctor._results.text.summary import UNFINISHED, UNGRADED, name_of, verdict_of
from proctor._tasks.formats.files import read_lines
from proctor._tasks.formats.json_file import json_rows
from proctor._tasks.formats.values import as_id, as_text, blaming, fields_of, key_of, shown
from proctor._tasks.samples.attempts import attempts_of

_MAKE_ONE = "Make a baseline with: proctor export RUN --format baseline"


@dataclass(frozen=True)
class Baseline(Record):
    """A run that was read from a file. Its `info` has only a name and a size."""

    # As `compared_settings` gave them. A `jsonl` export has none.
    settings: Mapping[str, str]


def baseline_lines(record: Record) -> Iterator[str]:
    """It has no times or texts, so a renewed file differs only where the results do."""
    head = {
        "name": name_of(record),
        "missing": max(0, record.info.planned - len(record.samples)),
        "settings": compared_settings(record),
    }
    yield f"{json.dumps(head)}\n"
    for sample in record.samples:
        row = {"task_id": sample.task_id, "index": sample.index, "verdict": verdict_of(sample)}
        if sample.task_id in record.info.broken_tasks:
            row["broken_task"] = True
        if (grade := sample.grade_so_far) and grade.ran_only:
            row["ran_only"] = True
        if sample.conversation:
            attempts = [{"verdict": verdict_of(a)} for a in sample.attempts[: sample.deciding + 1]]
            row |= {"attempts_allowed": sample.attempts_allowed, "attempts": attempts}
        tags = record.tasks[sample.task_id].tags
        yield f"{json.dumps(row | {'tags': tags} if tags else row)}\n"


def read_baseline(path: Path) -> Baseline:
    name, missing = None, 0
    settings: dict[str, str] = {}
    broken: dict[str, str] = {}
    tasks: dict[str, Task] = {}
    samples: dict[tuple[str, int], Sample] = {}
    counts: Counter[str] = Counter()
    for row in trial_rows(path) if path.is_dir() else json_rows(path, read_lines(path)):
        with blaming(row.place):
            fields = fields_of(row.value)
            if "settings" in fields and "task_id" not in fields:
                name, missing, settings = _head(fields)
                continue
            if absent := [key for key in ("task_id", "verdict") if fields.get(key) is None]:
                raise ValueError(f"this row has no '{absent[0]}'. {_MAKE_ONE}")
            id = as_id(fields["task_id"])
            index = _whole(fields, "index", otherwise=counts[id])
            if (id, index) in samples:
                raise ValueError(f"sample {index} of {shown(id)} appears twice. Keep one.")
            samples[id, index] = _sample(id, index, fields)
            tasks[id] = Task(id, "", tags=_tags(fields.get("tags")))
            counts[id] += 1
            broken |= {id: ""} if key_of(fields.get("broken_task")) == "true" else {}
            name = name or fields.get("model")
    if not samples:
        raise InputError(f"{path} holds no samples. {_MAKE_ONE}")
    info = RunInfo(
        id="",
        created="",
        kind="grade",
        suite=SuiteInfo("", "", len(tasks)),
        model=ModelInfo(as_text(name or path.stem)),
        grading=GradingSettings(),
        environment=Machine(Confinement("")),
        proctor_version="",
        planned=len(samples) + missing,
        broken_tasks=broken,
    )
    return Baseline(info, tasks, tuple(samples.values()), settings)


def _head(fields: Mapping[str, Any]) -> tuple[Any, int, dict[str, str]]:
    if not isinstance(settings := fields["settings"], dict):
        raise ValueError(f"'settings' should be keys and values, not {shown(settings)}.")
    texts = {label: as_text(value) for label, value in settings.items()}
    return fields.get("name"), _whole(fields, "missing", otherwise=0), texts


def _sample(id: str, index: int, fields: Mapping[str, Any]) -> Sample:
    sample = Sample(id, index, "reply", _reply(fields), _grade(fields))
    listed, allowed = attempts_of(fields, "verdict")
    if allowed == 1:
        return sample
    shared = {"ran_only": fields.get("ran_only")}
    attempts = [Step(_reply(each), _grade({**shared, **each})) for each in listed]
    return replace(sample, attempts_allowed=allowed).with_attempts(attempts)


def _grade(fields: Mapping[str, Any]) -> Grade | None:
    verdict, known = key_of(fields["verdict"]), [*map(str, Verdict), UNGRADED, UNFINISHED]
    if verdict not in known:
        raise ValueError(f"{shown(fields['verdict'])} is not a verdict: {', '.join(known)}.")
    if verdict in (UNGRADED, UNFINISHED):
        return None
    ran_only = verdict == Verdict.UNCHECKED or key_of(fields.get("ran_only")) == "true"
    return Grade(Verdict(verdict), score=_figure(fields, "score"), ran_only=ran_only)


def _reply(fields: Mapping[str, Any]) -> Reply:
    def tokens(key: str) -> int | None:
        return None if (count := _figure(fields, key)) is None else int(count)

    return Reply(
        "",
        truncated=key_of(fields.get("truncated")) == "true",
        error="" if key_of(fields["verdict"]) == Verdict.MODEL_ERROR else None,
        ttft_ms=_figure(fields, "ttft_ms"),
        total_ms=_figure(fields, "total_ms"),
        tokens_in=tokens("tokens_in"),
        tokens_out=tokens("tokens_out"),
        tokens_reasoning=tokens("tokens_reasoning"),
        cost_usd=_figure(fields, "cost_usd"),
    )


def _figure(fields: Mapping[str, Any], key: str) -> float | None:
    """No gate rests on a figure, so one that is not a number is only unknown."""
    with suppress(KeyError, TypeError, ValueError, OverflowError):
        if 0 <= (number := float(fields[key])) < math.inf:
            return number
    return None


def _whole(fields: Mapping[str, Any], key: str, *, otherwise: int) -> int:
    if fields.get(key) is None:
        return otherwise
    if (number := _figure(fields, key)) is None or not number.is_integer():
        raise ValueError(f"'{key}' should be a whole number, not {shown(fields[key])}.")
    return int(number)


def _tags(value: Any) -> tuple[str, ...]:
    listed = value if isinstance(value, list) else as_text(value or "").split(",")
    return tuple(filter(None, (as_text(tag).strip() for tag in listed)))
