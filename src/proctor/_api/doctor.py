"""What can run on this machine, found by running it."""

from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass
from importlib.util import find_spec

from proctor._core.errors import ProctorError, SetupError, missing_extra
from proctor._core.grade import GradingSettings
from proctor._core.job import Sandbox
from proctor._sandbox import CONFINING, open_sandbox
from proctor._verifiers.registry import Registry

_EXTRAS = {
    "local": ("mistralrs", "The embedded engine"),
    "browser": ("playwright", "HTML and SVG grading"),
    "parquet": ("pyarrow", "A Parquet file"),
    "text": ("sacrebleu", "chrF"),
    "serve": ("fastapi", "proctor serve"),
    "ray": ("ray", "--ray"),
    "energy": ("pynvml", "GPU energy"),
}


@dataclass(frozen=True)
class Finding:
    area: str
    name: str
    ok: bool
    # What works, or the line that fixes what does not.
    detail: str
    gaps: tuple[str, ...] = ()


def examine(settings: GradingSettings) -> Iterator[Finding]:
    registry = Registry(settings.plugins)
    working = []
    for backend in CONFINING if settings.sandbox == "auto" else (settings.sandbox,):
        try:
            with closing(open_sandbox(backend, python=settings.python)) as sandbox:
                found = sandbox.confinement
            yield Finding("sandbox", backend, True, ", ".join(found.enforced), found.gaps)
            working.append(backend)
        except SetupError as error:
            yield Finding("sandbox", backend, False, str(error))
    if working:
        with closing(open_sandbox(working[0], python=settings.python)) as sandbox:
            yield from (_self_test(name, registry, sandbox) for name in registry.names())
    for extra, (module, purpose) in _EXTRAS.items():
        present = find_spec(module) is not None
        detail = "installed" if present else str(missing_extra(extra, purpose))
        yield Finding("extra", extra, present, detail)


def _self_test(name: str, registry: Registry, sandbox: Sandbox) -> Finding:
    try:
        return Finding("evaluator", name, True, registry.get(name).prepare(sandbox, ()))
    except ProctorError as error:
        return Finding("evaluator", name, False, str(error))
