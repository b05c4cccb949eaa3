"""Every option, declared once: as a keyword of the Python API, and as the flag of that name."""

import math
import os
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import date
from functools import cache
from typing import Annotated, Any, Literal, TypedDict, get_type_hints

from proctor._core.errors import InputError
from proctor._core.project import RunnerName

FilePath = str | os.PathLike[str]
Mode = Literal["chat", "completion"]
Api = Literal["chat", "responses"]
EditFormat = Literal["whole", "diff", "udiff"]
MOST_ATTEMPTS = 100


@dataclass(frozen=True)
class Flag:
    help: str
    # What stands for the value in the help. Without it or `choices`, the flag is a switch.
    value: str | None = None
    type: type = str
    choices: tuple[str, ...] = ()
    repeats: bool = False
    # A switch that also has a --no- form, and is None when neither is given.
    negates: bool = False
    # It takes several numbers with commas between, as `value` shows.
    listed: bool = False
    # A word that it takes in place of a number.
    word: str | None = None
    low: float | None = None
    high: float = math.inf


_ALLOW_SCRIPTS = Flag("Let packages and Dockerfiles run their own code, unconfined, to install.")


class SandboxOptions(TypedDict, total=False):
    sandbox: Annotated[
        str,
        Flag(
            "What confines the code.  [default: auto]",
            choices=("auto", "bubblewrap", "landlock", "none"),
        ),
    ]
    python: Annotated[FilePath | None, Flag("The interpreter that runs Python solutions.", "PATH")]
    plugin: Annotated[FilePath | Sequence[FilePath], Flag("An evaluator.", "FILE", repeats=True)]


class WorkerOptions(SandboxOptions, total=False):
    workers: Annotated[
        int | None, Flag("Samples graded at once.  [default: cores]", "N", int, low=1, high=1024)
    ]


class ServeOptions(WorkerOptions, total=False):
    network: Annotated[
        str | Sequence[str],
        Flag("What workspaces may reach. `public` is any public address.", "HOST", repeats=True),
    ]


class ExecutionOptions(ServeOptions, total=False):
    timeout: Annotated[
        float | None, Flag("CPU time.  [default: 5]", "SECONDS", float, low=0.001, high=86_400)
    ]
    memory: Annotated[
        int | None, Flag("Resident memory.  [default: 2048]", "MB", int, low=32, high=1 << 24)
    ]
    prepare: Annotated[bool, Flag("First build the environments, as `proctor prepare` does.")]
    allow_scripts: Annotated[bool, _ALLOW_SCRIPTS]
    quiet: bool


class GradingOptions(ExecutionOptions, total=False):
    k: Annotated[int | Sequence[int] | None, Flag("Which pass@k.", "1,10", int, listed=True, low=1)]
    fail_fast: Annotated[
        bool | None, Flag("Stop a sample at its first failing case. It scores 0.", negates=True)
    ]
    judge: Annotated[str | None, Flag("A model that scores pages and rubrics.", "MODEL")]
    judge_base_url: Annotated[str | None, Flag("The judge's server.", "URL")]
    grader: Annotated[str | None, Flag("Grade on a `proctor serve` server.", "URL")]
    ray: Annotated[str | None, Flag("Grade on a Ray cluster; `local` starts one.", "ADDRESS")]
    key: Annotated[FilePath | None, Flag("Sign the envelope with this private key.", "FILE")]


class SelectionOptions(TypedDict, total=False):
    task: Annotated[str | Sequence[str], Flag("Only these tasks.", "GLOB", repeats=True)]
    tag: Annotated[str | Sequence[str], Flag("Only tasks with this tag.", "TAG", repeats=True)]
    since: Annotated[str | date | None, Flag("Only tasks from this day on.", "DATE")]
    until: Annotated[str | date | None, Flag("Only tasks up to this day.", "DATE")]
    limit: Annotated[int | None, Flag("Only the first N tasks.", "N", int, low=1)]
    field: Annotated[
        Mapping[str, str | Sequence[str]] | Sequence[str] | None,
        Flag("A task's key, and the data set's column for it.", "OURS=THEIRS", repeats=True),
    ]


class PrepareOptions(SelectionOptions, total=False):
    python: Annotated[FilePath | None, Flag("The interpreter that pip packages are for.", "PATH")]
    agent: Annotated[FilePath | None, Flag("Install this agent too.", "NAME")]
    allow_scripts: Annotated[bool, _ALLOW_SCRIPTS]
    quiet: bool


