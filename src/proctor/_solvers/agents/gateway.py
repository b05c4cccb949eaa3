"""An outside agent's only way out: a model's API on the workspace's own loopback."""

import json
import re
import socket
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler
from typing import Any

from proctor._core.model import ApiName, Relayed
from proctor._core.stopping import holding
from proctor._core.text import encode
from proctor._models.failures import is_full_context
from proctor._sandbox.listeners import Listener
from proctor._solvers.agents.observations import Observations
from proctor._solvers.agents.screening import screened
from proctor._solvers.agents.steps import Ended, LimitError, RefusedError, Steps

PORT = 47_821

_PATHS: dict[str, ApiName] = {
    "/chat/completions": "chat",
    "/responses": "responses",
    "/messages": "messages",
}
_MOST_BYTES = 32 << 20
_REFUSALS_IN_A_ROW = 10
_KEEP_ALIVE_SECONDS = 15


class Gateway:
    """It asks one request at a time, and answers only once the step is saved."""

    def __init__(
        self, listening: socket.socket, model: Steps, name: str, protocols: Sequence[ApiName]
    ) -> None:
        self.name, self.protocols, self._model = name, protocols, model
        self.turn, self._observations = threading.Lock(), Observations()
        self._is_open, self._told = True, ""
        # Why the agent may not go on.
        self.failure: BaseException | None = None
        # Of the requests since the last step.
        self.refusals: list[str] = []
        self._listener = Listener(listening, lambda each: _Handler(each, ("", 0), self))  # type: ignore[arg-type]

    def relay(self, request: Relayed) -> str | None:
        """Fills in its events, or says why not."""
        if not self._is_open or self.failure:
            return "The sample has ended."
        told, results = self._observations.new_in(request.body)
        self._told = "\n\n".join(filter(None, [self._told, told]))
        try:
            self._model.observe(results)
            error = self._model.relay(self._told, request).error
        except BaseException as failure:
            self.failure = failure
            return "The sample has ended."
        if error is None:
            self._told, self.refusals = "", []
        return error

    def note(self, refusal: str) -> None:
        self.refusals.append(refusal)
        if len(self.refusals) >= _REFUSALS_IN_A_ROW and not self.failure:
            is_full = is_full_context(refusal) and self._model.count
            self.failure = LimitError(Ended.CONTEXT_FULL) if is_full else RefusedError(refusal)

    def close(self) -> None:
        """Waits for a request that is under way, as that is paid for."""
        self._is_open = False
        self._listener.close()
        with holding(self.turn):
            pass


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    server: Any
    _is_streaming = False

    def log_message(self, *_: Any) -> None:
        pass

    def do_GET(self) -> None:
        if self._route() == "/models":
            model = {"id": self.server.name, "object": "model", "type": "model"}
            self._send(200, {"object": "list", "data": [model]})
        else:
            self._refuse(404, "The gateway has no such path.")

    def do_POST(self) -> None:
        gateway: Gateway = self.server
        if (api := _PATHS.get(self._route())) is None:
            return self._refuse(404, "The gateway has no such path.")
        try:
            if api not in gateway.protocols:
                raise ValueError(f"This model speaks {' and '.join(gateway.protocols)}, not {api}.")
            body = screened(api, self._body())
        except (ValueError, RecursionError) as error:
            gateway.note(str(error))
            return self._refuse(400, str(error))
        betas = re.sub(r"[^\w,.-]", "", self.headers.get("anthropic-beta", ""), flags=re.ASCII)
        request = Relayed(api, body, {"anthropic-beta": betas} if betas else {})
        with self._kept_alive(bool(body.get("stream"))), gateway.turn:
            if (refusal := gateway.relay(request)) and not gateway.failure:
                gateway.note(refusal)
        if refusal:
            return self._refuse(request.status or 400, refusal)
        return self._answer(request)

    def _route(self) -> str:
        return re.sub(r"^(/+v1)+", "", self.path.partition("?")[0]).rstrip("/")

    def _body(self) -> dict[str, Any]:
        is_chunked = "chunked" in self.headers.get("transfer-encoding", "").lower()
        body = bytearray()
        while size := (
            int(self.rfile.readline(80), 16)
            if is_chunked
            else int(self.headers.get("content-length", 0)) * (not body)
        ):
            if not 0 < size <= _MOST_BYTES - len(body):
                raise ValueError(f"A request may have {_MOST_BYTES >> 20} MB: request_too_large")
            if not (piece := self.rfile.read(size)):
                break
            body += piece
            self.rfile.read(2 * is_chunked)
        self.rfile.read(2 * is_chunked)
        # Through text, as a lone surrogate or a NaN could not be sent on.
        text = json.dumps(json.loads(body), ensure_ascii=False, allow_nan=False)
        if not isinstance(parsed := json.loads(encode(text)), dict):
            raise ValueError("The request is not a JSON object.")
        return parsed

    @contextmanager
    def _kept_alive(self, is_stream: bool) -> Iterator[None]:
        """A client that hears nothing gives up, and asks again."""
        done = threading.Event()

        def keep() -> None:
            with suppress(OSError):
                while not done.wait(_KEEP_ALIVE_SECONDS):
                    self._stream(": waiting\n\n")

        keeper = threading.Thread(target=keep, daemon=True)
        if is_stream:
            keeper.start()
        try:
            yield
        finally:
            done.set()
            if is_stream:
                keeper.join()

    def _answer(self, request: Relayed) -> None:
        events, body = request.events, request.body
        if len(events) == 1 and not body.get("stream"):
            return self._send(200, events[0])
        if request.api == "chat" and not body.get("stream_options"):
            # The gateway asked for the counts, whose event has no choice to read.
            events = [event for event in events if event.get("choices")]
        end = "data: [DONE]\n\n" * (request.api == "chat")
        return self._stream("".join(map(_event, events)) + end)

    def _refuse(self, status: int, message: str) -> None:
        # Its body may be unread.
        self.close_connection = True
        code = "context_length_exceeded" if is_full_context(message) else None
        error = {"type": "invalid_request_error", "message": message, "code": code}
        if self._is_streaming:
            self._stream(_event({"type": "error", "error": error, "message": message}))
        else:
            self._send(status, {"type": "error", "error": error})

    def _send(self, status: int, document: object) -> None:
        content = json.dumps(document).encode()
        self.send_response(status)
        self.send_header("content-type", "application/json")
        self.send_header("content-length", str(len(content)))
        self.end_headers()
        self.wfile.write(content)

    def _stream(self, text: str) -> None:
        if not self._is_streaming:
            self._is_streaming = True
            self.send_response(200)
            self.send_header("content-type", "text/event-stream")
            self.send_header("connection", "close")
            self.end_headers()
        self.wfile.write(text.encode())


def _event(event: Any) -> str:
    kind = event.get("type") if isinstance(event, dict) else None
    name = f"event: {kind}\n" if re.fullmatch(r"[\w.]+", kind or "") else ""
    return f"{name}data: {json.dumps(event)}\n\n"
