"""`proctor.report`."""

import os
from pathlib import Path

from proctor._api.stored import RunOrPath, read_runs
from proctor._core.errors import InputError


def report(*runs: RunOrPath, out: str | os.PathLike[str]) -> Path:
    """Writes one HTML file that works offline, and returns its path."""
    from proctor._results.report.html import render_report

    if not runs:
        raise InputError("A report needs at least one run")
    page, path = render_report(read_runs(runs)), Path(out)
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(page, encoding="utf-8")
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror}") from None
    return path
