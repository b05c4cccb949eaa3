"""Confirming a run's score by executing its replies again, without trusting the run."""

from dataclasses import replace
from pathlib import Path
from typing import TypeVar

from proctor._core.grade import Grading
from proctor._core.options import GradingOptions
from proctor._core.record import Record, Summary
from proctor._core.task import Task
from proctor._results.attest.audit import Audit, differing_metrics
from proctor._results.stats.metrics import compute_metrics
from proctor._results.text.printable import one_line
from proctor._results.text.summary import counted, is_scored, outcome_of
from proctor._runs.active_run import broken_in
from proctor._runs.restore import restore_blobs
from proctor._runs.session import open_session
from proctor._runs.verifying import verified
from proctor._tasks.benchmarks.catalogue import SUITES
from proctor._tasks.load import load_suite
from proctor._tasks.packing import unpacked
from proctor._tasks.suite import suite_of

# The most that a run may ask of the machine that checks it. The caller may allow more.
LONGEST_TIMEOUT = 300.0
MOST_MEMORY_MB = 8192

_Limit = TypeVar("_Limit", int, float)


def confirm(record: Record, folder: Path, options: GradingOptions) -> list[Audit]:
    restore_blobs(record, folder)
    return [_check_suite(record), _check_grades(record, folder, options)]


def _check_suite(record: Record) -> Audit:
    """Regrading proves little if the tests were weakened."""
    claimed, tasks = record.info.suite, list(record.tasks.values())
    name = claimed.id.lower().removeprefix("code.generation.")
    sources = SUITES[name].sources if name in SUITES else ()
    if sources and all(isinstance(source, Path) or source.on_disk() for source in sources):
        suite = load_suite(name)
        same = (claimed.hash, claimed.n_tasks) == (suite.info.hash, suite.info.n_tasks)
        known = {task.id: task for task in suite.tasks}
        same = same and all(task.id in known and _is_same(task, known[task.id]) for task in tasks)
        return Audit("suite", same, f"the tasks are {'' if same else 'not '}those of {name}")
    if len(tasks) == claimed.n_tasks and suite_of(name, tasks).info.hash != claimed.hash:
        return Audit("suite", False, "the tasks do not have the suite's hash")
    reason = f"{name} is not on this machine" if sources else "the suite is not a public one"
    return Audit("suite", True, f"the tests are taken from the run, since {reason}")


def _is_same(stored: Task, known: Task) -> bool:
    stored = replace(stored, show_tests=known.show_tests)
    return stored == known or unpacked(stored) == unpacked(known)


def _check_grades(record: Record, folder: Path, options: GradingOptions) -> Audit:
    if judged := sum(bool(each.grade and each.grade.judgement) for each in record.attempts()):
        message = f"a judge's opinion, on {counted(judged, 'sample')}, cannot be reproduced"
        return Audit("regrade", False, message)
    bounded = _with_bounded_limits(record)
    with open_session(options, list(bounded.tasks.values()), [folder]) as session:
        again = _regraded(bounded, session.grading)
    changes = [
        one_line(f"{old.task_id} sample {old.index} is {outcome_of(new)}, not {outcome_of(old)}")
        for old, new in zip(record.samples, again.samples, strict=True)
        if _outcome(old) != _outcome(new)
    ]
    if changes:
        summary = f"{len(changes):,} of {counted(len(record.samples), 'sample')} changed"
        hint = _hint(record, options)
        return Audit("regrade", False, f"{summary}: {'; '.join(changes[:3])}{hint}")
    claimed = {k: v for k, v in compute_metrics(record).items() if "pass_at_" in k}
    if "pass_at_1" not in claimed:
        return Audit("regrade", False, "the run has no score to confirm")
    if wrong := differing_metrics(claimed, compute_metrics(again)):
        return Audit("regrade", False, f"on regrading, {'; '.join(wrong[:3])}")
    replies = counted(sum(map(is_scored, again.samples)), "sample")
    return Audit("regrade", True, f"{replies} ran again here, with the same passes and failures")


def _with_bounded_limits(record: Record) -> Record:
    used = record.info.grading
    tasks = {
        task.id: replace(
            task,
            timeout=_at_most(used.timeout or task.timeout, LONGEST_TIMEOUT),
            memory=_at_most(used.memory or task.memory, MOST_MEMORY_MB),
        )
        for task in record.tasks.values()
    }
    return replace(record, tasks=tasks)


def _at_most(limit: _Limit | None, most: _Limit) -> _Limit | None:
    return None if limit is None else limit if 0 < limit <= most else most


def _regraded(record: Record, grading: Grading) -> Record:
    """Unscored replies run too, since calling failures unscored would raise a score."""
    samples = {(s.task_id, s.index): s.summary().ungraded() for s in record.samples}
    whole = {(s.task_id, s.index): s for s in record.samples}
    for sample, grade in verified(
        samples.values(), lambda s: record.whole(whole[s.task_id, s.index]), record.tasks, grading
    ):
        samples[sample.task_id, sample.index] = sample.graded(grade).summary()
    again = replace(record, samples=tuple(samples.values()))
    # A task stays unscored only if it is broken here as well.
    broken = {id: why for id, why in broken_in(again).items() if id in record.info.broken_tasks}
    kept = (s.ungraded() if s.task_id in broken else s for s in again.samples)
    return replace(again, info=replace(again.info, broken_tasks=broken), samples=tuple(kept))


def _outcome(sample: Summary) -> tuple[bool, int] | None:
    """One kind of failure may become another on another machine. That changes no score."""
    return (sample.grade.passed, sample.deciding) if sample.grade and is_scored(sample) else None


def _hint(record: Record, options: GradingOptions) -> str:
    used = record.info.grading
    flags = [
        *(["--plugin"] if used.plugins and not options.get("plugin") else []),
        *(["--network"] if used.network and not options.get("network") else []),
        *(["--python"] if used.python and not options.get("python") else []),
    ]
    return f". The run used {' and '.join(flags)}, which only you can supply" if flags else ""
