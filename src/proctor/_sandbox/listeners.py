"""Serving a workspace from outside it, on a listener that lies within its own network."""

import socket
import threading
from collections.abc import Callable
from contextlib import suppress

_MOST_CONNECTIONS = 64


class Listener:
    """Each connection gets a thread. Closing it hangs up on all of them."""

    def __init__(self, listening: socket.socket, serve: Callable[[socket.socket], object]) -> None:
        self._listening, self._serve = listening, serve
        self._open: set[socket.socket] = set()
        threading.Thread(target=self._accept, daemon=True).start()

    def close(self) -> None:
        for each in (self._listening, *self._open.copy()):
            with suppress(OSError):
                each.shutdown(socket.SHUT_RDWR)

    def _accept(self) -> None:
        with self._listening, suppress(OSError):
            while True:
                connection = self._listening.accept()[0]
                if len(self._open) >= _MOST_CONNECTIONS:
                    connection.close()
                    continue
                connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                self._open.add(connection)
                threading.Thread(target=self._answer, args=(connection,), daemon=True).start()

    def _answer(self, connection: socket.socket) -> None:
        try:
            with connection, suppress(OSError):
                self._serve(connection)
        finally:
            self._open.discard(connection)
