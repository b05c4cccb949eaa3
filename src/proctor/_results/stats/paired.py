"""The gap between two runs on the same tasks."""

import math
from collections.abc import Sequence
from fractions import Fraction
from statistics import NormalDist

from proctor._results.stats.estimates import Z_95, mean

# The table of a sign-flip test is kept to about this many additions.
_WORK = 10**8
_POWER = 0.8


def difference_interval(differences: Sequence[Fraction]) -> tuple[float, float]:
    """A 95% interval for the mean difference, by Bonett and Price's adjustment.

    One made-up win and one made-up loss keep it honest when few tasks differ.
    """
    padded = [*map(float, differences), 1.0, -1.0]
    centre = mean(padded)
    margin = Z_95 * math.sqrt(mean([(each - centre) ** 2 for each in padded]) / len(padded))
    return max(-1.0, centre - margin), min(1.0, centre + margin)


def paired_p_value(first: Sequence[Sequence[bool]], second: Sequence[Sequence[bool]]) -> float:
    """Two-sided, from each task's passes and failures in both runs.

    Equally good runs give symmetric differences only from equally many samples. So where the
    numbers differ, the gap must also hold on as many samples of each task as both runs have.
    """
    matched = [(a[: len(b)], b[: len(a)]) for a, b in zip(first, second, strict=True)]
    whole = [rate(b) - rate(a) for a, b in zip(first, second, strict=True)]
    even = [rate(b) - rate(a) for a, b in matched]
    return max(map(sign_flip_test, {tuple(whole), tuple(even)}))


def rate(passes: Sequence[bool]) -> Fraction:
    return Fraction(sum(passes), len(passes))


def sign_flip_test(differences: Sequence[Fraction]) -> float:
    """The exact share of all ways to swap the runs within tasks that give a gap this wide.

    With one sample per task this is McNemar's exact test.
    """
    import numpy

    differing = [each for each in differences if each]
    if not differing:
        return 1.0
    # Past the limit, sizes are rounded up to a coarser grid. The test stays exact for those sizes.
    finest = max(10, _WORK // len(differing) ** 2)
    scale = min(math.lcm(*(each.denominator for each in differing)), finest)
    sizes = [math.ceil(abs(each) * scale) for each in differing]
    won = sum(size for size, each in zip(sizes, differing, strict=True) if each > 0)
    # chances[total] is the chance that the tasks won add up to that total.
    chances = numpy.zeros(min(won, sum(sizes) - won) + 1)
    chances[0] = 1
    for size in sizes:
        chances[size:] += chances[:-size].copy()
        chances /= 2
    return min(1.0, 2 * float(chances.sum()))


def holm(p_values: Sequence[float]) -> list[float]:
    """Adjusts so that the chance of any false alarm among the comparisons stays at the level."""
    adjusted, highest = [1.0] * len(p_values), 0.0
    for rank, position in enumerate(sorted(range(len(p_values)), key=p_values.__getitem__)):
        highest = max(highest, (len(p_values) - rank) * p_values[position])
        adjusted[position] = min(1.0, highest)
    return adjusted


def tasks_needed(differences: Sequence[Fraction], level: float) -> int | None:
    """How many such tasks would show a gap of this size four times in five. None for no gap.

    This is Connor's formula, with a correction for continuity.
    """
    gap = abs(sum(differences, Fraction())) / len(differences)
    if not gap:
        return None
    square = sum(each**2 for each in differences) / len(differences)
    quantile = NormalDist().inv_cdf
    reach = quantile(1 - level / 2) * math.sqrt(square)
    reach += quantile(_POWER) * math.sqrt(square - gap**2)
    step = min(abs(each) for each in differences if each)
    tasks = math.ceil((reach / gap) ** 2 + 2 * step / gap)
    # It is a rough guide, so it is rounded up to two digits.
    return tasks + -tasks % int(10 ** max(0, len(str(tasks)) - 2))
