"""What `run`, `grade` and `regrade` have in common: a grader, and a run brought to its end."""

import sys
import uuid
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, closing, contextmanager, redirect_stdout
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, Literal

from proctor._core.errors import InputError
from proctor._core.grade import Machine, settings_of
from proctor._core.model import Model, ModelInfo
from proctor._core.options import FilePath, GradingOptions, ks_of
from proctor._core.record import Record, RunInfo
from proctor._core.shell import Place
from proctor._core.task import Suite, Task
from proctor._core.version import VERSION
from proctor._graders import open_grading
from proctor._results.attest.envelope import FILE_NAME
from proctor._results.text.progress import Narrator
from proctor._runs import resume
from proctor._runs.active_run import ActiveRun, Tools
from proctor._store import Store
from proctor._store.database import BLOBS, SCREENSHOTS
from proctor._store.database import FILE_NAME as DATABASE
from proctor._tasks.packing import blobs_of, commits_of

# A journal belongs to its database, and would be rolled back into a new one.
_OWN_FILES = (DATABASE, f"{DATABASE}-journal", FILE_NAME, SCREENSHOTS, BLOBS)


@contextmanager
def open_session(
    options: GradingOptions, tasks: Sequence[Task], hidden: Sequence[FilePath]
) -> Iterator["Session"]:
    """Finds what is missing on the grading machine before any model is paid."""
    if key := options.get("key"):
        from proctor._results.attest.signature import load_private_key

        load_private_key(Path(key))
    with ExitStack() as stack:
        if options.get("ray"):
            # Ray prints its cluster's events, and stdout may be promised to `--json`.
            stack.enter_context(redirect_stdout(sys.stderr))
        grading = stack.enter_context(closing(open_grading(options, hidden)))
        judge = None
        if judge_name := options.get("judge"):
            from proctor._models import open_model

            judge = open_model(judge_name, base_url=options.get("judge_base_url"))
            stack.callback(judge.close)
        session = Session(options, grading, judge, grading.prepare(tasks))
        session.narrator.announce(session.environment.confinement)
        for warning in session.environment.warnings:
            session.narrator.warn(warning)
        yield session
        if not all(task.language for task in tasks):
            # Some evaluators were chosen only when their replies came.
            for warning in set(grading.prepare(()).warnings) - set(session.environment.warnings):
                session.narrator.warn(warning)


class Session:
    def __init__(
        self,
        options: GradingOptions,
        grading: Place,
        judge: Model | None,
        environment: Machine,
    ) -> None:
        self.options, self.environment = options, environment
        self.grading, self._judge = grading, judge
        self.narrator = Narrator(quiet=bool(options.get("quiet")))

    def describe(
        self, kind: Literal["run", "grade"], suite: Suite, model: ModelInfo, n: int, **facts: Any
    ) -> RunInfo:
        """Every task has at least `n` samples."""
        for warning in facts["warnings"]:
            self.narrator.warn(warning)
        return RunInfo(
            id=str(uuid.uuid4()),
            created=datetime.now(UTC).isoformat(),
            kind=kind,
            suite=suite.info,
            model=model,
            grading=settings_of(self.options),
            ks=ks_of(self.options, suite.ks or [k for k in (10, 100, n) if k <= n]),
            environment=self.environment,
            proctor_version=VERSION,
            name=str(self.options.get("name") or "").strip() or None,
            **facts,
        )

    def activate(
        self, store: Store, info: RunInfo, tasks: Mapping[int, Task], stored: Record | None
    ) -> ActiveRun:
        key = self.options.get("key")
        tools = Tools(self.grading, self._judge, self.narrator, Path(key) if key else None)
        return ActiveRun(tools, store, info, tasks, stored)

    @contextmanager
    def begin(
        self, info: RunInfo, suite: Suite, tasks: Mapping[int, Task], out: Path | None
    ) -> Iterator[ActiveRun]:
        """Starts the run, or continues it where the folder already holds it."""
        ids, fresh = [task.id for task in tasks.values()], bool(self.options.get("fresh"))
        folder = out or resume.default_folder(info, ids, fresh=fresh)
        if fresh and (moved := resume.set_aside(folder, _OWN_FILES)):
            self.narrator.say(f"The earlier run is now in {moved}")
        with closing(Store(folder)) as store:
            stored = store.read()
            if stored and not (stored.answers() or any(s.reply.steps for s in stored.samples)):
                store.clear()
                stored = None
            if stored:
                if found := resume.differences(stored, info, ids):
                    raise InputError(
                        f"{folder} holds another run: {'; '.join(found)}. "
                        "Choose another --out, or add --fresh."
                    )
                if stored.info.model.endpoint_hash != info.model.endpoint_hash:
                    self.narrator.warn("the stored replies came from another server's address")
                self.narrator.say(f"Continuing {folder}, with {len(stored.samples):,} samples")
            names = {name for task in tasks.values() for name in blobs_of(task)}
            names |= suite.origins.keys() & {n for t in tasks.values() for n in commits_of(t)}
            store.save_blobs(names, suite.origins)
            yield self.activate(store, resume.as_stored(info), tasks, stored)
