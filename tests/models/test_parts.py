"""Calls and their results in each protocol. What a provider signed goes back unchanged."""

import json

import pytest
from scripted_model import ask
from scripted_server import DONE, Stream, chunk, ndjson

from proctor._core.message import Message, Part, Tool
from proctor._core.model import Reply, Request, Sampling
from proctor._core.serial import from_json, to_json

BASH = Tool("bash", "Runs a command.", {"type": "object"})
HALVES = '{"command": ', '"ls"}'
ITEMS = [
    {"type": "reasoning", "id": "r", "summary": [], "encrypted_content": "SIGNED"},
    {"type": "function_call", "call_id": "c1", "name": "bash", "arguments": "".join(HALVES)},
]
CALLS = {
    ("m", None): Stream(
        [
            chunk(
                tool_calls=[
                    {
                        "index": 0,
                        "id": "c1",
                        "function": {"name": "bash"},
                        "extra_content": "SIGNED",
                    }
                ]
            ),
            *(chunk(tool_calls=[{"index": 0, "function": {"arguments": half}}]) for half in HALVES),
            chunk("tool_calls"),
            DONE,
        ]
    ),
    ("m", "responses"): Stream(
        [{"type": "response.completed", "response": {"status": "completed", "output": ITEMS}}]
    ),
    ("anthropic/m", None): Stream(
        [
            {
                "type": "content_block_start",
                "index": 0,
                "content_block": {"type": "thinking", "thinking": ""},
            },
            {"type": "content_block_delta", "index": 0, "delta": {"signature": "SIGNED"}},
            {
                "type": "content_block_start",
                "index": 1,
                "content_block": {"type": "tool_use", "id": "c1", "name": "bash"},
            },
            *(
                {"type": "content_block_delta", "index": 1, "delta": {"partial_json": h}}
                for h in HALVES
            ),
            {"type": "message_delta", "delta": {"stop_reason": "tool_use"}},
        ]
    ),
    ("ollama/m", None): ndjson(
        {
            "message": {
                "tool_calls": [
                    {"id": "c1", "function": {"name": "bash", "arguments": {"command": "ls"}}}
                ]
            }
        },
        {"done": True},
    ),
}


@pytest.mark.parametrize(("name", "api"), CALLS)
def test_a_call_is_read_stored_and_answered(name, api):
    opening, sampling = (Message("user", "List."),), Sampling(api=api)
    reply, [first] = ask(
        CALLS[name, api], name=name, request=Request(opening, sampling, tools=(BASH,))
    )
    reply = from_json(Reply, json.loads(to_json(reply)))
    [call] = [part for part in reply.parts if part.kind == "call"]
    assert (call.id, call.name, json.loads(call.text)) == ("c1", "bash", {"command": "ls"})
    assert "Runs a command." in json.dumps(first.body["tools"])

    result = Message("user", "", (Part("result", "RESULT", call.id, call.name),))
    messages = (*opening, Message("assistant", reply.text, reply.parts), result)
    _, [second] = ask("Done.", name=name, request=Request(messages, sampling, tools=(BASH,)))
    sent = json.dumps(second.body.get("messages") or second.body["input"])
    assert sent.index("ls") < sent.index("RESULT")
    assert ("SIGNED" in sent) == (name != "ollama/m")
