"""`envelope.json`: a run's result and its circumstances, in InferenceBench's format."""

import json
import platform
import re
from collections import Counter
from collections.abc import Mapping
from dataclasses import asdict
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from proctor._core.errors import InputError
from proctor._core.model import ReplyFacts
from proctor._core.record import Record, RunInfo
from proctor._core.secrets import public_fields
from proctor._results.attest.canonical import content_hash, run_digests
from proctor._results.attest.machine import UNKNOWN, hardware_fingerprint, software_provenance
from proctor._results.stats.metrics import Metrics, compute_metrics, reasons_left_out
from proctor._results.stats.tags import tag_scores
from proctor._results.text.printable import one_line, printable
from proctor._results.text.redact import public_name, public_text
from proctor._results.text.settings import refused_settings
from proctor._results.text.summary import caveat, verdict_counts

FILE_NAME = "envelope.json"
LARGEST_ENVELOPE_MB = 16
_SEMVER = re.compile(r"\d+\.\d+\.\d+(-[\w.]+)?", re.ASCII)


def build_envelope(record: Record) -> dict[str, Any]:
    """Unsigned. It spells out every default, because InferenceBench hashes them too."""
    info, model = record.info, record.info.model
    metrics = compute_metrics(record)
    suite = public_name(info.suite.id)
    options = _driver_options(record)
    return {
        "envelope_version": "v1",
        "suite_id": suite if suite.startswith("code.generation.") else f"code.generation.{suite}",
        "suite_version": info.suite.version if _SEMVER.fullmatch(info.suite.version) else "0.0.0",
        "run_id": info.id,
        "timestamp": _timestamp(info.created),
        "model": {
            "id": public_name(model.id),
            "revision": _revision(model.revision),
            "provider": public_name(model.provider),
            "endpoint_hash": model.endpoint_hash or "0" * 64,
        },
        "engine": {
            "name": public_name(model.provider),
            "version": one_line(model.engine_version or "") or UNKNOWN,
            "config_hash": content_hash(options["sampling"]),
            "image_digest": "",
        },
        "quantization": (
            {"format": one_line(model.quantization), "method": ""} if model.quantization else None
        ),
        "hardware_fingerprint": hardware_fingerprint(),
        "software_provenance": software_provenance(),
        "dataset": {"id": suite, "hash": info.suite.hash},
        "seed": (info.sampling and info.sampling.seed) or 0,
        "driver_options": options,
        "metrics": metrics,
        "distributions": {},
        "slo_template": "code.generation.standard",
        "warnings": _warnings(record, metrics),
        "signature": None,
    }


def write_envelope(folder: Path, record: Record, key: Path | None = None) -> dict[str, Any]:
    envelope = build_envelope(record)
    if key:
        from proctor._results.attest.signature import load_private_key, signed

        envelope = signed(envelope, load_private_key(key))
    save_envelope(folder, envelope)
    return envelope


def save_envelope(folder: Path, envelope: Mapping[str, Any]) -> None:
    """A reader sees the old file or the new one, never a part."""
    draft = folder / f"{FILE_NAME}.new"
    draft.unlink(missing_ok=True)
    draft.write_text(f"{json.dumps(envelope, indent=2)}\n")
    draft.replace(folder / FILE_NAME)


def read_envelope(path: Path) -> dict[str, Any]:
    limit = LARGEST_ENVELOPE_MB << 20
    try:
        with path.open("rb") as file:
            content = file.read(limit + 1)
        if len(content) > limit:
            raise ValueError(f"it is larger than {LARGEST_ENVELOPE_MB} MB")
        envelope = json.loads(content, object_pairs_hook=_without_repeats)
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}") from None
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path} is not an envelope: {error}") from None
    if not isinstance(envelope, dict):
        raise InputError(f"{path} is not an envelope: it is not a JSON object")
    return envelope


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    # With a key given twice, a reader could see one value while the signature covers the other.
    for name, count in Counter(name for name, _ in pairs).items():
        if count > 1:
            raise ValueError(f"the key {name!r} appears twice")
    return dict(pairs)


def _timestamp(created: str) -> str:
    return datetime.fromisoformat(created).astimezone(UTC).isoformat().replace("+00:00", "Z")


def _revision(revision: str | None) -> str:
    text = one_line(revision or "")[:40].strip()
    return text if len(text) >= 7 else UNKNOWN


def _driver_options(record: Record) -> dict[str, Any]:
    info = record.info
    answered = record.answers()
    served = {reply.served_model for reply in answered if reply.served_model}
    options: dict[str, Any] = _jsonable(
        {
            "harness": {"name": "proctor", "version": info.proctor_version},
            "platform": f"{platform.system()} {platform.release()} {platform.machine()}",
            "kind": info.kind,
            "name": info.name,
            "suite": {"n_tasks": info.suite.n_tasks, "licence": info.suite.licence},
            "k": info.ks,
            "sampling": info.sampling and _public(asdict(info.sampling)),
            "sampling_sent": _settings_sent(answered) if info.kind == "run" else [],
            "served_models": sorted(map(public_name, served)),
            "served_by": sorted({one_line(r.served_by) for r in answered if r.served_by}),
            "samples_hash": info.samples_hash,
            "grading": _grading(info),
            "sandbox": asdict(info.environment.confinement),
            "toolchains": {k: public_text(v) for k, v in info.environment.toolchains.items()},
            "verdicts": verdict_counts(record),
            "tags": tag_scores(record),
            "broken_tasks": {task: public_text(why) for task, why in info.broken_tasks.items()},
            "digests": run_digests(record),
        }
    )
    return options


def _settings_sent(replies: list[ReplyFacts]) -> list[dict[str, Any]]:
    """The distinct settings that the server accepted. Seeds and stop strings vary by request."""
    settings = (
        {name: name in ("seed", "stop") or value for name, value in _public(reply.sent).items()}
        for reply in replies
    )
    return list({repr(each): each for each in settings}.values())


def _public(settings: Mapping[str, Any]) -> dict[str, Any]:
    return {k: public_fields(value) if k == "param" else value for k, value in settings.items()}


def _grading(info: RunInfo) -> dict[str, Any]:
    grading = info.grading
    return {
        "timeout": grading.timeout,
        "memory": grading.memory,
        "fail_fast": grading.fail_fast,
        **({"network": list(map(public_text, grading.network))} if grading.network else {}),
        "python": grading.python and Path(grading.python).name,
        "plugins": [Path(plugin).name for plugin in grading.plugins],
        "judge": grading.judge and public_name(grading.judge),
    }


def _jsonable(value: Any) -> Any:
    """As JSON will give it back, and without the lone surrogates that InferenceBench refuses."""
    if isinstance(value, Mapping):
        return {printable(key): _jsonable(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_jsonable(item) for item in value]
    return printable(value) if isinstance(value, str) else value


def _warnings(record: Record, metrics: Metrics) -> list[str]:
    info = record.info
    warnings = [
        caveat(metrics),
        *(f"pass@{k} is left out: {why}" for k, why in reasons_left_out(record).items()),
        *(f"the server did not accept {setting}" for setting in refused_settings(record)),
        *info.warnings,
        *info.environment.warnings,
    ]
    return list(dict.fromkeys(filter(None, map(public_text, warnings))))
