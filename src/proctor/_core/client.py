"""An HTTP client on an event loop of its own, as a blocking one cannot hang up on a request."""

import asyncio
import threading
from collections.abc import Callable, Coroutine
from concurrent.futures import CancelledError, Future
from typing import Any, TypeVar
from urllib.parse import SplitResult

import httpx2

from proctor._core.errors import SetupError
from proctor._core.url import is_loopback

CONNECT_SECONDS = 15
T = TypeVar("T")


class Client:
    """Safe from several threads."""

    def __init__(self, url: SplitResult, connections: int | None, **options: Any) -> None:
        limits = httpx2.Limits(max_connections=connections)
        # A client that is given a transport uses no proxy, for which loopback is another machine.
        direct = is_loopback(url.hostname or "") or url.hostname in ("0.0.0.0", "::")
        transport = httpx2.AsyncHTTPTransport(limits=limits) if direct else None
        timeout = httpx2.Timeout(None, connect=CONNECT_SECONDS)
        try:
            self.http = httpx2.AsyncClient(
                limits=limits, transport=transport, timeout=timeout, **options
            )
        except (ValueError, httpx2.InvalidURL):
            # The error quotes the address, which may hold a password.
            raise SetupError(
                "The server's address, HTTP_PROXY, HTTPS_PROXY, ALL_PROXY or NO_PROXY cannot be "
                "used. A proxy's address starts with http://, https://, socks5:// or socks5h://"
            ) from None
        self._lock, self._is_closed = threading.Lock(), False
        self._loop = asyncio.new_event_loop()
        self._thread = threading.Thread(target=self._loop.run_forever, daemon=True)
        self._thread.start()

    def start(self, work: Callable[[], Coroutine[Any, Any, T]]) -> Future[T]:
        """Raises CancelledError once it is closed, as does the result of work that closing ends."""
        with self._lock:
            if self._is_closed:
                raise CancelledError
            return asyncio.run_coroutine_threadsafe(work(), self._loop)

    def close(self) -> None:
        with self._lock:
            was_closed, self._is_closed = self._is_closed, True
        if not was_closed:
            asyncio.run_coroutine_threadsafe(self._hang_up(), self._loop).result()
            self._loop.call_soon_threadsafe(self._loop.stop)
            self._thread.join()
            self._loop.close()

    async def _hang_up(self) -> None:
        requests = asyncio.all_tasks() - {asyncio.current_task()}
        for request in requests:
            request.cancel()
        await asyncio.gather(*requests, return_exceptions=True)
        await self._loop.shutdown_asyncgens()
        await self.http.aclose()
