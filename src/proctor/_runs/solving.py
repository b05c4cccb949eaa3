"""One model's run: which samples it lacks, and asking for them."""

from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from queue import SimpleQueue
from threading import Thread

from proctor._core.grade import GradeFacts
from proctor._core.model import Model, Sampling
from proctor._core.options import RunOptions
from proctor._core.record import Summary
from proctor._core.stopping import Stop, next_of
from proctor._core.task import Suite, Task
from proctor._models.energy import EnergyMeter
from proctor._runs.active_run import ActiveRun
from proctor._runs.agency import Agency
from proctor._runs.episode import Answering, Means, Solving
from proctor._runs.forecast import overrun
from proctor._runs.meter import MeteredModel, flag_needing_cost
from proctor._runs.result import Run
from proctor._runs.session import Session
from proctor._solvers.agents.outside import Outside
from proctor._solvers.solver import PausedError

DEFAULT_CONCURRENCY = 8
# Above the largest --concurrency. The others are waiting for their grades.
_MOST_UNDER_WAY = 1280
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
    outside: Outside | None,
) -> Run:
    n = options.get("n") or 1
    warnings = list(suite.warnings)
    if n > 1 and sampling.temperature == 0:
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
    metered = MeteredModel(model, concurrency, options.get("max_cost"), flag_needing_cost(options))
    solving = Agency(session, outside, concurrency) if sampling.agent else Answering()
    if risk := overrun(options, tasks.values(), model, sampling, model.info.id):
        session.narrator.warn(risk)
    with session.begin(info, suite, tasks, out) as active:
        active.save_prompts(sampling)
        earlier = {text for s in active.samples for a in s.attempts for text in a.reply.warnings}
        active.info = replace(active.info, warnings=(*warnings, *sorted(earlier)))
        changed = _complete(active, solving, metered, sampling, n)
        for text in sorted(earlier):
            session.narrator.warn(text)
        if metered.stopped:
            session.narrator.warn(f"stopped early: {metered.stopped}. The run can be resumed.")
        return active.finish(changed=changed)


def _complete(
    active: ActiveRun, solving: Solving, model: MeteredModel, sampling: Sampling, n: int
) -> bool:
    """False when the run was complete as it stood."""
    begun = {
        (s.task_id, s.index): s
        for s in active.samples
        if sampling.agent or s.attempts[0].reply.error is None
    }
    for step in (each for sample in begun.values() for each in sample.attempts):
        model.charge(step.reply)
        model.charge(step.grade.judgement if step.grade else None)
    undecided = [(key, sample) for key, sample in begun.items() if sample.is_open]
    # Draw by draw, so that a run that stops early has still seen every task.
    keys = ((task_id, draw) for draw in range(n) for task_id in active.tasks)
    wanted = [*undecided, *((key, None) for key in keys if key not in begun)]
    if not wanted and active.is_unchanged:
        return False
    may_ask = any(not s or s.attempts_allowed > 1 or s.reply.error for _, s in wanted)
    meter = EnergyMeter() if may_ask and active.info.model.local else None
    try:
        with active.working(len(wanted), lambda: model.spent) as (grading, count):
            means = Means(model, sampling, grading, active.store)
            _solve_all(solving, means, active.tasks, wanted, count)
    finally:
        if meter and (joules := meter.joules()) is not None:
            active.save_info(energy_joules=(active.info.energy_joules or 0) + joules)
    return True


def _solve_all(
    solving: Solving,
    means: Means,
    tasks: Mapping[str, Task],
    wanted: Iterable[tuple[tuple[str, int], Summary | None]],
    count: Callable[[GradeFacts], None],
) -> None:
    """Each sample has a thread, which mostly waits for the model or for a grade."""
    ended, stop = SimpleQueue[BaseException | None](), Stop()

    def solve(task: Task, draw: int, sample: Summary | None) -> None:
        try:
            with stop.applied():
                stored = means.store.whole(sample) if sample else None
                grade = solving.solve(means, task, draw, stored)
            if grade:
                count(grade)
            ended.put(None)
        except BaseException as error:
            ended.put(error)
            means.model.halt("Proctor failed")

    def take_one() -> None:
        if error := next_of(ended):
            raise error

    under_way = 0
    try:
        for (task_id, draw), sample in wanted:
            while under_way == _MOST_UNDER_WAY or not ended.empty():
                take_one()
                under_way -= 1
            with suppress(PausedError):
                solving.admit(means, sample)
                # A daemon, so that a stalled request cannot hold up Ctrl-C.
                Thread(target=solve, args=(tasks[task_id], draw, sample), daemon=True).start()
                under_way += 1
        for _ in range(under_way):
            take_one()
    finally:
        means.model.halt("The run was stopped")
        stop.set()
