"""Another machine that grades. A `proctor serve` and a Ray actor both carry this interface."""

from collections.abc import Sequence
from typing import Protocol

from proctor._core.grade import Grade, Machine, Submission
from proctor._core.task import Task
from proctor._graders.remote_shells import Order, Result


class NodeLostError(Exception):
    """It can take no more work. What it held goes to the other nodes."""


class Node(Protocol):
    """Every call is safe to repeat, and ends when the current `Stop` is set."""

    # Nodes with one name share a disk.
    name: str
    # How many batches keep it busy.
    lanes: int

    def prepare(self, tasks: Sequence[Task]) -> Machine: ...

    def grade(self, submissions: list[Submission]) -> list[Grade]: ...

    def obey(self, order: Order) -> Result:
        """About an agent's workspace."""

    def lacking(self, names: list[str]) -> list[str]:
        """Those of these blobs that it needs to be sent."""

    def send(self, name: str, size: int) -> None: ...
