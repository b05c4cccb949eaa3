"""Where the marks of the report's charts go. The template draws them as SVG."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import count
from typing import NamedTuple

from proctor._results.report.boards import Board, Entry
from proctor._results.stats.estimates import mean
from proctor._results.stats.metrics import largest_k, task_rates
from proctor._results.stats.outcomes import scored_by_task
from proctor._results.text.summary import dollars, duration

WIDTH, HEIGHT = 400, 250
LEFT, RIGHT, TOP, BOTTOM = 44, 378, 14, 206
BADGE_RADIUS = 7
_ROUND_NUMBERS = [digit * 10**power for power in range(7) for digit in (1, 2, 5)]

Place = tuple[float, float]


class Point(NamedTuple):
    x: float
    y: float
    label: str


@dataclass(frozen=True)
class Series:
    """One run's marks: a line through its points, and a whisker on the last for its interval."""

    entry: Entry
    points: Sequence[Point]
    whisker: tuple[float, float] | None = None

    @property
    def covered(self) -> list[Place]:
        bottom, top = map(round, self.whisker or (0, 0))
        along_whisker = [(self.points[-1].x, y) for y in range(top, bottom, BADGE_RADIUS)]
        return [*(point[:2] for point in self.points), *along_whisker]


@dataclass(frozen=True)
class Chart:
    title: str
    x_title: str
    x_ticks: Sequence[tuple[float, str]]
    series: Sequence[Series]

    @property
    def y_ticks(self) -> list[tuple[float, str]]:
        return [(_y(quarter / 4), f"{quarter / 4:.0%}") for quarter in range(5)]

    @property
    def badges(self) -> list[Place]:
        """For each series, the nearest place to its last point where its letter covers no mark."""
        points = [place for series in self.series for place in series.covered]
        badges: list[Place] = []

        def is_free(place: Place) -> bool:
            clear_of_points = all(math.dist(place, each) > BADGE_RADIUS + 4 for each in points)
            return clear_of_points and all(math.dist(place, b) > 2 * BADGE_RADIUS for b in badges)

        for series in self.series:
            badges.append(next(filter(is_free, _around(series.points[-1]))))
        return badges


def charts_of(board: Board) -> list[Chart]:
    """Of the ranked runs, where there are any."""
    entries = [entry for entry in board.ranked or board.entries if "pass_at_1" in entry.metrics]
    costs = [(entry, entry.cost_per_thousand) for entry in entries]
    times = [(entry, entry.metrics["total_p50_ms"]) for entry in entries]
    drawn = [
        _pass_at_k_chart(entries),
        _score_chart("pass@1 against cost", "Cost of 1,000 samples", costs, dollars),
        _score_chart("pass@1 against latency", "Median time for a sample", times, duration),
    ]
    return [chart for chart in drawn if chart]


def _pass_at_k_chart(entries: Sequence[Entry]) -> Chart | None:
    """None when no run has more than one sample per task."""
    runs = [(entry, scored_by_task(entry.record)) for entry in entries]
    largest = max((largest_k(scored) for _, scored in runs), default=0)
    if largest < 2:
        return None
    series = []
    for entry, scored in runs:
        last = largest_k(scored)
        ks = sorted(k for k in {*range(1, 10), *_ROUND_NUMBERS, last} if k <= last)
        scores = {k: mean(task_rates(scored, k)) for k in ks}
        points = [
            Point(_x(math.log(k, largest)), _y(score), f"pass@{k} {score:.1%}")
            for k, score in scores.items()
        ]
        series.append(Series(entry, points))
    ticks = [*(k for k in _ROUND_NUMBERS if math.log(k, largest) < 0.9), largest]
    x_ticks = [(_x(math.log(k, largest)), f"{k:,}") for k in ticks]
    return Chart("pass@k", "k, the number of samples", x_ticks, series)


def _score_chart(
    title: str,
    x_title: str,
    figures: Sequence[tuple[Entry, float | None]],
    show: Callable[[float], str],
) -> Chart | None:
    """pass@1 against another figure. None when no run has it."""
    known = [(entry, figure) for entry, figure in figures if figure is not None]
    if not known:
        return None
    highest = max(figure for _, figure in known) or 1
    magnitude = 10 ** math.floor(math.log10(highest / 4))
    step = next(n * magnitude for n in (1, 2, 5, 10) if n * magnitude >= highest / 4)
    steps = math.ceil(highest / step)
    series = []
    for entry, figure in known:
        score, low, high = (entry.metrics[f"pass_at_1{end}"] for end in ("", "_ci_low", "_ci_high"))
        point = Point(_x(figure / step / steps), _y(score), f"pass@1 {score:.1%}, {show(figure)}")
        series.append(Series(entry, [point], (_y(low), _y(high))))
    x_ticks = [(_x(n / steps), show(n * step)) for n in range(steps + 1)]
    return Chart(title, x_title, x_ticks, series)


def _around(point: Point) -> Iterator[Place]:
    """Ever further from the point, and clear of the axes' labels."""
    for distance in count(2 * BADGE_RADIUS, BADGE_RADIUS):
        for degrees in (0, 30, -30, 180, 150, -150, 60, -60, 120, -120):
            x = round(point.x + distance * math.cos(math.radians(degrees)), 1)
            y = round(point.y + distance * math.sin(math.radians(degrees)), 1)
            # With more runs than the frame has room for, the search must still end.
            if distance > WIDTH or (LEFT <= x <= WIDTH - BADGE_RADIUS and TOP <= y <= BOTTOM):
                yield x, y


def _x(share: float) -> float:
    return round(LEFT + share * (RIGHT - LEFT), 1)


def _y(share: float) -> float:
    return round(BOTTOM - share * (BOTTOM - TOP), 1)
