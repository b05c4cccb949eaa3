"""One streamed request over HTTP."""

import asyncio
import json
import time
from collections.abc import AsyncIterator, Mapping
from dataclasses import replace
from typing import Any, NamedTuple, Protocol

import httpx2

from proctor._core.client import Client
from proctor._core.model import Request
from proctor._models.endpoint import Endpoint
from proctor._models.failures import RequestError, refusal, stream_failure
from proctor._models.offer import Setting
from proctor._models.transcript import Transcript

LONGEST_THOUGHT_SECONDS = 4 * 3600
# The token counts follow the reply's end, if they come at all.
USAGE_SECONDS = 5
MAX_DOCUMENT_BYTES = 16 * 2**20


class Patience(NamedTuple):
    """Seconds without a token."""

    at_first: float
    in_the_answer: float


class Api(Protocol):
    """A provider's protocol."""

    async def settings(self, request: Request) -> list[Setting]:
        """Where this protocol puts the request's settings. A value of None leaves one out."""

    def post(self, request: Request) -> tuple[str, dict[str, Any]]:
        """Its path below the server's URL, and its body without the settings."""

    def read(self, event: Any, transcript: Transcript) -> None:
        """Raises ValueError for an event that is malformed."""


def http_client(endpoint: Endpoint) -> Client:
    hooks = {"request": [_note_sending_time], "response": [_cap_document]}
    return Client(endpoint.url, None, headers=endpoint.all_headers, event_hooks=hooks)


async def exchange(
    http: httpx2.AsyncClient,
    url: str,
    body: object,
    api: Api,
    patience: Patience,
    headers: Mapping[str, str],
) -> Transcript:
    """Raises RequestError unless the reply reached its end."""
    transcript = Transcript()
    try:
        sent = json.dumps(body, ensure_ascii=False, separators=(",", ":"), allow_nan=False).encode()
        framing = {"Content-Type": "application/json", "Content-Length": str(len(sent))}
        async with (
            asyncio.timeout(patience.at_first) as timer,
            http.stream(
                "POST", url, content=_once(sent), headers={**framing, **headers}
            ) as response,
        ):
            transcript.started = response.request.extensions["sent_at"]
            if not response.is_success:
                await response.aread()
                raise refusal(response.status_code, response.headers, response.text)
            await _follow(api, response, transcript, timer, patience)
    except RequestError as error:
        error.usage = transcript.usage
        raise
    except (httpx2.HTTPError, TimeoutError, ValueError, RecursionError) as error:
        if not transcript.ended:
            raise replace(_explain(error), usage=transcript.usage) from None
    if not transcript.ended:
        if not transcript.looping:
            raise RequestError("The stream ended before the reply did", usage=transcript.usage)
        # Ollama ends a loop so. To ask again would give the model a second try.
        transcript.end(truncated=True)
    if not _is_stream(response):
        transcript.first_token = None
    return transcript


async def _once(body: bytes) -> AsyncIterator[bytes]:
    """A request lies in a reference cycle, and would keep a whole conversation until swept."""
    yield body


async def _follow(
    api: Api,
    response: httpx2.Response,
    transcript: Transcript,
    timer: asyncio.Timeout,
    patience: Patience,
) -> None:
    now = asyncio.get_running_loop().time
    longest = now() + LONGEST_THOUGHT_SECONDS
    async for document in _documents(response):
        size, ended = transcript.size, transcript.ended
        if document.strip() == "[DONE]":
            # Some servers give no finish reason. With no text either, nothing was answered.
            if transcript.size:
                transcript.end()
        elif document.strip():
            event = json.loads(document)
            if isinstance(event, dict) and event.get("error"):
                raise stream_failure(event)
            api.read(event, transcript)
        if transcript.full:
            return
        # A stalled server may still send keep-alive events. They count only in silent thought.
        if transcript.ended and not ended:
            timer.reschedule(now() + min(USAGE_SECONDS, patience.in_the_answer))
        elif transcript.is_thinking and now() < longest:
            timer.reschedule(now() + patience.at_first)
        elif transcript.size > size:
            timer.reschedule(now() + patience[bool(transcript.text)])


def _is_stream(response: httpx2.Response) -> bool:
    kind = response.headers.get("content-type", "")
    return "text/event-stream" in kind or "x-ndjson" in kind


async def _documents(response: httpx2.Response) -> AsyncIterator[str]:
    if "application/json" in response.headers.get("content-type", ""):
        # The server does not stream.
        await response.aread()
        yield response.text
    elif "x-ndjson" in response.headers.get("content-type", ""):
        async for line in response.aiter_lines():
            yield line
    else:
        async for event in httpx2.EventSource(response, MAX_DOCUMENT_BYTES):
            yield event.data


def _explain(error: BaseException) -> RequestError:
    if isinstance(error, TimeoutError):
        return RequestError("The server stalled. PROCTOR_STALL_SECONDS sets how long to wait")
    if isinstance(error, ValueError | RecursionError):
        return RequestError(f"The server's answer is malformed: {error}")
    reason = str(error) or type(error).__name__
    if isinstance(error, httpx2.ConnectError | httpx2.ConnectTimeout | httpx2.ProxyError):
        return RequestError(f"The server cannot be reached: {reason}", unreachable=True)
    return RequestError(f"The connection failed: {reason}")


async def _note_sending_time(request: httpx2.Request) -> None:
    """Latency starts once the connection is made."""

    async def trace(step: str, details: object) -> None:
        if step.endswith("send_request_body.started"):
            request.extensions["sent_at"] = time.perf_counter()

    request.extensions["trace"] = trace


async def _cap_document(response: httpx2.Response) -> None:
    """Errors and unstreamed replies are read whole."""
    if not (_is_stream(response) and response.is_success):
        assert isinstance(response.stream, httpx2.AsyncByteStream)
        response.stream = _CappedStream(response.stream)


class _CappedStream(httpx2.AsyncByteStream):
    def __init__(self, stream: httpx2.AsyncByteStream) -> None:
        self._stream = stream

    async def __aiter__(self) -> AsyncIterator[bytes]:
        size = 0
        async for block in self._stream:
            size += len(block)
            if size > MAX_DOCUMENT_BYTES:
                raise ValueError(f"it is larger than {MAX_DOCUMENT_BYTES // 2**20} MB")
            yield block

    async def aclose(self) -> None:
        await self._stream.aclose()
