"""Which server is asked, and which key and headers it may be given."""

import hashlib
import os
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from urllib.parse import SplitResult, parse_qsl, urlsplit

from proctor._core.errors import InputError, ModelAccessError
from proctor._core.url import is_loopback, origin, parse_url
from proctor._core.version import VERSION
from proctor._models.providers import Provider

# Anything shorter is a placeholder, and hiding it would garble the message around it.
_SHORTEST_SECRET = 6
# By protocol.
_KEY_HEADERS = {"openai": "authorization", "ollama": "authorization", "anthropic": "x-api-key"}
_OPENAI_ACCOUNT = {"openai-organization": "OPENAI_ORG_ID", "openai-project": "OPENAI_PROJECT_ID"}


@dataclass(frozen=True)
class Endpoint:
    url: SplitResult = field(repr=False)
    key: str | None = field(repr=False)
    key_header: str
    # The user's own, whose values are secrets too.
    headers: Mapping[str, str] = field(repr=False)
    # It is the provider's own server, or the one that the provider's variable names.
    official: bool
    # What its protocol and its account need.
    usual_headers: Mapping[str, str] = field(repr=False)

    @property
    def all_headers(self) -> dict[str, str]:
        scheme = "Bearer " * (self.key_header.lower() == "authorization")
        key = {self.key_header.lower(): scheme + self.key} if self.key else {}
        return {"user-agent": f"proctor/{VERSION}", **self.usual_headers, **key, **self.headers}

    def at(self, path: str) -> str:
        """A path that starts with `../` stands beside the API's version."""
        base = self.url.path.removesuffix("/v1") if path.startswith("../") else self.url.path
        return self.url._replace(path=f"{base}/{path.removeprefix('../')}").geturl()

    @property
    def origin(self) -> str:
        return origin(self.url)

    @property
    def local(self) -> bool:
        return is_loopback(self.url.hostname or "")

    @property
    def hash(self) -> str:
        return hashlib.sha256(f"{self.origin}{self.url.path}".encode()).hexdigest()

    def redact(self, text: str, others: Iterable[str] = ()) -> str:
        """Servers quote keys and URLs in their errors."""
        in_query = (value for _, value in parse_qsl(self.url.query))
        # A server may quote a token without the `Bearer` before it.
        in_headers = (part for text in self.headers.values() for part in (text, text.split()[-1]))
        for secret in (self.key, self.url.password, *in_query, *in_headers, *others):
            if secret and len(secret) >= _SHORTEST_SECRET:
                text = text.replace(secret, "[hidden]")
        return text


def resolve_endpoint(
    provider: Provider,
    base_url: str | None,
    api_key_env: str | None,
    api_key: str | None,
    header_env: Mapping[str, str] | None = None,
) -> Endpoint:
    usual = _usual_url(provider)
    if not (base_url or usual) and provider.url_env:
        raise ModelAccessError(f"Set {provider.url_env} to your server's URL, or give --base-url")
    url = parse_url(base_url or usual, "--base-url" if base_url else str(provider.url_env))
    url = url._replace(path=url.path.rstrip("/") or provider.path)
    official = origin(url) in {origin(urlsplit(known)) for known in (usual, provider.url)}
    headers = {
        name.lower(): _printable(_named_secret("--header-env", variable), f"The header {name}")
        for name, variable in (header_env or {}).items()
    }
    key_header = provider.key_header or _KEY_HEADERS[provider.protocol]

    key = api_key or (_named_secret("--api-key-env", api_key_env) if api_key_env else "")
    if not key and provider.key_env and (official or provider.self_hosted):
        key = os.environ.get(provider.key_env, "")
        has_login = key.strip() or headers.keys() & {"authorization", key_header.lower()}
        if not has_login and not provider.self_hosted and url.geturl().startswith(provider.url):
            raise ModelAccessError(
                f"Set {provider.key_env} to use {provider.name}'s API. For a model that is served "
                "elsewhere, put its provider before its name or give --base-url"
            )
    needed = {"anthropic-version": "2023-06-01"} if provider.protocol == "anthropic" else {}
    if official and provider.name == "openai":
        account = {name: os.environ.get(variable) for name, variable in _OPENAI_ACCOUNT.items()}
        needed |= {name: _printable(text, name) for name, text in account.items() if text}
    key = _printable(key, "The API key")
    return Endpoint(url, key or None, key_header, headers, official, needed)


def _printable(secret: str, what: str) -> str:
    if not re.fullmatch(r"[ -~]*", secret.strip()):
        raise InputError(f"{what} holds a line break or a character that is not ASCII")
    return secret.strip()


def _usual_url(provider: Provider) -> str:
    value = os.environ.get(provider.url_env or "", "").strip()
    if not value or "://" in value:
        return value or provider.url
    # OLLAMA_HOST is usually written as `host` or `host:port`.
    default = urlsplit(provider.url)
    has_port = re.search(r":\d+(/|$)", value) or not default.port
    return f"{default.scheme or 'https'}://{value}" + ("" if has_port else f":{default.port}")


def _named_secret(flag: str, variable: str) -> str:
    if key := os.environ.get(variable, "").strip():
        return key
    if re.fullmatch(r"[A-Z_][A-Z0-9_]*", variable):
        raise InputError(f"{flag} names {variable}, which is not set")
    # It may be the key itself, so it is not repeated.
    raise InputError(f"{flag} takes the name of a variable that is set, not the key itself")
