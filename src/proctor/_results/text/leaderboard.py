"""How a run's number differs from the one on its benchmark's leaderboard."""

import re
from collections.abc import Iterator

from proctor._core.record import RunInfo
from proctor._tasks.benchmarks.leaderboards import LEADERBOARDS


def differences(info: RunInfo) -> Iterator[str]:
    """None for samples that were made elsewhere, by rules of their own."""
    rules, sampling = LEADERBOARDS.get(info.suite.leaderboard or ""), info.sampling
    if not (rules and sampling):
        return
    if rules.temperature is not None and sampling.temperature != rules.temperature:
        yield f"there, the temperature is {rules.temperature:g} where the model allows it"
    if (sampling.attempts or 1) != (rules.attempts or 1):
        yield f"there, a sample has {rules.attempts or 1} attempt{'s' * bool(rules.attempts)}"
    yield from rules.differences
    for runner, needed in rules.toolchains.items():
        found = re.search(r"\d+(?:\.\d+)*", info.environment.toolchains.get(runner, ""))
        if found and tuple(map(int, found[0].split("."))) < needed:
            wanted = ".".join(map(str, needed))
            yield (
                f"there, {runner}'s toolchain is {wanted}; here it is {found[0]}, "
                "on which a right answer may not compile"
            )
