"""The further fields of a request's body that a suite may set."""

import ast
import json
from collections.abc import Mapping
from typing import Any

from proctor._tasks.formats.schema import fault
from proctor._tasks.formats.values import Bare, as_python, key_of, shown

_NUMBERS = frozenset(
    {"top_k", "top_a", "min_p", "typical_p", "min_tokens"}
    | {"frequency_penalty", "presence_penalty", "repetition_penalty", "repeat_penalty"}
    | {"thinking_budget", "thinking_budget_tokens"}
)
# These only shape the reply. Other fields can choose a model or a server, reach the user's data
# at the provider, turn on tools or multiply the bill, and a suite may come from anyone.
_ALLOWED = (
    _NUMBERS
    | {"logit_bias", "stop", "verbosity", "chat_template_kwargs"}
    | {"enable_thinking", "thinking", "reasoning", "reasoning_format"}
)


def read_params(config: Mapping[str, Any], given: Any) -> dict[str, Any]:
    if not isinstance(given, Mapping):
        raise fault(config, "param", "should be names and values, such as {top_k: 20}.")
    params = {}
    for typed, value in given.items():
        name = key_of(typed)
        if name not in _ALLOWED:
            raise fault(given, name, "is not a field that a suite may set. Use --param.")
        # Servers run it as a program.
        if isinstance(value, Mapping) and "chat_template" in value:
            raise fault(given, name, "may not hold a 'chat_template' in a suite. Use --param.")
        if name in _NUMBERS and isinstance(value, str):
            # A number may be in quotes.
            value = Bare(value.strip())
        try:
            data = ast.literal_eval(as_python(value))
            text = json.dumps(data, allow_nan=False, ensure_ascii=False)
            params[name] = json.loads(text.encode())
        except (ValueError, SyntaxError):
            raise fault(given, name, "has a value that JSON cannot hold.") from None
        if name in _NUMBERS and not isinstance(params[name], int | float | None):
            raise fault(given, name, f"should be a number, not {shown(value)}.")
    return params
