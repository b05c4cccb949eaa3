"""A workspace's way out: an HTTP proxy that reaches only what the user has granted."""

import ipaddress
import socket
import threading
from collections.abc import Iterable, Sequence
from contextlib import suppress
from fnmatch import fnmatchcase
from http.server import BaseHTTPRequestHandler
from typing import Any
from urllib.parse import urlsplit

from proctor._sandbox.listeners import Listener

PORT = 47_822
PUBLIC = "public"
VARIABLES = {
    spelling: value
    for name, value in {
        "http_proxy": f"http://127.0.0.1:{PORT}",
        "https_proxy": f"http://127.0.0.1:{PORT}",
        "no_proxy": "localhost,127.0.0.1,::1,0.0.0.0,sandbox",
    }.items()
    for spelling in (name, name.upper())
}
_CONNECT_SECONDS = 30
_MOST_NOTED = 50
# An IPv4 address can be wrapped in each of these.
_WRAPPERS = tuple(map(ipaddress.ip_network, ("::/96", "64:ff9b::/96", "2002::/16", "2001::/32")))
# Azure's metadata service has a public address.
_NOT_PUBLIC = ("168.63.129.16",)


def is_public(address: str, own: Iterable[str]) -> bool:
    """`own` are this machine's addresses."""
    found = ipaddress.ip_address(address.partition("%")[0])
    found = getattr(found, "ipv4_mapped", None) or found
    is_special = found.is_multicast or getattr(found, "is_site_local", False)
    if is_special or any(found in wrapper for wrapper in _WRAPPERS):
        return False
    return found.is_global and str(found) not in {*own, *_NOT_PUBLIC}


def is_named(host: str, port: int, rules: Sequence[str]) -> bool:
    spelled = f"[{host}]" if ":" in host else host
    for rule in (rule for rule in rules if rule != PUBLIC):
        if rule in (spelled, f"{spelled}:{port}"):
            return True
        if rule[0] == "*" and (fnmatchcase(host, rule) or fnmatchcase(f"{host}:{port}", rule)):
            return True
        with suppress(ValueError):
            if "/" in rule and ipaddress.ip_address(host) in ipaddress.ip_network(rule, False):
                return True
    return False


def allowed_addresses(host: str, port: int, rules: Sequence[str]) -> list[str]:
    """A name that no rule could allow is not looked up, as that alone would carry it out."""
    named = is_named(host, port, rules)
    if not (named or PUBLIC in rules):
        return []
    found = [str(each[4][0]) for each in socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)]
    if named:
        return found
    import psutil

    own = [each.address for card in psutil.net_if_addrs().values() for each in card]
    return [address for address in found if is_public(address, own)]


class Proxy:
    def __init__(self, listening: socket.socket, rules: Sequence[str]) -> None:
        self.rules = rules
        # What the task itself allows, where it sets a limit. The user's grant cannot widen it.
        self.at_most: Sequence[str] | None = None
        # The hosts that it was asked for in vain.
        self.refused: dict[str, None] = {}
        # A host that was granted did not answer.
        self.unreachable = False
        self.close = Listener(listening, lambda each: _Handler(each, ("", 0), self)).close  # type: ignore[arg-type]


class _Handler(BaseHTTPRequestHandler):
    # What follows the headers is passed on from the socket itself.
    rbufsize = 0
    server: Any

    def log_message(self, *_: Any) -> None:
        pass

    def _relay(self) -> None:
        is_tunnel = self.command == "CONNECT"
        try:
            url = urlsplit(f"//{self.path}" if is_tunnel else self.path)
            outside = self._connect((url.hostname or "").rstrip("."), url.port or 80)
        except (OSError, ValueError):
            self.server.unreachable = True
            return self.send_error(502, "The host cannot be reached")
        if outside is None:
            return self.send_error(403, "The user has not granted this host with --network")
        with outside:
            outside.settimeout(None)
            if is_tunnel:
                self.wfile.write(b"HTTP/1.1 200 Connected\r\n\r\n")
            else:
                # One request for each connection, as the next may be for another host.
                own = ("connection", "proxy-connection", "host")
                lines = [
                    f"{self.command} {url._replace(scheme='', netloc='').geturl() or '/'} HTTP/1.1",
                    f"Host: {url.netloc.rpartition('@')[2]}\r\nConnection: close",
                    *(f"{k}: {v}" for k, v in self.headers.items() if k.lower() not in own),
                ]
                outside.sendall("\r\n".join([*lines, "", ""]).encode("latin-1"))
            threading.Thread(target=_pump, args=(self.connection, outside), daemon=True).start()
            return _pump(outside, self.connection)

    def _connect(self, host: str, port: int) -> socket.socket | None:
        """To the very address that was checked."""
        if self.server.at_most is not None and not is_named(host, port, self.server.at_most):
            return None
        addresses = allowed_addresses(host, port, self.server.rules)
        for address in addresses[:-1]:
            with suppress(OSError):
                return socket.create_connection((address, port), _CONNECT_SECONDS)
        if addresses:
            return socket.create_connection((addresses[-1], port), _CONNECT_SECONDS)
        if len(self.server.refused) < _MOST_NOTED:
            self.server.refused[host[:200]] = None
        return None

    do_CONNECT = do_GET = do_HEAD = do_POST = do_PUT = _relay  # noqa: N815
    do_PATCH = do_DELETE = do_OPTIONS = _relay  # noqa: N815


def _pump(source: socket.socket, target: socket.socket) -> None:
    with suppress(OSError):
        while piece := source.recv(1 << 16):
            target.sendall(piece)
    with suppress(OSError):
        target.shutdown(socket.SHUT_WR)
