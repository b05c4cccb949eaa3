"""The rules of the benchmarks' leaderboards, and where Proctor's number differs from theirs."""

from collections.abc import Mapping
from dataclasses import dataclass, field


@dataclass(frozen=True)
class Leaderboard:
    # In place of Proctor's defaults. The last two hold in chat mode alone.
    temperature: float | None = None
    attempts: int | None = None
    template: str | None = None
    differences: tuple[str, ...] = ()
    # By runner: the version of its toolchain, below which right answers may not compile.
    toolchains: Mapping[str, tuple[int, ...]] = field(default_factory=dict)
    # Its score is out of all the suite's tasks, with whatever was not judged as a failure.
    counts_all: bool = False


LEADERBOARDS = {
    "swe-bench": Leaderboard(counts_all=True),
    "aider-polyglot": Leaderboard(
        temperature=0,
        attempts=2,
        differences=(
            "there, an edit that does not apply or lint is asked for again at no cost; "
            "here it uses up an attempt",
            "there, feedback quotes the tests' source, and all 225 tasks count; "
            "here a broken task is left out",
        ),
        toolchains={"go": (1, 21), "junit": (21,)},
    ),
    "bigcodebench": Leaderboard(
        temperature=0,
        template="Solve this with a self-contained Python script, in one code block.\n{prompt}",
        differences=(
            "chat mode gives its Instruct split, and completion mode its Complete split",
            "there, a reply ends at 1,280 tokens, and every task counts; "
            "here a broken task is left out",
        ),
    ),
    "evalplus": Leaderboard(temperature=0),
    "livecodebench": Leaderboard(
        differences=(
            "there, a score is the mean of 10 samples at top_p 0.95, each of at most 2,000 tokens",
            "there, an answer may import scipy, sympy, numba and networkx",
        )
    ),
}
