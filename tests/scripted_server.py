"""A model server on loopback that does what a test tells it to.

    with ScriptedServer(lambda request: "print(1)") as server:
        proctor.run(suite, model="any-name", base_url=server.url)

The script gets each `Received` and returns the reply's text, an `Answer`, a `Refusal` or a
`Stream`. The server speaks OpenAI's chat, completion and Responses protocols, and Anthropic's.
A GET is answered from `pages`, by path.
"""

import json
import threading
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


@dataclass
class Received:
    path: str
    # Names are in lower case.
    headers: dict
    body: dict

    @property
    def prompt(self):
        return self.body["prompt"] if "prompt" in self.body else self.messages[-1]["content"]

    @property
    def messages(self):
        return self.body.get("messages") or self.body["input"]


@dataclass
class Answer:
    text: str
    reasoning: str = ""
    truncated: bool = False
    # Tokens in and out. None leaves the usage out.
    usage: tuple | None = (10, 20)
    # Seconds between an empty first chunk and the first token.
    delay: float = 0.0


@dataclass
class Refusal:
    status: int
    message: str = "scripted failure"
    headers: dict = field(default_factory=dict)
    # In place of an error object around `message`.
    body: str | None = None


@dataclass
class Stream:
    """A dict is sent as an event, text as it is, and a number is a pause in seconds."""

    parts: Iterable
    content_type: str = "text/event-stream"


DONE = "data: [DONE]\n\n"


def chunk(finish_reason=None, **delta):
    """One event of an OpenAI chat stream."""
    return {"choices": [{"index": 0, "delta": delta, "finish_reason": finish_reason}]}


def error(status, message, headers=None, **fields):
    """A refusal whose error object has further fields."""
    body = json.dumps({"error": {"message": message, **fields}})
    return Refusal(status, message, headers or {}, body)


def in_turn(*actions):
    """A script that takes these actions in order, then repeats the last."""
    remaining = iter(actions)
    return lambda request: next(remaining, actions[-1])


class ScriptedServer:
    def __init__(self, script, pages=None):
        self.script = script
        self.pages = pages or {}
        self.requests = []
        self.stopping = threading.Event()
        self._http = _Server(("127.0.0.1", 0), _Handler)
        self._http.owner = self
        self.url = f"http://127.0.0.1:{self._http.server_port}/v1"

    def answer(self, connection):
        """Serves a connection that another listener accepted."""
        _Handler(connection, connection.getpeername(), self._http)

    def __enter__(self):
        threading.Thread(target=self._http.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *exception):
        self.stopping.set()
        self._http.shutdown()
        self._http.server_close()


class _Server(ThreadingHTTPServer):
    request_queue_size = 128


class _Handler(BaseHTTPRequestHandler):
    disable_nagle_algorithm = True

    def do_GET(self):
        if page := self.server.owner.pages.get(self.path):
            self._stream(Stream([json.dumps(page)], "application/json"))
        else:
            self._refuse(Refusal(404))

    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        request = Received(self.path, {k.lower(): v for k, v in self.headers.items()}, body)
        if self.path == "/api/show":
            return self.do_GET()
        self.server.owner.requests.append(request)
        action = self.server.owner.script(request)
        if isinstance(action, str):
            action = Answer(action)
        if isinstance(action, Answer):
            protocols = {"messages": _anthropic, "responses": _responses}
            protocol = protocols.get(self.path.rpartition("/")[2], _openai)
            is_ollama = self.path.startswith("/api/")
            action = _ollama(request, action) if is_ollama else Stream(protocol(request, action))
        with suppress(ConnectionError):
            self._refuse(action) if isinstance(action, Refusal) else self._stream(action)
        return None

    def _refuse(self, refusal):
        self.send_response(refusal.status)
        for name, value in refusal.headers.items():
            self.send_header(name, value)
        self.end_headers()
        plain = error(refusal.status, refusal.message).body
        self.wfile.write((plain if refusal.body is None else refusal.body).encode())

    def _stream(self, stream):
        self.send_response(200)
        self.send_header("Content-Type", stream.content_type)
        self.end_headers()
        for part in stream.parts:
            if isinstance(part, dict):
                name = f"event: {part['type']}\n" if "type" in part else ""
                self.wfile.write(f"{name}data: {json.dumps(part)}\n\n".encode())
            elif isinstance(part, str):
                self.wfile.write(part.encode())
            elif self.server.owner.stopping.wait(part):
                return

    def log_message(self, *arguments):
        pass


def _halves(text):
    return text[: len(text) // 2], text[len(text) // 2 :]


def _openai(request, answer):
    def event(text, finish_reason=None):
        if "messages" in request.body:
            return chunk(finish_reason, content=text)
        return {"choices": [{"index": 0, "text": text, "finish_reason": finish_reason}]}

    yield event("") | {"model": request.body["model"]}
    yield answer.delay
    if answer.reasoning:
        yield chunk(content=None, reasoning_content=answer.reasoning)
    yield from map(event, _halves(answer.text))
    yield event("", "length" if answer.truncated else "stop")
    if answer.usage:
        names = ("prompt_tokens", "completion_tokens")
        yield {"choices": [], "usage": dict(zip(names, answer.usage, strict=True))}
    yield DONE


def _responses(request, answer):
    response = {"model": request.body["model"], "status": "in_progress", "output": []}
    yield {"type": "response.created", "response": response}
    yield answer.delay
    if answer.reasoning:
        yield {"type": "response.reasoning_summary_text.delta", "delta": answer.reasoning}
    for piece in _halves(answer.text):
        yield {"type": "response.output_text.delta", "delta": piece}
    response["status"] = "incomplete" if answer.truncated else "completed"
    if answer.truncated:
        response["incomplete_details"] = {"reason": "max_output_tokens"}
    if answer.usage:
        response["usage"] = dict(zip(("input_tokens", "output_tokens"), answer.usage, strict=True))
    yield {"type": f"response.{response['status']}", "response": response}


def _anthropic(request, answer):
    def block(index, kind, pieces):
        yield {
            "type": "content_block_start",
            "index": index,
            "content_block": {"type": kind, kind: ""},
        }
        for piece in pieces:
            delta = {"type": f"{kind}_delta", kind: piece}
            yield {"type": "content_block_delta", "index": index, "delta": delta}
        yield {"type": "content_block_stop", "index": index}

    tokens_in, tokens_out = answer.usage
    usage = {"input_tokens": tokens_in, "output_tokens": 1}
    message = {"role": "assistant", "model": request.body["model"], "content": [], "usage": usage}
    yield {"type": "message_start", "message": message}
    yield {"type": "ping"}
    yield answer.delay
    if answer.reasoning:
        yield from block(0, "thinking", [answer.reasoning])
    yield from block(int(bool(answer.reasoning)), "text", _halves(answer.text))
    delta = {"stop_reason": "max_tokens" if answer.truncated else "end_turn"}
    yield {"type": "message_delta", "delta": delta, "usage": {"output_tokens": tokens_out}}
    yield {"type": "message_stop"}


def ndjson(*events):
    return Stream([f"{json.dumps(event)}\n" for event in events], "application/x-ndjson")


def _ollama(request, answer):
    said = {"content": answer.text, "thinking": answer.reasoning}
    text = {"message": said} if "messages" in request.body else {"response": answer.text}
    reason = "length" if answer.truncated else "stop"
    return ndjson(
        text, {"done": True, "done_reason": reason, "prompt_eval_count": 10, "eval_count": 20}
    )
