"""The report's boards: one for each suite, with its runs in their order."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise
from string import ascii_uppercase
from typing import Any

from proctor._core.grade import Verdict
from proctor._core.record import Record
from proctor._results.compare.comparison import Pair, compare_records, mismatches, named
from proctor._results.stats.estimates import mean
from proctor._results.stats.outcomes import score_range, scored_by_task, unchecked_tasks
from proctor._results.stats.tags import TagScore
from proctor._results.text import summary
from proctor._results.text.printable import one_line
from proctor._results.text.redact import public_name
from proctor._results.text.settings import circumstances

# A run is ranked if it has all of its board's tasks, and has scored this share of them.
_SCORED_TO_RANK = 0.9

_MEANINGS = {
    "base": "pass@1 on the benchmark's original tests alone",
    "plus": "pass@1 on those and on the many that EvalPlus added",
    "Score": "the mean out of 100, with partial credit for tests or parts that passed",
    summary.FIRST_ATTEMPT: "pass@1 before any feedback",
}

Runs = Sequence[tuple[str, Record]]


@dataclass(frozen=True)
class Entry:
    """A run's line on a leaderboard."""

    # From 1, down the board. It chooses the run's colour and letter.
    place: int
    # None for a run that is set apart.
    rank: int | None
    name: str
    record: Record
    metrics: Mapping[str, Any]
    tags: Mapping[str, TagScore]
    # The settings of its requests in which it differs from the others.
    settings: str

    @property
    def letter(self) -> str:
        lap, at = divmod(self.place - 1, len(ascii_uppercase))
        return f"{ascii_uppercase[at]}{lap + 1 if lap else ''}"

    @property
    def other_scores(self) -> dict[str, str]:
        scores = summary.scores(self.record, self.metrics)
        return {name: value for name, value, _ in scores if value and name != "pass@1"}

    @property
    def cost_per_thousand(self) -> float | None:
        cost: float | None = self.metrics["cost_usd"]
        answered = sum(sample.attempts[0].reply.error is None for sample in self.record.samples)
        return cost and 1000 * cost / max(1, answered)

    def facts(self) -> list[summary.Fact]:
        return [*summary.facts(self.record, self.metrics), *circumstances(self.record)]


@dataclass(frozen=True)
class Board:
    name: str
    entries: Sequence[Entry]
    gaps: Sequence[Pair]
    warnings: Sequence[str]
    # The boards of the suite's other versions, by name, and how each differs.
    versions: Mapping[str, str]

    @property
    def ranked(self) -> list[Entry]:
        return [entry for entry in self.entries if entry.rank]

    @property
    def n_tasks(self) -> int:
        return len({task for entry in self.entries for task in entry.record.tasks})

    @property
    def columns(self) -> list[str]:
        return list(dict.fromkeys(name for entry in self.entries for name in entry.other_scores))

    @property
    def tags(self) -> list[str]:
        return sorted({tag for entry in self.entries for tag in entry.tags})

    @property
    def weakest_tags(self) -> list[str]:
        """By the mean of the runs that have each."""

        def score(tag: str) -> float:
            return mean(
                [entry.tags[tag]["pass_at_1"] for entry in self.entries if tag in entry.tags]
            )

        return sorted(self.tags, key=score)

    @property
    def meanings(self) -> dict[str, str]:
        """Of the leaderboard's further scores."""
        return {name: _MEANINGS[name] for name in self.columns if name in _MEANINGS}

    @property
    def verdicts(self) -> list[str]:
        seen = {each for entry in self.entries for each in summary.verdict_counts(entry.record)}
        known = (*Verdict, summary.UNGRADED, summary.UNFINISHED)
        return [str(verdict) for verdict in known if verdict in seen]

    @property
    def credit(self) -> str:
        suite = self.entries[0].record.info.suite
        return one_line(" · ".join(filter(None, [suite.citation, suite.licence])), 1000)


