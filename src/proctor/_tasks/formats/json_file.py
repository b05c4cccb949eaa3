"""Parsing JSON Lines and JSON: any run of values, or one array of them."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from types import UnionType
from typing import Any

from proctor._core.errors import InputError
from proctor._tasks import limits
from proctor._tasks.formats.values import Bare, Row, TypedFloat, shown

# Files that were joined with `cat` keep their byte order marks.
_SPACE = re.compile(r"[\s\ufeff]*")
_SEPARATOR = re.compile(r"[\s\ufeff]*,?[\s\ufeff]*")
_LONGEST_INTEGER = 4000
_TOO_DEEP = f"values are nested deeper than the limit of {limits.NESTING} levels."


def json_rows(path: Path, lines: Iterator[str]) -> Iterator[Row]:
    text = _Text(path, lines)
    text.skip(_SPACE)
    if in_array := text.takes("["):
        text.skip(_SPACE)
    place = text.place
    while not text.has_ended:
        if in_array and text.takes("]"):
            in_array = False
        else:
            yield Row(place := text.place, text.value())
        text.skip(_SEPARATOR)
    if in_array:
        raise InputError(f"{place}: the file ends before its closing ']'.")


def unless_json(value: Any, kind: type | UnionType) -> Any:
    """Data sets keep lists and mappings as JSON text."""
    if isinstance(value, str) and value[:100].lstrip().startswith(("[", "{")):
        with suppress(ValueError):
            if isinstance(parsed := json_value(value), kind):
                return parsed
    return value


def json_value(text: str) -> Any:
    """A field that holds JSON text. Raises ValueError."""
    try:
        return json.loads(text, parse_float=TypedFloat, parse_int=_integer)
    except RecursionError:
        raise ValueError(_TOO_DEEP) from None


def _integer(digits: str) -> int | Bare:
    """Python refuses to convert thousands of digits, and only a job needs their value."""
    return int(digits) if len(digits) < _LONGEST_INTEGER else Bare(digits)


class _Text:
    """The part of a file that is being parsed. It always ends where a line does."""

    def __init__(self, path: Path, lines: Iterator[str]) -> None:
        self._path, self._lines = path, lines
        self._text, self._at, self._line = "", 0, 1

    @property
    def place(self) -> str:
        return f"{self._path}, line {self._line}"

    @property
    def has_ended(self) -> bool:
        return self._at == len(self._text)

    def takes(self, character: str) -> bool:
        found = self._text.startswith(character, self._at)
        self._at += found
        return found

    def skip(self, pattern: re.Pattern[str]) -> None:
        while (match := pattern.match(self._text, self._at)) and self._advance(match.end()):
            if not self._read_more():
                return

    def value(self) -> Any:
        place = self.place
        while True:
            try:
                value, end = _DECODER.raw_decode(self._text, self._at)
                break
            except json.JSONDecodeError as error:
                if error.pos < len(self._text) or not self._read_more():
                    raise InputError(f"{place}: {self._not_json(error)}") from None
            except RecursionError:
                raise InputError(f"{place}: {_TOO_DEEP}") from None
            except ValueError as error:
                raise InputError(f"{place}: {str(error).partition(';')[0]}.") from None
        if _too_deep(value):
            raise InputError(f"{place}: {_TOO_DEEP}")
        self._advance(end)
        if 2 * end > len(self._text):
            self._text, self._at = self._text[end:], 0
        return value

    def _advance(self, end: int) -> bool:
        """Whether that was all that has been read."""
        self._line += self._text.count("\n", self._at, end)
        self._at = end
        return self.has_ended

    def _read_more(self) -> bool:
        """At least as much again, so that a long value is parsed only a few times."""
        pieces = [rest := self._text[self._at :]]
        if len(rest) > limits.ROW_BYTES:
            limit = f"the limit of {limits.ROW_BYTES // limits.MB} MB"
            raise InputError(f"{self.place}: this value is longer than {limit}.")
        added = 0
        while added <= len(rest) and (piece := next(self._lines, None)) is not None:
            pieces.append(piece)
            added += len(piece)
        if added:
            self._text, self._at = "".join(filter(None, pieces)), 0
        return added > 0

    def _not_json(self, error: json.JSONDecodeError) -> str:
        line = self._line + self._text.count("\n", self._at, error.pos)
        return (
            f"this is not valid JSON. {error.msg.removesuffix(' at')} at line {line}, "
            f"column {error.colno}: {shown(self._text[error.pos : error.pos + 30])}"
        )


def _object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    fields: dict[str, Any] = {}
    for key, value in pairs:
        if key in fields:
            raise ValueError(f"the key {shown(key)} appears twice")
        fields[key] = value
    return fields


_DECODER = json.JSONDecoder(object_pairs_hook=_object, parse_float=TypedFloat)


def _too_deep(value: Any) -> bool:
    containers = {list, dict}
    level = [[value]]
    for _ in range(limits.NESTING + 1):
        level = [
            item
            for parent in level
            for item in (parent.values() if isinstance(parent, dict) else parent)
            if type(item) in containers
        ]
        if not level:
            return False
    return True
