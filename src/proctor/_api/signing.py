"""`proctor.keygen`, `proctor.sign` and `proctor.verify`."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Unpack, cast

from proctor._api.stored import RunOrPath, path_of
from proctor._core.errors import InputError
from proctor._core.options import ExecutionOptions, FilePath, GradingOptions, check_options
from proctor._results.attest import signature
from proctor._results.attest.audit import Audit, check_contents
from proctor._results.attest.envelope import FILE_NAME, read_envelope, save_envelope
from proctor._runs.confirm import confirm
from proctor._store import read_record


@dataclass(frozen=True)
class Verification:
    checks: tuple[Audit, ...]
    # The fingerprint of the key that signed, when the signature holds.
    signer: str | None
    # Whether that key is the one that the caller supplied. If not, anyone may have signed.
    trusted: bool

    @property
    def ok(self) -> bool:
        return all(check.ok for check in self.checks)

    def __bool__(self) -> bool:
        return self.ok


def keygen(path: FilePath) -> Path:
    """Writes a private key, and its public key beside it as `.pub`, whose path it returns."""
    return signature.write_key_pair(Path(path))


def sign(run: RunOrPath, *, key: FilePath) -> dict[str, Any]:
    """Signs the run's envelope in place, and returns it."""
    private_key, folder = signature.load_private_key(Path(key)), path_of(run)
    record, envelope = read_record(folder), read_envelope(folder / FILE_NAME)
    for check in check_contents(envelope, record):
        if not check.ok:
            raise InputError(
                f"{folder} was not signed, because {check.message}. "
                "Finish the run or regrade it, which writes its envelope anew."
            )
    envelope = signature.signed(envelope, private_key)
    try:
        save_envelope(folder, envelope)
    except OSError as error:
        raise InputError(f"Cannot write in {folder}: {error.strerror}") from None
    return envelope


def verify(
    run: RunOrPath,
    *,
    key: FilePath | None = None,
    regrade: bool = False,
    **options: Unpack[ExecutionOptions],
) -> Verification:
    """Checks a run, or the signature of an envelope alone. It changes nothing.

    With `regrade`, the stored replies are executed again. The sandbox, the interpreter and the
    plugins are the caller's, whatever the run names.
    """
    check_options(options, ExecutionOptions)
    path = path_of(run)
    is_run = path.is_dir()
    envelope = read_envelope(path / FILE_NAME if is_run else path)
    if regrade and not is_run:
        raise InputError(f"An envelope holds no replies to regrade. Name the run's folder: {path}")
    check, signer = _check_signature(envelope, key)
    checks = [check]
    if is_run:
        record = read_record(path)
        checks += check_contents(envelope, record)
        # What does not match its envelope has already failed, and is not worth executing.
        if regrade and all(each.ok for each in checks[1:]):
            checks += confirm(record, path, cast(GradingOptions, options))
    else:
        checks = [replace(check, message=f"{check.message}. Only the envelope was checked")]
    return Verification(tuple(checks), signer, trusted=check.ok and key is not None)


def _check_signature(envelope: Mapping[str, Any], key: FilePath | None) -> tuple[Audit, str | None]:
    expected = None if key is None else signature.load_public_key(Path(key))
    try:
        found = signature.signer(envelope)
    except signature.BadSignatureError as error:
        return Audit("signature", False, str(error)), None
    signer = signature.fingerprint(found)
    if expected is None:
        source = "the envelope's own key, not one that you supplied"
    elif found == expected:
        source = "the key that you supplied"
    else:
        source = "another key than the one that you supplied"
    return Audit("signature", expected in (None, found), f"made by {source} ({signer})"), signer
