"""Finding the lines that an edit means, and changing them."""

import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from itertools import takewhile

from proctor._answers.edits.indents import Reindent, reindenter
from proctor._answers.edits.kinds import Hunk, Tag

_BOM = "\ufeff"
# How many unchanged lines at each end of a model's hunk may be wrong, as in patch(1).
_FUZZ = 2
_MOST_PLACES = 1000
_QUOTED_LINES = 30
# Those from which the file's step of indentation is read.
_NEARBY_LINES = 100

_Lines = Sequence[tuple[Tag, str]]
_Key = Callable[[str], str]


def _without_return(line: str) -> str:
    return line.removesuffix("\r")


_EXACT: tuple[_Key, ...] = (str, _without_return)
_LOOSE: tuple[_Key, ...] = (_without_return, str.rstrip, str.strip)


class Text:
    """A file's lines. It keeps its line ends, its byte order mark and bytes that aren't UTF-8."""

    def __init__(self, content: bytes) -> None:
        text = content.decode(errors="surrogateescape")
        self._mark = _BOM if text.startswith(_BOM) else ""
        self._return = "\r" if 2 * text.count("\r\n") > text.count("\n") else ""
        self.lines = text.removeprefix(_BOM).split("\n")
        self._final_break = not self.lines[-1]
        if self._final_break:
            self.lines.pop()
        # Where the last hunk ended, and how far lines now are from where hunks say that they are.
        self._reached = self._drift = 0

    def __bytes__(self) -> bytes:
        text = "\n".join(self.lines) + "\n" * bool(self.lines and self._final_break)
        return (self._mark + text).encode(errors="surrogateescape")

    def rewrite(self, text: str) -> None:
        lines = text.removeprefix(_BOM).removesuffix("\n").split("\n") if text else []
        if lines != list(map(_without_return, self.lines)):
            self.lines, self._final_break = [line + self._return for line in lines], True

    def append(self, lines: Sequence[str]) -> None:
        self.lines += [line + self._return for line in lines]
        self._final_break = True

    def replace(self, old: Sequence[str], new: Sequence[str]) -> bool:
        """The first exact match, or else the first that differs only in the space around lines."""
        if not old[0].strip() and self._replace(old, new):
            return True
        skipped = len(list(takewhile(lambda line: not line.strip(), old)))
        return self._replace(old[skipped:], new) or self._replace_parts(old, new)

    def patch(self, hunk: Hunk, *, exact: bool) -> bool:
        """At the match that is nearest to where the hunk says."""
        if hunk.lines[0][1].startswith(_BOM) and hunk.lines[0][0] != "+":
            unmarked = tuple((tag, line.removeprefix(_BOM)) for tag, line in hunk.lines)
            hunk = replace(hunk, lines=unmarked)
        anchor = self._anchor(hunk)
        near = self._near(hunk, anchor)
        if all(tag == "+" for tag, _ in hunk.lines):
            if hunk.start is None and not hunk.is_last:
                if hunk.anchors and anchor is None:
                    return False
                near = len(self.lines) if anchor is None else anchor + 1
            at = min(max(near, 0), len(self.lines))
            self._change(hunk.lines, [], at, str, "" if exact else self._return)
        elif not (
            self._place(hunk.lines, _EXACT if exact else _LOOSE, near, hunk.start is None)
            or (not exact and self._place_roughly(hunk.lines))
        ):
            return False
        if hunk.start is not None:
            self._drift = self._reached - hunk.start - sum(tag != "+" for tag, _ in hunk.lines)
        if hunk.final_break is not None and self._reached == len(self.lines):
            self._final_break = hunk.final_break
        return True

    def most_like(self, wanted: Sequence[str]) -> str:
        """The lines that a failed edit was probably copied from."""
        offsets = {line.strip(): n for n, line in enumerate(wanted) if len(line.strip()) > 3}
        found = (n - offsets[s] for n, s in enumerate(map(str.strip, self.lines)) if s in offsets)
        starts = [start for start, _ in Counter(found).most_common(1)]
        if not starts and len(self.lines) > _QUOTED_LINES:
            return ""
        start, count = (max(starts[0], 0), len(wanted) + 2) if starts else (0, _QUOTED_LINES)
        quoted = "\n".join(map(_without_return, self.lines[start:][: min(count, _QUOTED_LINES)]))
        return quoted.encode(errors="replace").decode()

    def _replace(self, old: Sequence[str], new: Sequence[str]) -> bool:
        lines: list[tuple[Tag, str]] = [("-", line) for line in old]
        return self._place([*lines, *(("+", line) for line in new)], _LOOSE, 0, onward=True)

    def _replace_parts(self, old: Sequence[str], new: Sequence[str]) -> bool:
        """Parts of lines, or the pieces between lines of `...`. Each must have only one match."""
        olds, news = (re.split(r"(?m)^[ \t]*\.\.\.$\n?", "\n".join(side)) for side in (old, new))
        text = "\n".join(map(_without_return, self.lines)) + "\n"
        if len(olds) != len(news):
            return False
        for before, after in zip(olds, news, strict=True):
            if (before or after) and not (before.strip() and text.count(before) == 1):
                return False
            text = text.replace(before, after)
        self.rewrite(text)
        return True

    def _near(self, hunk: Hunk, anchor: int | None) -> int:
        if hunk.is_last:
            return len(self.lines)
        if hunk.start is not None:
            return hunk.start + self._drift
        return self._reached if anchor is None else anchor

    def _anchor(self, hunk: Hunk) -> int | None:
        """The line of the last anchor that is there. Each is sought after the one before."""
        found = None
        for anchor in hunk.anchors if hunk.start is None else ():
            texts = [line.strip() for line in self.lines]
            first = self._reached if found is None else found + 1
            order = [*range(first, len(texts)), *(range(first) if found is None else ())]
            whole, partly = (
                (n for n in order if texts[n] == anchor),
                (n for n in order if anchor in texts[n]),
            )
            found = next(whole, next(partly, found))
        return found

    def _place(self, lines: _Lines, keys: Sequence[_Key], near: int, onward: bool) -> bool:
        old = [line for tag, line in lines if tag != "+"]
        for key in keys:
            starts = _starts(list(map(key, self.lines)), list(map(key, old)), near)
            for start in sorted(starts, key=lambda at: (onward and at < near, abs(at - near))):
                places = range(start, start + len(old))
                if indent := self._reindenter(places, lines):
                    self._change(lines, places, start, indent, "" if key is str else self._return)
                    return True
        return False

    def _place_roughly(self, lines: _Lines) -> bool:
        """Whatever the blank lines, and then without the outermost context, if one place fits."""
        filled = [n for n, line in enumerate(self.lines) if line.strip()]
        texts = [self.lines[n].strip() for n in filled]
        lines = [(tag, line) for tag, line in lines if tag == "+" or line.strip()]
        for _ in range(_FUZZ + 1):
            old = [line for tag, line in lines if tag != "+"]
            starts = list(_starts(texts, [line.strip() for line in old], 0)) if old else []
            if len(starts) == 1:
                places = filled[starts[0] : starts[0] + len(old)]
                if indent := self._reindenter(places, lines):
                    self._change(lines, places, places[0], indent, self._return)
                    return True
            lines = lines[1:] if lines and lines[0][0] == " " else lines
            lines = lines[:-1] if lines and lines[-1][0] == " " else lines
        return False

    def _reindenter(self, places: Sequence[int], lines: _Lines) -> Reindent | None:
        old = [line for tag, line in lines if tag != "+"]
        new = [line for tag, line in lines if tag != "-"]
        nearby = self.lines[max(places[0] - _NEARBY_LINES, 0) : places[-1] + _NEARBY_LINES]
        return reindenter([self.lines[at] for at in places], old, [*old, *new], nearby)

    def _change(
        self, lines: _Lines, places: Sequence[int], start: int, indent: Reindent, end: str
    ) -> None:
        """`places` has the number of each line that is not new. Lines between them stay."""
        result, at, following = [], start, iter(places)
        for tag, line in lines:
            if tag == "+":
                result.append(indent(line.removesuffix(end)) + end)
            else:
                place = next(following)
                result += self.lines[at : place + (tag == " ")]
                at = place + 1
        self.lines[start:at] = result
        self._reached = start + len(result)


def _starts(lines: Sequence[str], wanted: Sequence[str], near: int) -> Iterator[int]:
    """Where the wanted lines are. Of very many places, the first and the one at `near`."""
    text, pattern = ("".join(f"\n{line}" for line in each) + "\n" for each in (lines, wanted))
    offset = number = count = 0
    while (found := text.find(pattern, offset + bool(count))) >= 0 and count < _MOST_PLACES:
        number, offset, count = number + text.count("\n", offset, found), found, count + 1
        yield number
    if near > number and found >= 0 and lines[near : near + len(wanted)] == wanted:
        yield near
