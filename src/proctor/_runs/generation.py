"""One model's run: which samples it lacks, and asking for them."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

from proctor._core.model import Model, Sampling
from proctor._core.options import RunOptions
from proctor._core.record import Sample
from proctor._core.task import Suite, Task
from proctor._models.energy import EnergyMeter
from proctor._runs.active_run import ActiveRun, needs_grade
from proctor._runs.asking import Asker
from proctor._runs.result import Run
from proctor._runs.session import Session

DEFAULT_CONCURRENCY = 8
# These queue their requests, and the wait would count as latency.
_ONE_AT_A_TIME = ("mistralrs", "ollama")


def run_model(
    session: Session,
    options: RunOptions,
    suite: Suite,
    tasks: Mapping[int, Task],
    model: Model,
    sampling: Sampling,
    out: Path | None,
) -> Run:
    n = options.get("n") or 1
    warnings = list(suite.warnings)
    if n > 1 and not sampling.temperature:
        warnings.append("at temperature 0 the samples of a task are alike, so pass@k says little")
    info = session.describe(
        "run",
        suite,
        model.info,
        n,
        sampling=sampling,
        planned=n * len(tasks),
        warnings=tuple(warnings),
    )
    serial = model.info.provider in _ONE_AT_A_TIME
    concurrency = options.get("concurrency") or (1 if serial else DEFAULT_CONCURRENCY)
    asker = Asker(model, sampling, concurrency, options.get("max_cost"))
    with session.begin(info, suite, tasks, out) as active:
        active.save_prompts(sampling)
        earlier = {text for s in active.samples for a in s.attempts for text in a.reply.warnings}
        active.info = replace(active.info, warnings=(*warnings, *sorted(earlier)))
        changed = _ask_and_grade(active, asker, list(tasks.values()), n)
        noted = sorted(earlier | asker.warnings)
        if asker.warnings:
            active.save_info(warnings=(*warnings, *noted))
        for text in noted:
            session.narrator.warn(text)
        if asker.stopped:
            session.narrator.warn(f"stopped early: {asker.stopped}. The run can be resumed.")
        return active.finish(changed=changed)


def _ask_and_grade(active: ActiveRun, asker: Asker, tasks: list[Task], n: int) -> bool:
    answered = list(filter(None, map(_without_errors, active.samples)))
    for attempt in (each for sample in answered for each in sample.attempts):
        asker.charge(attempt.reply)
        asker.charge(attempt.grade.judgement if attempt.grade else None)
    have = {(sample.task_id, sample.index) for sample in answered}
    # Draw by draw, so that a run that stops early has still seen every task.
    missing = [(task, draw) for draw in range(n) for task in tasks if (task.id, draw) not in have]
    asker.want(missing)
    undecided = [sample for sample in answered if sample.unfinished or needs_grade(sample)]
    may_ask = missing or any(len(s.attempts) < s.attempts_allowed for s in undecided)
    meter = EnergyMeter() if may_ask and active.info.model.local else None
    try:
        return active.work(undecided, asker, len(missing))
    finally:
        if meter and (joules := meter.joules()) is not None:
            active.save_info(energy_joules=(active.info.energy_joules or 0) + joules)


def _without_errors(sample: Sample) -> Sample | None:
    """A request that failed is sent again."""
    attempts = [attempt for attempt in sample.attempts if attempt.reply.error is None]
    return sample.with_attempts(attempts) if attempts else None
