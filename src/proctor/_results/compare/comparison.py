"""Runs compared task by task, with the outcome in plain words."""

import hashlib
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import combinations
from typing import Any

from proctor._core.record import Record
from proctor._results.compare.baseline import Baseline
from proctor._results.stats.metrics import compute_metrics
from proctor._results.stats.outcomes import scored_by_task
from proctor._results.stats.paired import (
    difference_interval,
    holm,
    paired_p_value,
    rate,
    tasks_needed,
)
from proctor._results.stats.tags import TagScore, tag_scores
from proctor._results.text.printable import one_line
from proctor._results.text.settings import MODEL, SENT, compared_settings, with_unit
from proctor._results.text.summary import counted, flaws, name_of

LEVEL = 0.05
_SHOWN_CHARACTERS = 60

Passes = Mapping[str, Sequence[bool]]


@dataclass(frozen=True)
class Pair:
    """The candidate against the baseline, on the tasks that both have scored."""

    baseline: str
    candidate: str
    n_tasks: int
    # In pass@1, from -1 to 1, with its 95% interval.
    difference: float
    ci_low: float
    ci_high: float
    p_value: float
    # After Holm's correction for the number of pairs.
    p_adjusted: float
    significant: bool
    won: tuple[str, ...]
    lost: tuple[str, ...]
    # How many tasks would settle a gap that is within noise.
    tasks_needed: int | None
    conclusion: str = ""


@dataclass(frozen=True)
class Comparison:
    # Each run's metrics by its name, in the order given. The first run is the baseline.
    runs: Mapping[str, Mapping[str, Any]]
    pairs: tuple[Pair, ...]
    warnings: tuple[str, ...]
    # For each run: its scores by tag, and the settings of its requests in which the runs differ.
    tags: Mapping[str, Mapping[str, TagScore]] = field(default_factory=dict)
    settings: Mapping[str, str] = field(default_factory=dict)
    # Of a gate: the limits that a run passed, and why the runs cannot show that they hold.
    failures: tuple[str, ...] = ()
    doubts: tuple[str, ...] = ()

    @property
    def ok(self) -> bool:
        """Whether every limit is shown to hold."""
        return not self.failures and not self.doubts

    @property
    def regressed(self) -> bool:
        """Whether a later run is significantly worse than the first."""
        first = next(iter(self.runs))
        return any(p.baseline == first and p.significant and p.difference < 0 for p in self.pairs)


def named(runs: Sequence[tuple[str, Record]]) -> dict[str, Record]:
    """By each run's own name, or its model's. Its folder, then its place, tells like ones apart."""
    names = [name_of(record) for _, record in runs]
    for suffixes in ([one_line(folder) for folder, _ in runs], range(1, len(runs) + 1)):
        uses = Counter(names)
        names = [
            f"{name} ({suffix})" if uses[name] > 1 else name
            for name, suffix in zip(names, suffixes, strict=True)
        ]
    return {name: record for name, (_, record) in zip(names, runs, strict=True)}


def compare_records(records: Mapping[str, Record]) -> Comparison:
    """Compares each run with every earlier one that shares a scored task with it."""
    metrics = {name: compute_metrics(record) for name, record in records.items()}
    passes = {name: _passes(record) for name, record in records.items()}
    couples = [(a, b) for a, b in combinations(records, 2) if passes[a].keys() & passes[b].keys()]
    pairs = [pair_of(a, b, passes[a], passes[b], LEVEL / len(couples)) for a, b in couples]
    adjusted = holm([pair.p_value for pair in pairs])
    warnings = [f"{name}: {text}" for name in records if (text := flaws(metrics[name]))]
    warnings += mismatches(records)
    sizes = [len(records[a].tasks.keys() | records[b].tasks.keys()) for a, b in couples]
    return Comparison(
        runs=metrics,
        pairs=tuple(map(_concluded, pairs, adjusted, sizes)),
        warnings=tuple(warnings),
        tags={name: tag_scores(record) for name, record in records.items()},
        settings=_unlike_requests(records),
    )


def mismatches(records: Mapping[str, Record], *, in_requests: bool = True) -> Iterator[str]:
    """The ways in which the runs differ, other than in the model."""
    for setting, values in _unlike_settings(records).items():
        if setting != MODEL and (in_requests or not setting.endswith(SENT)):
            shown = {name: with_unit(setting, value) for name, value in values.items()}
            yield f"The {setting} differs: {_by_value(shown)}."
    allowed = {name: str(record.attempts_allowed) for name, record in records.items()}
    if len(set(allowed.values())) > 1:
        yield f"The number of attempts differs: {_by_value(allowed)}."
    yield from _unlike_tasks({name: _passes(record) for name, record in records.items()})


def _passes(record: Record) -> Passes:
    scored = scored_by_task(record)
    return {task: [g.passed for g in scored[task]] for task in record.tasks if task in scored}