class MineOptions(WorkerOptions, total=False):
    since: Annotated[str | date | None, Flag("Only commits from this day on.", "DATE")]
    until: Annotated[str | date | None, Flag("Only commits up to this day.", "DATE")]
    limit: Annotated[int | None, Flag("Stop at the newest N tasks.", "N", int, low=1)]
    runner: Annotated[
        RunnerName | None,
        Flag(
            "[default: found for each commit]",
            choices=(
                "pytest",
                "unittest",
                "django",
                "jest",
                "vitest",
                "mocha",
                "node",
                "go",
                "cargo",
            ),
        ),
    ]
    commit_timeout: Annotated[
        float | None,
        Flag(
            "For all of a commit's test runs.  [default: 600]", "SECONDS", float, low=1, high=86_400
        ),
    ]
    model: Annotated[str | None, Flag("It rewrites each prompt as a bug report.", "PROVIDER/NAME")]
    base_url: Annotated[str | None, Flag("An OpenAI-compatible server.", "URL")]
    api_key_env: Annotated[str | None, Flag("The variable that holds the key.", "NAME")]
    allow_scripts: Annotated[bool, _ALLOW_SCRIPTS]
    quiet: bool


class GateOptions(TypedDict, total=False):
    strict: Annotated[bool, Flag("Exit 1 if a run is significantly below the first.")]
    max_drop: Annotated[
        float | None,
        Flag("Exit 1 if pass@1 falls by more, from 0 to 1.", "FRACTION", float, low=0, high=1),
    ]
    max_lost: Annotated[int | None, Flag("Exit 1 if more tasks are lost.", "N", int, low=0)]


class ValidateOptions(SelectionOptions, ExecutionOptions, total=False):
    mutants: Annotated[
        int | None,
        Flag("Try up to N small changes to each reference.", "N", int, low=0, high=10_000),
    ]


class StoredOptions(SelectionOptions, GradingOptions, total=False):
    out: Annotated[FilePath | None, Flag("The run's folder.  [default: under runs/]", "DIR")]
    name: Annotated[str | None, Flag("The run's name in comparisons and reports.", "LABEL")]
    fresh: Annotated[bool, Flag("Start another run. Nothing is deleted.")]


class GradeOptions(StoredOptions, total=False):
    extract: Annotated[bool, Flag("Treat `completion` and `solution` as raw replies.")]


class ModelOptions(TypedDict, total=False):
    n: Annotated[int, Flag("Samples per task.  [default: 1]", "N", int, low=1, high=10_000)]
    temperature: Annotated[
        float | Literal["default"] | None,
        Flag(
            "`default` is the server's.  [default: the suite's, or 0.2 without reasoning]",
            "FLOAT",
            float,
            word="default",
            low=0,
            high=100,
        ),
    ]
    top_p: Annotated[float | None, Flag("Nucleus sampling.", "FLOAT", float, low=0, high=1)]
    max_tokens: Annotated[int | None, Flag("The longest reply.", "N", int, low=1)]
    seed: Annotated[int | None, Flag("Each of a task's samples gets its own from it.", "N", int)]
    system: Annotated[str | None, Flag("A system prompt.", "TEXT")]
    mode: Annotated[Mode | None, Flag("[default: chat]", choices=("chat", "completion"))]
    reasoning_effort: Annotated[str | None, Flag("Such as none, low, medium or high.", "LEVEL")]
    thinking_budget: Annotated[
        int | None, Flag("The most reasoning. 0 turns it off.", "TOKENS", int, low=0)
    ]
    param: Annotated[
        Mapping[str, Any] | Sequence[str] | None,
        Flag("Another field of the request's body.", "NAME=JSON", repeats=True),
    ]
    header_env: Annotated[
        Mapping[str, str] | Sequence[str] | None,
        Flag("A header whose value is in the environment.", "NAME=VARIABLE", repeats=True),
    ]
    api: Annotated[
        Api | None, Flag("[default: chat, where the model has it]", choices=("chat", "responses"))
    ]
    template: Annotated[
        FilePath | None, Flag("Wraps every prompt, for which {prompt} stands.", "FILE")
    ]
    attempts: Annotated[
        int | None,
        Flag("After a failure, ask again: N answers at most.", "N", int, low=1, high=MOST_ATTEMPTS),
    ]
    edit_format: Annotated[
        EditFormat | None,
        Flag(
            "What a project's prompt asks for.  [default: whole]",
            choices=("whole", "diff", "udiff"),
        ),
    ]
    base_url: Annotated[str | None, Flag("An OpenAI-compatible server.", "URL")]
    api_key_env: Annotated[str | None, Flag("The variable that holds the key.", "NAME")]
    concurrency: Annotated[
        int | None, Flag("Requests at once.  [default: 8]", "N", int, low=1, high=1024)
    ]
    max_cost: Annotated[float | None, Flag("Stop asking at this total.", "USD", float, low=0)]
    price: Annotated[
        tuple[float, float] | None,
        Flag("US dollars per million tokens, in and out.", "0.15,0.60", float, listed=True, low=0),
    ]


