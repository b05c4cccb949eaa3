"""The settings of one request, and which of them may be given up when the server objects."""

import re
from collections.abc import Iterable, Mapping, Set
from functools import reduce
from typing import Any, NamedTuple

from proctor._core.errors import ModelAccessError
from proctor._core.model import Sampling
from proctor._core.options import flag_name
from proctor._models.failures import RequestError

# Without these, the run would measure another thing.
REASONING = ("reasoning_effort", "thinking_budget")
_ABOUT_REASONING = re.compile(r"think|reasoning|effort|budget")
_OUT_OF_RANGE = re.compile(
    r"too (large|long|high)|at (most|least)|(less|greater) than|between|exceed|maximum|range"
    r"|must be in|context (length|window|size)|below minimum",
    re.IGNORECASE,
)
_ABOUT_THE_LIMIT = re.compile(r"(?i)max_\w*tokens|tokens per minute|context (length|window|size)")
_SMALLEST_LIMIT = 4000


class Setting(NamedTuple):
    # Its key in `Reply.sent`. None is for what only the protocol cares about.
    name: str | None
    # Where it goes in the body, with dots between the levels. None: there is no such field.
    path: str | None
    value: Any
    # It is a token limit that the user did not choose.
    flexible: bool = False


class Offer:
    def __init__(self, settings: Iterable[Setting], sampling: Sampling, refused: Set[str]) -> None:
        self._sampling = sampling
        self._settings: dict[str, Setting] = {}
        # The paths that the server does not take.
        self.refused: set[str] = set()
        for setting in settings:
            if setting.value is None:
                continue
            if setting.path and not _holds(sampling.param, setting.path):
                self._settings[setting.path] = setting
            elif setting.name in REASONING:
                raise _unsendable(flag_name(setting.name), setting.path)
        # In this order, a path comes before the one that stands in for it.
        for path in sorted(refused, reverse=True):
            self._give_up(path)

    @property
    def body(self) -> dict[str, Any]:
        parts = (_nested(path, setting.value) for path, setting in self._settings.items())
        return reduce(merged, [*parts, self._sampling.param], {})

    @property
    def sent(self) -> dict[str, Any]:
        return {
            name: getattr(self._sampling, name) if name in REASONING else value
            for name, _, value, _ in self._settings.values()
            if name
        }

    def concede(self, error: RequestError) -> bool:
        """Changes what the server objects to, if that is allowed. A bad value is the user's."""
        words = error.objects_to()
        if self._lower_own_limit(error):
            return True
        paths = [
            path
            for word in words
            for path, setting in self._settings.items()
            if word in (path, *path.split(".")) and setting.name not in REASONING
            # What is said of thinking as a whole is not about how it is shown.
            if word != "thinking"
        ]
        if not paths:
            return False
        path = "top_p" if set(paths) == {"temperature", "top_p"} else paths[0]
        setting = self._settings[path]
        if setting.flexible:
            return False
        # Stop strings are applied here too, so nothing is lost without them.
        if setting.name != "stop" and _OUT_OF_RANGE.search(error.message):
            return False
        self._give_up(path)
        return True

    def insisted_on(self, error: RequestError) -> list[str]:
        """The flags that the server objects to, of those that are never given up."""
        words = error.objects_to()
        parts = {part for word in words for part in (word, *word.split("."))}
        flags = [f"--param {name}" for name in self._sampling.param if name.lower() in parts]
        if flags or not any(map(_ABOUT_REASONING.search, words)):
            return flags
        return [flag_name(name) for name in REASONING if name in self.sent]

    def _lower_own_limit(self, error: RequestError) -> bool:
        if error.status not in (400, 413, 422) or not _ABOUT_THE_LIMIT.search(error.message):
            return False
        for path, setting in self._settings.items():
            if setting.flexible and (limit := _lower_limit(error.message, setting.value)):
                self._settings[path] = setting._replace(value=limit)
                return True
        return False

    def _give_up(self, path: str) -> None:
        self.refused.add(path)
        setting = self._settings.pop(path, None)
        if setting and path == "max_tokens":
            # OpenAI's reasoning models take the limit under this name.
            self._settings["max_completion_tokens"] = setting
        if path == "stream":
            self._settings.pop("stream_options", None)


def _unsendable(flag: str, path: str | None) -> ModelAccessError:
    if path:
        return ModelAccessError(f"{flag} and --param both set {path}. Keep one of them")
    return ModelAccessError(
        f"This API has no field for {flag}. If the server has one of its own, send it with --param"
    )


def _lower_limit(message: str, limit: int) -> int | None:
    """What the server says that it allows, or else half."""
    if stated := re.search(rf"(?:(\d{{1,9}}) \+ )?{limit} > (\d{{1,9}})", message):
        allowed = int(stated[2]) - int(stated[1] or 0)
        return allowed if 0 < allowed < limit else None
    return limit // 2 if limit // 2 >= _SMALLEST_LIMIT else None


def _nested(path: str, value: Any) -> dict[str, Any]:
    first, _, rest = path.partition(".")
    return {first: _nested(rest, value) if rest else value}


def _holds(fields: Any, path: str) -> bool:
    """Whether merging `fields` in would replace the value at this path."""
    first, _, rest = path.partition(".")
    if not (isinstance(fields, Mapping) and path):
        return True
    return first in fields and _holds(fields[first], rest)


def merged(under: Any, over: Any) -> Any:
    if not (isinstance(under, Mapping) and isinstance(over, Mapping)):
        return over
    return {**under, **{name: merged(under.get(name), value) for name, value in over.items()}}
