"""Parsed values that remember how and where they were typed, and reading them as text or data."""

import json
import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from datetime import datetime
from typing import Any, NamedTuple

from proctor._core.errors import InputError

_NUMBER = re.compile(r"[-+]?(0|[1-9][0-9]*)(\.[0-9]*)?([eE][-+]?[0-9]+)?|[-+]?\.[0-9]+")
_WORDS = {"true": "True", "false": "False", "null": "None", "~": "None", "": "None"}


class Bare(str):
    """A YAML scalar without quotes. Only its key can tell whether it is text, a number or null."""


class TypedFloat(float):
    """A JSON number, so that `1.10` can still be read as text."""

    __slots__ = ("typed",)

    def __init__(self, typed: str) -> None:
        self.typed = typed


class YamlList(list[Any]):
    # The source of a list in brackets.
    typed: str | None = None


class YamlMap(dict[str, Any]):
    # The source of a mapping in braces.
    typed: str | None = None

    def __init__(self, line: int) -> None:
        self.line = line
        self.key_lines: dict[str, int] = {}


class Row(NamedTuple):
    # Such as "tests.yaml, line 3".
    place: str
    value: Any


class FieldError(ValueError):
    """A fault of one key, which a YAML file can give the line of."""

    def __init__(self, message: str, line: int | None) -> None:
        super().__init__(message)
        self.line = line


@contextmanager
def blaming(place: str) -> Iterator[None]:
    """Turns a ValueError into an InputError that says where the fault is."""
    try:
        yield
    except ValueError as error:
        if isinstance(error, FieldError) and error.line:
            place = re.sub(r"(, line \d+)?$", f", line {error.line}", place, count=1)
        raise InputError(f"{place}: {error}") from None


def key_of(name: object) -> str:
    """`Entry Point`, `entry-point` and `entry_point` are one key."""
    return str(name).strip().lower().replace("-", "_").replace(" ", "_")


def fields_of(value: Any) -> Mapping[str, Any]:
    if not isinstance(value, Mapping):
        raise ValueError(f"expected keys and values, but found {shown(value)}.")
    fields = {key_of(name): item for name, item in value.items()}
    if len(fields) < len(value):
        raise ValueError(f"two of these keys mean the same: {shown(list(value), 200)}.")
    return fields


def is_null(value: Any) -> bool:
    return value is None or (isinstance(value, Bare) and _WORDS.get(value.lower()) == "None")


def as_text(value: Any) -> str:
    """The value as it was typed."""
    if isinstance(value, str):
        return str(value)
    if typed := getattr(value, "typed", None):
        return str(typed)
    if isinstance(value, YamlList | YamlMap):
        raise ValueError("should be text. Put it in quotes, or in a block that starts with |")
    try:
        return json.dumps(value, ensure_ascii=False)
    except TypeError:
        raise ValueError(f"should be text, not {type(value).__name__}") from None


def as_python(value: Any) -> str:
    """Python source for the value, read as data: a bare `1` is a number, and `"1"` is text."""
    if isinstance(value, Bare):
        if _NUMBER.fullmatch(value) or value == "None":
            return str(value)
        return _WORDS.get(value.lower(), repr(value))
    if isinstance(value, list):
        return f"[{', '.join(map(as_python, value))}]"
    if isinstance(value, Mapping):
        return "{" + ", ".join(f"{as_python(k)}: {as_python(v)}" for k, v in value.items()) + "}"
    return repr(value)


def as_id(value: Any) -> str:
    """A task's id, which a data frame may have turned from 2 into 2.0."""
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    if isinstance(value, bool) or not isinstance(value, str | int | float) or value == "":
        raise ValueError(f"a task's id should be text or a number, not {shown(value)}.")
    return as_text(value).strip()


def as_date(value: Any) -> str:
    """The day alone, in ISO 8601."""
    try:
        return datetime.fromisoformat(str(value).strip()).date().isoformat()
    except ValueError:
        raise ValueError(f"should be a date such as 2025-01-31, not {shown(value)}") from None


def text_field(row: Mapping[str, Any], key: str, default: str | None = None) -> str:
    """A benchmark row's text, with Unix line ends. Without a default it is required."""
    value = "" if row.get(key) is None else row[key]
    if not isinstance(value, str):
        raise ValueError(f"'{key}' should be text, not {shown(value)}.")
    if value.strip():
        return value.replace("\r\n", "\n")
    if default is None:
        raise ValueError(f"'{key}' is missing or empty.")
    return default


def list_field(row: Mapping[str, Any], key: str, kind: type) -> list[Any]:
    value = row.get(key) or []
    if not isinstance(value, list) or not all(isinstance(item, kind) for item in value):
        raise ValueError(f"'{key}' should be a list of {kind.__name__}, not {shown(value)}.")
    return value


def shown(value: Any, limit: int = 60) -> str:
    """A value as a message quotes it."""
    text = "null" if value is None else repr(value)
    return text if len(text) <= limit else text[:limit] + "..."
