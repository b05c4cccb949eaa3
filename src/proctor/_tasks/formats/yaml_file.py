"""Parsing YAML so that scalars stay as typed, and nesting and aliases stay within the limits."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML, events
from ruamel.yaml.error import MarkedYAMLError
from ruamel.yaml.reader import ReaderError

from proctor._core.errors import InputError
from proctor._tasks import limits
from proctor._tasks.formats.values import (
    Bare,
    FieldError,
    Row,
    YamlList,
    YamlMap,
    blaming,
    is_null,
    shown,
)

# What a value adds to the size of an alias, beside its text.
_VALUE_OVERHEAD = 16
_CORE_TAGS = "tag:yaml.org,2002:"
_QUOTING_HINT = "Text that holds ': ' or starts with punctuation needs quotes."
# What pasting from a page or an editor leaves behind.
_CAUSES = {
    r"(?m)^\t": "Indent with spaces, not tabs.",
    r"(?m)^```": "Remove the Markdown fence around the suite.",
    r"(?m)(^ *|[:-])\xa0": "The file holds no-break spaces (U+00A0): type ordinary ones.",
}


def yaml_rows(path: Path, text: str) -> list[Row]:
    """The items of a list, or else the file's documents."""
    try:
        with blaming(str(path)):
            documents = list(_Builder(text).documents())
    except MarkedYAMLError as error:
        raise InputError(_syntax_message(path, text, error)) from None
    except ReaderError as error:
        line = text.count("\n", 0, error.position) + 1
        raise InputError(
            f"{path}, line {line}: YAML does not allow the character U+{error.character:04X}."
        ) from None
    items = [item for each in documents for item in (each if isinstance(each, list) else [each])]
    return [
        Row(f"{path}, line {item.line}" if isinstance(item, YamlMap) else str(path), item)
        for item in items
        if not is_null(item)
    ]


def _syntax_message(path: Path, text: str, error: MarkedYAMLError) -> str:
    problem = str(error.problem)
    if error.context and error.context_mark:
        problem += f" ({error.context}, from line {error.context_mark.line + 1})"
    hint = next((hint for cause, hint in _CAUSES.items() if re.search(cause, text)), _QUOTING_HINT)
    return f"{path}, line {error.problem_mark.line + 1}: this is not valid YAML: {problem}. {hint}"


class _Builder:
    """Builds values from the parser's events, so that a limit stops the parser too."""

    def __init__(self, text: str) -> None:
        self._text = text
        self._events: Iterator[Any] = YAML(typ="base", pure=True).parse(text)
        # Each anchor's value, size and height.
        self._anchors: dict[str, tuple[Any, int, int]] = {}
        self._size = 0
        self._aliased = 0
        self._deepest = 0

    def documents(self) -> Iterator[Any]:
        for event in self._events:
            if isinstance(event, events.NodeEvent):
                yield self._value(event, 0)

    def _value(self, event: Any, depth: int) -> Any:
        if isinstance(event, events.AliasEvent):
            return self._alias(event, depth)
        if event.tag and not event.tag.startswith(_CORE_TAGS):
            raise _fault(event, f"text that starts with '!' needs quotes: {shown(event.tag)}.")
        size_before, deepest_before, self._deepest = self._size, self._deepest, 0
        self._reach(event, depth)
        self._size += _VALUE_OVERHEAD
        value: Any
        if isinstance(event, events.ScalarEvent):
            self._size += len(event.value)
            quoted = event.style or event.tag == _CORE_TAGS + "str"
            value = str(event.value) if quoted else Bare(event.value)
        else:
            value = self._collection(event, depth)
        if event.anchor:
            self._anchors[event.anchor] = value, self._size - size_before, self._deepest - depth
        self._deepest = max(self._deepest, deepest_before)
        return value

    def _reach(self, event: Any, depth: int) -> None:
        if depth > limits.NESTING:
            raise _fault(
                event, f"values are nested deeper than the limit of {limits.NESTING} levels."
            )
        self._deepest = max(self._deepest, depth)

    def _alias(self, event: Any, depth: int) -> Any:
        if event.anchor not in self._anchors:
            raise _fault(
                event, f"no anchor {shown(event.anchor)} ends before this alias. {_QUOTING_HINT}"
            )
        value, size, height = self._anchors[event.anchor]
        self._reach(event, depth + height)
        self._size += size
        self._aliased += size
        if self._aliased > limits.ALIAS_CHARACTERS:
            limit = limits.ALIAS_CHARACTERS // limits.MB
            raise _fault(event, f"aliases expand past the limit of {limit} MB.")
        return value

    def _collection(self, start: Any, depth: int) -> YamlList | YamlMap:
        is_list = isinstance(start, events.SequenceStartEvent)
        collection = YamlList() if is_list else YamlMap(start.start_mark.line + 1)
        while not isinstance(event := next(self._events), events.CollectionEndEvent):
            item = self._value(event, depth + 1)
            if isinstance(collection, YamlList):
                collection.append(item)
            else:
                _put(collection, event, item, self._value(next(self._events), depth + 1))
        if start.flow_style:
            collection.typed = self._text[start.end_mark.index - 1 : event.end_mark.index]
        return collection


def _put(mapping: YamlMap, event: Any, key: Any, value: Any) -> None:
    if not isinstance(key, str):
        raise _fault(event, f"a key should be text. {_QUOTING_HINT}")
    if key in mapping.key_lines:
        raise _fault(event, f"the key {shown(key)} is already on line {mapping.key_lines[key]}.")
    if key != "<<":
        mapping[key] = value
        mapping.key_lines[key] = event.start_mark.line + 1
        return
    for merged in value if isinstance(value, list) else [value]:
        if not isinstance(merged, YamlMap):
            raise _fault(event, "'<<' merges keys and values, nothing else.")
        mapping.update({name: item for name, item in merged.items() if name not in mapping})


def _fault(event: Any, message: str) -> FieldError:
    return FieldError(message, event.start_mark.line + 1)
