"""The limits that a comparison can be held to."""

from collections.abc import Iterator, Mapping
from dataclasses import replace

from proctor._core.options import GateOptions
from proctor._core.record import Record
from proctor._results.compare.baseline import Baseline
from proctor._results.compare.comparison import LEVEL, Comparison, Pair, pair_of
from proctor._results.stats.outcomes import assuming, outcomes_by_task
from proctor._results.text.summary import counted, shortfall, some_of

# A difference of rates, as a float, can pass a limit that it equals by a hair.
_HAIR = 1e-12


def gated(comparison: Comparison, records: Mapping[str, Record], limits: GateOptions) -> Comparison:
    """Holds each later run to the first, whatever the unscored samples would have given."""
    first, *others = records
    gaps = {name: text for name in records if (text := shortfall(comparison.runs[name]))}
    pairs = {pair.candidate: pair for pair in comparison.pairs if pair.baseline == first}
    failures: list[str] = []
    undecided: set[str] = set()
    for name in others:
        best = worst = pairs.get(name)
        if best and gaps.keys() & {first, name}:
            best, worst = (_at_most(best, records, lucky=lucky) for lucky in (True, False))
        failures += _failures(best, limits) if best else ()
        # Fewer samples can hide a significant gap, and a broken task has no range.
        is_weak = limits.get("strict") or any(records[n].info.broken_tasks for n in (first, name))
        is_weak = is_weak or _lacks_whole_tasks(records[name], records[first])
        if is_weak or not worst or any(_failures(worst, limits)):
            undecided |= {first, name}
    doubts = [f"{name}: {text}" for name, text in gaps.items() if name in undecided]
    return replace(comparison, failures=tuple(failures), doubts=(*doubts, *_left_out(records)))


def _at_most(pair: Pair, records: Mapping[str, Record], *, lucky: bool) -> Pair:
    """With every open sample in the candidate's favour, or every one against it."""
    first = assuming(not lucky, outcomes_by_task(records[pair.baseline]))
    second = assuming(lucky, outcomes_by_task(records[pair.candidate]))
    if first.keys().isdisjoint(second):
        return pair
    bound = pair_of(pair.baseline, pair.candidate, first, second, LEVEL)
    return replace(bound, significant=pair.significant and bound.p_value <= LEVEL)


def _lacks_whole_tasks(*records: Record) -> bool:
    """A baseline's file counts its missing samples, and cannot say whose they are."""
    return any(isinstance(r, Baseline) and r.info.planned > len(r.samples) for r in records)


def _failures(pair: Pair, limits: GateOptions) -> Iterator[str]:
    max_drop, max_lost = limits.get("max_drop"), limits.get("max_lost")
    if limits.get("strict") and pair.significant and pair.difference < 0:
        yield f"{pair.candidate} is significantly worse than {pair.baseline}."
    if max_drop is not None and -pair.difference > max_drop + _HAIR:
        yield (
            f"{pair.candidate} is {-pair.difference * 100:.4g} points below {pair.baseline}, "
            f"and --max-drop allows {max_drop * 100:.4g}."
        )
    if max_lost is not None and len(pair.lost) > max_lost:
        yield (
            f"{pair.candidate} lost {counted(len(pair.lost), 'task')} to {pair.baseline}, "
            f"and --max-lost allows {max_lost:,}."
        )


def _left_out(records: Mapping[str, Record]) -> Iterator[str]:
    """A run could otherwise pass by leaving out the tasks that it fails."""
    (first, baseline), *others = records.items()
    for name, record in others:
        if absent := [task for task in baseline.tasks if task not in record.tasks]:
            yield f"{name} lacks {counted(len(absent), 'task')} of {first}: {some_of(absent)}"
