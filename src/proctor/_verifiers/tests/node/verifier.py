"""JavaScript's and TypeScript's tests: as a script, under `node:test`, or under jest or vitest."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING

from proctor._core.errors import BrokenTaskError
from proctor._core.grade import Candidate, Grade
from proctor._core.job import Limits, Sandbox
from proctor._core.task import Task
from proctor._core.text import decode, encode
from proctor._languages.language import Language
from proctor._languages.typescript import TypeScript
from proctor._tasks.checks import TestsCheck, tests_check
from proctor._trees.trees import read_tree
from proctor._verifiers.harness import relaxed, with_run_apart
from proctor._verifiers.programs.evaluator import LanguageEvaluator
from proctor._verifiers.tests.guarded import GuardedTests
from proctor._verifiers.tests.node.as_project import Sources, project_files
from proctor._verifiers.tests.node.plan import Plan, plan_tests
from proctor._verifiers.tests.node.scripts import Scripts
from proctor._verifiers.verifier import Context, Probe

if TYPE_CHECKING:
    from proctor._verifiers.tests.node.frameworks import Frameworks

# Planning every task of a benchmark would delay the first request.
_FRAMEWORK_SIGNS = re.compile(r"\b(?:expect|jest|vitest|vi|each|beforeAll|afterAll)\b")


class NodeEvaluator(LanguageEvaluator):
    def __init__(self, language: Language) -> None:
        super().__init__(language)
        self._tests = NodeTests(self.builder)


class NodeTests(GuardedTests):
    def prepare(self, sandbox: Sandbox, tasks: Sequence[Task]) -> Iterator[str]:
        for check in (tests_check(task) for task in tasks if task.tests):
            try:
                if _FRAMEWORK_SIGNS.search(check.source) and self._plan(check).frameworks:
                    self._frameworks.choose(self._plan(check), sandbox)
            except BrokenTaskError as error:
                yield f"some tasks will be unscored. {error}"

    def probe(self, check: TestsCheck, context: Context) -> Probe:
        probe = super().probe(check, context)
        return (
            replace(probe, isolation="isolated") if self._can_run_apart(check, context) else probe
        )

    def verify(self, check: TestsCheck, answer: Candidate, context: Context, probe: Probe) -> Grade:
        if probe.isolation == "guarded":
            return super().verify(check, answer, context, probe)
        _, sandbox, limits = context
        if isinstance(scripts := self._scripts(check, answer.code, sandbox), Grade):
            return scripts
        if (grade := scripts.run_plain(sandbox, limits)).passed:
            grade = with_run_apart(grade, scripts.run_apart(sandbox, relaxed(limits)))
        return self._builder.explained(grade)

    def _run(
        self, check: TestsCheck, code: str, context: Context, *, probing: bool = False
    ) -> Grade:
        (task, sandbox, limits), plan = context, self._plan(check)
        if not plan.frameworks:
            if isinstance(scripts := self._scripts(check, code, sandbox), Grade):
                return scripts
            return scripts.run_plain(sandbox, limits, probing=probing)
        name = self._frameworks.choose(plan, sandbox)
        sources: Sources | Grade = Sources(code, check.source, self._language.extension)
        # vitest reads TypeScript itself, and checks no types.
        if name != "vitest":
            sources = self._as_javascript(code, check.source, sandbox, ("--module", "preserve"))
        if isinstance(sources, Grade):
            return sources
        files = project_files(name, sources, plan, check.entry_point, read_tree(task.files))
        return self._frameworks.grade(name, files, check.source, sandbox, limits, probing=probing)

    def _passes_empty(self, check: TestsCheck, context: Context) -> bool:
        return self._run(check, self._empty(check), context, probing=True).passed

    def _can_run_apart(self, check: TestsCheck, context: Context) -> bool:
        (_, sandbox, limits), plan = context, self._plan(check)
        if not plan.keeps_to_itself or plan.leaves_no_doubt or not check.reference:
            return plan.keeps_to_itself and plan.leaves_no_doubt
        scripts = self._scripts(check, check.reference, sandbox)
        return (
            isinstance(scripts, Scripts) and scripts.run_apart(sandbox, limits, strict=True).passed
        )

    def _plan(self, check: TestsCheck) -> Plan:
        return plan_tests(check, self._language.syntax)

    def _scripts(self, check: TestsCheck, code: str, sandbox: Sandbox) -> Scripts | Grade:
        plan = self._plan(check)
        if isinstance(sources := self._as_javascript(code, plan.source, sandbox), Grade):
            return sources
        node = self._builder.job(self._language.run, {"both": encode(code + plan.source)}, Limits())
        return Scripts(sources.code, sources.tests, plan, check.entry_point, node)

    def _as_javascript(
        self, code: str, tests: str, sandbox: Sandbox, system: tuple[str, ...] = ()
    ) -> Sources | Grade:
        if not isinstance(self._language, TypeScript):
            return Sources(code, tests, ".js")
        # Only the solution is checked: a type error in the tests is not the model's.
        sources = {"main.ts": code, "tests.ts": f"// @ts-nocheck\n{tests}"}
        job = self._builder.runnable(self._language.checked(sources, system), sandbox, Limits())
        if not isinstance(job, Grade):
            return Sources(decode(job.files["main.js"]), decode(job.files["tests.js"]), ".js")
        if job.message.startswith("tests.ts("):
            raise BrokenTaskError(f"The tests cannot load: {job.message}")
        return job

    @cached_property
    def _frameworks(self) -> "Frameworks":
        from proctor._verifiers.tests.node.frameworks import Frameworks

        return Frameworks()
