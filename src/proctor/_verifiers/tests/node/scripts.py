"""Running JavaScript tests: the plain run, and the run apart."""

import json
from dataclasses import dataclass, replace

from proctor._core.grade import Failure, Grade
from proctor._core.job import Execution, Job, Limits, Sandbox
from proctor._core.proof import secret
from proctor._core.text import encode
from proctor._languages.node_source import is_module, resource
from proctor._verifiers.harness import stopped, tests_grade
from proctor._verifiers.outcome import with_output
from proctor._verifiers.tests.node.plan import Plan

_HARNESS = ("run.cjs", "serve.cjs", "solution.cjs", "channel.cjs", "reporter.cjs")


@dataclass(frozen=True)
class Scripts:
    """A solution and its tests, as JavaScript."""

    code: str
    tests: str
    plan: Plan
    entry_point: str | None
    # A job that starts Node.js with no script.
    node: Job

    def run_plain(self, sandbox: Sandbox, limits: Limits, *, probing: bool = False) -> Grade:
        proof = secret()
        execution = sandbox.run(self._tests_job(limits, proof, self._solution, probing))
        return with_output(_grade(execution, proof, limits), execution)

    def run_apart(self, sandbox: Sandbox, limits: Limits, *, strict: bool = False) -> Grade:
        """`strict` takes nothing but data from the solution."""
        arguments = ("serve.cjs", *self._solution, self.entry_point or "", "strict" * strict)
        solution, tests = sandbox.run_pair(
            self._job(arguments, self._solution, limits),
            self._tests_job(limits, "apart", {}, False),
        )
        return stopped(solution, limits) or _grade(tests, "apart", limits)

    @property
    def _solution(self) -> dict[str, str]:
        return {_file_name("main", self.code): self.code}

    def _tests_job(
        self, limits: Limits, proof: str, solution: dict[str, str], probing: bool
    ) -> Job:
        name = _file_name("tests", self.tests)
        told = {
            "tests": name,
            "solution": next(iter(solution), None),
            "entryPoint": self.entry_point,
            "usesRunner": self.plan.uses_runner,
            "fromRunner": self.plan.from_runner,
            "proof": proof,
            "probing": probing,
            **{key: getattr(self.plan, key) for key in ("wanted", "own", "protected", "packages")},
        }
        reporter = ("--test-reporter=./reporter.cjs",) * self.plan.uses_runner
        files = {**solution, name: self.tests, "plan.json": json.dumps(told)}
        return self._job((*reporter, "run.cjs"), files, limits)

    def _job(self, arguments: tuple[str, ...], files: dict[str, str], limits: Limits) -> Job:
        texts = {name: resource(name) for name in _HARNESS} | files
        encoded = {name: encode(text) for name, text in texts.items()}
        return replace(self.node, argv=(*self.node.argv, *arguments), files=encoded, limits=limits)


def _file_name(stem: str, code: str) -> str:
    return f"{stem}.{'mjs' if is_module(code) else 'cjs'}"


def _grade(execution: Execution, proof: str, limits: Limits) -> Grade:
    grade, report = tests_grade(execution, proof, limits)
    if "test" not in report:
        return grade
    return replace(
        grade, failure=Failure(report["test"], report.get("expected"), report.get("actual"))
    )
