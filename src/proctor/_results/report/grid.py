"""The data behind the report's grid: verdicts in the open, and the samples' text compressed.

The page unpacks a chunk only when one of its samples is opened, so its size costs no time.
"""

import base64
import gzip
import json
import math
import re
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from proctor._core.record import Record, Sample, Step, Summary
from proctor._core.task import Task
from proctor._core.text import clip
from proctor._results.report.boards import Board
from proctor._results.text.printable import one_line
from proctor._results.text.remarks import remarks
from proctor._results.text.sections import Passage, attempt_verdict, prompt_parts, sections
from proctor._results.text.summary import outcome_of, verdict_of

_SAMPLES_PER_CHUNK = 200
# Each text is cut to the first of these lengths at which all of them, packed, fit the budget.
_TEXT_LIMITS = (50_000, 4000, 1000, 300, 100)
_BUDGET_BYTES = 12_000_000
# A name that is called, defined or quoted as code.
_NAME = re.compile(r"\b(\w{2,80})[(`]")
_SEARCHED_CHARACTERS, _SEARCHED_NAMES = 4000, 20


class _Row(NamedTuple):
    task: Task
    # Each run, and its samples of the task.
    cells: list[tuple[Record, list[Summary]]]


def grid_data(boards: Sequence[Board]) -> tuple[list[Any], list[str]]:
    """Each board's runs and rows, and the packed chunks that the rows point into."""
    batches: list[list[_Row]] = []
    grids = []
    for board in boards:
        rows = []
        for batch in _batches(_rows([entry.record for entry in board.entries])):
            rows += [_outline(row) | {"at": [len(batches), at]} for at, row in enumerate(batch)]
            batches.append(batch)
        runs = [{"name": entry.name, "letter": entry.letter} for entry in board.entries]
        grids.append({"name": board.name, "runs": runs, "rows": rows})
    samples = (s for b in boards for entry in b.entries for s in entry.record.whole_samples())
    attempts = (attempt for sample in samples for attempt in sample.attempts)
    # Screenshots come on top of the budget, which shorter texts could not win back.
    budget = _BUDGET_BYTES + sum(len(_screenshot(attempt) or "") for attempt in attempts)
    for limit in _TEXT_LIMITS:
        if chunks := _chunks(batches, limit, math.inf if limit == _TEXT_LIMITS[-1] else budget):
            break
    return grids, chunks


def _rows(records: Sequence[Record]) -> list[_Row]:
    # The largest run gives the suite's order.
    rows = {
        task.id: _Row(task, [(each, []) for each in records])
        for record in sorted(records, key=lambda record: -len(record.tasks))
        for task in record.tasks.values()
    }
    for column, record in enumerate(records):
        for sample in record.samples:
            rows[sample.task_id].cells[column][1].append(sample)
    return [row for row in rows.values() if any(samples for _, samples in row.cells)]


def _batches(rows: Sequence[_Row]) -> Iterator[list[_Row]]:
    batch, size = [], 0
    for row in rows:
        batch.append(row)
        size += sum(s.reply.steps or 1 for _, samples in row.cells for s in samples)
        if size >= _SAMPLES_PER_CHUNK or row is rows[-1]:
            yield batch
            batch, size = [], 0


def _outline(row: _Row) -> dict[str, Any]:
    task = row.task
    texts = (text[:_SEARCHED_CHARACTERS] for text in (task.starter, task.prompt, task.tests or ""))
    names = list(dict.fromkeys(_NAME.findall(" ".join(texts))))
    return {
        # Whole, because it is also the task's name in the address.
        "task": one_line(task.id, 10_000),
        "entry": one_line(task.entry_point or ""),
        "names": " ".join(names[:_SEARCHED_NAMES]),
        "tags": [one_line(tag.casefold()) for tag in task.tags],
        "cells": [list(map(verdict_of, samples)) for _, samples in row.cells],
        # For a run with attempts, which of them decides the cell's first sample.
        "attempt": [s[0].deciding + 1 if s and s[0].conversation else 0 for _, s in row.cells],
    }


def _chunks(batches: Sequence[list[_Row]], limit: int, budget: float) -> list[str]:
    """Empty, as soon as they pass the budget."""
    chunks = []
    for batch in batches:
        contents = [[_cell(row.task, *cell, limit) for cell in row.cells] for row in batch]
        chunks.append(_packed(contents))
        if (budget := budget - len(chunks[-1])) < 0:
            return []
    return chunks


def _cell(task: Task, record: Record, samples: list[Summary], limit: int) -> dict[str, Any]:
    return {
        "prompt": _clipped(prompt_parts(record, task, samples), limit) if samples else [],
        "samples": [_sample(record.whole(sample), limit) for sample in samples],
    }


def _sample(sample: Sample, limit: int) -> dict[str, Any]:
    return {
        "index": sample.index,
        "outcome": outcome_of(sample),
        "deciding": sample.deciding,
        "attempts": [
            {"verdict": attempt_verdict(sample, at), **_attempt(sample, at, limit)}
            for at in range(len(sample.attempts))
        ],
    }


def _attempt(sample: Sample, at: int, limit: int) -> dict[str, Any]:
    attempt, texts = sample.attempts[at], sections(sample, at)
    return {
        "remarks": remarks(attempt),
        "language": attempt.grade and attempt.grade.language,
        "sections": [(title, _clipped(parts, limit)) for title, parts in texts.items()],
        "screenshot": _screenshot(attempt),
    }


def _clipped(parts: Sequence[Passage], limit: int) -> list[tuple[str, str, int]]:
    """Each with how many lines it had, so that those after a cut keep their numbers."""
    return [(heading, clip(text, limit), text.count("\n") + 1) for heading, text in parts]


def _screenshot(attempt: Step) -> str | None:
    image = attempt.grade.screenshot if attempt.grade else None
    return base64.b64encode(image).decode() if image else None


def _packed(value: Any) -> str:
    text = json.dumps(value, separators=(",", ":"))
    return base64.b64encode(gzip.compress(text.encode(), 6, mtime=0)).decode()
