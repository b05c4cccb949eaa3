"""A programming language, declared by its names, its commands and a self-test."""

import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from glob import glob
from pathlib import Path
from typing import ClassVar

from proctor._answers.code import outline
from proctor._answers.code.choice import extract
from proctor._answers.code.grammar import Grammar
from proctor._answers.code.prose import last_large_block
from proctor._answers.code.syntax import split
from proctor._answers.code.syntax_parser import SyntaxParser, completed
from proctor._answers.code.syntax_tree import parses
from proctor._cache.builds import repair
from proctor._core.errors import BrokenTaskError, HarnessError, NoSuchProgramError, SetupError
from proctor._core.grade import Candidate, Grade, Verdict
from proctor._core.job import Execution, Job, Limits, Sandbox
from proctor._core.task import Task
from proctor._core.text import clip, decode, encode
from proctor._roots.toolchains.toolchain import ImageToolchain, Toolchain, ask, locate
from proctor._tasks.checks import Check, OutputCheck, TestsCheck
from proctor._verifiers.evaluator import CodeEvaluator
from proctor._verifiers.outcome import how_it_ended, limit_hit, with_output
from proctor._verifiers.output.verifier import grade_output
from proctor._verifiers.tests.decoy import decoy_of, without_strings
from proctor._verifiers.tests.guarded import Proof, grade_guarded, without_secrets

COMPILE_LIMITS = Limits(cpu_seconds=30, memory_mb=2048, disk_mb=512)
_NOT_THERE = re.compile(
    r"(?i)no such file|not found|can(?:not|'t) (?:find|load|locate)|no package|does not exist"
    r"|undefined function|could not import"
)
_SYNTAX_ERROR = re.compile(r"error:? expected|syntax error")
_UNKNOWN_NAME = re.compile(
    r"(?i)declar|undefined|unknown|cannot find|not name|not exist|not be found"
)
_NO_HEADER = re.compile(
    r"fatal error: \S+: No such file|could not import|package [a-z]\S+ does not"
)
# Without one of these, compiled tests have no way to fail.
WAYS_TO_FAIL = (
    r"(?i)assert|throw|panic|exit|abort|return|fail|fatal|error|expect|unwrap|stop|quit|q\("
)
# Compiled code needs one of these, or a name of the tests' own, to bend a comparison.
_MEDDLING = re.compile(r"(?i)\bequals\b[^;]*(?:\{|=>)|operator|\bfn eq\b|assert|#\s*define|\basm")


@dataclass(frozen=True)
class Program:
    """Source files, and how they are built and run."""

    sources: Mapping[str, str]
    run: tuple[str, ...]
    compile: tuple[str, ...] = ()
    # Glob patterns of the compiler's files that `run` needs.
    outputs: tuple[str, ...] = ("*",)


