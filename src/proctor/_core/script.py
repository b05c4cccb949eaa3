"""A task in Harbor's format: work on a whole system, which a script then judges in place."""

import math
from collections.abc import Mapping
from dataclasses import dataclass

from proctor._core.project import Tree

Variables = tuple[tuple[str, str], ...]


@dataclass(frozen=True)
class Phase:
    """The agent's part of a stage, or the verifier's."""

    seconds: float | None = None
    user: str | None = None
    env: Variables = ()
    # Those that the task allows. None means any that the user does.
    hosts: tuple[str, ...] | None = None


@dataclass(frozen=True)
class HealthCheck:
    command: str
    interval: float
    timeout: float
    tries: int


@dataclass(frozen=True)
class Stage:
    """What Harbor calls a step. Most tasks have one."""

    instruction: str
    tests: Tree
    agent: Phase
    verifier: Phase
    name: str = ""
    solution: Tree | None = None
    # Laid in the working folder first. Its `setup.sh` then runs.
    files: Tree | None = None
    checks: tuple[HealthCheck, ...] = ()
    # By name, the rewards below which no further stage runs.
    least: tuple[tuple[str, float], ...] = ()


@dataclass(frozen=True)
class Script:
    stages: tuple[Stage, ...]
    workdir: str | None = None
    env: Variables = ()
    solution_env: Variables = ()
    disk_mb: int | None = None
    # The last stage's reward counts, and not the mean of all.
    last_counts: bool = False
    # What it needs that Proctor cannot give.
    unsupported: str = ""

    @property
    def trees(self) -> list[Tree]:
        found = (each for s in self.stages for each in (s.tests, s.solution, s.files))
        return [tree for tree in found if tree]


def score_of(rewards: Mapping[str, float]) -> float:
    """From 0 to 100: of the one named `reward`, or else the mean of all. Only 100 is a pass."""
    counted = [rewards["reward"]] if "reward" in rewards else list(rewards.values())
    return 100 * math.fsum(min(1, max(0, each)) for each in counted) / len(counted)
