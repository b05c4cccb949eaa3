"""Checking the keys that people type, with messages that say what to change."""

import difflib
from collections.abc import Container, Mapping
from typing import Annotated, Any, ClassVar, TypeVar

from pydantic import BaseModel, BeforeValidator, Field, ValidationError

from proctor._tasks.formats.values import (
    FieldError,
    YamlMap,
    as_text,
    fields_of,
    is_null,
    key_of,
    shown,
)

Text = Annotated[str, BeforeValidator(as_text)]
Word = Annotated[str, BeforeValidator(lambda value: as_text(value).strip())]
Lowered = BeforeValidator(lambda value: as_text(value).strip().lower())
Seconds = Annotated[float, Field(gt=0, le=86_400, allow_inf_nan=False)]
Count = Annotated[int, Field(gt=0, lt=2**31)]

_SECRETS = {"api_base", "api_key", "api_key_env", "base_url", "header_env"}


class Keys(BaseModel):
    # Keys of other tools' files that are only notes.
    foreign: ClassVar[frozenset[str]] = frozenset()
    # Keys of other tools' files that earn a warning, though they look like misspellings.
    unsupported: ClassVar[frozenset[str]] = frozenset()
    # Keys that are suggested only for a slip of one letter, so that `comment` is not `commit`.
    distinct: ClassVar[frozenset[str]] = frozenset()
    # Keys for which null is a value.
    nullable: ClassVar[frozenset[str]] = frozenset()


K = TypeVar("K", bound=Keys)


def checked(model: type[K], value: Any, ignored: set[str]) -> K:
    """Raises ValueError. Adds to `ignored` the unknown keys that resemble no known one."""
    fields = fields_of(value)
    for key in fields:
        if key not in model.model_fields and key not in model.foreign:
            if key not in model.unsupported:
                _refuse_if_misspelt(model, value, fields, key)
            ignored.add(key)
    given = {
        key: item for key, item in fields.items() if key in model.nullable or not is_null(item)
    }
    try:
        return model.model_validate(given)
    except ValidationError as error:
        first = error.errors()[0]
        key = str(first["loc"][0])
        if first["type"] == "missing":
            found = ", ".join(map(shown, list(given)[:12])) or "none"
            hint = " If one of them holds it, add --field prompt=KEY." * (key == "prompt")
            raise fault(value, key, f"is missing. The keys here are: {found}.{hint}") from None
        problem = first["msg"].removeprefix("Value error, ").removeprefix("Input ")
        if first["type"] != "value_error":
            problem = f"{problem[0].lower()}{problem[1:]}, not {shown(first['input'])}"
        raise fault(value, key, f"{problem}.") from None


def _refuse_if_misspelt(model: type[Keys], mapping: Any, given: Container[str], key: str) -> None:
    if key in _SECRETS:
        raise fault(
            mapping,
            key,
            "is not allowed: a suite file cannot set a URL or a key, or read the environment. "
            "Use --base-url, --api-key-env and --header-env.",
        )
    unused = [name for name in model.model_fields if name not in given]
    slips = difflib.get_close_matches(key[:100], model.distinct, cutoff=0.82)
    unused = [name for name in unused if name in slips or name not in model.distinct]
    if close := difflib.get_close_matches(key[:100], unused, n=1, cutoff=0.68):
        raise fault(mapping, key, f"is not a key here. Did you mean '{close[0]}'?")


def fault(mapping: Mapping[str, Any], key: str, problem: str) -> FieldError:
    line = None
    if isinstance(mapping, YamlMap):
        lines = {key_of(name): line for name, line in mapping.key_lines.items()}
        line = lines.get(key, mapping.line)
    return FieldError(f"{shown(key)} {problem}", line)
