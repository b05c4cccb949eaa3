"""A model behind a server: retries, and settings that the server refuses."""

import asyncio
import os
import re
from concurrent.futures import CancelledError
from dataclasses import replace
from typing import Any

from proctor._core.errors import InputError, ModelAccessError
from proctor._core.model import ModelInfo, Price, Reply, Request, Sampling
from proctor._core.secrets import secrets_in, without_secrets
from proctor._core.text import clip
from proctor._models.anthropic_api import AnthropicApi
from proctor._models.cost import cost_at, listed_cost
from proctor._models.endpoint import Endpoint
from proctor._models.failures import RequestError
from proctor._models.offer import Offer, merged
from proctor._models.ollama import OllamaApi, with_options
from proctor._models.openai_api import OpenAiApi
from proctor._models.providers import Provider
from proctor._models.relay import RelayApi
from proctor._models.responses_api import ResponsesApi
from proctor._models.sampling import cut_at_stop, reasons, sendable
from proctor._models.transcript import Transcript, Usage
from proctor._models.transport import Api, Patience, exchange, http_client

STALL_SECONDS = 60.0
# A request may queue, so its first token gets longer. So does a model that may think in silence.
_FIRST_TOKEN_FACTOR, _REASONING_FACTOR = 10, 60
_CLOSED = Reply("", error="The run was stopped")
# OpenAI's names for the models that have no chat API.
_ONLY_RESPONSES = re.compile(r"(gpt-[\d.]+|o\d)-(codex|pro|deep-research)\b|codex-")


