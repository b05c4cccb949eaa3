"""The proof that tests reached their end, as a status of 0 shows nothing.

Whatever runs the tests gives a secret word once they have ended. It is new for each job.
"""

import re
import secrets
from dataclasses import dataclass, field, replace

from proctor._core.job import Execution

_SECRET = re.compile(rb"proctor_[0-9a-f]{24}\n?")


def secret() -> str:
    """A word that an answer cannot know, and that is a name in any language."""
    return f"proctor_{secrets.token_hex(12)}"


def without_secrets(execution: Execution) -> Execution:
    return replace(
        execution,
        stdout=_SECRET.sub(b"", execution.stdout),
        stderr=_SECRET.sub(b"", execution.stderr),
    )


@dataclass(frozen=True)
class Proof:
    """For a driver that is compiled with the solution."""

    token: str = field(default_factory=secret)
    # For the driver's own identifiers. A stack trace shows those, so they must not be the token.
    name: str = field(default_factory=secret)

    def fill(self, driver: str, **texts: str) -> str:
        """Replaces TOKEN, NAME and the given words in one pass, so that no text is searched."""
        texts |= {"TOKEN": self.token, "NAME": self.name}
        return re.sub(rf"\b({'|'.join(texts)})(?![A-Z])", lambda word: texts[word[1]], driver)
