"""What a run says on stderr while it works."""

import time
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from rich.console import Console
from rich.text import Text

from proctor._core.grade import GradeFacts
from proctor._core.job import Confinement
from proctor._results.text.printable import one_line, printable

_LOG_EVERY_SECONDS = 30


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
    def counting(self, label: str, total: int) -> Iterator[Callable[[GradeFacts], None]]:
        """A bar on a terminal, and a line now and then in a log."""
        tally: Counter[bool] = Counter()
        show = self._bar if self._console.is_terminal else self._lines
        with show(one_line(label, 40), total) as update:

            def count(grade: GradeFacts) -> None:
                tally[grade.passed] += 1
                update(tally.total(), tally[True])

            yield count

    @contextmanager
    def _lines(self, label: str, total: int) -> Iterator[Callable[[int, int], None]]:
        last = time.monotonic()

        def update(done: int, passed: int) -> None:
            nonlocal last
            if time.monotonic() - last > _LOG_EVERY_SECONDS:
                last = time.monotonic()
                self.say(f"{label}: {done:,} of {total:,} done, {passed:,} passed")

        yield update

    @contextmanager
    def _bar(self, label: str, total: int) -> Iterator[Callable[[int, int], None]]:
        from rich import progress

        with progress.Progress(
            progress.SpinnerColumn(),
            progress.TextColumn("{task.description}", markup=False),
            progress.BarColumn(),
            progress.MofNCompleteColumn(),
            progress.TextColumn("{task.fields[passed]:,} passed"),
            progress.TimeRemainingColumn(),
            console=self._console,
            transient=True,
            refresh_per_second=5,
            redirect_stdout=False,
        ) as bar:
            row = bar.add_task(label, total=total, passed=0)
            yield lambda done, passed: bar.update(row, completed=done, passed=passed)
