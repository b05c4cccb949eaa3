"""Which folder a run goes to, and whether it continues what is stored there."""

import hashlib
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import count, takewhile
from pathlib import Path

from proctor._core.errors import InputError
from proctor._core.options import flag_name
from proctor._core.record import Record, RunInfo
from proctor._core.secrets import without_secrets
from proctor._store import holds_run, locked, read_record

RUNS = Path("runs")
_NAME_CHARACTERS = 60
# While unset, these leave a folder's name as the first release made it.
_LATER = (
    "--reasoning-effort",
    "--thinking-budget",
    "--param",
    "--header-env",
    "--attempts",
    "--api",
    "--template",
    "--edit-format",
    "--agent",
    "--max-steps",
    "--max-sample-cost",
    "--agent-timeout",
)


def slug(name: str) -> str:
    return re.sub(r"[^\w.]+", "-", name, flags=re.ASCII)[-_NAME_CHARACTERS:].strip("-.") or "run"


def _identity(info: RunInfo) -> dict[str, object]:
    shared = {"the command": info.kind, "the suite's content": info.suite.hash[:16]}
    if info.sampling is None:
        return {**shared, "the samples' content": (info.samples_hash or "")[:16]}
    settings = {flag_name(name): value for name, value in vars(info.sampling).items()}
    model = {"the model": info.model.id, "the model's revision": info.model.revision}
    return {**shared, **model, **settings}


def as_stored(info: RunInfo) -> RunInfo:
    if info.sampling is None:
        return info
    return replace(
        info, sampling=replace(info.sampling, param=without_secrets(info.sampling.param))
    )


def differences(stored: Record, info: RunInfo, task_ids: Sequence[str]) -> list[str]:
    """What stops this run from continuing the stored one."""
    before, now = _identity(as_stored(stored.info)), _identity(as_stored(info))
    found = [
        f"{name} was {before[name]!r} and is now {value!r}"
        for name, value in now.items()
        if before.get(name, value) != value
    ]
    if found:
        return found
    if dropped := sorted(stored.tasks.keys() - task_ids):
        return [
            f"it has {len(dropped)} tasks that --task, --tag, a date or --limit leaves out, "
            f"{dropped[0]} first"
        ]
    was, asked = stored.info.planned // len(stored.tasks), info.planned // len(task_ids)
    return [f"-n was {was} and is now {asked}"] if info.kind == "run" and asked < was else []


def default_folder(info: RunInfo, task_ids: Sequence[str], *, fresh: bool) -> Path:
    """Under `runs/`: the latest run that this one can continue, or else a new folder."""
    # One name can mean different models on different servers.
    named = {k: v for k, v in _identity(info).items() if k not in _LATER or v not in (None, {})}
    identity = repr((named, info.model.endpoint_hash))
    digest = hashlib.sha256(identity.encode(errors="replace")).hexdigest()[:8]
    name = f"{slug(info.suite.id)}_{slug(info.model.id)}_{digest}"
    taken = list(takewhile(holds_run, _numbered(RUNS / name)))
    fitting = [] if fresh else list(_continuable(taken, info, task_ids))
    if fitting:
        return max(reversed(fitting), key=lambda found: found[1])[0]
    return next(path for path in _numbered(RUNS / name) if not holds_run(path))


def _continuable(
    folders: list[Path], info: RunInfo, task_ids: Sequence[str]
) -> Iterator[tuple[Path, int]]:
    """Each with how many samples it planned."""
    for folder in folders:
        try:
            stored = read_record(folder)
        except InputError:
            continue
        if not differences(stored, info, task_ids):
            yield folder, stored.info.planned


def _numbered(path: Path) -> Iterator[Path]:
    yield path
    yield from (path.with_name(f"{path.name}-{number}") for number in count(2))


def set_aside(folder: Path, names: Sequence[str]) -> Path | None:
    """Moves a run's own files into a new folder beside it, to make room for a fresh one."""
    if not holds_run(folder):
        return None
    old = folder.resolve().with_name(f"{folder.resolve().name}.old")
    target = next(path for path in _numbered(old) if not path.exists())
    with locked(folder):
        target.mkdir()
        for name in names:
            if (folder / name).exists():
                (folder / name).rename(target / name)
    return target
