"""What of an outside agent's request may reach the provider.

Whatever is not known to stay between the agent and the model is left out, as a provider can
search, fetch a URL, run code or read stored data on a request's behalf.
"""

import re
from collections.abc import Mapping
from typing import Any

_COMMON = "temperature top_p top_k stream tools tool_choice"
_FIELDS = {
    "chat": f"""{_COMMON} messages max_tokens max_completion_tokens stop seed stream_options
        parallel_tool_calls response_format presence_penalty frequency_penalty repetition_penalty
        min_p logit_bias logprobs top_logprobs reasoning reasoning_effort thinking verbosity
        prompt_cache_key cache_control functions function_call""",
    "responses": f"""{_COMMON} input instructions max_output_tokens parallel_tool_calls reasoning
        text include truncation prompt_cache_key""",
    "messages": f"""{_COMMON} messages system max_tokens stop_sequences thinking output_config
        cache_control context_management""",
}
# The kinds of tool that the agent itself carries out.
_OWN_TOOL = re.compile(
    r"function|custom|namespace|local_shell|apply_patch|(bash|text_editor|memory)_\d+"
)
_CHOICES = ("auto", "any", "none", "tool", "function", "custom")
_HOLDERS = ("messages", "input", "system", "instructions", "content", "output")
_CALLS = ("tool_use", "function_call", "custom_tool_call", "local_shell_call", "apply_patch_call")
_REFERENCE = re.compile(r"(.*_)?(url|uri)|file_?(id|uri)|file_data|container_id", re.IGNORECASE)
_REMOVED = "[A reference to something outside the workspace was removed.]"


def screened(api: str, body: Mapping[str, Any]) -> dict[str, Any]:
    """Raises ValueError."""
    if body.get("previous_response_id") or body.get("conversation"):
        raise ValueError("Nothing is stored. Send the whole conversation with each request.")
    allowed = _FIELDS[api].split()
    kept = _cleaned(api, {name: value for name, value in body.items() if name in allowed})
    choice = kept.get("tool_choice")
    if not kept.get("tools"):
        for name in ("tools", "tool_choice", "parallel_tool_calls"):
            kept.pop(name, None)
    elif isinstance(choice, dict) and choice.get("type") not in _CHOICES:
        del kept["tool_choice"]
    return kept | {"store": False} if api == "responses" else kept


def _cleaned(api: str, holder: Mapping[str, Any]) -> dict[str, Any]:
    kept = dict(holder)
    if "tools" in kept:
        tools = kept["tools"] if isinstance(kept["tools"], list) else []
        kept["tools"] = [_tool(api, tool) for tool in tools if _is_own(api, tool)]
    for name in _HOLDERS:
        if isinstance(held := kept.get(name), list):
            kept[name] = [_item(api, each) for each in held]
        elif isinstance(held, dict):
            kept[name] = _item(api, held)
    return kept


def _is_own(api: str, tool: Any) -> bool:
    if not isinstance(tool, dict):
        return False
    if api == "chat":
        return tool.get("type") in ("function", "custom") and tool["type"] in tool
    return bool(_OWN_TOOL.fullmatch(str(tool.get("type") or "custom" * (api == "messages"))))


def _tool(api: str, tool: dict[str, Any]) -> dict[str, Any]:
    if api == "chat":
        return {key: tool[key] for key in ("type", tool["type"], "cache_control") if key in tool}
    return _cleaned(api, tool) if "tools" in tool else tool


def _item(api: str, item: Any) -> Any:
    if not isinstance(item, dict) or item.get("type") in _CALLS:
        return item
    own = {k: v for k, v in item.items() if k not in (*_HOLDERS, "tools", "tool_calls")}
    is_stored = own.get("type") in ("item_reference", None) and "id" in own and "role" not in own
    if not (is_stored or _refers(own)):
        return _cleaned(api, item)
    text = {"type": "input_text" if api == "responses" else "text", "text": _REMOVED}
    return {"role": "user", "content": [text]} if is_stored or "role" in item else text


def _refers(value: Any, key: str = "") -> bool:
    if isinstance(value, dict):
        return any(_refers(each, name) for name, each in value.items())
    if isinstance(value, list):
        return any(_refers(each, key) for each in value)
    is_pointer = isinstance(value, str) and _REFERENCE.fullmatch(key)
    return bool(is_pointer and not value.startswith("data:"))
