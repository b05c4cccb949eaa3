"""A verifier's rewards, and the grade that they earn."""

import json
import math
from collections.abc import Mapping, Sequence
from contextlib import suppress

from proctor._core.errors import HarnessError
from proctor._core.script import Script
from proctor._core.text import decode

Rewards = Mapping[str, float]


def parsed(named: bytes | None, single: bytes | None) -> Rewards:
    """From reward.json, or else reward.txt. Raises HarnessError."""
    if named is None and single is None:
        raise HarnessError("The verifier wrote no reward")
    with suppress(ValueError, TypeError, AttributeError, RecursionError, OverflowError):
        given = {"reward": float(single or b"")} if named is None else json.loads(named)
        rewards = {name: value + 0.0 for name, value in given.items()}
        if rewards and all(map(math.isfinite, rewards.values())):
            return rewards
    said = decode(named or single or b"")
    raise HarnessError(f"The verifier's reward is not made of finite numbers: {said!r:.200}")


def combined(stages: Sequence[Rewards], script: Script) -> Rewards:
    """A stage that did not run, or lacks a name, counts as 0 for it."""
    rewards = [*stages, *[{}] * (len(script.stages) - len(stages))]
    names = dict.fromkeys(name for each in stages for name in each)
    counted = rewards[-1:] if script.last_counts else rewards
    return {name: math.fsum(r.get(name, 0) for r in counted) / len(counted) for name in names}
