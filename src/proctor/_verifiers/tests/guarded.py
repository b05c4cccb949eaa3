"""The verdict of tests that ran in one process with the solution.

Status 0 proves nothing there. The driver prints a token, new for each sample, when the tests end.
"""

import re
import secrets
from dataclasses import dataclass, field, replace

from proctor._core.grade import Failure, Grade, Verdict
from proctor._core.job import Execution, Limits
from proctor._core.text import clip, decode
from proctor._verifiers.outcome import crashed, limit_hit, with_output

_SECRET = re.compile(rb"proctor_[0-9a-f]{24}\n?")
# Enough for any report of a failed test, and it bounds the search through a hostile output.
_TAIL = 8192


def _secret() -> str:
    return f"proctor_{secrets.token_hex(12)}"


@dataclass(frozen=True)
class Proof:
    token: str = field(default_factory=_secret)
    # For the driver's own identifiers. A stack trace shows those, so they must not be the token.
    name: str = field(default_factory=_secret)

    def fill(self, driver: str, **texts: str) -> str:
        """Replaces TOKEN, NAME and the given words in one pass, so that no text is searched."""
        texts |= {"TOKEN": self.token, "NAME": self.name}
        return re.sub(rf"\b({'|'.join(texts)})(?![A-Z])", lambda word: texts[word[1]], driver)


def grade_guarded(execution: Execution, proof: Proof, failed_test: str, limits: Limits) -> Grade:
    """`failed_test` is a pattern for what a failed assertion prints."""
    ended = any(proof.token.encode() in output for output in (execution.stdout, execution.stderr))
    execution = without_secrets(execution)
    grade = limit_hit(execution, limits) or _judge(execution, ended, failed_test, limits)
    return with_output(grade, execution)


def without_secrets(execution: Execution) -> Execution:
    return replace(
        execution,
        stdout=_SECRET.sub(b"", execution.stdout),
        stderr=_SECRET.sub(b"", execution.stderr),
    )


def _judge(execution: Execution, ended: bool, failed_test: str, limits: Limits) -> Grade:
    crash = crashed(execution, limits)
    if crash is None:
        early = Grade(Verdict.RUNTIME_ERROR, "The program exited before the tests ended")
        return Grade(Verdict.PASSED) if ended else early
    output = decode(execution.stdout[-_TAIL:] + b"\n" + execution.stderr[-_TAIL:])
    if found := re.search(failed_test, output, re.MULTILINE):
        test = clip(" ".join((found.groupdict().get("test") or found[0]).split()), 400)
        return Grade(Verdict.WRONG_ANSWER, f"A test failed: {test}", failure=Failure(test))
    if ended:
        return Grade(Verdict.WRONG_ANSWER, f"The tests ended with status {execution.status}")
    return crash
