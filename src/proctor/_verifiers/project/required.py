"""Holding a runner's report to the tests that must pass."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace

from proctor._core.grade import Reported

_SEPARATOR = re.compile(r"(?:\.py)?(?:::|/|#| > |\.(?!py$)|$)")
_PARAMETERS = re.compile(r"(?<=\w)[\[(].*[\])]$", re.DOTALL)


@dataclass(frozen=True)
class Required:
    # As the runner writes them.
    names: tuple[str, ...] = ()
    # As `must_pass` has them.
    wanted: tuple[str, ...] = ()
    # All that are reported, but for `excused`, which the untouched project skips too.
    everything: bool = False
    excused: frozenset[str] = frozenset()

    def marked(self, tests: Sequence[Reported], edited: Collection[str] = ()) -> list[Reported]:
        """With the required ones that are missing. `edited` are the files that the answer wrote."""
        names = dict.fromkeys(self.names)
        # A test of the answer's own cannot stand in for one with the same short name.
        theirs = [test.name for test in tests if re.split("::| > ", test.name)[0] not in edited]
        index = Index(theirs)
        for wanted in self.wanted:
            names |= dict.fromkeys(index.find(wanted) or [wanted])
        if self.everything:
            skipped = {test.name for test in tests if test.outcome == "skipped"}
            names |= dict.fromkeys({test.name for test in tests} - (skipped & self.excused))
        reported = {test.name for test in tests}
        missing = [Reported(name, "missing") for name in names if name not in reported]
        return [*(replace(test, required=test.name in names) for test in tests), *missing]


class Index:
    """Finds tests by a whole name, by its end, or by its start, such as their file."""

    def __init__(self, names: Sequence[str]) -> None:
        self._names = dict.fromkeys(names)

    def find(self, wanted: str) -> list[str]:
        if wanted in self._names:
            return [wanted]
        short = _dotted(wanted)
        last = re.findall(r"\w+|$", short)[-2:][0]
        near = {name: _dotted(name) for name in self._names if last in name}
        bare = {name: _dotted(_PARAMETERS.sub("", name)) for name in near}
        tiers = (
            [name for name in near if near[name].endswith(short) or bare[name].endswith(short)],
            # jest joins a test's title to those of its groups with spaces.
            [name for name in near if name.endswith(f" {wanted}")],
            [name for name in near if near[name].startswith(f"{short}.")],
        )
        return next(filter(None, tiers), [])


def _dotted(name: str) -> str:
    return "." + _SEPARATOR.sub(".", name).strip(".")
