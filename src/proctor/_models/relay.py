"""An outside agent's request, sent on in its own protocol with the user's settings."""

from typing import Any

from proctor._core.model import Relayed, Request
from proctor._models.offer import Setting
from proctor._models.transcript import Transcript
from proctor._models.transport import Api

_PATHS = {"chat": "chat/completions", "responses": "responses", "messages": "../v1/messages"}


class RelayApi:
    """`reader` is the client of the same protocol, which knows its fields and its events."""

    def __init__(self, relayed: Relayed, model: str, reader: Api) -> None:
        self._relayed, self._model, self._reader = relayed, model, reader

    async def settings(self, request: Request) -> list[Setting]:
        own = await self._reader.settings(request)
        chosen = [each for each in own if each.name and not each.flexible]
        if self._relayed.api == "chat" and self._relayed.body.get("stream"):
            chosen += [each for each in own if each.path == "stream_options"]
        return chosen

    def post(self, request: Request) -> tuple[str, dict[str, Any]]:
        # It may be sent again.
        self._relayed.events.clear()
        body = self._relayed.body | {"model": self._model}
        if request.sampling.max_tokens and self._relayed.api == "chat":
            body.pop("max_completion_tokens", None)
        return _PATHS[self._relayed.api], body

    def read(self, event: Any, transcript: Transcript) -> None:
        self._relayed.events.append(event)
        self._reader.read(event, transcript)
