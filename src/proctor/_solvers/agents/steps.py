"""What an agent is given beside its shell: the model, with the sample's limits around it."""

from collections.abc import Callable, Sequence
from enum import StrEnum
from typing import Protocol

from proctor._core.message import Part, Tool
from proctor._core.model import Relayed, Reply
from proctor._core.shell import Shell


class Ended(StrEnum):
    """Why an agent stopped. Its work so far is judged."""

    FINISHED = "finished"
    CUT_OFF = "cut_off"
    MALFORMED_CALLS = "malformed_calls"
    CONTEXT_FULL = "context_full"
    STEP_LIMIT = "step_limit"
    COST_LIMIT = "cost_limit"
    TIME_LIMIT = "time_limit"
    # An outside agent's process failed, or passed a limit of the sandbox's.
    CRASHED = "crashed"


class LimitError(Exception):
    def __init__(self, ended: Ended) -> None:
        self.ended = ended


class RefusedError(Exception):
    """The server did not answer, so the sample is unscored."""


class Steps(Protocol):
    """A step is saved before its reply is returned. One thread asks at a time."""

    @property
    def count(self) -> int: ...

    @property
    def seconds_left(self) -> float:
        """Time that is lost to an API's faults, or to other samples, does not count."""

    @property
    def any_called(self) -> bool:
        """Whether the model has called a tool in any of the run's samples."""

    def ask(self, told: str, tools: tuple[Tool, ...]) -> Reply:
        """With the conversation so far. Raises LimitError, RefusedError and PausedError.

        The reply has an error where the server could not read the model's call.
        """

    def relay(self, told: str, request: Relayed) -> Reply:
        """As `ask`. The reply has an error where the server refused this one request."""

    def observe(self, results: Sequence[Part]) -> None:
        """What calls of earlier replies gave."""


# It gets the model, the shell, and the prompt of a further stage, or else an empty text.
Agent = Callable[[Steps, Shell, str], Ended]
