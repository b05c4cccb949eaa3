"""What a solver is given. It need not know that a resumed run replays its stored steps."""

from collections.abc import Callable
from typing import Protocol

from proctor._core.grade import Grade
from proctor._core.model import Reply, Sampling
from proctor._core.task import Task

# What is graded: a reply's text.
Answer = str


class PausedError(Exception):
    """The model cannot be asked now. A later run goes on from this step."""


class Conversation(Protocol):
    """The model, as one sample sees it. It begins with the task's prompt."""

    @property
    def sampling(self) -> Sampling: ...

    def ask(self, told: str = "") -> Reply:
        """`told` follows the model's last reply. Raises PausedError."""


class Tools(Protocol):
    def verify(self, answer: Answer) -> Grade: ...


Solver = Callable[[Task, Conversation, Tools], Answer]
