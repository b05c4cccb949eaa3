"""Giving an edit's new lines the file's indentation, where its old lines had another."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from itertools import pairwise

Reindent = Callable[[str], str]


def reindenter(
    real: Sequence[str], old: Sequence[str], edit: Sequence[str], file: Sequence[str]
) -> Reindent | None:
    """What turns each old line into the real one: steps of another size, or else one shift."""
    pairs = {(_indent(a), _indent(b)) for a, b in zip(old, real, strict=True) if a.strip()}
    if all(given == own for given, own in pairs):
        return str
    given, own = min(pairs)
    theirs, ours = _step(edit), _step(file)
    if ours and not theirs and set(given) - set(ours):
        # The edit is flat, and indented with another character.
        theirs = given[: len(given) * len(ours) // max(len(own), len(ours))]

    def scaled(indent: str, levels: int = 0) -> str:
        steps, rest = divmod(len(indent), len(theirs))
        return ours * (steps + levels) + " " * rest

    def shifted(indent: str) -> str:
        extra = len(own) - len(given)
        return own[:extra] + indent if extra >= 0 else indent[-extra:]

    ways: list[Reindent] = [shifted]
    if theirs and ours and theirs != ours:
        levels = len(own) // len(ours) - len(given) // len(theirs)
        ways = [scaled, shifted, lambda indent: scaled(indent, levels)]
        if theirs[0] != ours[0]:
            ways.append(ways.pop(1))
    for way in ways:
        if all(way(a) == b for a, b in pairs):
            return _for_lines(way)
    return None


def _for_lines(way: Reindent) -> Reindent:
    return lambda line: way(_indent(line)) + line.lstrip() if line.strip() else line


def _step(lines: Iterable[str]) -> str:
    """What most often lies between the indents of two lines in a row."""
    indents = (_indent(line) for line in lines if line.strip())
    pairs = (sorted(pair, key=len) for pair in pairwise(indents))
    steps = Counter(deeper.removeprefix(other) for other, deeper in pairs if deeper != other)
    return max(steps, key=lambda step: (steps[step], -len(step)), default="")


def _indent(line: str) -> str:
    return line[: len(line) - len(line.lstrip())]
