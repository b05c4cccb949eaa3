"""A task's workspace, as an agent is given it: on this machine, or on another."""

from contextlib import AbstractContextManager
from dataclasses import dataclass
from typing import Protocol

from proctor._core.grade import Grade, Grading
from proctor._core.job import Ending
from proctor._core.root import Root
from proctor._core.task import Task


@dataclass(frozen=True)
class Output:
    # Both streams together, cut in the middle where they are long.
    text: str
    status: int
    ending: Ending = Ending.EXITED


@dataclass(frozen=True)
class Work:
    """What an agent has done."""

    # A patch, or what it takes to do the work again.
    answer: str
    # Where it is judged in the workspace itself.
    grade: Grade | None = None
    # For a task that has a further stage.
    next_prompt: str | None = None
    next_seconds: float | None = None


class Shell(Protocol):
    """Its methods raise HarnessError. No command is ever run a second time."""

    def run(self, command: str, seconds: float) -> Output:
        """In a fresh shell, in the working folder."""

    def hand_in(self) -> Work: ...


class Place(Grading, Protocol):
    """A place that grades, and in which agents can work."""

    def shell(self, task: Task, tools: Root | None = None) -> AbstractContextManager[Shell]:
        """`tools` has what an outside agent must be able to read."""