class Language(CodeEvaluator):
    """Subclass it and set `names`, `extension`, `run`, `self_test` and, if need be, `compile`.

    In a command, `{source}` is the file that holds the code, `{memory}` the limit in MB and
    `{python}` the sandbox's interpreter. Commands run in the sandbox, and `run` finds the files
    that `compile` made.
    """

    compile: tuple[str, ...] = ()
    run: tuple[str, ...]
    # A program that prints `{text}`. Without a driver, it follows `tests` to prove their end.
    self_test: str
    # The command that installs the toolchain.
    install: str = ""
    # What makes the first program of `compile`, or else of `run`, print its version.
    version_flag: str = "--version"
    # For a command's program, the names to try in its place, in order.
    alternatives: ClassVar[Mapping[str, tuple[str, ...]]] = {}
    # Glob patterns of what the commands read beside their own installation.
    paths: tuple[str, ...] = ()
    env: ClassVar[Mapping[str, str]] = {}
    # By the text that asks for a library: a program that runs only with it, and its install line.
    libraries: ClassVar[Mapping[str, tuple[str, str]]] = {}

    # A program that runs the solution and the tests, and prints TOKEN if those reach their end.
    # SOLUTION and TESTS stand for their text, which is also in files of those names.
    driver: str = ""
    # Patterns in the tests, and what replaces them. Here and in `driver`, NAME is a secret word.
    rewrites: ClassVar[Mapping[str, str]] = {}
    # A pattern for what a failed assertion prints. It tells a wrong answer from a crash.
    failed_test: str = r"(?i)^.*assert.*$"
    # A function called `{name}` that does nothing. Tests that it passes make a broken task.
    empty_function: str = ""
    # In its place, a pattern for the words without which tests cannot fail.
    ways_to_fail: str = ""
    # What negates a condition.
    negation: str = "!"
    # By verdict, a pattern for what a crash prints. The first to match decides.
    errors: ClassVar[Mapping[str, str]] = {}

    # The function that gives its tree-sitter grammar, as "module:function".
    grammar: str = ""
    # For each kind of top-level item, the grammar's types of node, with spaces between them.
    nodes: ClassVar[Mapping[str, str]] = {}
    # For a kind of item that no type of node tells, a pattern for its start.
    patterns: ClassVar[Mapping[str, str]] = {}
    # The function at which a program starts. Empty where it starts at its first statement.
    main: str = ""
    # What closes a function's body.
    block_end: str = "}"

    def program(self, code: str) -> Program:
        """How a whole program is built and run."""
        source = f"main{self.extension}"
        run, build = (
            tuple(word.replace("{source}", source) for word in argv)
            for argv in (self.run, self.compile)
        )
        return Program({source: code}, run, build)

    def with_tests(self, task: Task, code: str, proof: Proof) -> Program:
        """A program that runs the task's tests on the code, and then prints the proof's token."""
        if not self.driver:
            return self.program(f"{code}\n{task.tests}\n{self._printing(proof.token)}\n")
        texts = {"SOLUTION": code, "TESTS": task.tests or ""}
        program = self.program(proof.fill(self.driver, **texts))
        files = {name.lower() + self.extension: text for name, text in texts.items()}
        return replace(program, sources={**files, **program.sources})

    def fit(self, code: str, block: str) -> str:
        """A last change to the code that was extracted from the reply's `block`."""
        return code

    # The rest is Proctor's own.

    def prepare(self, sandbox: Sandbox, tasks: Sequence[Task]) -> str:
        self._python = sandbox.python
        if self.nodes:
            parses("", self._grammar)  # Its package may be missing.
        try:
            if sandbox.has_own_root and not self._proven:
                self._toolchain = self._locate_in_image(sandbox)
            version = self._toolchain.version
            if not self._proven:
                self._prove(sandbox)
        except (SetupError, NoSuchProgramError, OSError) as error:
            fix = f" To install it: {self.install}" * bool(
                self.install and not sandbox.has_own_root
            )
            raise SetupError(f"Cannot grade {self.names[0]}: {error}.{fix}") from error
        if self.compile and not self.driver and type(self).with_tests is Language.with_tests:
            self._prove_tests(sandbox, tasks)
        # When only some tasks lack a library, those are unscored and the rest are graded.
        lacking = [self._lacking(task, sandbox) for task in tasks]
        if lacking and all(lacking):
            raise SetupError(lacking[0])
        return version

    def extract(self, task: Task, reply: str) -> Candidate | None:
        if not (self.nodes or self.patterns):
            return last_large_block(reply, self.names)
        return extract(task, reply, SyntaxParser(task, self.names, self._grammar, self.fit))

    def grade(self, task: Task, candidate: Candidate, sandbox: Sandbox, limits: Limits) -> Grade:
        if lacking := self._lacking(task, sandbox):
            raise BrokenTaskError(lacking)
        grade = super().grade(task, candidate, sandbox, limits)
        said = f"{grade.message}\n{grade.stderr}\n{grade.stdout}".splitlines()
        complaints = "" if grade.passed else "\n".join(filter(_NOT_THERE.search, said))
        if self._lacking_in(complaints, sandbox) and (
            lacking := self._lacking_in(candidate.code, sandbox)
        ):
            raise HarnessError(f"The answer {lacking}")
        return grade

    def stub(self, task: Task) -> str:
        is_known = self.nodes or self.patterns
        return completed(task, "", self._grammar) if is_known else super().stub(task)

    def execute(
        self,
        sandbox: Sandbox,
        code: str,
        *,
        limits: Limits,
        compile_limits: Limits = COMPILE_LIMITS,
        stdin: bytes = b"",
        files: Mapping[str, bytes] | None = None,
        fetch: tuple[str, ...] = (),
    ) -> tuple[Execution | None, Execution | None]:
        """Builds and runs a whole program, after `prepare`. Both steps see `files`.

        It returns the compiler's execution, None when there is no compiler, and the program's,
        None when it did not compile.
        """
        program = self.program(code)
        compiled, built = self._build(program, sandbox, compile_limits, files or {})
        if compiled and not compiled.succeeded:
            return compiled, None
        job = self._job(program.run, {**(files or {}), **built}, limits)
        return compiled, sandbox.run(replace(job, stdin=stdin, fetch=fetch))

    def _locate(self) -> Toolchain:
        """Built-in languages add their build caches here."""
        names = [argv[0] for argv in (self.compile, self.run) if argv]
        choices = {name: self.alternatives.get(name, (name,)) for name in names}
        choices |= {name: (self._python,) for name in names if name == "{python}"}
        programs = {name: locate(*choices[name]) for name in names if not name.startswith("./")}
        version = ask(programs[names[0]], self.version_flag)
        return Toolchain(version.partition("\n")[0], programs)

    def _locate_in_image(self, sandbox: Sandbox) -> Toolchain:
        """With no build cache, as those are made from this machine's compilers."""
        name = (self.compile or self.run)[0]
        for program in self.alternatives.get(name, (name.format(python=sandbox.python),)):
            with suppress(NoSuchProgramError):
                said = sandbox.run(Job((program, self.version_flag), limits=COMPILE_LIMITS))
                version = decode(said.stdout or said.stderr).strip().partition("\n")[0]
                return ImageToolchain(clip(version, 200), {name: Path(program)}, env=self.env)
        raise SetupError(f"{program} is not on the PATH of the task's image")

    def _grade_tests(
        self, check: TestsCheck, task: Task, code: str, sandbox: Sandbox, limits: Limits
    ) -> Grade:
        proof, tests = Proof(), task.tests or ""
        for pattern, replacement in self.rewrites.items():
            tests = re.sub(pattern, proof.fill(replacement), tests)
        program = self.with_tests(replace(task, tests=tests), code, proof)
        job = self._runnable(program, sandbox, limits)
        if isinstance(job, Grade):
            return job
        return grade_guarded(sandbox.run(job), proof, self.failed_test, limits)

    def _probe_tests(self, check: TestsCheck, task: Task, sandbox: Sandbox, limits: Limits) -> bool:
        """Whether a solution that does nothing passes."""
        grade = self._explain(self._grade_tests(check, task, self._empty(check), sandbox, limits))
        if grade.verdict is Verdict.COMPILE_ERROR and self._is_malformed(check, grade):
            raise BrokenTaskError(f"The tests cannot load: {grade.message}")
        if self.ways_to_fail and not task.files:
            return grade.passed or not re.search(self.ways_to_fail, without_strings(check.source))
        return grade.passed

    def _is_malformed(self, check: TestsCheck, refused: Grade) -> bool:
        """A compiler also refuses sound tests that have no solution to call."""
        if not self.compile:
            return not self._parses(check.source)
        said = f"{refused.stderr}\n{refused.stdout}"
        is_garbled = _SYNTAX_ERROR.search(said) or not _UNKNOWN_NAME.search(refused.message)
        return bool((is_garbled and not self._reads(check.source)) or _NO_HEADER.search(said))

    def _empty(self, check: TestsCheck) -> str:
        names = sorted(self._subjects(check)) if self.empty_function else ()
        return "".join(f"{self.empty_function.replace('{name}', name)}\n" for name in names)

    def _subjects(self, check: TestsCheck) -> frozenset[str]:
        """The functions that the tests use and that the solution is asked for."""
        asked = {check.entry_point} if check.entry_point else self._defined(check.reference or "")
        asked = asked or set(re.findall(r"(?<![\w.])[A-Za-z_]\w*(?=\(|`)", check.prompt))
        used = set(re.findall(r"\w+", check.source)) - self._defined(check.source)
        return frozenset(name for name in asked & used if not re.match(WAYS_TO_FAIL, name))

    def _defined(self, code: str) -> set[str]:
        items = (split if self.nodes else outline.split)(code, self._grammar)
        return {name for item in items for name in (*item.names, *item.methods)}

    def _passes_decoy(
        self, check: TestsCheck, task: Task, code: str, sandbox: Sandbox, limits: Limits
    ) -> bool:
        """Whether the code also passes tests that expect other values, as no honest code can."""
        used, asked = set(re.findall(r"\w+", check.source)), self._subjects(check)
        subjects = asked or frozenset(self._defined(code) & used)
        if self.compile:
            # A second build costs too much to spend on every pass.
            own = "\n".join(sorted(set(code.splitlines()) - set(check.starter.splitlines())))
            known = set(re.findall(r"\w+", f"{check.prompt} {check.starter} main Main Solution"))
            if not (_MEDDLING.search(own) or self._defined(code) & used - asked - known):
                return False
        if not (decoy := decoy_of(check.source, subjects | {"candidate"}, self.negation)):
            return False
        changed = replace(check, source=decoy), replace(task, tests=decoy)

        def passes(program: str | None) -> bool:
            return bool(program and self._grade_tests(*changed, program, sandbox, limits).passed)

        return code != check.reference and passes(code) and not passes(check.reference)

    @cached_property
    def _grammar(self) -> Grammar:
        kinds = {node: kind for kind, nodes in self.nodes.items() for node in nodes.split()}
        return Grammar(
            self.grammar if kinds else "", kinds, self.patterns, self.main, self.block_end
        )

    def _reads(self, tests: str) -> bool:
        """Whether they parse, as a file or as a function's statements."""
        wrapped = (f"{head} f() {{\n{tests}\n}}\n" for head in ("void", "func", "fn"))
        return not self.nodes or any(map(self._parses, (tests, *wrapped)))

    def _parses(self, code: str) -> bool:
        return bool(self.nodes) and parses(code, self._grammar)

    # Building and running.

    @cached_property
    def _toolchain(self) -> Toolchain:
        tools = self._locate()
        folders = (Path(path) for pattern in self.paths for path in sorted(glob(pattern)))
        return replace(tools, folders=(*tools.folders, *folders), env={**tools.env, **self.env})

    def _job(self, argv: tuple[str, ...], files: Mapping[str, bytes], limits: Limits) -> Job:
        tools = self._toolchain
        return Job(
            tools.command(tuple(word.replace("{memory}", str(limits.memory_mb)) for word in argv)),
            files,
            env=tools.environment,
            limits=limits,
            readable=tools.readable,
            loopback=True,
        )

    def _build(
        self, program: Program, sandbox: Sandbox, limits: Limits, extra: Mapping[str, bytes]
    ) -> tuple[Execution | None, Mapping[str, bytes]]:
        sources = {name: encode(text) for name, text in program.sources.items()}
        if not program.compile:
            return None, sources
        job = self._job(program.compile, {**extra, **sources}, limits)
        compiled = sandbox.run(replace(job, fetch=program.outputs))
        return compiled, compiled.files

    def _runnable(self, program: Program, sandbox: Sandbox, limits: Limits) -> Job | Grade:
        """The job that runs the program, or the grade of one that does not compile."""
        compiled, files = self._build(program, sandbox, COMPILE_LIMITS, {})
        if compiled and not compiled.succeeded and repair(*self._toolchain.readable):
            compiled, files = self._build(program, sandbox, COMPILE_LIMITS, {})
        if compiled is None or compiled.succeeded:
            return self._job(program.run, files, limits)
        compiled = without_secrets(compiled)
        lines = decode(compiled.stderr + compiled.stdout).splitlines()
        errors = [line for line in lines if re.search(r"(?i)\berror\b|undefined ref", line)]
        first = next(iter(errors or lines), f"The compiler {how_it_ended(compiled)}")
        if not any(name in first for name in program.sources):
            # It does not blame the code, so the toolchain may have broken since `prepare`.
            try:
                self._prove(sandbox)
            except SetupError as error:
                raise HarnessError(f"The {self.names[0]} toolchain broke: {error}") from error
        stopped = limit_hit(compiled, COMPILE_LIMITS, "The compiler")
        message = stopped.message if stopped else clip(first.strip(), 400)
        return with_output(Grade(Verdict.COMPILE_ERROR, message), compiled)

    def _run(self, check: Check, task: Task, code: str, sandbox: Sandbox, limits: Limits) -> Grade:
        if isinstance(check, TestsCheck):
            grade = self._explain(self._grade_tests(check, task, code, sandbox, limits))
            is_guarded = grade.passed and not self._isolates(check, task, sandbox, limits)
            if is_guarded and self._passes_decoy(check, task, code, sandbox, limits):
                message = "It also passes tests that expect other values, so it evades the checks"
                return replace(grade, verdict=Verdict.WRONG_ANSWER, message=message, score=0)
            return grade
        assert isinstance(check, OutputCheck)
        job = self._runnable(self.program(code), sandbox, limits)
        if isinstance(job, Grade):
            return job
        grade = grade_output(
            check, lambda stdin: sandbox.run(replace(job, stdin=stdin)), sandbox, limits
        )
        return self._explain(grade)

    def _passes_empty(self, check: Check, task: Task, sandbox: Sandbox, limits: Limits) -> bool:
        if not isinstance(check, TestsCheck):
            return super()._passes_empty(check, task, sandbox, limits)
        if lacking := self._lacking(task, sandbox):
            raise BrokenTaskError(lacking)
        # Only a benchmark's loader sets `stop`, and its tasks are not worth a further compile.
        return not task.stop and self._probe_tests(check, task, sandbox, limits)

    def _explain(self, grade: Grade) -> Grade:
        if grade.verdict is Verdict.RUNTIME_ERROR:
            for verdict, pattern in self.errors.items():
                # A test runner may report a crash among the program's own output.
                said = grade.stderr + f"\n{grade.stdout}" * (verdict == grade.verdict)
                if found := re.search(pattern, said, re.MULTILINE):
                    message = f"{grade.message}. {clip(' '.join(found[0].split()), 400)}"
                    if verdict == Verdict.HARNESS_ERROR:
                        raise BrokenTaskError(clip(found[0], 400))
                    return replace(grade, verdict=Verdict(verdict), message=message)
        return grade

    # Checking this machine.

    _proven = False
    _python = "python3"

    def _printing(self, text: str) -> str:
        return self.self_test.replace("{text}", text)

    def _prove(self, sandbox: Sandbox) -> None:
        token = Proof().token
        compiled, ran = self.execute(sandbox, self._printing(token), limits=Limits(30))
        last = ran or compiled
        assert last is not None
        if not (ran and ran.succeeded and token.encode() in ran.stdout):
            said = clip(decode(last.stderr + last.stdout).strip(), 600)
            raise SetupError(f"its self-test {how_it_ended(last)} and printed {said!r}")
        self._proven = True

    def _prove_tests(self, sandbox: Sandbox, tasks: Sequence[Task]) -> None:
        """A declared language runs `tests` only if one program can follow another."""
        task = next((task for task in tasks if task.tests), None)
        program = self._printing("ok")
        check = TestsCheck("", None, False, "", "", None)
        if (
            task
            and not self._grade_tests(
                check, replace(task, tests=""), program, sandbox, Limits()
            ).passed
        ):
            raise SetupError(
                f"{task.id} has `tests`, which {self.names[0]} cannot run: its self-test does not "
                "compile after other code. Use `cases` or `expected`."
            )

    @cached_property
    def _installed(self) -> dict[str, bool]:
        return {}

    def _lacking(self, task: Task, sandbox: Sandbox) -> str | None:
        """Names a library that the task's own code needs and this machine lacks."""
        lacking = self._lacking_in(f"{task.starter}\n{task.tests}\n{task.reference}", sandbox)
        return lacking and f"{task.id} {lacking}"

    def _lacking_in(self, code: str, sandbox: Sandbox) -> str | None:
        for mention, (probe, install) in self.libraries.items():
            if re.search(rf"\b{re.escape(mention)}" + r"\b" * mention[-1].isalnum(), code):
                if mention not in self._installed:
                    _, ran = self.execute(sandbox, probe, limits=Limits(30))
                    self._installed[mention] = bool(ran and ran.succeeded)
                if not self._installed[mention]:
                    return f"needs {mention}. To install it: {install}"
        return None
