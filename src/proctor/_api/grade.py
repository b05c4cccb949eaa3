"""`proctor.grade` and `proctor.regrade`."""

import hashlib
import json
from collections import Counter
from collections.abc import Iterable
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from typing import Unpack

from proctor._api.prepare import naming
from proctor._api.stored import RunOrPath, path_of
from proctor._core.errors import InputError
from proctor._core.grade import settings_of
from proctor._core.model import ModelInfo
from proctor._core.options import FilePath, GradeOptions, GradingOptions, check_options, ks_of
from proctor._core.record import Sample
from proctor._core.task import Suite
from proctor._core.version import VERSION
from proctor._runs.restore import restore_blobs
from proctor._runs.result import Run
from proctor._runs.resume import RUNS
from proctor._runs.session import open_session
from proctor._store import Store, read_record
from proctor._tasks.load import as_suite
from proctor._tasks.samples.reading import read_samples
from proctor._tasks.selection import select

# A text of fewer characters stays in memory, as it takes little more room than its sample.
_SHORT = 2000


def grade(suite: Suite | FilePath, samples: FilePath, **options: Unpack[GradeOptions]) -> Run:
    """Grades a JSON Lines file of outputs that were made elsewhere."""
    check_options(options, GradeOptions)
    named = naming(suite, options)
    suite, out = as_suite(suite, options), options.get("out")
    given, warnings = read_samples(samples, suite, extract=bool(options.get("extract")))
    outline = [s if len(s.reply.text) < _SHORT and not s.extra else s.summary() for s in given]
    tasks = select(suite, options, among=(sample.task_id for sample in outline))
    ids = {each.id for each in tasks.values()}
    selected = [(position, s) for position, s in enumerate(outline) if s.task_id in ids]
    fewest = min(Counter(sample.task_id for _, sample in selected).values())
    hidden = [*suite.sources, samples, out or RUNS]
    with named, open_session(options, [*tasks.values()], hidden) as session:
        info = session.describe(
            "grade",
            suite,
            ModelInfo(_label(Path(samples))),
            fewest,
            planned=len(selected),
            samples_hash=_digest(given),
            warnings=(*suite.warnings, *warnings),
        )
        with session.begin(info, suite, tasks, Path(out) if out else None) as active:
            known = {(sample.task_id, sample.index) for sample in active.samples}
            new = [(at, s) for at, s in selected if (s.task_id, s.index) not in known]
            active.store.save_samples((at, given[at]) for at, _ in new)
            return active.finish(changed=active.verify([*active.samples, *(s for _, s in new)]))


def regrade(run: RunOrPath, **options: Unpack[GradingOptions]) -> Run:
    """Grades a run's stored replies again, in place, with its own limits unless others are given.

    The sandbox, interpreter and plugins are the caller's, whatever the run names. Its judge's
    opinions stand, unless a judge is given.
    """
    check_options(options, GradingOptions)
    folder = path_of(run)
    before = read_record(folder)
    used = before.info.grading
    options["timeout"] = options.get("timeout") or used.timeout
    options["memory"] = options.get("memory") or used.memory
    if options.get("fail_fast") is None:
        options["fail_fast"] = used.fail_fast
    settings = settings_of(options)
    for flag, name in (("--plugin", "plugins"), ("--python", "python"), ("--network", "network")):
        if getattr(used, name) and not (getattr(settings, name) or options.get("grader")):
            raise InputError(
                f"{folder} was graded with {flag}. Give that flag again to regrade it."
            )
    restore_blobs(before, folder)
    tasks = list(before.tasks.values())
    with open_session(options, tasks, [folder]) as session, closing(Store(folder)) as store:
        info = replace(
            before.info,
            grading=settings,
            environment=session.environment,
            proctor_version=VERSION,
            ks=ks_of(options, before.info.ks),
        )
        positioned = dict(zip(store.task_positions(), tasks, strict=True))
        active = session.activate(store, info, positioned, store.read())
        active.forget_grades(judgements_too=bool(settings.judge))
        active.replay()
        return active.finish(changed=active.verify(active.samples))


def _label(path: Path) -> str:
    return path.name.removesuffix(".gz").removesuffix(".jsonl").removesuffix(".json") or "samples"


def _digest(samples: Iterable[Sample]) -> str:
    digest = hashlib.sha256()
    for sample in samples:
        parts = [sample.task_id, sample.form, sample.reply.text, sample.extra]
        if sample.conversation:
            parts += [str(sample.attempts_allowed), *(a.reply.text for a in sample.conversation)]
        digest.update(json.dumps(parts).encode())
    return digest.hexdigest()
