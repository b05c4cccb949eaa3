"""A short `must_pass` for a mined task. Each name is first looked up as grading will look it up."""

import re
from collections.abc import Iterable, Sequence, Set
from functools import cache

from proctor._verifiers.project.names import Index

_MOST_NAMED = 20
_BOUNDARY = re.compile(r"::|/| > |\.(?=\w)(?!(?:py|go|rs|[cm]?[jt]sx?|test|spec)\b)")
_CASE = re.compile(r"(?<=\w)\[.*\]$", re.DOTALL)


class Naming:
    def __init__(
        self, tests: Iterable[str], required: Sequence[str], barred: Set[str], known: Set[str]
    ) -> None:
        """No name may take in a `barred` test. The `known` ones had their names in another run."""
        index, wanted = Index(tests), frozenset(required)

        @cache
        def members(name: str) -> frozenset[str]:
            found = index.find(name)
            return wanted.intersection(found) if barred.isdisjoint(found) else frozenset()

        self._members, self._required, self._known = members, required, known

    def must_pass(self, mended: Sequence[str], added: str) -> list[str]:
        """Some of the mended tests, then the groups that take in all that are required.

        `added` has the lines that the commit adds to its tests.
        """
        named = list(dict.fromkeys(map(self._steady, mended)))
        if len(named) > _MOST_NAMED:
            named = list(dict.fromkeys(_CASE.sub("", name) for name in named))
        if len(named) > _MOST_NAMED:
            # Where nothing loads before the fix, the tests that it brings say the most.
            named = [name for name in named if _BOUNDARY.split(name)[-1] in added] or named
        named = list(filter(self._members, named[:_MOST_NAMED]))
        groups = () if {*named} >= {*self._required} else map(self._group, self._required)
        return list(dict.fromkeys(name.strip() for name in (*named, *groups)))

    def _steady(self, name: str) -> str:
        """Without a case that may have another name in the next run."""
        return name if name in self._known else _CASE.sub("", name)

    def _group(self, name: str) -> str:
        """The widest start of a test's name that takes it in."""
        members, steady = self._members, self._steady(name)
        # With its slash, a folder cannot be taken for a test's short name.
        ends = (each.start() + (each[0] == "/") for each in _BOUNDARY.finditer(steady))
        if not (starts := [name[:end] for end in ends if end and name in members(name[:end])]):
            return steady if name in members(steady) else name
        # Of those that take in the same tests, the longest is the plainest.
        return max((start for start in starts if members(start) == members(starts[0])), key=len)
