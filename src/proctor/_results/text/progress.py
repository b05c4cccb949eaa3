"""What a run says on stderr while it works."""

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import timedelta

from rich.console import Console
from rich.text import Text

from proctor._core.grade import GradeFacts
from proctor._core.job import Confinement
from proctor._results.text.printable import one_line, printable
from proctor._results.text.summary import dollars

_FIRST_LINE_SECONDS, _LOG_EVERY_SECONDS = 10, 30


class _Tally:
    """Safe from several threads."""

    def __init__(self, total: int, spent: Callable[[], float]) -> None:
        self.total, self.done, self._passed = total, 0, 0
        self._spent, self._started, self._lock = spent, time.monotonic(), threading.Lock()

    def add(self, grade: GradeFacts) -> None:
        with self._lock:
            self.done += 1
            self._passed += grade.passed

    def __str__(self) -> str:
        parts = [f"{self._passed:,} passed"]
        if spent := self._spent():
            parts.append(f"{dollars(spent)} spent")
        if self.done:
            left = (time.monotonic() - self._started) * (self.total - self.done) / self.done
            parts.append(f"{timedelta(seconds=round(max(0, left)))} left")
        return ", ".join(parts)


class Narrator:
    def __init__(self, *, quiet: bool = False) -> None:
        self._console = Console(stderr=True, quiet=quiet, highlight=False)

    def say(self, text: str, style: str = "") -> None:
        self._console.print(Text(printable(text), style), soft_wrap=True)

    def warn(self, text: str) -> None:
        self.say(f"Warning: {text}", "yellow")

    def announce(self, confinement: Confinement) -> None:
        limits = ", ".join(confinement.enforced)
        if confinement.backend != "none":
            confined = f"confined by {confinement.backend}: {limits}"
            self.say(f"Executing model-written code, {confined}.", "yellow")
            return
        # Even a quiet run says this.
        Narrator().say(
            f"WARNING: executing model-written code with NO SANDBOX, only {limits}. "
            "It can read and change your files and use your network.",
            "bold yellow",
        )

    @contextmanager
    def counting(
        self, label: str, total: int, spent: Callable[[], float] = float, *, is_slow: bool = False
    ) -> Iterator[Callable[[GradeFacts], None]]:
        """A bar on a terminal. In a log, a line now and then, and for each slow sample."""
        tally, label = _Tally(total, spent), one_line(label, 40)
        if self._console.is_terminal:
            with self._bar(label, tally) as count:
                yield count
            return
        ended = threading.Event()

        def log() -> None:
            self.say(f"{label}: {tally.done:,} of {total:,} done, {tally}")

        def keep_talking() -> None:
            wait = _FIRST_LINE_SECONDS
            while not ended.wait(wait):
                log()
                wait = _LOG_EVERY_SECONDS

        def count_aloud(grade: GradeFacts) -> None:
            tally.add(grade)
            log()

        threading.Thread(target=keep_talking, daemon=True).start()
        try:
            yield count_aloud if is_slow else tally.add
        finally:
            ended.set()

    @contextmanager
    def _bar(self, label: str, tally: _Tally) -> Iterator[Callable[[GradeFacts], None]]:
        from rich import progress

        with progress.Progress(
            progress.SpinnerColumn(),
            progress.TextColumn("{task.description}", markup=False),
            progress.BarColumn(),
            progress.MofNCompleteColumn(),
            progress.TextColumn("{task.fields[tally]}"),
            console=self._console,
            transient=True,
            refresh_per_second=5,
            redirect_stdout=False,
        ) as bar:
            row = bar.add_task(label, total=tally.total, tally=tally)

            def count(grade: GradeFacts) -> None:
                tally.add(grade)
                bar.advance(row)

            yield count
