"""The ways in which an output can match what is expected."""

import math
import re
from decimal import Decimal
from itertools import repeat

from proctor._core.errors import HarnessError
from proctor._core.task import Match, Task
from proctor._verifiers.output.result import is_result, whole

_INTEGER = re.compile(r"[-+]?[0-9]+")
_NUMBER = re.compile(r"[-+]?(?:[0-9]++\.?[0-9]*+|\.[0-9]++)(?:[eE][-+]?[0-9]++)?")


def matches(actual: str, expected: str, mode: Match, tolerance: float = Task.tolerance) -> bool:
    actual, expected = actual.replace("\r\n", "\n"), expected.replace("\r\n", "\n")
    if actual == expected and mode not in ("regex", "chrf"):
        return True
    match mode:
        case "result":
            return is_result(actual, expected)
        case "contains":
            return _contains(" ".join(actual.split()), " ".join(expected.split()))
        case "exact":
            return actual.rstrip("\n") == expected.rstrip("\n")
        case "tokens":
            return actual.split() == expected.split()
        case "lines":
            return sorted(_lines(actual)) == sorted(_lines(expected))
        case "decimals":
            got, wanted = _lines(actual), _lines(expected)
            return len(got) == len(wanted) and all(map(_same_line, got, wanted))
        case "float":
            got, wanted = actual.split(), expected.split()
            return len(got) == len(wanted) and all(map(_close, got, wanted, repeat(tolerance)))
        case "regex":
            return re.search(expected.rstrip("\n"), actual, re.MULTILINE) is not None
        case "chrf":
            raise HarnessError("`match: chrf` scores text, not a program's output")


def _lines(text: str) -> list[str]:
    return [line.strip() for line in text.strip().split("\n")]


def _same_line(actual: str, expected: str) -> bool:
    """The same text, or numbers that are exactly equal, as 1.50 and 1.5 are."""
    try:
        return actual == expected or [*map(Decimal, actual.split())] == [
            *map(Decimal, expected.split())
        ]
    except ArithmeticError:
        return False


def _contains(actual: str, expected: str) -> bool:
    return re.search(whole(expected), actual) is not None if expected else not actual


def _close(actual: str, expected: str, tolerance: float) -> bool:
    if actual == expected:
        return True
    if not (_NUMBER.fullmatch(actual) and _NUMBER.fullmatch(expected)):
        return False
    if _INTEGER.fullmatch(actual) and _INTEGER.fullmatch(expected):
        # A relative tolerance would let a large count be off by one.
        return Decimal(actual) == Decimal(expected)
    return math.isfinite(float(actual)) and math.isclose(
        float(actual), float(expected), rel_tol=tolerance, abs_tol=tolerance
    )
