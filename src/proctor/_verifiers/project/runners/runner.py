"""What every test runner does."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass

from proctor._core.grade import Reported
from proctor._core.job import Execution, Limits, Sandbox
from proctor._core.project import Project

Argv = tuple[str, ...]


@dataclass(frozen=True)
class Outcome:
    execution: Execution
    # None where the runner has no report to give, and only its exit status counts.
    tests: tuple[Reported, ...] | None
    # False when the code or its tests did not compile.
    built: bool = True


class Runner(ABC):
    """One instance serves one sandbox, from several threads."""

    # Globs of the files that steer it. An answer may change one only if `edit` names it.
    configuration: tuple[str, ...] = ()

    @abstractmethod
    def prepare(self, sandbox: Sandbox) -> str:
        """Returns its version. Raises SetupError with the line that installs what is missing."""

    @abstractmethod
    def run(
        self, project: Project, files: Mapping[str, bytes], sandbox: Sandbox, limits: Limits
    ) -> Outcome:
        """`files` is the whole working folder. Raises HarnessError for a fault of the machine."""