class AgentOptions(TypedDict, total=False):
    agent: Annotated[
        FilePath | None, Flag("basic, mini-swe-agent, codex, opencode, or an agent's file.", "NAME")
    ]
    agent_command: Annotated[
        str | None, Flag("Any agent, as a shell command in the workspace.", "COMMAND")
    ]
    max_steps: Annotated[
        int | None,
        Flag("Model calls for each sample.  [default: 250]", "N", int, low=1, high=10_000),
    ]
    max_sample_cost: Annotated[
        float | None, Flag("What each sample may cost.", "USD", float, low=0.000001)
    ]
    agent_timeout: Annotated[
        float | None,
        Flag(
            "For each sample.  [default: the task's, or 3600]",
            "SECONDS",
            float,
            low=0.001,
            high=7 * 86_400,
        ),
    ]


class RunOptions(ModelOptions, AgentOptions, StoredOptions, total=False):
    pass


@cache
def flags_of(kind: type) -> dict[str, Flag | None]:
    """By keyword. None stands for an option that only the Python API has."""
    hints = get_type_hints(kind, include_extras=True)
    return {name: getattr(hint, "__metadata__", [None])[0] for name, hint in hints.items()}


def flag_name(keyword: str) -> str:
    return f"{'-' if len(keyword) == 1 else '--'}{keyword.replace('_', '-')}"


def check_options(options: Mapping[str, Any], kind: type) -> None:
    flags = flags_of(kind)
    for keyword, value in options.items():
        if keyword not in flags:
            raise TypeError(f"unexpected keyword argument {keyword!r}")
        if (flag := flags[keyword]) is None or value is None:
            continue
        if flag.choices and value not in flag.choices:
            allowed = f"{', '.join(flag.choices[:-1])} or {flag.choices[-1]}"
            raise InputError(f"{flag_name(keyword)} must be {allowed}, not {value!r}")
        if flag.word and isinstance(value, str):
            if value.lower() != flag.word:
                raise InputError(
                    f"{flag_name(keyword)} must be a number or {flag.word}, not {value!r}"
                )
        elif flag.low is not None:
            for number in value if isinstance(value, Sequence) else [value]:
                check_range(flag_name(keyword), number, flag.low, flag.high)
    if options.get("ray") and options.get("grader"):
        raise InputError("--ray and --grader are two places to grade. Choose one.")
    if options.get("price") and len(options["price"]) != 2:
        raise InputError("--price takes two numbers, such as 0.15,0.60")


def check_range(flag: str, value: float | None, low: float, high: float = math.inf) -> None:
    if value is not None and not (low <= value <= high and math.isfinite(value)):
        allowed = f"at least {low:g}" if high == math.inf else f"from {low:g} to {high:,}"
        raise InputError(f"{flag} must be {allowed}, not {value}")


def effort_level(typed: object) -> str:
    """Raises ValueError. Providers keep adding levels, so any word is left to the server."""
    if not re.fullmatch(r"[a-z][a-z_-]*", level := str(typed).strip().lower()):
        raise ValueError(f"should be a level such as low or high, not {typed!r:.60}")
    return level


def is_gate(limits: GateOptions) -> bool:
    numbers = limits.get("max_drop"), limits.get("max_lost")
    return bool(limits.get("strict")) or numbers != (None, None)


def ks_of(options: GradingOptions, otherwise: Sequence[int]) -> tuple[int, ...]:
    k = options.get("k")
    return tuple(sorted({1, *([k] if isinstance(k, int) else k or otherwise)}))
