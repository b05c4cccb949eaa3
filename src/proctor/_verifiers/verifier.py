"""What the verifier of each kind of check does."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Generic, NamedTuple, TypeVar

from proctor._core.grade import Candidate, Grade, Isolation
from proctor._core.job import Limits, Sandbox
from proctor._core.task import Task
from proctor._tasks.checks import Check

_Check = TypeVar("_Check", bound=Check)


class Context(NamedTuple):
    """Whose check it is, and where it runs."""

    task: Task
    sandbox: Sandbox
    limits: Limits


@dataclass(frozen=True)
class Probe:
    """What is found out about a check before any answer is held to it."""

    passes_empty: bool = False
    # None where Proctor cannot say how far a dishonest answer could get.
    isolation: Isolation | None = "isolated"


class Verifier(ABC, Generic[_Check]):
    """One instance serves one sandbox, from several threads."""

    def probe(self, check: _Check, context: Context) -> Probe:
        """It runs once for each task. Raises BrokenTaskError for a check that cannot run."""
        return Probe()

    @abstractmethod
    def verify(self, check: _Check, answer: Candidate, context: Context, probe: Probe) -> Grade:
        """Raises HarnessError for a failure that is not the model's."""
