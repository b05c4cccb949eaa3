"""Addresses of servers. A URL may hold a secret, so messages show only its origin."""

import ipaddress
import re
from collections.abc import Iterable
from urllib.parse import SplitResult, urlsplit

from proctor._core.errors import InputError


def parse_url(text: str, source: str) -> SplitResult:
    """`source` is the flag or variable that the text came from."""
    try:
        url = urlsplit(text.strip())
        if url.scheme in ("http", "https") and url.hostname and url.port != 0:
            return url
    except ValueError:
        pass
    raise InputError(f"{source} must be a URL such as http://127.0.0.1:8000")


def origin(url: SplitResult) -> str:
    return f"{url.scheme}://{url.netloc.rpartition('@')[2].lower()}"


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host.lower() == "localhost"


def host_rules(typed: str | Iterable[str]) -> tuple[str, ...]:
    """Each is `public`, a name, `*.name`, an address or a range. It may end in a port."""
    words = " ".join([typed] if isinstance(typed, str) else typed).lower().replace(",", " ").split()
    for word in words:
        if not re.fullmatch(r"(\*\.)?[\w.-]+(:\d+)?|\[[\da-f:]+\](:\d+)?|[\da-f.:]+/\d+", word):
            raise InputError(
                f"--network takes a host such as pypi.org or *.debian.org, or `public`, "
                f"not {word!r:.80}"
            )
    return tuple(sorted(set(words)))
