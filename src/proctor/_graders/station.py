"""A sandbox, and the evaluators that have been proved in it."""

import threading
from collections.abc import Sequence

from proctor._core.errors import SetupError
from proctor._core.grade import Grade
from proctor._core.job import Sandbox
from proctor._core.once import Once
from proctor._core.stopping import Stop, holding
from proctor._core.task import Task
from proctor._verifiers.evaluator import Evaluator
from proctor._verifiers.registry import Registry


class Station:
    """An evaluator remembers what it found in its sandbox, so no two stations share one."""

    def __init__(self, sandbox: Sandbox, registry: Registry) -> None:
        self.sandbox, self.registry = sandbox, registry
        self._preparing: dict[Evaluator, threading.Lock] = {}
        self._versions: dict[Evaluator, str] = {}
        self._unusable: dict[Evaluator, SetupError] = {}
        # The grade of each reference that fails.
        self.references: Once[Grade | None] = Once()

    def prepare(self, tasks: Sequence[Task]) -> dict[Evaluator, str]:
        """The version of each toolchain that the tasks name."""
        needed: dict[Evaluator, list[Task]] = {}
        for task in tasks:
            if evaluator := self.registry.for_task(task):
                needed.setdefault(evaluator, []).append(task)
        return {each: self.prepare_evaluator(each, its) for each, its in needed.items()}

    def prepare_evaluator(self, evaluator: Evaluator, tasks: Sequence[Task] = ()) -> str:
        # Every later caller needs the toolchain, so this one's leaving does not stop the work.
        with holding(self._preparing.setdefault(evaluator, threading.Lock())), Stop().applied():
            version = self._versions[evaluator] = evaluator.prepare(self.sandbox, tasks)
        return version

    def ensure_prepared(self, evaluator: Evaluator, task: Task) -> None:
        """For a language that only the reply revealed."""
        if evaluator in self._versions:
            return
        if evaluator in self._unusable:
            raise SetupError(str(self._unusable[evaluator]))
        try:
            self.prepare_evaluator(evaluator, [task])
        except SetupError as error:
            self._unusable[evaluator] = error
            raise
