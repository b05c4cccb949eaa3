"""Tests that run in one process with the solution, under their language's driver."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from proctor._core.errors import BrokenTaskError, SetupError
from proctor._core.grade import Candidate, Failure, Grade, Verdict
from proctor._core.job import Execution, Limits, Sandbox
from proctor._core.proof import Proof, without_secrets
from proctor._core.task import Task
from proctor._core.text import clip, decode
from proctor._languages.language import WAYS_TO_FAIL, Language
from proctor._tasks.checks import TestsCheck, tests_check
from proctor._verifiers.outcome import crashed, limit_hit, with_output
from proctor._verifiers.programs.builder import Builder
from proctor._verifiers.tests.decoy import decoy_of, without_strings
from proctor._verifiers.verifier import Context, Probe, Verifier

# Enough for any report of a failed test, and it bounds the search through a hostile output.
_TAIL = 8192
_SYNTAX_ERROR = re.compile(r"error:? expected|syntax error")
_UNKNOWN_NAME = re.compile(
    r"(?i)declar|undefined|unknown|cannot find|not name|not exist|not be found"
)
_NO_HEADER = re.compile(
    r"fatal error: \S+: No such file|could not import|package [a-z]\S+ does not"
)
# Compiled code needs one of these, or a name of the tests' own, to bend a comparison.
_MEDDLING = r"(?i)\bequals\b[^;]*(?:\{|=>)|operator|\bfn eq\b|assert|#\s*define|\basm"


class GuardedTests(Verifier[TestsCheck]):
    def __init__(self, builder: Builder) -> None:
        self._builder, self._language = builder, builder.language

    def prepare(self, sandbox: Sandbox, tasks: Sequence[Task]) -> Iterator[str]:
        """Gives warnings. With no driver, `tests` run only if one program can follow another."""
        language, task = self._language, next((task for task in tasks if task.tests), None)
        has_driver = language.driver or type(language).with_tests is not Language.with_tests
        if task and language.compile and not has_driver:
            untested = replace(tests_check(task), source="")
            if not self._run(
                untested, language.printing("ok"), Context(task, sandbox, Limits())
            ).passed:
                raise SetupError(
                    f"{task.id} has `tests`, which {language.names[0]} cannot run: its self-test "
                    "does not compile after other code. Use `cases` or `expected`."
                )
        return iter(())

    def probe(self, check: TestsCheck, context: Context) -> Probe:
        return Probe(not check.is_vetted and self._passes_empty(check, context), "guarded")

    def verify(self, check: TestsCheck, answer: Candidate, context: Context, probe: Probe) -> Grade:
        grade = self._builder.explained(self._run(check, answer.code, context))
        is_guarded = grade.passed and probe.isolation == "guarded"
        if is_guarded and self._passes_decoy(check, answer.code, context):
            message = "It also passes tests that expect other values, so it evades the checks"
            return replace(grade, verdict=Verdict.WRONG_ANSWER, message=message, score=0)
        return grade

    def _run(self, check: TestsCheck, code: str, context: Context) -> Grade:
        task, sandbox, limits = context
        proof, tests = Proof(), check.source
        for pattern, replacement in self._language.rewrites.items():
            tests = re.sub(pattern, proof.fill(replacement), tests)
        program = self._language.with_tests(replace(task, tests=tests), code, proof)
        job = self._builder.runnable(program, sandbox, limits)
        if isinstance(job, Grade):
            return job
        execution = sandbox.run(job)
        ended = proof.token.encode() in execution.stdout + execution.stderr
        execution = without_secrets(execution)
        grade = limit_hit(execution, limits) or self._verdict(execution, ended, limits)
        return with_output(grade, execution)

    def _verdict(self, execution: Execution, ended: bool, limits: Limits) -> Grade:
        crash = crashed(execution, limits)
        if crash is None:
            early = Grade(Verdict.RUNTIME_ERROR, "The program exited before the tests ended")
            return Grade(Verdict.PASSED) if ended else early
        output = decode(execution.stdout[-_TAIL:] + b"\n" + execution.stderr[-_TAIL:])
        if found := re.search(self._language.failed_test, output, re.MULTILINE):
            test = clip(" ".join((found.groupdict().get("test") or found[0]).split()), 400)
            return Grade(Verdict.WRONG_ANSWER, f"A test failed: {test}", failure=Failure(test))
        if ended:
            return Grade(Verdict.WRONG_ANSWER, f"The tests ended with status {execution.status}")
        return crash

    def _passes_empty(self, check: TestsCheck, context: Context) -> bool:
        grade = self._builder.explained(self._run(check, self._empty(check), context))
        if grade.verdict is Verdict.COMPILE_ERROR and self._is_malformed(check, grade):
            raise BrokenTaskError(f"The tests cannot load: {grade.message}")
        if (ways := self._language.ways_to_fail) and not context.task.files:
            return grade.passed or not re.search(ways, without_strings(check.source))
        return grade.passed

    def _is_malformed(self, check: TestsCheck, refused: Grade) -> bool:
        """A compiler also refuses sound tests that have no solution to call."""
        if not self._language.compile:
            return not self._language.parses(check.source)
        said = f"{refused.stderr}\n{refused.stdout}"
        is_garbled = _SYNTAX_ERROR.search(said) or not _UNKNOWN_NAME.search(refused.message)
        return bool(
            (is_garbled and not self._language.reads(check.source)) or _NO_HEADER.search(said)
        )

    def _empty(self, check: TestsCheck) -> str:
        function = self._language.empty_function
        names = sorted(self._subjects(check)) if function else ()
        return "".join(f"{function.replace('{name}', name)}\n" for name in names)

    def _subjects(self, check: TestsCheck) -> frozenset[str]:
        """The functions that the tests use and that the solution is asked for."""
        defined = self._language.defined
        asked = {check.entry_point} if check.entry_point else defined(check.reference or "")
        asked = asked or set(re.findall(r"(?<![\w.])[A-Za-z_]\w*+(?=\(|`)", check.prompt))
        used = set(re.findall(r"\w+", check.source)) - defined(check.source)
        return frozenset(name for name in asked & used if not re.match(WAYS_TO_FAIL, name))

    def _passes_decoy(self, check: TestsCheck, code: str, context: Context) -> bool:
        """Whether the code also passes tests that expect other values, as no honest code can."""
        if code == check.reference:
            return False
        asked = self._subjects(check)
        supplied = frozenset(self._language.defined(code) & set(re.findall(r"\w+", check.source)))
        # A second build costs too much to spend on every pass.
        is_built = self._language.compile or self._language.meddling
        if is_built and not self._may_meddle(check, code, supplied - asked):
            return False
        decoy = decoy_of(check.source, (asked or supplied) | {"candidate"}, self._language.negation)

        def passes(program: str | None) -> bool:
            return bool(
                decoy
                and program
                and self._run(replace(check, source=decoy), program, context).passed
            )

        return passes(code) and not passes(check.reference)

    def _may_meddle(self, check: TestsCheck, code: str, unasked: frozenset[str]) -> bool:
        given = set(check.starter.splitlines())
        own = "\n".join(line for line in code.splitlines() if line not in given)
        known = set(re.findall(r"\w+", f"{check.prompt} {check.starter} main Main Solution"))
        ways = filter(None, (_MEDDLING, self._language.meddling))
        return bool(unasked - known) or any(re.search(way, own) for way in ways)
