"""A scripted model that calls tools, in each protocol, streamed or not."""

import json

from scripted_server import DONE, Stream, ndjson

SIGNATURE = "signed-by-the-provider"
_SHELLS = {"bash": "command", "exec_command": "cmd", "shell_command": "command"}


def following(*steps, usage=(1000, 10)):
    """A step is a command, a list of commands, or a function of the request. Then it is done."""

    def script(request):
        at = steps_taken(request)
        if at >= len(steps) or not request.body.get("tools"):
            return turn(request, "Done.", usage=usage)
        if callable(steps[at]):
            return steps[at](request)
        commands = [steps[at]] if isinstance(steps[at], str) else steps[at]
        return turn(request, calls=[shell_call(request, each) for each in commands], usage=usage)

    return script


def steps_taken(request):
    """Every turn has reasoning or a message of the assistant's, but never both."""
    return sum(
        m.get("role") == "assistant" or m.get("type") == "reasoning" for m in request.messages
    )


def shell_call(request, command):
    tools = (tool.get("function", tool) for tool in request.body["tools"])
    name = next(tool["name"] for tool in tools if tool.get("name") in _SHELLS)
    return name, json.dumps({_SHELLS[name]: command})


def turn(request, text="", calls=(), usage=(1000, 10)):
    """A call is a name, and its arguments as text."""
    calls = [(f"call_{steps_taken(request)}_{at}", *call) for at, call in enumerate(calls)]
    if request.path.startswith("/api/"):
        return _ollama(text, calls, usage)
    protocol = request.path.partition("?")[0].rpartition("/")[2]
    make = {"completions": _chat, "responses": _responses, "messages": _messages}[protocol]
    whole, events = make(request.body["model"], text, calls, usage)
    if request.body.get("stream"):
        return Stream(events)
    return Stream([json.dumps(whole)], "application/json")


def _chat(model, text, calls, usage):
    head = {"id": "chat", "created": 1, "model": model}
    counts = {"prompt_tokens": usage[0], "completion_tokens": usage[1], "total_tokens": sum(usage)}
    made = [
        {"id": id, "type": "function", "function": {"name": name, "arguments": arguments}}
        for id, name, arguments in calls
    ]
    for call in made[:1]:
        call["extra_content"] = {"google": {"thought_signature": SIGNATURE}}
    reason = "tool_calls" if calls else "stop"

    def chunk(finish_reason=None, **delta):
        choice = {"index": 0, "delta": delta, "finish_reason": finish_reason}
        return {**head, "object": "chat.completion.chunk", "choices": [choice]}

    message = {"role": "assistant", "content": text, "reasoning_content": "Let me see."}
    events = [chunk(**message)]
    for index, call in enumerate(made):
        name, arguments = call["function"].values()
        first = {**call, "index": index, "function": {"name": name, "arguments": arguments[:5]}}
        rest = {"index": index, "function": {"arguments": arguments[5:]}}
        events += [chunk(tool_calls=[first]), chunk(tool_calls=[rest])]
    events += [chunk(reason), chunk() | {"choices": [], "usage": counts}, DONE]
    message |= {"tool_calls": made} if made else {}
    choice = {"index": 0, "message": message, "finish_reason": reason}
    return {**head, "object": "chat.completion", "choices": [choice], "usage": counts}, events


def _responses(model, text, calls, usage):
    thought = {"type": "reasoning", "id": "rs", "summary": [], "encrypted_content": SIGNATURE}
    said = {"type": "message", "id": "msg", "role": "assistant", "status": "completed"}
    said["content"] = [{"type": "output_text", "text": text, "annotations": []}]
    items = [thought] if calls else [said]
    items += [
        {"type": "function_call", "id": f"fc_{id}", "call_id": id, "name": name, "arguments": given}
        for id, name, given in calls
    ]
    counts = {"input_tokens": usage[0], "output_tokens": usage[1], "total_tokens": sum(usage)}
    head = {"id": "resp", "object": "response", "created_at": 1, "model": model}
    whole = {**head, "status": "completed", "output": items, "usage": counts}
    events = [{"type": "response.created", "response": {**head, "status": "in_progress"}}]
    for at, item in enumerate(items):
        for stage in ("added", "done"):
            events.append(
                {"type": f"response.output_item.{stage}", "output_index": at, "item": item}
            )
    return whole, [*events, {"type": "response.completed", "response": whole}]


def _messages(model, text, calls, usage):
    blocks = [{"type": "thinking", "thinking": "Let me see.", "signature": SIGNATURE}]
    pieces = [[("thinking", "thinking", "Let me see."), ("signature", "signature", SIGNATURE)]]
    if text:
        blocks.append({"type": "text", "text": text})
        pieces.append([("text", "text", text)])
    for id, name, given in calls:
        blocks.append({"type": "tool_use", "id": id, "name": name, "input": json.loads(given)})
        pieces.append([("input_json", "partial_json", half) for half in (given[:5], given[5:])])
    counts = {"input_tokens": usage[0], "output_tokens": usage[1]}
    head = {"id": "msg", "type": "message", "role": "assistant", "model": model, "usage": counts}
    end = {"stop_reason": "tool_use" if calls else "end_turn"}
    events = [{"type": "message_start", "message": {**head, "content": []}}]
    for index, (block, deltas) in enumerate(zip(blocks, pieces, strict=True)):
        empty = {k: v if k in ("type", "id", "name") else type(v)() for k, v in block.items()}
        events.append({"type": "content_block_start", "index": index, "content_block": empty})
        events += [
            {
                "type": "content_block_delta",
                "index": index,
                "delta": {"type": f"{kind}_delta", k: v},
            }
            for kind, k, v in deltas
        ]
        events.append({"type": "content_block_stop", "index": index})
    events += [{"type": "message_delta", "delta": end, "usage": counts}, {"type": "message_stop"}]
    return {**head, **end, "content": blocks}, events


def _ollama(text, calls, usage):
    made = [
        {"function": {"name": name, "arguments": json.loads(given)}} for _, name, given in calls
    ]
    return ndjson(
        {"message": {"content": text, "thinking": "Let me see.", "tool_calls": made}},
        {
            "done": True,
            "done_reason": "stop",
            "prompt_eval_count": usage[0],
            "eval_count": usage[1],
        },
    )
