"""A stored run, as the Python API hands it out."""

import os
from functools import cached_property
from pathlib import Path
from typing import Any

from proctor._core.errors import InputError
from proctor._core.record import Record
from proctor._results.attest.envelope import FILE_NAME, build_envelope, read_envelope
from proctor._results.export.exports import rows
from proctor._store import read_record


class Run:
    """Made by `run`, `grade`, `regrade` and `open_run`."""

    def __init__(self, path: Path, record: Record, envelope: dict[str, Any] | None) -> None:
        self.path = path
        self._record = record
        self._envelope = envelope

    @cached_property
    def envelope(self) -> dict[str, Any]:
        """The stored one. If that is absent or damaged, an unsigned one is built from the run."""
        return self._envelope or build_envelope(self._record)

    @property
    def metrics(self) -> dict[str, Any]:
        """`pass_at_1` and the rest. A score that cannot be computed is absent."""
        return dict(self.envelope["metrics"])

    @cached_property
    def samples(self) -> list[dict[str, Any]]:
        """The rows of `export --format jsonl`."""
        return list(rows(self._record))

    def __repr__(self) -> str:
        return f"<Run {str(self.path)!r} pass_at_1={self.metrics.get('pass_at_1')}>"


def open_run(path: str | os.PathLike[str]) -> Run:
    """Opens a run's folder, finished or not, and changes nothing in it."""
    folder = Path(path)
    return Run(folder, read_record(folder), _stored_envelope(folder))


def _stored_envelope(folder: Path) -> dict[str, Any] | None:
    try:
        envelope = read_envelope(folder / FILE_NAME)
    except InputError:
        return None
    return envelope if isinstance(envelope.get("metrics"), dict) else None
