"""Building and running a declared language's programs, and proving its toolchain."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace

from proctor._cache.builds import repair
from proctor._core.errors import BrokenTaskError, HarnessError, NoSuchProgramError, SetupError
from proctor._core.grade import Grade, Verdict
from proctor._core.job import Execution, Job, Limits, Sandbox
from proctor._core.proof import secret, without_secrets
from proctor._core.task import Task
from proctor._core.text import clip, decode, encode
from proctor._languages.language import COMPILE_LIMITS, Language, Program
from proctor._tasks.checks import OutputCheck
from proctor._verifiers.outcome import how_it_ended, limit_hit, with_output
from proctor._verifiers.output.verifier import grade_output

_NOT_THERE = re.compile(
    r"(?i)no such file|not found|can(?:not|'t) (?:find|load|locate)|no package|does not exist"
    r"|undefined function|could not import"
)


class Builder:
    def __init__(self, language: Language) -> None:
        self.language = language
        self._is_proven = False
        self._installed: dict[str, bool] = {}

    def prepare(self, sandbox: Sandbox, tasks: Sequence[Task]) -> str:
        language = self.language
        if not self._is_proven:
            language.parses("")  # Its grammar's package may be missing.
            try:
                language.find_toolchain(sandbox)
                self._prove(sandbox)
            except (SetupError, NoSuchProgramError, OSError) as error:
                can_install = bool(language.install and not sandbox.root.image)
                fix = f" To install it: {language.install}" * can_install
                raise SetupError(f"Cannot grade {language.names[0]}: {error}.{fix}") from error
        # When only some tasks lack a library, those are unscored and the rest are graded.
        lacking = [self.lacking(task, sandbox) for task in tasks]
        if lacking and all(lacking):
            raise SetupError(lacking[0])
        return language.toolchain.version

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
        program = self.language.program(code)
        compiled, built = self._build(program, sandbox, compile_limits, files or {})
        if compiled and not compiled.succeeded:
            return compiled, None
        job = self.job(program.run, {**(files or {}), **built}, limits)
        return compiled, sandbox.run(replace(job, stdin=stdin, fetch=fetch))

    def grade_program(
        self, check: OutputCheck, code: str, sandbox: Sandbox, limits: Limits
    ) -> Grade:
        job = self.runnable(self.language.program(code), sandbox, limits)
        if isinstance(job, Grade):
            return job
        grade = grade_output(
            check, lambda stdin: sandbox.run(replace(job, stdin=stdin)), sandbox, limits
        )
        return self.explained(grade)

    def job(self, argv: tuple[str, ...], files: Mapping[str, bytes], limits: Limits) -> Job:
        tools = self.language.toolchain
        return Job(
            tools.command(tuple(word.replace("{memory}", str(limits.memory_mb)) for word in argv)),
            files,
            env=tools.environment,
            limits=limits,
            readable=tools.readable,
            loopback=True,
            links=self.language.links(files),
        )

    def runnable(self, program: Program, sandbox: Sandbox, limits: Limits) -> Job | Grade:
        """The job that runs the program, or the grade of one that does not compile."""
        compiled, files = self._build(program, sandbox, COMPILE_LIMITS, {})
        if compiled and not compiled.succeeded and repair(*self.language.toolchain.readable):
            compiled, files = self._build(program, sandbox, COMPILE_LIMITS, {})
        if compiled is None or compiled.succeeded:
            return self.job(program.run, files, limits)
        compiled = without_secrets(compiled)
        lines = decode(compiled.stderr + compiled.stdout).splitlines()
        errors = [line for line in lines if re.search(r"(?i)\berror\b|undefined ref", line)]
        first = next(iter(errors or lines), f"The compiler {how_it_ended(compiled)}")
        if not any(name in first for name in program.sources):
            # It does not blame the code, so the toolchain may have broken since `prepare`.
            try:
                self._prove(sandbox)
            except SetupError as error:
                name = self.language.names[0]
                raise HarnessError(f"The {name} toolchain broke: {error}") from error
        stopped = limit_hit(compiled, COMPILE_LIMITS, "The compiler")
        message = stopped.message if stopped else clip(first.strip(), 400)
        return with_output(Grade(Verdict.COMPILE_ERROR, message), compiled)

    def explained(self, grade: Grade) -> Grade:
        """With the kind and the cause of a crash, from what it printed."""
        if grade.verdict is Verdict.RUNTIME_ERROR:
            for verdict, pattern in self.language.errors.items():
                # A test runner may report a crash among the program's own output.
                said = grade.stderr + f"\n{grade.stdout}" * (verdict == grade.verdict)
                if found := re.search(pattern, said, re.MULTILINE):
                    message = f"{grade.message}. {clip(' '.join(found[0].split()), 400)}"
                    if verdict == Verdict.HARNESS_ERROR:
                        raise BrokenTaskError(clip(found[0], 400))
                    return replace(grade, verdict=Verdict(verdict), message=message)
        return grade

    def lacking(self, task: Task, sandbox: Sandbox) -> str | None:
        """Names a library that the task's own code needs and this machine lacks."""
        lacking = self._lacking_in(f"{task.starter}\n{task.tests}\n{task.reference}", sandbox)
        return lacking and f"{task.id} {lacking}"

    def check_libraries(self, code: str, failed: Grade, sandbox: Sandbox) -> None:
        """Raises HarnessError if the toolchain says that a library of the answer's is missing."""
        said = f"{failed.message}\n{failed.stderr}\n{failed.stdout}".splitlines()
        is_missed = self._lacking_in("\n".join(filter(_NOT_THERE.search, said)), sandbox)
        if is_missed and (lacking := self._lacking_in(code, sandbox)):
            raise HarnessError(f"The answer {lacking}")

    def _build(
        self, program: Program, sandbox: Sandbox, limits: Limits, extra: Mapping[str, bytes]
    ) -> tuple[Execution | None, Mapping[str, bytes]]:
        sources = {name: encode(text) for name, text in program.sources.items()}
        if not program.compile:
            return None, sources
        job = self.job(program.compile, {**extra, **sources}, limits)
        compiled = self.language.compiled(sandbox.run(replace(job, fetch=program.outputs)))
        return compiled, compiled.files

    def _prove(self, sandbox: Sandbox) -> None:
        token = secret()
        compiled, ran = self.execute(sandbox, self.language.printing(token), limits=Limits(30))
        last = ran or compiled
        assert last is not None
        if not (ran and ran.succeeded and token.encode() in ran.stdout):
            said = clip(decode(last.stderr + last.stdout).strip(), 600)
            raise SetupError(f"its self-test {how_it_ended(last)} and printed {said!r}")
        self._is_proven = True

    def _lacking_in(self, code: str, sandbox: Sandbox) -> str | None:
        for mention, (probe, install) in self.language.libraries.items():
            if re.search(rf"\b{re.escape(mention)}" + r"\b" * mention[-1].isalnum(), code):
                if mention not in self._installed:
                    _, ran = self.execute(sandbox, probe, limits=Limits(30))
                    self._installed[mention] = bool(ran and ran.succeeded)
                if not self._installed[mention]:
                    return f"needs {mention}. To install it: {install}"
        return None
