"""Finding the strings, comments and heredocs of a reply's code, in which a fence is only text.

The language is often unknown, so the forms of all are read. One that would hide a fence is believed
only if it closes, and leaves the reply's other fences in pairs.
"""

import re
from bisect import bisect_left

_OPENING = re.compile(
    r"""
      (?P<triple>\"{3}|'{3})
    | \bR"(?P<raw>\w{0,16})\( | \br(?P<hashes>\#{1,16})" | \[(?P<level>={0,16})\[(?![ \d\[])
    | <<<?[-~]?[ ]?["'\\]?(?P<word>[A-Za-z_]\w{1,40})["']?
    | (?<![\w./*])/\* | <!-- | ^=(?:begin|pod|head\d)
    | "(?:[^"\\\n]|\\.)*+" | '(?:[^'\\\n]|\\.)*+' | \#.* | //.* | --[ ].*
    | (?<=[=(,\s@])(?P<quote>"|'(?!\w+[>,:;]))
    """,
    re.VERBOSE | re.MULTILINE,
)
_CLOSINGS = {"/*": r"\*/", "<!--": "-->", "=beg": "^=end", "=pod": "^=cut", "=hea": "^=cut"}
_FENCE = re.compile(r"(?:`{3,}|^[ \t>]*~{3,})(\w?)", re.MULTILINE)
# Each false opening may cost a search of the whole reply.
_MAX_FALSE_OPENINGS = 64


class Literals:
    """Give it the lines of each block in order."""

    def __init__(self, text: str) -> None:
        self._text = text
        self._fences = list(_FENCE.finditer(text))
        self._read_to = self._false_openings = 0

    def open_after(self, start: int, stop: int) -> bool:
        """Reads the code between these offsets, and says whether it ends in a literal."""
        while found := _OPENING.search(self._text, max(start, self._read_to), stop):
            self._read_to = self._end(found)
        return self._read_to > stop

    def _end(self, opening: re.Match[str]) -> int:
        pattern = _closing(opening)
        if not pattern or self._false_openings == _MAX_FALSE_OPENINGS:
            return opening.end()
        closing = re.compile(pattern, re.MULTILINE).search(self._text, opening.end())
        if closing and (opening["triple"] or self._leaves_pairs(opening.end(), closing.end())):
            return closing.end()
        self._false_openings += 1
        return opening.end()

    def _leaves_pairs(self, start: int, end: int) -> bool:
        first, stop = (bisect_left(self._fences, at, key=re.Match.start) for at in (start, end))
        if first == stop or self._text.find("\n", start, end) < 0:
            return True
        left = len(self._fences) - stop
        # A label shows that the closing lies in another block.
        is_labelled = stop - first > 1 and self._fences[stop - 1][1]
        return not is_labelled and bool(left % 2 or not (left or (stop - first) % 2))


def _closing(opening: re.Match[str]) -> str | None:
    kind = opening.lastgroup
    if kind is None:
        return _CLOSINGS.get(opening[0][:4])
    mark = opening[kind]
    forms = {"raw": rf'\){mark}"', "hashes": f'"{mark}', "level": rf"\]{mark}\]"}
    forms |= {"word": rf"^[ \t>]*+{mark}[;,)]*$", "triple": mark}
    return forms.get(kind, rf"(?<!\\){mark}")