def boards_of(runs: Runs) -> list[Board]:
    by_hash: dict[str, list[tuple[str, Record]]] = {}
    for folder, record in _distinct(runs):
        by_hash.setdefault(record.info.suite.hash, []).append((folder, record))
    groups = dict(zip(_labels(list(by_hash.values())), by_hash.values(), strict=True))
    return [_board(label, groups) for label in groups]


def _distinct(runs: Runs) -> Iterator[tuple[str, Record]]:
    """A run that is named twice, or copied, counts once. A copy that was regraded is another."""
    seen = []
    for folder, record in runs:
        identity = record.info, list(map(summary.outcome_of, record.samples))
        if identity not in seen:
            seen.append(identity)
            yield folder, record


def _suite_name(runs: Runs) -> str:
    return public_name(runs[0][1].info.suite.id)


def _labels(groups: Sequence[Runs]) -> Iterator[str]:
    uses = Counter(map(_suite_name, groups))
    for runs in groups:
        name, suite = _suite_name(runs), runs[0][1].info.suite
        day = min(record.info.created for _, record in runs)[:10]
        marks = f"{suite.hash[:8]}, {summary.counted(suite.n_tasks, 'task')}, first run {day}"
        yield f"{name} ({one_line(marks)})" if uses[name] > 1 else name


def _board(label: str, groups: Mapping[str, Runs]) -> Board:
    records = named(groups[label])
    ranks = _ranks(records)
    order = sorted(records, key=lambda name: (name not in ranks, -_score(records[name])))
    # Last first, so that each pair's figures are those of the run that stands higher.
    comparison = compare_records({name: records[name] for name in reversed(order)})
    entries = [
        Entry(
            place=place,
            rank=ranks.get(name),
            name=name,
            record=records[name],
            metrics=comparison.runs[name],
            tags=comparison.tags[name],
            settings=comparison.settings[name],
        )
        for place, name in enumerate(order, 1)
    ]
    among_ranked = comparison
    if len(ranks) < len(order):
        # A run that is set apart must not make the gaps between the others harder to show.
        among_ranked = compare_records({n: records[n] for n in reversed(order) if n in ranks})
    pairs = {(p.candidate, p.baseline): p for p in (*comparison.pairs, *among_ranked.pairs)}
    # The leader against every other, and then the other neighbours.
    tested = [*((order[0], name) for name in order[1:]), *pairwise(order[1 : len(ranks)])]
    return Board(
        name=label,
        entries=entries,
        gaps=[pairs[names] for names in tested if names in pairs],
        warnings=list(mismatches({name: records[name] for name in order}, in_requests=False)),
        versions={
            other: _how_they_differ(groups[label], runs)
            for other, runs in groups.items()
            if other != label and _suite_name(runs) == _suite_name(groups[label])
        },
    )


def _ranks(records: Mapping[str, Record]) -> dict[str, int]:
    """Equal scores share a rank."""
    tasks = len({task for record in records.values() for task in record.tasks})
    scores = {
        name: _score(record)
        for name, record in records.items()
        if len(record.tasks) == tasks and (scored := scored_by_task(record))
        if len(scored) >= _SCORED_TO_RANK * (tasks - len(unchecked_tasks(record)))
    }
    return {name: 1 + sum(other > scores[name] for other in scores.values()) for name in scores}


def _score(record: Record) -> float:
    """What it has shown, so that a run gains no place by the samples that it lost."""
    bounds = score_range(record)
    return bounds[0] if bounds and scored_by_task(record) else -1


def _how_they_differ(these: Runs, those: Runs) -> str:
    ours, theirs = (
        {id: task for _, record in runs for id, task in record.tasks.items()}
        for runs in (these, those)
    )
    found = {
        "Changed": [id for id in ours if id in theirs and ours[id] != theirs[id]],
        "Run only here": [id for id in ours if id not in theirs],
        "Run only there": [id for id in theirs if id not in ours],
    }
    said = " ".join(f"{how}: {summary.some_of(ids)}." for how, ids in found.items() if ids)
    return said or "They differ in their order, or in tasks that were not run."
