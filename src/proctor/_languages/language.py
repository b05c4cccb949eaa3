"""A programming language, declared by its names, its commands and a self-test."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from glob import glob
from pathlib import Path
from typing import ClassVar, Literal

from proctor._answers.code import outline
from proctor._answers.code.choice import extract
from proctor._answers.code.grammar import Grammar
from proctor._answers.code.prose import last_large_block
from proctor._answers.code.syntax import split
from proctor._answers.code.syntax_parser import SyntaxParser, completed
from proctor._answers.code.syntax_tree import parses
from proctor._core.errors import NoSuchProgramError, SetupError
from proctor._core.grade import Candidate
from proctor._core.job import Execution, Job, Limits, Sandbox
from proctor._core.proof import Proof
from proctor._core.task import Task
from proctor._core.text import clip, decode
from proctor._roots.toolchains.toolchain import ImageToolchain, Toolchain, ask, locate

COMPILE_LIMITS = Limits(cpu_seconds=30, memory_mb=2048, disk_mb=512)
# Without one of these, compiled tests have no way to fail.
WAYS_TO_FAIL = (
    r"(?i)assert|throw|panic|exit|abort|return|fail|fatal|error|expect|unwrap|stop|quit|q\("
)


@dataclass(frozen=True)
class Program:
    """Source files, and how they are built and run."""

    sources: Mapping[str, str]
    run: tuple[str, ...]
    compile: tuple[str, ...] = ()
    # Glob patterns of the compiler's files that `run` needs.
    outputs: tuple[str, ...] = ("*",)


class Language:
    """Subclass it and set `names`, `extension`, `run`, `self_test` and, if need be, `compile`.

    In a command, `{source}` is the file that holds the code, `{memory}` the limit in MB and
    `{python}` the sandbox's interpreter. Commands run in the sandbox, and `run` finds the files
    that `compile` made.
    """

    # The language's name, then its aliases and fence labels, in lower case.
    names: tuple[str, ...]
    # With the dot.
    extension: str
    # A pattern for what gives the language away in a task's tests or prompt.
    signs: str = ""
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

    # A pattern for the error that names a missing package, and a program that loads `{name}`.
    missing_package: tuple[str, str] | None = None

    # Proctor's own harness for its tests, in place of a driver.
    harness: Literal["python", "node"] | None = None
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
            return self.program(f"{code}\n{task.tests}\n{self.printing(proof.token)}\n")
        texts = {"SOLUTION": code, "TESTS": task.tests or ""}
        program = self.program(proof.fill(self.driver, **texts))
        files = {name.lower() + self.extension: text for name, text in texts.items()}
        return replace(program, sources={**files, **program.sources})

    def fit(self, code: str, block: str) -> str:
        """A last change to the code that was extracted from the reply's `block`."""
        return code

    # The rest is for Proctor's own languages and verifiers.

    # A pattern for a compiled language's own ways to bend a comparison, such as reflection.
    meddling = ""

    def takes(self, task: Task) -> bool:
        return True

    def printing(self, text: str) -> str:
        return self.self_test.replace("{text}", text)

    def links(self, files: Mapping[str, bytes]) -> Mapping[str, str]:
        """What a job with these files needs beside them."""
        return {}

    def compiled(self, execution: Execution) -> Execution:
        """The compiler's run, without complaints that do not count."""
        return execution

    def extract(self, task: Task, reply: str) -> Candidate | None:
        if not (self.nodes or self.patterns):
            return last_large_block(reply, self.names)
        return extract(task, reply, SyntaxParser(task, self.names, self.syntax, self.fit))

    def stub(self, task: Task) -> str:
        is_known = self.nodes or self.patterns
        return completed(task, "", self.syntax) if is_known else task.starter + task.closing

    @cached_property
    def syntax(self) -> Grammar:
        kinds = {node: kind for kind, nodes in self.nodes.items() for node in nodes.split()}
        loader = self.grammar if kinds else ""
        return Grammar(loader, kinds, self.patterns, self.main, self.block_end)

    def parses(self, code: str) -> bool:
        return bool(self.nodes) and parses(code, self.syntax)

    def reads(self, tests: str) -> bool:
        """Whether they parse, as a file or as a function's statements."""
        wrapped = (f"{head} f() {{\n{tests}\n}}\n" for head in ("void", "func", "fn"))
        return not self.nodes or any(map(self.parses, (tests, *wrapped)))

    def defined(self, code: str) -> set[str]:
        items = (split if self.nodes else outline.split)(code, self.syntax)
        return {name for item in items for name in (*item.names, *item.methods)}

    def find_toolchain(self, sandbox: Sandbox) -> None:
        """Raises SetupError."""
        self._python = sandbox.python
        if sandbox.root.image:
            self.toolchain = self._locate_in_image(sandbox)

    @cached_property
    def toolchain(self) -> Toolchain:
        tools = self._locate()
        folders = (Path(path) for pattern in self.paths for path in sorted(glob(pattern)))
        return replace(tools, folders=(*tools.folders, *folders), env={**tools.env, **self.env})

    _python = "python3"

    def _locate(self) -> Toolchain:
        """Built-in languages add their build caches here."""
        names = [argv[0] for argv in (self.compile, self.run) if argv]
        choices = {name: self.alternatives.get(name, (name,)) for name in names}
        choices |= {name: (self._python,) for name in names if name == "{python}"}
        programs = {name: locate(*choices[name]) for name in names if not name.startswith("./")}
        # Not every program tells it, and the self-test finds one that is broken.
        version = f"{programs[names[0]].name}, version unknown"
        with suppress(SetupError):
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
