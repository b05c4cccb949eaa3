"""`proctor.compare`."""

from typing import Unpack

from proctor._api.stored import RunOrPath, read_runs
from proctor._core.errors import InputError
from proctor._core.options import GateOptions, check_options, is_gate
from proctor._results.compare.comparison import Comparison, compare_records, named
from proctor._results.compare.gate import gated

__all__ = ["Comparison", "compare"]


def compare(*runs: RunOrPath, **limits: Unpack[GateOptions]) -> Comparison:
    """Compares each run with every earlier one, task by task. The first is the baseline.

    A run may also be a `baseline` or `jsonl` export. With limits, `ok` says whether they hold.
    """
    check_options(limits, GateOptions)
    records = named(read_runs(runs, or_exports=True))
    if len(records) < 2:
        raise InputError("A comparison needs at least two runs")
    comparison = compare_records(records)
    baseline, *others = records
    if is_gate(limits):
        comparison = gated(comparison, records, limits)
        # An outage leaves a gate undecided. Only runs of other tasks are a mistake.
        others = [n for n in others if records[n].tasks.keys().isdisjoint(records[baseline].tasks)]
    paired = {pair.candidate for pair in comparison.pairs if pair.baseline == baseline}
    if apart := [name for name in others if name not in paired]:
        raise InputError(f"{baseline} has no scored task in common with {', '.join(apart)}")
    return comparison
