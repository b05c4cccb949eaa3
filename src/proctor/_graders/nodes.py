"""Grading on other machines, to which submissions go in batches."""

import threading
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, InvalidStateError
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from functools import partial

from proctor._core.errors import HarnessError, SetupError
from proctor._core.grade import Grade, Machine, Submission, Verdict
from proctor._core.root import Root
from proctor._core.shell import Shell
from proctor._core.task import Case, Task
from proctor._graders.blob_sender import BlobSender, Transfers
from proctor._graders.cluster import merge
from proctor._graders.executor import Caller, FairExecutor, current_caller
from proctor._graders.node import Node, NodeLostError
from proctor._graders.remote_shells import Order, Result, remote_shell
from proctor._tasks.packing import hold_blobs

BATCH_SIZE = 32


@dataclass(eq=False)
class _Batch:
    items: list[tuple[Submission, Future[Grade]]] = field(default_factory=list)
    turn: Future[list[Grade]] = field(default_factory=Future)


class NodeGrading:
    """A caller's batch fills up while it waits for its turn, so idle nodes get work at once."""

    def __init__(
        self, nodes: Sequence[Node], release: Callable[[], object], warnings: Sequence[str] = ()
    ) -> None:
        transfers: dict[str, Transfers] = {node.name: {} for node in nodes}
        self._senders = {node: BlobSender(node, transfers[node.name]) for node in nodes}
        self._release, self._warnings = release, warnings
        lanes = sum(node.lanes for node in nodes)
        self.capacity = 2 * BATCH_SIZE * lanes
        self._executor = FairExecutor(lanes, "send")
        self._lock = threading.RLock()
        self._filling: dict[Caller, _Batch] = {}
        self._load: Counter[BlobSender] = Counter()
        self._lost = "Grading was stopped"

    def prepare(self, tasks: Sequence[Task]) -> Machine:
        hold_blobs(tasks)
        # To check its toolchain, a machine need only know that a task has cases.
        light = [replace(task, cases=(Case("", ""),)) if task.cases else task for task in tasks]
        machines = {}
        for node in list(self._senders):
            with suppress(NodeLostError):
                machines[node.name] = node.prepare(light)
        if not machines:
            raise SetupError("Every node that was grading has been lost")
        return merge(machines, self._warnings)

    def submit(self, submission: Submission) -> Future[Grade]:
        caller, future = current_caller.get(), Future[Grade]()
        with self._lock:
            batch = self._filling.get(caller)
            if batch and len(batch.items) < BATCH_SIZE:
                batch.items.append((submission, future))
            else:
                batch = self._filling[caller] = _Batch([(submission, future)])
                try:
                    batch.turn = self._executor.submit(caller, partial(self._send, caller, batch))
                except HarnessError:
                    batch.turn.cancel()
                batch.turn.add_done_callback(lambda _: self._settle(caller, batch))
        future.add_done_callback(
            lambda done: self._withdraw(caller, batch) if done.cancelled() else None
        )
        return future

    @contextmanager
    def shell(self, task: Task, tools: Root | None = None) -> Iterator[Shell]:
        if not (sender := self._least_busy()):
            raise HarnessError(self._lost)

        def send(order: Order) -> Result:
            try:
                return sender.node.obey(order)
            except NodeLostError as error:
                self._lose(sender, error)
                raise HarnessError(f"{sender.node.name}, where the agent worked, is lost") from None

        try:
            if isinstance(sent := sender.deliver(task), Grade):
                raise HarnessError(sent.message)
            with remote_shell(sent, send) as shell:
                yield shell
        finally:
            with self._lock:
                self._load[sender] -= 1

    def close(self) -> None:
        self._executor.cancel_all()
        self._executor.join()
        self._release()

    def _send(self, caller: Caller, batch: _Batch) -> list[Grade]:
        current_caller.set(caller)
        self._seal(caller, batch)
        batch.items = [item for item in batch.items if not item[1].cancelled()]
        while sender := self._least_busy():
            try:
                return sender.grade([submission for submission, _ in batch.items])
            except NodeLostError as error:
                self._lose(sender, error)
            finally:
                with self._lock:
                    self._load[sender] -= 1
        raise HarnessError(self._lost)

    def _lose(self, sender: BlobSender, error: NodeLostError) -> None:
        with self._lock:
            self._lost = str(error)
            self._senders.pop(sender.node, None)

    def _least_busy(self) -> BlobSender | None:
        with self._lock:
            sender = min(self._senders.values(), key=self._load.__getitem__, default=None)
            self._load.update([sender] if sender else [])
        return sender

    def _seal(self, caller: Caller, batch: _Batch) -> None:
        with self._lock:
            if self._filling.get(caller) is batch:
                del self._filling[caller]

    def _withdraw(self, caller: Caller, batch: _Batch) -> None:
        with self._lock:
            if is_unwanted := all(future.cancelled() for _, future in batch.items):
                self._seal(caller, batch)
        if is_unwanted:
            batch.turn.cancel()

    def _settle(self, caller: Caller, batch: _Batch) -> None:
        self._seal(caller, batch)
        turn = batch.turn
        error = "Grading was stopped" if turn.cancelled() else turn.exception()
        failed = [Grade(Verdict.HARNESS_ERROR, str(error) or repr(error))] * len(batch.items)
        for (_, future), grade in zip(
            batch.items, failed if error else turn.result(), strict=False
        ):
            # Its owner may have cancelled it.
            with suppress(InvalidStateError):
                future.set_result(grade)
        batch.items = []
