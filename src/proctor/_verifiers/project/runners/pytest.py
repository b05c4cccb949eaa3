"""pytest. Its tests are named by their node ids."""

import re
import sys
from collections.abc import Iterator
from dataclasses import replace
from functools import cache
from importlib.metadata import EntryPoints, entry_points
from typing import ClassVar

from proctor._core.job import Limits, Sandbox
from proctor._core.proof import secret
from proctor._harness import HARNESS
from proctor._roots.toolchains.pytest_copy import pytest_for
from proctor._tasks.trees import Files
from proctor._verifiers.project.runners.events import read_events
from proctor._verifiers.project.runners.runner import Argv, Outcome
from proctor._verifiers.project.runners.tool import SET_UP_LIMITS, ToolRunner, output_of

_SCRIPT = HARNESS / "runners" / "run_pytest.py"
_SYNTAX_ERROR = re.compile(r"^(Syntax|Indentation|Tab)Error: ", re.MULTILINE)


class Pytest(ToolRunner):
    name = "pytest"
    install = "Add pytest to the task's `environment`, or install it in that Python."
    configuration = (
        *("**/conftest.py", "**/pytest.ini", "**/.pytest.ini", "**/pytest.toml", "**/.pytest.toml"),
        *("**/pyproject.toml", "**/tox.ini", "**/setup.cfg", "*.dist-info", "*.egg-info"),
    )
    trial: ClassVar = {"test_trial.py": "def test_trial(): pass\n"}
    allowance = 3

    def _version(self, sandbox: Sandbox) -> str:
        return output_of(self._test(("--version",), {}, sandbox, SET_UP_LIMITS).execution)

    def _test(self, arguments: Argv, files: Files, sandbox: Sandbox, limits: Limits) -> Outcome:
        lender = None if sandbox.has_own_root else pytest_for(sandbox.python)
        lent, token = str(lender.parent) if lender else "", secret()
        if sandbox.python == sys.executable and not sandbox.has_own_root:
            arguments = (*_idle_plugins(files), *arguments)
        argv = (sandbox.python, f"../{_SCRIPT.name}", lent, "--tb=short", "--rootdir=.", *arguments)
        job = self._job('exec "$@"', files, limits, *argv)
        execution = sandbox.run(
            replace(
                job,
                files={**job.files, _SCRIPT.name: _SCRIPT.read_bytes()},
                stdin=token.encode(),
                readable=(*job.readable, lent) if lent else job.readable,
            )
        )
        tests = read_events(execution.report, token)
        unloaded = (test for test in tests if "::" not in test.name)
        return Outcome(execution, tests, not any(_SYNTAX_ERROR.search(t.message) for t in unloaded))


def _idle_plugins(files: Files) -> Iterator[str]:
    """Libraries beside Proctor bring plugins that take seconds to load. Few projects use one."""
    for plugin in _own_plugins():
        package = plugin.module.partition(".")[0].encode()
        is_library = plugin.dist and not plugin.dist.name.lower().startswith("pytest")
        if is_library and not any(package in content for content in files.values()):
            yield from ("-p", f"no:{plugin.name}")


@cache
def _own_plugins() -> EntryPoints:
    return entry_points(group="pytest11")
