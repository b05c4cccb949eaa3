"""Ed25519 keys, and signatures on envelopes, as InferenceBench makes them."""

import base64
import hashlib
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from cryptography.exceptions import InvalidSignature, UnsupportedAlgorithm
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey, Ed25519PublicKey

from proctor._core.errors import InputError
from proctor._results.attest.canonical import content_hash

_UNREADABLE_KEY = (ValueError, TypeError, UnsupportedAlgorithm)
_LARGEST_KEY_FILE = 65536


class BadSignatureError(Exception):
    """The envelope is not what a key's holder signed."""


def write_key_pair(private_path: Path) -> Path:
    """Returns the public key's path. It never replaces a file."""
    if private_path.suffix == ".pub" or not private_path.name:
        raise InputError(f"{private_path}: name the private key's file, such as proctor.key")
    public_path = private_path.with_suffix(".pub")
    for path in (private_path, public_path):
        if os.path.lexists(path):
            raise InputError(f"{path} already exists; choose another name")
    key = Ed25519PrivateKey.generate()
    secret = key.private_bytes(
        serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()
    )
    try:
        private_path.parent.mkdir(parents=True, exist_ok=True)
        with open(private_path, "xb", opener=lambda p, flags: os.open(p, flags, 0o600)) as file:
            file.write(secret)
        public_path.write_text(f"{_pem(key.public_key())}\n")
    except OSError as error:
        raise InputError(f"Cannot write {private_path}: {error.strerror}") from None
    return public_path


def load_private_key(path: str | Path) -> Ed25519PrivateKey:
    try:
        key = serialization.load_pem_private_key(_read_key(path), password=None)
    except _UNREADABLE_KEY:
        key = None
    if not isinstance(key, Ed25519PrivateKey):
        raise InputError(
            f"{path} is not an unencrypted Ed25519 private key. Make one with: proctor keygen FILE"
        )
    return key


def load_public_key(path: str | Path) -> Ed25519PublicKey:
    key = _parse_public_key(_read_key(path))
    if key is None:
        raise InputError(f"{path} is not an Ed25519 public key; give the signer's .pub file")
    return key


def fingerprint(key: Ed25519PublicKey) -> str:
    return f"SHA256:{hashlib.sha256(key.public_bytes_raw()).hexdigest()[:32]}"


def signed(envelope: Mapping[str, Any], key: Ed25519PrivateKey) -> dict[str, Any]:
    return {**envelope, "signature": _block(key.public_key(), key.sign(_message(envelope)))}


def signer(envelope: Mapping[str, Any]) -> Ed25519PublicKey:
    """The key that signed the envelope as it now stands. Raises BadSignatureError."""
    block = envelope.get("signature")
    if not block:
        raise BadSignatureError("the envelope is not signed")
    if not isinstance(block, dict) or block.get("method") != "dev-key":
        raise BadSignatureError("the envelope is not signed by the method dev-key")
    try:
        key = _parse_public_key(block["certificate"].encode())
        signature = base64.b64decode(block["bundle"])
    except (KeyError, AttributeError, TypeError, ValueError):
        key = None
    # Nothing signs the block itself, so it may hold only what signing would have put there.
    if key is None or block != _block(key, signature):
        raise BadSignatureError("the signature is malformed")
    try:
        key.verify(signature, _message(envelope))
    except InvalidSignature:
        raise BadSignatureError("the envelope was changed after it was signed") from None
    return key


def _message(envelope: Mapping[str, Any]) -> bytes:
    return content_hash({k: v for k, v in envelope.items() if k != "signature"}).encode()


def _block(key: Ed25519PublicKey, signature: bytes) -> dict[str, Any]:
    return {
        "method": "dev-key",
        "certificate": _pem(key),
        "rekor_log_index": -1,
        "bundle": base64.b64encode(signature).decode(),
    }


def _pem(key: Ed25519PublicKey) -> str:
    pem = key.public_bytes(
        serialization.Encoding.PEM, serialization.PublicFormat.SubjectPublicKeyInfo
    )
    return pem.decode().strip()


def _parse_public_key(pem: bytes) -> Ed25519PublicKey | None:
    try:
        key = serialization.load_pem_public_key(pem)
    except _UNREADABLE_KEY:
        return None
    return key if isinstance(key, Ed25519PublicKey) else None


def _read_key(path: str | Path) -> bytes:
    try:
        with open(path, "rb") as file:
            return file.read(_LARGEST_KEY_FILE)
    except OSError as error:
        raise InputError(f"Cannot read the key {path}: {error.strerror}") from None