def pair_of(baseline: str, candidate: str, first: Passes, second: Passes, level: float) -> Pair:
    gaps = {task: rate(second[task]) - rate(first[task]) for task in first if task in second}
    differences = list(gaps.values())
    low, high = difference_interval(differences)
    p_value = paired_p_value([first[task] for task in gaps], [second[task] for task in gaps])
    return Pair(
        baseline=baseline,
        candidate=candidate,
        n_tasks=len(gaps),
        difference=float(sum(differences) / len(gaps)),
        ci_low=low,
        ci_high=high,
        p_value=p_value,
        p_adjusted=p_value,
        significant=False,
        won=tuple(task for task, gap in gaps.items() if gap > 0),
        lost=tuple(task for task, gap in gaps.items() if gap < 0),
        tasks_needed=tasks_needed(differences, level),
    )


def _concluded(pair: Pair, p_adjusted: float, all_tasks: int) -> Pair:
    significant = p_adjusted <= LEVEL
    ahead, behind = (pair.candidate, pair.baseline)[:: 1 if pair.difference > 0 else -1]
    gap = f"{abs(pair.difference) * 100:.{1 if abs(pair.difference) >= 0.001 else 3}f} points"
    needed = None if significant else pair.tasks_needed
    if significant:
        words = f"{ahead} is better than {behind} by {gap}. The gap is too wide to be noise."
    elif needed is None:
        words = f"{ahead} and {behind} score the same here, so any gap is within noise."
    else:
        words = f"{ahead} leads {behind} by {gap}, which is within noise. "
        if needed > pair.n_tasks:
            words += f"About {needed:,} tasks would settle a gap of this size."
        else:
            needed = None
            words += "Equally many samples per task in both runs would give a sharper test."
    if pair.n_tasks < all_tasks:
        found = words if pair.difference else f"{ahead} is level with {behind}."
        words = f"Only {pair.n_tasks:,} of {all_tasks:,} tasks can be compared. There, {found}"
    return replace(
        pair, p_adjusted=p_adjusted, significant=significant, tasks_needed=needed, conclusion=words
    )


def gap_figures(pair: Pair) -> str:
    return (
        f"{pair.difference * 100:+.1f} points on {counted(pair.n_tasks, 'task')}, "
        f"95% interval {pair.ci_low * 100:+.1f} to {pair.ci_high * 100:+.1f}"
    )


def chance_figures(pair: Pair) -> str:
    def shown(p: float) -> str:
        return "p < 0.0001" if p < 0.0001 else f"p = {p:.2g}"

    plain, adjusted = shown(pair.p_value), shown(pair.p_adjusted)
    return plain if plain == adjusted else f"{adjusted} after correction ({plain} alone)"


def _unlike_tasks(passes: Mapping[str, Passes]) -> Iterator[str]:
    if len({frozenset(tasks) for tasks in passes.values()}) > 1:
        sizes = _by_value({name: f"{len(tasks):,}" for name, tasks in passes.items()})
        yield f"The scored tasks differ ({sizes}). Each pair is compared on those that it shares."
    if any(
        len(a[task]) != len(b[task])
        for a, b in combinations(passes.values(), 2)
        for task in a.keys() & b.keys()
    ):
        yield "The number of samples per task differs, which weakens the test."


def _unlike_requests(records: Mapping[str, Record]) -> dict[str, str]:
    unlike = _unlike_settings(records)
    return {
        name: ", ".join(
            f"{setting.removesuffix(SENT)} {values[name]}"
            for setting, values in unlike.items()
            if setting.endswith(SENT) and name in values
            if setting != MODEL or values[name] != name_of(record).partition(" with ")[0]
        )
        for name, record in records.items()
    }


def _unlike_settings(records: Mapping[str, Record]) -> dict[str, dict[str, str]]:
    """For each setting that differs, its value in each run that has one."""
    found: dict[str, dict[str, str]] = {}
    for name, record in records.items():
        known = record.settings if isinstance(record, Baseline) else compared_settings(record)
        for setting, value in known.items():
            found.setdefault(one_line(setting), {})[name] = _brief(value)
    return {setting: values for setting, values in found.items() if len(set(values.values())) > 1}


def _by_value(values: Mapping[str, str]) -> str:
    names: dict[str, list[str]] = {}
    for name, value in values.items():
        names.setdefault(value, []).append(name)
    return ", ".join(f"{value} in {' and '.join(names[value])}" for value in names)


def _brief(value: str) -> str:
    """Two prompts that differ only past the cut, or in their spacing, still look different."""
    line = one_line(value, _SHOWN_CHARACTERS)
    digest = hashlib.sha256(value.encode(errors="replace")).hexdigest()
    return line if line == value else f"{line} ({digest[:6]})"
