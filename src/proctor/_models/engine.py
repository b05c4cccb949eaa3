"""The embedded engine's process: pickled requests on stdin, pickled replies on stdout."""

import os
import pickle
import queue
import random
import sys
import threading
from dataclasses import replace
from typing import Any

import mistralrs

from proctor._core.errors import ModelAccessError
from proctor._core.model import Reply, Request
from proctor._core.secrets import without_secrets
from proctor._models.sampling import seed_of
from proctor._models.transcript import Transcript, Usage

# A small model often never stops by itself, and a CPU writes some 25 tokens a second.
DEFAULT_TOKENS = 512
_RANDOM_STARTS = 47


class Engine:
    def __init__(self, folder: str) -> None:
        which: Any = mistralrs.Which.Plain(folder)
        self._runner: Any = mistralrs.Runner(which, token_source="none")
        self._seeded = False

    def answer(self, request: Request) -> Reply | ModelAccessError:
        sampling = request.sampling
        wanted = {
            "temperature": sampling.temperature,
            "top_p": sampling.top_p,
            "max_tokens": sampling.max_tokens or DEFAULT_TOKENS,
            "reasoning_effort": sampling.reasoning_effort,
            "stop": list(request.stop) or None,
            "param": sampling.param or None,
        }
        sent = {name: value for name, value in wanted.items() if value is not None}
        try:
            asked = _engine_request(request, sent)
        except (TypeError, ValueError, OverflowError) as error:
            return ModelAccessError(f"The engine refuses a setting: {_summary(error)}")
        try:
            if sampling.temperature != 0 and not self._seeded:
                self._seed(seed_of(request))
            reply = self._complete(asked) if sampling.mode == "completion" else self._chat(asked)
        except ValueError as error:
            return Reply("", error=_summary(error))
        sent = without_secrets(sent)
        return replace(reply, sent=sent | ({"api": sampling.api} if sampling.api else {}))

    def _seed(self, seed: int | None) -> None:
        """mistralrs takes no seed on a CPU, and every process has the same random numbers.

        A resumed run would repeat its earlier draws, so some numbers are used up first.
        """
        tokens = 1 + (random.randrange(_RANDOM_STARTS) if seed is None else seed % _RANDOM_STARTS)
        self._runner.send_completion_request(
            mistralrs.CompletionRequest(
                "a", "default", max_tokens=tokens, temperature=1.0, ignore_eos=True
            )
        )
        self._seeded = True

    def _chat(self, asked: Any) -> Reply:
        transcript = Transcript()
        for chunk in self._runner.send_chat_completion_request(asked):
            choice = chunk.choices[0]
            transcript.add(choice.delta.content, choice.delta.reasoning_content)
            if chunk.usage:
                transcript.usage = Usage(chunk.usage.prompt_tokens, chunk.usage.completion_tokens)
            if choice.finish_reason:
                transcript.end(truncated=choice.finish_reason == "length")
        if not transcript.ended:
            raise ValueError("The engine gave the reply up")
        return transcript.reply({})

    def _complete(self, asked: Any) -> Reply:
        transcript = Transcript()
        response = self._runner.send_completion_request(asked)
        choice, usage = response.choices[0], response.usage
        transcript.add(choice.text)
        transcript.usage = Usage(usage.prompt_tokens, usage.completion_tokens)
        transcript.end(truncated=choice.finish_reason == "length")
        # Completions are not streamed. The pass over the prompt yields the first token.
        ttft_ms = round(usage.total_prompt_time_sec * 1000, 1)
        return replace(transcript.reply({}), ttft_ms=ttft_ms)


def _engine_request(request: Request, sent: dict[str, Any]) -> Any:
    settings = dict(sent)
    settings |= {"stop_seqs": settings.pop("stop", None), **settings.pop("param", {})}
    if isinstance(request.prompt, str):
        return mistralrs.CompletionRequest(request.prompt, "default", **settings)
    messages = [{"role": each.role, "content": each.content} for each in request.prompt]
    return mistralrs.ChatCompletionRequest(messages, "default", stream=True, **settings)


def _summary(error: Exception) -> str:
    """Leaves out the backtrace that follows."""
    return str(error).strip().partition("\n")[0]


def _read_requests(requests: queue.SimpleQueue[Request]) -> None:
    try:
        while True:
            requests.put(pickle.load(sys.stdin.buffer))
    finally:
        # Proctor has gone, and nobody wants the reply that is being written.
        os._exit(0)


def main(folder: str) -> None:
    replies = os.fdopen(os.dup(sys.stdout.fileno()), "wb")
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())
    requests: queue.SimpleQueue[Request] = queue.SimpleQueue()
    threading.Thread(target=_read_requests, args=(requests,), daemon=True).start()
    engine: Engine | ModelAccessError
    try:
        engine = Engine(folder)
    except ValueError as error:
        engine = ModelAccessError(f"The engine cannot load it: {_summary(error)}")
    while True:
        request = requests.get()
        pickle.dump(engine.answer(request) if isinstance(engine, Engine) else engine, replies)
        replies.flush()


if __name__ == "__main__":
    main(sys.argv[1])