class HostedModel:
    def __init__(
        self, id: str, name: str, provider: Provider, endpoint: Endpoint, price: Price | None
    ) -> None:
        self.info = ModelInfo(id, provider.name, endpoint.hash, local=endpoint.local)
        self._name = name
        self._provider = provider
        self._endpoint = endpoint
        self._price = price
        self._stall_seconds = _stall_seconds()
        self._client = http_client(endpoint)
        self._http = self._client.http
        self._apis = self._open_apis()
        by_name = provider.name in ("openai", "azure") and _ONLY_RESPONSES.match(name)
        self._usual_api = "responses" if by_name else "chat"
        self._bills = provider.name == "openrouter" or endpoint.url.hostname == "openrouter.ai"
        self._refused: frozenset[str] = frozenset()
        self._has_answered = False
        self._secrets: set[str] = set()

    @property
    def priced(self) -> bool:
        return self._bills or self._cost(Usage(1, 1)) is not None

    def cost_of(self, tokens_in: int, tokens_out: int) -> float | None:
        return self._cost(Usage(tokens_in, tokens_out))

    def generate(self, request: Request) -> Reply:
        try:
            reply = self._client.start(lambda: self._ask(sendable(request))).result()
        except CancelledError:
            return _CLOSED
        return cut_at_stop(reply, request.stop)

    def close(self) -> None:
        self._client.close()

    def _open_apis(self) -> dict[str, Api]:
        if self._provider.protocol == "anthropic":
            return {"chat": AnthropicApi(self._name, self._endpoint, self._http)}
        if self._provider.protocol == "ollama":
            return {"chat": OllamaApi(self._name, self._endpoint, self._http)}
        known = self._name, self._provider
        return {"chat": OpenAiApi(*known), "responses": ResponsesApi(*known)}

    async def _ask(self, request: Request) -> Reply:
        sampling = request.sampling
        chosen: str | None = sampling.api or ("chat" if sampling.mode == "completion" else None)
        chosen = request.relayed.api if request.relayed else chosen
        kind = chosen or self._usual_api
        api, headers = self._api(kind, request), request.relayed.headers if request.relayed else {}
        self._secrets.update(secrets_in(sampling.param))
        if isinstance(api, OllamaApi):
            sampling = replace(sampling, param=with_options(dict(sampling.param)))
        offer = Offer(await api.settings(request), sampling, self._refused)
        factor = _REASONING_FACTOR if reasons(self._name, sampling) else _FIRST_TOKEN_FACTOR
        patience = Patience(factor * self._stall_seconds, self._stall_seconds)
        attempts, wasted = 0, 0.0
        while True:
            path, own = api.post(request)
            body = merged(own, offer.body)
            try:
                transcript = await exchange(
                    self._http, self._endpoint.at(path), body, api, patience, headers
                )
                break
            except RequestError as error:
                wasted += self._cost_so_far(error.usage)
                if (
                    not chosen
                    and kind == "chat"
                    and error.asks_for_responses
                    and "responses" in self._apis
                ):
                    self._usual_api = "responses"
                    return await self._ask(request)
                if self._adapts(api, offer, error, body):
                    continue
                attempts += 1
                wait = error.wait(attempts)
                self._stop_if_hopeless(error, offer, last_attempt=wait is None)
                if request.relayed:
                    request.relayed.status = error.status
                if wait is None:
                    return Reply("", error=self._describe(error), cost_usd=wasted or None)
            await asyncio.sleep(wait)
        # Only a success proves that those settings were the obstacle.
        self._refused |= offer.refused
        self._has_answered = True
        cost = self._cost(transcript.usage)
        reply = self._reply(transcript, offer, request.sampling, kind)
        return replace(reply, cost_usd=None if cost is None else cost + wasted)

    def _api(self, kind: str, request: Request) -> Api:
        if request.relayed:
            # Ollama serves these beside its own.
            known = self._name, self._provider
            readers: dict[str, Api] = {"chat": OpenAiApi(*known), "responses": ResponsesApi(*known)}
            is_anthropic = self._provider.protocol == "anthropic"
            reader = ({"messages": self._apis["chat"]} if is_anthropic else readers)[kind]
            return RelayApi(request.relayed, self._name, reader)
        if kind not in self._apis:
            raise ModelAccessError(f"Cannot use {self.info.id} with --api {kind}")
        return self._apis[kind]

    def _adapts(self, api: Api, offer: Offer, error: RequestError, body: dict[str, Any]) -> bool:
        if isinstance(api, OllamaApi) and api.makes_room(error, body):
            return bool(merged(api.post(Request(""))[1], offer.body)["options"] != body["options"])
        return offer.concede(error)

    def _cost_so_far(self, usage: Usage) -> float:
        """Of a request that failed, whose reply may not have been counted."""
        is_known = usage.tokens_in is not None
        return (is_known and self._cost(replace(usage, tokens_out=usage.tokens_out or 0))) or 0.0

    def _reply(self, transcript: Transcript, offer: Offer, sampling: Sampling, kind: str) -> Reply:
        sent = offer.sent
        if sampling.param:
            sent["param"] = without_secrets(sampling.param)
        if self._endpoint.headers:
            sent["header_env"] = sampling.header_env
        if sampling.api or kind == "responses":
            sent["api"] = kind
        if kind == "responses" and "max_tokens" in sent:
            # Ollama and llama.cpp call a response complete even when the limit ended it.
            transcript.end(truncated=(transcript.usage.tokens_out or 0) >= sent["max_tokens"])
        return transcript.reply(sent)

    def _stop_if_hopeless(self, error: RequestError, offer: Offer, *, last_attempt: bool) -> None:
        where = f"Cannot use {self.info.id} at {self._endpoint.origin}"
        if error.refuses_tools and not self._has_answered:
            cause = f"An agent calls tools, which it cannot. {self._describe(error)}"
            raise ModelAccessError(f"{where}. {cause}") from None
        if error.ends_access(has_answered=self._has_answered) or (
            error.unreachable and last_attempt
        ):
            raise ModelAccessError(f"{where}. {self._describe(error)}") from None
        # Once it has accepted these, a refusal is about one prompt.
        if not self._has_answered and (flags := offer.insisted_on(error)):
            given = " and ".join(flags)
            raise ModelAccessError(f"{where} with {given}. {self._describe(error)}") from None

    def _describe(self, error: RequestError) -> str:
        text = clip(" ".join(self._endpoint.redact(str(error), self._secrets).split()), 600)
        if error.status in (401, 403) and not (self._endpoint.key or self._endpoint.headers):
            text += " (no key was sent: name its variable with --api-key-env)"
        return text

    def _cost(self, usage: Usage) -> float | None:
        if self._price:
            return cost_at(self._price, usage.tokens_in, usage.tokens_out)
        if self._bills and usage.charged is not None:
            return usage.charged
        return listed_cost(usage, self._name, self._provider, self._endpoint)


def _stall_seconds() -> float:
    try:
        if (seconds := float(os.environ.get("PROCTOR_STALL_SECONDS", STALL_SECONDS))) > 0:
            return seconds
    except ValueError:
        pass
    raise InputError("PROCTOR_STALL_SECONDS must be a number of seconds above 0")
