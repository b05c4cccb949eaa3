"""Hashes of JSON values and of a run's content."""

import hashlib
import json
from collections.abc import Iterable
from typing import Any

from proctor._core.record import Record
from proctor._core.serial import without_defaults


def _plain(value: Any) -> Any:
    return (
        hashlib.sha256(value).hexdigest() if isinstance(value, bytes) else without_defaults(value)
    )


_canonical = json.JSONEncoder(sort_keys=True, separators=(",", ":"), default=_plain).encode


def content_hash(value: Any) -> str:
    """SHA-256 of canonical JSON: sorted keys, no spaces, ASCII escapes."""
    return _hash_all([value])


def run_digests(record: Record) -> dict[str, str]:
    """Together these cover everything that a run stores."""
    return {
        "samples": _hash_all(record.whole_samples()),
        "tasks": _hash_all(record.tasks.values()),
        "settings": content_hash(record.info),
        **({"prompts": content_hash(record.prompts)} if record.prompts else {}),
    }


def _hash_all(values: Iterable[Any]) -> str:
    digest = hashlib.sha256()
    for value in values:
        digest.update(_canonical(value).encode())
    return digest.hexdigest()
