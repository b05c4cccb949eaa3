"""What is taken for a secret: files of keys and credentials, and some fields of a request."""

import hashlib
import re
from collections.abc import Callable, Iterator, Mapping
from typing import Any

HIDDEN = "[hidden]"
_CREDENTIALS = re.compile(
    r"""(?ix)(?:^|/)(?:
        (?:\.ssh|\.aws|\.gnupg|\.kube|\.docker|\.azure|\.?secrets)/.*
            (?<!\.py)(?<!\.go)(?<!\.rs)(?<!\.js)(?<!\.ts)(?<!\.java)
        |\.env(?:rc|[._-](?![^/]*(?:example|sample|template|dist))[^/]*)?|[^/]+\.env|\.dev\.vars
        |[._]netrc|\.npmrc|\.pypirc|\.pgpass|\.my\.cnf|\.git-credentials|\.htpasswd|\.s3cfg
        |id_(?:rsa|dsa|ecdsa|ed25519)(?:_\w+)?|kubeconfig
        |[^/]+\.(?:pem|key|p12|pfx|ppk|jks|keystore|kdbx|tfvars|tfstate)
        |\.?(?:[\w-]+[_.-])?(?:credentials|secrets?|service[_-]account|client[_-]secret)
            (?:\.(?:json|ya?ml|toml|ini|cfg|txt|properties))?
    )$"""
)
_PRIVATE_KEY = re.compile(rb"-----BEGIN [A-Z ]*PRIVATE KEY[A-Z ]*-----(?:\s|\\n)+[\w+/:=-]{5}")
_SECRET_NAME = re.compile(
    r"(?i)token(?!s|iz)|secret|passw|credential|auth(?!or$)|bearer|cookie|signature|(?<!cache_)key$"
)
# A level or a mode, such as "low" or "json_object".
_PLAIN_WORD = re.compile(r"[a-z]{0,10}(?:[_-][a-z]{1,10})?")


def holds_credentials(path: str, content: bytes = b"") -> bool:
    return bool(_CREDENTIALS.search(path) or _PRIVATE_KEY.search(content))


def without_secrets(fields: Mapping[str, Any]) -> dict[str, Any]:
    """As a run stores a request's further fields."""
    return dict(_mapped(fields, lambda text, is_secret: HIDDEN if is_secret else text))


def public_fields(fields: Mapping[str, Any]) -> dict[str, Any]:
    """As shared files give them. Any free text may be a secret, so only its hash tells it apart."""

    def public(text: str, is_secret: bool) -> str:
        if is_secret or _PLAIN_WORD.fullmatch(text):
            return HIDDEN if is_secret else text
        return f"[text {hashlib.sha256(text.encode(errors='replace')).hexdigest()[:6]}]"

    return dict(_mapped(fields, public))


def secrets_in(value: Any, is_secret: bool = False) -> Iterator[str]:
    if isinstance(value, Mapping):
        for name, item in value.items():
            yield from secrets_in(item, is_secret or bool(_SECRET_NAME.search(name)))
    elif isinstance(value, list):
        yield from (secret for item in value for secret in secrets_in(item, is_secret))
    elif is_secret and isinstance(value, str):
        yield value


def _mapped(value: Any, change: Callable[[str, bool], str], is_secret: bool = False) -> Any:
    if isinstance(value, Mapping):
        return {
            name: _mapped(item, change, is_secret or bool(_SECRET_NAME.search(name)))
            for name, item in value.items()
        }
    if isinstance(value, list):
        return [_mapped(item, change, is_secret) for item in value]
    # A long number may be a code, and a short one is a count or an id of a token.
    is_text = isinstance(value, str) or (is_secret and len(str(value)) > 7)
    return change(str(value), is_secret) if is_text else value
