import copy
import stat

import pytest
from records import record

from proctor._core.errors import InputError
from proctor._results.attest import signature
from proctor._results.attest.envelope import read_envelope, write_envelope


@pytest.fixture
def real(data):
    return read_envelope(data.parent / "formats" / "envelope.json")


def edits(value):
    """Copies of a JSON value, each with one thing changed, removed or added."""
    if isinstance(value, dict):
        yield {**value, "added": None}
        for name in value:
            yield {k: v for k, v in value.items() if k != name}
            yield from ({**value, name: edited} for edited in edits(value[name]))
    elif isinstance(value, list):
        yield [*value, 0]
        for at, item in enumerate(value):
            yield from ([*value[:at], edited, *value[at + 1 :]] for edited in edits(item))
    else:
        yield None
        yield value + " " if isinstance(value, str) else value + 1


def test_inferencebenchs_own_signature_is_accepted(real, data):
    key = signature.load_public_key(data.parent / "formats" / "envelope.pub")
    assert signature.signer(real) == key


def test_any_edit_is_rejected(real):
    edited = list(edits(copy.deepcopy(real)))
    assert len(edited) > 150
    for envelope in edited:
        with pytest.raises(signature.BadSignatureError):
            signature.signer(envelope)


def test_a_new_key_is_private_and_signs(tmp_path):
    public = signature.write_key_pair(tmp_path / "x.key")
    assert public == tmp_path / "x.pub"
    assert stat.S_IMODE((tmp_path / "x.key").stat().st_mode) == 0o600
    write_envelope(tmp_path, record("P F"), tmp_path / "x.key")
    envelope = read_envelope(tmp_path / "envelope.json")
    assert signature.signer(envelope) == signature.load_public_key(public)


@pytest.mark.parametrize("existing", ["x.key", "x.pub"])
def test_a_key_is_never_replaced(tmp_path, existing):
    (tmp_path / existing).write_text("precious")
    with pytest.raises(InputError, match="already exists"):
        signature.write_key_pair(tmp_path / "x.key")
    assert [path.read_text() for path in tmp_path.iterdir()] == ["precious"]


def test_the_wrong_kind_of_key_is_named(tmp_path):
    signature.write_key_pair(tmp_path / "x.key")
    with pytest.raises(InputError, match="not an unencrypted Ed25519 private key"):
        signature.load_private_key(tmp_path / "x.pub")
    with pytest.raises(InputError, match=r"give the signer's \.pub file"):
        signature.load_public_key(tmp_path / "x.key")
    with pytest.raises(InputError, match="Cannot read the key"):
        signature.load_private_key(tmp_path / "missing.key")
