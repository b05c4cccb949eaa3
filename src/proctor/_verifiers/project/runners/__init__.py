"""A project's real test runners."""

from proctor._core.project import Project
from proctor._verifiers.project.runners.cargo import Cargo
from proctor._verifiers.project.runners.cmake import Cmake
from proctor._verifiers.project.runners.command import Command
from proctor._verifiers.project.runners.go import Go
from proctor._verifiers.project.runners.jest import Jest, Vitest
from proctor._verifiers.project.runners.junit import Junit
from proctor._verifiers.project.runners.mocha import Mocha
from proctor._verifiers.project.runners.node_test import NodeTest
from proctor._verifiers.project.runners.python import Django, Pytest, Sympy, Unittest
from proctor._verifiers.project.runners.runner import Runner

_NAMED = (Pytest, Unittest, Django, Jest, Vitest, Mocha, NodeTest, Go, Cargo, Junit, Cmake, Sympy)
_RUNNERS: dict[str | None, type[Runner]] = {None: Command, **{each.name: each for each in _NAMED}}


def runner_for(project: Project) -> Runner:
    """A new one, which serves every project that has the same `runner`."""
    return _RUNNERS[project.runner]()
