"""jest and vitest, which write the same report. A test's name follows those of its `describe`s."""

import json
import re
from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any, ClassVar

from proctor._core.grade import Reported
from proctor._core.job import Execution, Limits, Sandbox
from proctor._core.proof import secret
from proctor._tasks.trees import Files
from proctor._verifiers.outcome import limit_hit
from proctor._verifiers.project.runners.folder import PROJECT
from proctor._verifiers.project.runners.runner import Argv, Outcome
from proctor._verifiers.project.runners.tool import ToolRunner

_SYNTAX_ERROR = re.compile(r"SyntaxError|Transform failed|Parse failure|Failed to parse|\bTS\d+:")
_SHARED_CONFIGURATION = (
    *("**/package.json", "**/node_modules", "tsconfig*.json", "jsconfig*.json"),
    *("**/__mocks__", "*.snap"),
)


class Jest(ToolRunner):
    name = "jest"
    install = "Add jest to the task's `environment`, under `npm`."
    version = "printf 'jest ' && jest --version"
    configuration: tuple[str, ...] = (
        *_SHARED_CONFIGURATION,
        *("jest.config.*", "jest.setup.*", "babel.config.*", ".babelrc*", "**/.swcrc"),
    )
    trial: ClassVar[Mapping[str, str]] = {"trial.test.js": "test('trial', () => {});"}
    allowance = 15
    _command = "jest --ci --runInBand --no-watchman --json --outputFile=../{report}"

    def _test(self, arguments: Argv, files: Files, sandbox: Sandbox, limits: Limits) -> Outcome:
        def run(*arguments: str) -> tuple[Execution, list[Reported] | None]:
            report = f"{secret()}.json"
            script = f'NO_COLOR=1 CI=true exec {self._command.format(report=report)} "$@"'
            job = self._job(script, {"package.json": b"{}", **files}, limits, *arguments)
            execution = sandbox.run(replace(job, fetch=(report,)))
            try:
                suites = json.loads(execution.files[report])["testResults"]
                return execution, [test for suite in suites for test in _results(suite)]
            except (LookupError, ValueError, TypeError, AttributeError, RecursionError):
                return execution, None

        execution, tests = run(*arguments)
        if tests is None and not limit_hit(execution, limits):
            # The report is written last. A run that chooses no test still names them all.
            _, unrun = run(*arguments, f"--testNamePattern={secret()}")
            tests = [Reported(test.name, "missing", "The run ended early") for test in unrun or ()]
        unloaded = (test for test in tests or () if test.name in files)
        built = not any(_SYNTAX_ERROR.search(test.message) for test in unloaded)
        return Outcome(execution, tuple(tests or ()), built)


class Vitest(Jest):
    name = "vitest"
    install = "Add vitest to the task's `environment`, under `npm`."
    version = "vitest --version"
    configuration = (
        *_SHARED_CONFIGURATION,
        *("vitest.*", "vite.config.*", "postcss.config.*", ".postcssrc*"),
    )
    trial: ClassVar = {"trial.test.js": "import {test} from 'vitest'; test('trial', () => {});"}
    _command = (
        "vitest run --no-file-parallelism --reporter=default --reporter=json "
        "--outputFile.json=../{report}"
    )


def _results(suite: Mapping[str, Any]) -> Iterator[Reported]:
    """Of one test file. Where that fails outside its tests, as in `afterAll`, they all do."""
    tests, why = suite["assertionResults"], str(suite.get("message"))
    is_spoiled = suite["status"] == "failed" and all(test["status"] != "failed" for test in tests)
    if is_spoiled and not tests:
        yield Reported(suite["name"].partition(f"/{PROJECT}/")[2], "failed", _brief(why))
    for test in tests:
        name = test["fullName"].strip()
        if test["status"] == "failed":
            yield Reported(name, "failed", _brief("\n".join(test.get("failureMessages") or ())))
        elif is_spoiled:
            yield Reported(name, "failed", _brief(why))
        else:
            yield Reported(name, "passed" if test["status"] == "passed" else "skipped")


def _brief(message: str) -> str:
    """Without its stack, and without jest's advice on configuration."""
    return re.sub(r"(?m)^ +at .*\n?", "", message.rpartition("    Details:\n")[2])
