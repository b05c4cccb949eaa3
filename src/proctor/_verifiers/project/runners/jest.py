"""jest and vitest, which write the same report. A name has the file, `describe`s and title."""

import json
import re
from collections.abc import Iterator, Mapping
from typing import Any

from proctor._core.files import Files
from proctor._core.grade import Reported
from proctor._core.job import Execution, Limits, Sandbox
from proctor._core.project import Project
from proctor._core.proof import secret
from proctor._trees.checkouts import PROJECT
from proctor._verifiers.project.runners import npm_scripts
from proctor._verifiers.project.runners.results import numbered
from proctor._verifiers.project.runners.runner import Invocation, Outcome, Runner

_SYNTAX_ERROR = re.compile(r"SyntaxError|Transform failed|Parse failure|Failed to parse|\bTS\d+:")


class Jest(Runner):
    name = "jest"
    install = "Give the task `environment: project`, or add jest under `npm`."
    version = "printf 'jest ' && jest --version"
    configuration: tuple[str, ...] = (
        *npm_scripts.CONFIGURATION,
        *("jest.config.*", "jest.setup.*", "babel.config.*", ".babelrc*", "**/.swcrc"),
    )
    allowance = 15
    _command = (
        "jest --ci --runInBand --watchman=false --coverage=false --json "
        '--cacheDirectory="$HOME/cache/jest" --outputFile=../{report}'
    )

    def invocation(
        self, project: Project, files: Files, sandbox: Sandbox, limits: Limits
    ) -> Invocation:
        report = f"{secret()}.json"

        def read(execution: Execution) -> Outcome:
            try:
                suites = json.loads(execution.files[report])["testResults"]
                tests = tuple(test for suite in suites for test in numbered(_results(suite)))
            except (LookupError, ValueError, TypeError, AttributeError, RecursionError):
                tests = ()
            unloaded = (test for test in tests if not test.required)
            built = not any(_SYNTAX_ERROR.search(test.message) for test in unloaded)
            return Outcome(execution, tests, built)

        return Invocation(
            f'NO_COLOR=1 CI=true exec {self._command.format(report=report)} "$@"',
            read,
            project.runner_args or tuple(map(self._pattern, project.focus)),
            {} if "package.json" in files else {f"{PROJECT}/package.json": b"{}"},
            fetch=(report,),
        )

    def _pattern(self, path: str) -> str:
        return re.sub(r"[][().+*?^$|{}]", r"\\\g<0>", f"/{path}") + "$"


class Vitest(Jest):
    name = "vitest"
    install = "Give the task `environment: project`, or add vitest under `npm`."
    version = "vitest --version"
    configuration = (
        *npm_scripts.CONFIGURATION,
        *("vitest.*", "vite.config.*", "postcss.config.*", ".postcssrc*"),
    )
    _command = (
        "vitest run --coverage.enabled=false --reporter=default --reporter=json "
        "--outputFile.json=../{report}"
    )

    def _pattern(self, path: str) -> str:
        return path


def _results(suite: Mapping[str, Any]) -> Iterator[Reported]:
    """Of one test file. Where that fails outside its tests, as in `afterAll`, they all do."""
    tests, why = suite["assertionResults"], str(suite.get("message"))
    file = suite["name"].partition(f"/{PROJECT}/")[2]
    is_spoiled = suite["status"] == "failed" and all(test["status"] != "failed" for test in tests)
    if is_spoiled and not tests:
        yield Reported(file, "failed", _brief(why), required=False)
    for test in tests:
        titles = [*test.get("ancestorTitles", ()), test["title"]]
        name = f"{file} > {' '.join(filter(None, titles)).strip()}"
        if test["status"] == "failed":
            yield Reported(name, "failed", _brief("\n".join(test.get("failureMessages") or ())))
        elif is_spoiled:
            yield Reported(name, "failed", _brief(why))
        else:
            yield Reported(name, "passed" if test["status"] == "passed" else "skipped")


def _brief(message: str) -> str:
    """Without its stack, and without jest's advice on configuration."""
    return re.sub(r"(?m)^ +at .*\n?", "", message.rpartition("    Details:\n")[2])
