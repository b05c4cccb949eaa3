"""What the HTML and SVG evaluators share: a score from structure, rendering and expected text."""

from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, replace
from difflib import SequenceMatcher
from typing import TYPE_CHECKING

from proctor._core.errors import SetupError
from proctor._core.grade import Candidate, Feedback, Grade, Verdict
from proctor._core.job import Sandbox
from proctor._core.task import Task
from proctor._tasks.checks import OutputCheck
from proctor._verifiers.evaluator import Evaluator
from proctor._verifiers.output.verifier import OutputVerifier
from proctor._verifiers.pages.scoring import weighed
from proctor._verifiers.text import grade_text
from proctor._verifiers.verifier import Context, Probe

if TYPE_CHECKING:
    from proctor._verifiers.pages.browser import Browser, Seen

_SHOWN_NOTES = 5
_COMPARED_CHARACTERS = 2000


@dataclass(frozen=True)
class Flaw:
    message: str
    # Of the 100 for structure.
    points: float
    # It is not worth showing.
    fatal: bool = False


class Rendered(Evaluator, OutputVerifier):
    _browser: "Browser | None" = None

    @abstractmethod
    def _flaws(self, code: str) -> list[Flaw]: ...

    def _page(self, code: str) -> str:
        return code

    def prepare(self, sandbox: Sandbox, tasks: Sequence[Task]) -> str:
        from proctor._verifiers.pages.browser import Browser

        if sandbox.root.image:
            raise SetupError("A page opens in this machine's browser, so its task takes no image.")
        self._browser = self._browser or Browser(sandbox)
        if not self._browser.in_sandbox:
            self.warnings = (
                f"HTML and SVG open outside Proctor's sandbox, under {self._browser.confinement}. "
                "Only the bubblewrap sandbox can hold a browser.",
            )
        return f"Chromium {self._browser.version}, confined by {self._browser.confinement}"

    def verify(
        self, check: OutputCheck, answer: Candidate, context: Context, probe: Probe
    ) -> Grade:
        _, sandbox, limits = context
        assert self._browser, "prepare comes first"
        flaws = self._flaws(answer.code)
        if fatal := next((flaw for flaw in flaws if flaw.fatal), None):
            return Grade(Verdict.COMPILE_ERROR, fatal.message)
        seen = self._browser.show(self._page(answer.code), limits)
        if isinstance(seen, Grade):
            return seen
        checked = grade_text(check, seen.text, sandbox, limits)
        fault = _rendering_fault(seen)
        parts = {
            "structure": 100 - sum(flaw.points for flaw in flaws),
            "browser": 0 if fault else _browser_score(seen),
        }
        if not checked.ran_only:
            parts["expected"] = 100 if checked.passed else _similarity(seen.text, check.expected)
        if not checked.passed:
            fault = fault or "The page does not show the expected text"
        feedback = _feedback(flaws, seen, self.warnings)
        return weighed(
            replace(checked, feedback=feedback, screenshot=seen.screenshot), parts, fault
        )


def _rendering_fault(seen: "Seen") -> str | None:
    if seen.left:
        return "The page went to another address"
    return "The page is blank" if seen.is_blank else None


def _browser_score(seen: "Seen") -> float:
    errors = len(seen.errors)
    quiet = 30 if errors == 0 else 15 if errors <= 2 else 0
    quick = 20 if seen.load_seconds <= 1 else 10 if seen.load_seconds <= 3 else 0
    return 50 + quiet + quick


def _similarity(text: str, expected: str | None) -> float:
    start, wanted = text[:_COMPARED_CHARACTERS], (expected or "")[:_COMPARED_CHARACTERS]
    return round(100 * SequenceMatcher(None, start, wanted).ratio(), 1)


def _feedback(flaws: Sequence[Flaw], seen: "Seen", general: Sequence[str]) -> tuple[Feedback, ...]:
    # A run that meets its first page in a reply has already printed its own warnings.
    warnings = [*general, *(flaw.message for flaw in flaws)]
    warnings += [f"There is no network for {url}" for url in seen.blocked[:_SHOWN_NOTES]]
    errors = [Feedback("error", error) for error in seen.errors[:_SHOWN_NOTES]]
    return (*errors, *(Feedback("warning", warning) for warning in warnings))
