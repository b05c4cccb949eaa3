"""`proctor.mine`."""

import math
from collections import Counter, deque
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack, closing
from dataclasses import dataclass, field
from pathlib import Path
from typing import Unpack

from proctor._core.errors import InputError, SetupError
from proctor._core.grade import settings_of
from proctor._core.options import FilePath, MineOptions, check_options
from proctor._core.stopping import Stop
from proctor._graders.local import LocalGrading
from proctor._mining.added import Added
from proctor._mining.deciding import NO_TOOL, DroppedError
from proctor._mining.history import Change, changes
from proctor._mining.miner import COMMIT_SECONDS, Found, Miner
from proctor._mining.suite_file import SuiteFile
from proctor._models import open_model
from proctor._results.text.printable import one_line
from proctor._results.text.progress import Narrator
from proctor._results.text.summary import counted
from proctor._roots.installer import InstallOptions
from proctor._tasks.formats.values import as_date
from proctor._tasks.index import remember, remembered

# One such commit may be a stray in another language.
_MOST_WITH_NO_TOOL = 5


@dataclass(frozen=True)
class Kept:
    commit: str
    subject: str
    name: str
    tags: tuple[str, ...]
    # False for a task that the suite already had. Only a new one has `fail_to_pass`.
    is_new: bool
    fail_to_pass: tuple[str, ...] = ()


@dataclass(frozen=True)
class Dropped:
    commit: str
    subject: str
    reason: str
    detail: str = ""


@dataclass(frozen=True)
class Mined:
    path: Path
    kept: list[Kept] = field(default_factory=list)
    dropped: list[Dropped] = field(default_factory=list)

    @property
    def reasons(self) -> dict[str, int]:
        """How many commits each dropped, the commonest first."""
        return dict(Counter(each.reason for each in self.dropped).most_common())


def mine(repo: FilePath, out: FilePath, **options: Unpack[MineOptions]) -> Mined:
    """Adds a repository's fixes to a suite, newest first. Called again, it resumes."""
    check_options(options, MineOptions)
    history, file = _history(Path(repo).expanduser(), options), SuiteFile(Path(out))
    install = InstallOptions(bool(options.get("allow_scripts")), quiet=True)
    settings, narrator = settings_of(options), Narrator(quiet=bool(options.get("quiet")))
    if settings.sandbox == "none":
        raise InputError("Mining runs a repository's code, so it needs a sandbox.")
    with ExitStack() as stack:
        model = None
        if name := options.get("model"):
            where = {key: options.get(key) for key in ("base_url", "api_key_env")}
            model = stack.enter_context(closing(open_model(name, **where)))  # type: ignore[arg-type]
        grading = LocalGrading(settings, workers=options.get("workers"), install=install)
        stack.callback(grading.close)
        seconds = options.get("commit_timeout") or COMMIT_SECONDS
        miner = Miner(
            Path(repo).expanduser().resolve(), file, grading, options.get("runner"), model, seconds
        )
        return _Dig(miner, file, narrator, grading.workers, options).through(history)


def _history(repo: Path, options: MineOptions) -> Iterator[tuple[Change, str | None]]:
    try:
        since, until = (
            as_date(str(day)) if (day := options.get(k)) else None for k in ("since", "until")
        )
    except ValueError as error:
        raise InputError(f"The day for --since or --until {error}") from None
    try:
        yield from changes(repo, since, until)
    except ValueError as error:
        raise InputError(f"Cannot read the history of {repo}: {error}") from None


class _Dig:
    """Several commits are tried at once, and are settled in their order."""

    def __init__(
        self, miner: Miner, file: SuiteFile, narrator: Narrator, workers: int, options: MineOptions
    ) -> None:
        self._miner, self._file, self._narrator, self._workers = miner, file, narrator, workers
        self._limit = options.get("limit") or math.inf
        self._added = Added(file)
        self._key = miner.repo, file.path.resolve(), options.get("runner"), file.defaults
        self._mined, self._with_no_tool = Mined(file.path), 0
        self._pending: deque[tuple[Change, Future[Found], Stop]] = deque()

    def through(self, history: Iterator[tuple[Change, str | None]]) -> Mined:
        threads = ThreadPoolExecutor(self._workers, "mine")
        try:
            for change, reason in history:
                while self._pending and self._is_full:
                    self._settle()
                if len(self._mined.kept) >= self._limit:
                    break
                if not self._is_known(change, reason):
                    stop = Stop()
                    self._pending.append(
                        (change, threads.submit(self._miner.mine, change, stop), stop)
                    )
            while self._pending:
                self._settle()
        finally:
            for *_, stop in self._pending:
                stop.set()
            threads.shutdown(wait=False, cancel_futures=True)
        return self._mined

    @property
    def _is_full(self) -> bool:
        return len(self._pending) >= min(2 * self._workers, self._limit - len(self._mined.kept))

    def _is_known(self, change: Change, reason: str | None) -> bool:
        if (row := self._file.row_for(change.hash)) is not None:
            tags = tuple(map(str, given)) if isinstance(given := row.get("tags"), list) else ()
            self._mined.kept.append(
                Kept(change.hash, change.subject, str(row.get("name")), tags, False)
            )
            return True
        if not reason and change.hash in self._added:
            reason = "you removed it from the suite"
        if not reason and (note := self._note(change)).exists():
            reason = note.read_text()
        if reason:
            self._mined.dropped.append(Dropped(change.hash, change.subject, reason))
        return bool(reason)

    def _settle(self) -> None:
        change, future, _ = self._pending[0]
        try:
            found = future.result()
        except DroppedError as error:
            self._with_no_tool = self._with_no_tool + 1 if error.reason == NO_TOOL else 0
            if self._with_no_tool == _MOST_WITH_NO_TOOL:
                raise SetupError(f"Mining cannot go on: {error.detail}") from None
            said = f"dropped, as {error.reason}"
            self._mined.dropped.append(
                Dropped(change.hash, change.subject, error.reason, error.detail)
            )
            if error.is_final:
                remember(self._note(change), error.reason)
        else:
            self._with_no_tool = 0
            self._file.add(row := found.row)
            self._added.add(change.hash)
            facts = row["name"], tuple(row["tags"]), True, tuple(found.fail_to_pass)
            self._mined.kept.append(Kept(change.hash, change.subject, *facts))
            said = f"kept, with {counted(len(found.fail_to_pass), 'test')} to mend"
        self._pending.popleft()
        head = f"[{len(self._mined.kept):,} kept] {change.hash:.7} {change.date}"
        self._narrator.say(f"{head} {one_line(change.subject, 50)}: {said}")

    def _note(self, change: Change) -> Path:
        """Where it says why the commit was dropped."""
        return remembered((self._key, change.hash))
