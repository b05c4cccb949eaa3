"""The score of one run, and how sure it is."""

import math
import random
from collections import Counter
from collections.abc import Sequence

# The standard normal's 97.5% quantile.
Z_95 = 1.959963984540054
RESAMPLES = 1000


def mean(values: Sequence[float]) -> float:
    # fsum rounds the same way in every Python version, so a signed metric can be recomputed.
    return math.fsum(values) / len(values)


def pass_at_k(samples: int, passes: int, k: int) -> float:
    """The chance that k of a task's samples, drawn without replacement, include a pass."""
    draws = math.comb(samples, k)
    return (draws - math.comb(samples - passes, k)) / draws


def interval(rates: Sequence[float]) -> tuple[float, float]:
    """A 95% interval for the mean of per-task rates: Wilson's, on the effective number of tasks.

    Rates between 0 and 1 spread less than passes and failures with the same mean, so each task is
    worth more. Adding 1 to both sums of squares keeps a few tasks that agree by luck from being
    trusted, and leaves exactly Wilson's interval when every rate is 0 or 1.
    """
    rate = mean(rates)
    spread = math.fsum((each - rate) ** 2 for each in rates)
    widest_spread = len(rates) * rate * (1 - rate)
    tasks = len(rates) * (widest_spread + 1) / (spread + 1)
    weight = Z_95**2 / tasks
    centre = (rate + weight / 2) / (1 + weight)
    margin = math.sqrt(weight * rate * (1 - rate) + weight**2 / 4) / (1 + weight)
    return 0.0 if rate == 0 else centre - margin, 1.0 if rate == 1 else centre + margin


def bootstrap(rates: Sequence[float], quantiles: Sequence[float]) -> list[float]:
    """Quantiles of the mean when tasks are resampled. The tasks' order makes no difference."""
    source = random.Random(0)
    tally = sorted(Counter(rates).items())
    means = sorted(_resampled_mean(source, tally, len(rates)) for _ in range(RESAMPLES))
    return [means[round(quantile * (RESAMPLES - 1))] for quantile in quantiles]


def _resampled_mean(source: random.Random, tally: list[tuple[float, int]], tasks: int) -> float:
    """Draws how often each distinct rate is picked, which is far quicker than picking each task."""
    total, picks_left, tasks_left = 0.0, tasks, tasks
    for rate, count in tally:
        picks = _binomial(source, picks_left, count / tasks_left)
        total += rate * picks
        picks_left -= picks
        tasks_left -= count
    return total / tasks


def _binomial(source: random.Random, trials: int, chance: float) -> int:
    """How many of `trials` uniform numbers lie below `chance`, settled one binary digit at a time.

    Python has this from 3.12, and NumPy takes longer to import than a small run takes to grade.
    """
    below = 0
    while trials:
        zeros = source.getrandbits(trials).bit_count()
        chance *= 2
        if chance >= 1:
            below, trials, chance = below + zeros, trials - zeros, chance - 1
        else:
            trials = zeros
    return below
