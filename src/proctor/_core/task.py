"""What a model is asked, and what its answer is checked against."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

from proctor._core.message import Message
from proctor._core.project import Environment, Project, Tree
from proctor._core.script import Script

Match = Literal[
    "contains", "result", "exact", "tokens", "lines", "float", "decimals", "regex", "chrf"
]


@dataclass(frozen=True)
class Case:
    """One run of a whole program: its standard input, and the output that it must print."""

    input: str
    output: str


@dataclass(frozen=True)
class PackedCases:
    """Cases that are too large to keep in memory. They lie in the blob with this SHA-256."""

    blob: str
    count: int
    # In characters.
    longest_output: int


@dataclass(frozen=True)
class Calls:
    """A named group of calls to a Python task's entry point. Its values are Python source."""

    name: str
    # A list that holds each call's list of arguments.
    arguments: str
    # A list of what each call must return. None means whatever the reference returns.
    results: str | None = None


@dataclass(frozen=True)
class Task:
    """One problem. A solution is a whole program, and `tests` is code that can follow it."""

    id: str
    prompt: str
    language: str | None = None
    # The code that a completion continues. It is the prompt in completion mode.
    starter: str = ""
    # Where a model's completion ends.
    stop: tuple[str, ...] = ()
    # Whether completions made elsewhere are cut at `stop` too, as the benchmark prescribes.
    cut_at_stop: bool = False
    # What turns starter + completion into a whole program, such as a closing brace.
    closing: str = ""
    entry_point: str | None = None
    tests: str | None = None
    # The tests never run apart from the solution.
    shared_process: bool = False
    cases: tuple[Case, ...] = ()
    calls: tuple[Calls, ...] = ()
    # How far a float in a result or an output may be from the right one.
    tolerance: float = 1e-6
    # For several right answers: Python that defines `accept(arguments, expected, actual)`.
    oracle: str | None = None
    expected: str | None = None
    # None means `tokens` for `cases`. For `expected` it is `result`, and `contains` in prose.
    match: Match | None = None
    checker: str | None = None
    rubric: str | None = None
    # Whole programs: one that must pass and one that must fail.
    reference: str | None = None
    counterexample: str | None = None
    timeout: float | None = None
    memory: int | None = None
    model: str | None = None
    tags: tuple[str, ...] = ()
    # A prompt that is a conversation. `prompt` is then its last message of the user's.
    messages: tuple[Message, ...] = ()
    # In place of `cases`.
    packed: PackedCases | None = None
    # Each case calls the entry point: its input is a line of JSON for each argument.
    cases_are_calls: bool = False
    # How many lines of `tests` each test has, where they were given as a list.
    test_lines: tuple[int, ...] = ()
    # Python that runs before the solution, or the name of a built-in prelude.
    prelude: str = ""
    # Grading stops at the first case that fails, and the score is then 0.
    fail_fast: bool = False
    # ISO 8601: when it was published.
    date: str | None = None
    # What its benchmark's authors have found wrong with it.
    erratum: str | None = None
    # They lie in the working folder of every check.
    files: Tree | None = None
    project: Project | None = None
    environment: Environment | None = None
    # Feedback may quote all of its tests' results, as its benchmark's own rule does.
    show_tests: bool = False
    script: Script | None = None


@dataclass(frozen=True)
class SuiteInfo:
    """A suite's identity, as a run records it."""

    id: str
    # SHA-256 of the tasks' content, so that it does not depend on how the file was saved.
    hash: str
    n_tasks: int
    version: str = "1.0.0"
    description: str = ""
    licence: str | None = None
    citation: str | None = None
    # Whose rules it runs by.
    leaderboard: str | None = None


# Where a blob or a commit comes from: a named suite's name, or a repository's path or URL.
Origin = Sequence[str]


@dataclass(frozen=True)
class Suite:
    info: SuiteInfo
    tasks: tuple[Task, ...]
    # Defaults that the suite sets, by the names of `Sampling`'s fields.
    sampling: Mapping[str, Any] = field(default_factory=dict)
    ks: tuple[int, ...] = ()
    # The files that it was read from, which the sandbox must hide.
    sources: tuple[str, ...] = ()
    warnings: tuple[str, ...] = ()
    # A file of samples that names no tasks lists them by id, and not in the suite's order.
    listed_by_id: bool = False
    # By name, the blobs that can be had again, and that a run therefore need not hold.
    origins: Mapping[str, Origin] = field(default_factory=dict)
