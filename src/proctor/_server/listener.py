"""Opening the port, and serving until a signal comes."""

import os
import signal
import socket
from collections.abc import Callable, Sequence
from contextlib import closing

import uvicorn

from proctor._core.errors import InputError
from proctor._core.grade import GradingSettings
from proctor._core.url import is_loopback
from proctor._graders.local import LocalGrading
from proctor._graders.wire import TOKEN_VARIABLE, check_token
from proctor._server.app import Routes, create_app

_BACKLOG = 2048


def serve(
    host: str,
    port: int,
    settings: GradingSettings,
    workers: int | None,
    announce: Callable[[str, str], None],
    routes: Sequence[Routes],
) -> None:
    """`announce` gets the URL and the sandbox's name. SIGTERM lets open requests finish."""
    if settings.sandbox == "none":
        raise InputError("The server runs other people's code, so it never starts unconfined.")
    token = os.environ.get(TOKEN_VARIABLE, "").strip()
    check_token(token)
    with (
        _listen(host, port, has_token=bool(token)) as listener,
        closing(LocalGrading(settings, workers=workers)) as grading,
    ):
        config = uvicorn.Config(
            create_app(grading, token, routes),
            # A URL may hold the token.
            access_log=False,
            log_level="warning",
            lifespan="off",
            ws="none",
            backlog=_BACKLOG,
            timeout_keep_alive=75,
        )
        server = uvicorn.Server(config)
        # uvicorn raises the signal again once it has drained, which would skip the clean-up.
        signal.signal(signal.SIGTERM, server.handle_exit)
        address, port = listener.getsockname()[:2]
        shown = f"[{address}]" if ":" in address else address
        announce(f"http://{shown}:{port}", grading.sandbox.confinement.backend)
        server.run([listener])


def _listen(host: str, port: int, *, has_token: bool) -> socket.socket:
    if not (has_token or is_loopback(host)):
        raise InputError(f"To listen on {host!r}, set {TOKEN_VARIABLE} to a long random text.")
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        listener = socket.create_server((host, port), family=family, backlog=_BACKLOG)
    except OSError as error:
        raise InputError(f"Cannot listen on {host}, port {port}: {error.strerror}.") from None
    # Connections inherit it. Without it, each answer waits 40 ms for an acknowledgement.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener
