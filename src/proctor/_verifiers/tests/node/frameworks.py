"""`tests` for jest or vitest: finding the real tool, and reading its results as a grade."""

import re
from collections.abc import Mapping
from dataclasses import replace

from proctor._core.errors import BrokenTaskError, SetupError
from proctor._core.grade import Failure, Grade, Group, Reported, Verdict
from proctor._core.job import Limits, Sandbox
from proctor._core.once import Once
from proctor._core.project import Project, RunnerName
from proctor._core.text import clip
from proctor._verifiers.outcome import how_it_ended, limit_hit, with_output
from proctor._verifiers.project.runners import runner_for
from proctor._verifiers.project.runners.runner import Outcome, Runner
from proctor._verifiers.tests.node.as_project import CONFIGURATION
from proctor._verifiers.tests.node.plan import Plan

_SKIPS = re.compile(r"\.(?:skip|todo|only|runIf)|\b(?:x(?:it|test|describe)|fit|fdescribe)\b")
_NO_PACKAGE = re.compile(r"(?:Cannot find (?:module|package)|Failed to (?:resolve|load)) .*")
_ASSERTION = re.compile(r"(?:\w*Error: )?expect[.(]|\w*Assertion\w*|assert[.(]")


class Frameworks:
    """One instance serves one sandbox."""

    def __init__(self) -> None:
        self._runners: Once[Runner | None] = Once()

    def choose(self, plan: Plan, sandbox: Sandbox) -> RunnerName:
        """The first that the tests can run under and that is here. Raises BrokenTaskError."""
        for name in plan.frameworks:
            if self._runner(name, sandbox):
                return name
        name = plan.frameworks[0]
        raise BrokenTaskError(
            f"The tests need {name}, which is not installed. Give the task or the suite's config "
            f"`environment: {{npm: [{name}]}}`, and run `proctor prepare`."
        )

    def grade(
        self,
        name: RunnerName,
        files: Mapping[str, bytes],
        tests: str,
        sandbox: Sandbox,
        limits: Limits,
        *,
        probing: bool,
    ) -> Grade:
        """A probe, whose solution is empty, raises BrokenTaskError for tests that cannot load."""
        runner = self._runner(name, sandbox)
        assert runner
        outcome = runner.run(Project(name, ("--config", CONFIGURATION)), files, sandbox, limits)
        grade = with_output(_grade(outcome, tests, limits), outcome.execution)
        lacks_package = grade.verdict is Verdict.RUNTIME_ERROR and _NO_PACKAGE.search(grade.message)
        if probing and (lacks_package or not outcome.built):
            raise BrokenTaskError(f"The tests cannot load: {grade.message}")
        return grade

    def _runner(self, name: RunnerName, sandbox: Sandbox) -> Runner | None:
        def prove() -> Runner | None:
            runner = runner_for(Project(name))
            try:
                runner.prepare(sandbox)
            except SetupError as error:
                if "not found" in str(error):
                    return None
                raise BrokenTaskError(str(error)) from error
            return runner

        return self._runners.get(name, prove)


def _grade(outcome: Outcome, source: str, limits: Limits) -> Grade:
    if stopped := limit_hit(outcome.execution, limits, "The solution"):
        return stopped
    may_skip = bool(_SKIPS.search(source))
    tests = [test for test in outcome.tests or () if not (may_skip and test.outcome == "skipped")]
    failed = [test for test in tests if test.outcome != "passed"]
    if not tests:
        ending = how_it_ended(outcome.execution)
        return Grade(Verdict.RUNTIME_ERROR, f"The run {ending} before any test had finished")
    grade = _failure(failed[0], built=outcome.built) if failed else Grade(Verdict.PASSED)
    if len(tests) == 1:
        return grade
    passed = len(tests) - len(failed)
    return replace(
        grade, score=100 * passed / len(tests), groups=(Group("tests", passed, len(tests)),)
    )


def _failure(test: Reported, *, built: bool) -> Grade:
    said = clip(" ".join(test.message.split()), 400) or f"It was {test.outcome}"
    said = said.removeprefix("● Test suite failed to run ")
    test = replace(test, name=test.name.partition(" > ")[2] or test.name)
    if not built:
        return Grade(Verdict.COMPILE_ERROR, said)
    if _ASSERTION.match(said):
        return Grade(
            Verdict.WRONG_ANSWER, f"A test failed: {test.name}. {said}", failure=Failure(test.name)
        )
    return Grade(Verdict.RUNTIME_ERROR, said, failure=Failure(test.name))
