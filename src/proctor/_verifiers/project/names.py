"""Tests' names: finding one by a short form, and what several cases of one function share."""

import re
from collections.abc import Iterable

_SEPARATOR = re.compile(r"(?:\.py)?(?:::|/|#| > |\.(?!py$)|$)")
_PARAMETERS = re.compile(r"(?<=\w)[\[(].*[\])]$| \(\d+\)$", re.DOTALL)
_GO_CASE = re.compile(r"(::(?:Test|Fuzz)\w*)/.*", re.DOTALL)


class Index:
    """Finds tests by a whole name, by its end, or by its start, such as their file.

    Blanks around a name do not count, since a suite's reader strips them.
    """

    def __init__(self, names: Iterable[str]) -> None:
        self._names: dict[str, list[str]] = {}
        for name in dict.fromkeys(names):
            self._names.setdefault(name.strip(), []).append(name)

    def find(self, wanted: str) -> list[str]:
        return [name for each in self._matches(wanted.strip()) for name in self._names[each]]

    def _matches(self, wanted: str) -> list[str]:
        if wanted in self._names:
            return [wanted]
        if wanted.endswith("/") and (below := [n for n in self._names if n.startswith(wanted)]):
            return below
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


def file_of(name: str) -> str:
    """For the runners that start a name with one."""
    return re.split("::| > ", name)[0]


def family_of(name: str) -> str:
    """Without its case, or else without whatever looks like a number."""
    for pattern, rest in ((_PARAMETERS, "[*]"), (_GO_CASE, r"\1/*")):
        if (short := pattern.sub(rest, name, count=1)) != name:
            return short
    place = file_of(name) if file_of(name) != name else ""
    return place + re.sub(r"\b[\w.:-]*\d[\w.:-]*", "*", name[len(place) :])


def _dotted(name: str) -> str:
    return "." + _SEPARATOR.sub(".", name).strip(".")
