"""HTTP requests to one server, which another thread can break off."""

import asyncio
from collections.abc import AsyncIterator, Iterable, Mapping
from concurrent.futures import CancelledError
from urllib.parse import SplitResult

import httpx2

from proctor._core.client import CONNECT_SECONDS, Client
from proctor._core.errors import HarnessError
from proctor._core.stopping import current_stop
from proctor._graders.wire import MAX_DEADLINE_SECONDS

# Well below the usual limit on open files.
_CONNECTIONS = 200


class Connection:
    def __init__(self, url: SplitResult, headers: Mapping[str, str]) -> None:
        headers = {"Content-Type": "application/json", **headers}
        self._client = Client(url, _CONNECTIONS, base_url=url.geturl(), headers=headers)

    def request(
        self,
        method: str,
        path: str,
        body: Iterable[bytes] = (),
        *,
        size: int = 0,
        after: float = 0,
        timeout: float = MAX_DEADLINE_SECONDS + 60,
    ) -> httpx2.Response:
        async def pieces() -> AsyncIterator[bytes]:
            for piece in body:
                yield piece

        async def send() -> httpx2.Response:
            await asyncio.sleep(after)
            return await self._client.http.request(
                method,
                path,
                content=pieces(),
                headers={"Content-Length": str(size)},
                timeout=httpx2.Timeout(timeout, connect=CONNECT_SECONDS),
            )

        try:
            response = self._client.start(send)
            with current_stop().calling(response.cancel):
                return response.result()
        except CancelledError:
            raise HarnessError("Grading was stopped") from None

    def close(self) -> None:
        self._client.close()
