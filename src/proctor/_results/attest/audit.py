"""Whether a run still holds what its envelope says."""

import math
import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

from proctor._core.record import Record
from proctor._results.attest.envelope import build_envelope
from proctor._results.stats.metrics import compute_metrics
from proctor._results.stats.tags import tag_scores
from proctor._results.text.printable import one_line
from proctor._results.text.summary import caveat, counted, title

_OF_SCORED = re.compile(r"pass_at_(?!1_at_)|score_mean|timeout_rate|n_tasks_scored|n_guarded")


@dataclass(frozen=True)
class Audit:
    name: str
    ok: bool
    message: str


def check_contents(envelope: Mapping[str, Any], record: Record) -> list[Audit]:
    """A signature shows who wrote the envelope. These show that the run bears it out."""
    try:
        rebuilt = build_envelope(record)
    except (TypeError, ValueError, AttributeError) as error:
        return [Audit("contents", False, one_line(f"the stored run is malformed: {error}"))]
    return [_check_digests(envelope, rebuilt, record), _check_metrics(envelope, rebuilt, record)]


def differing_metrics(claimed: Mapping[str, Any], found: Mapping[str, Any]) -> list[str]:
    return [
        one_line(f"{name} is {found.get(name)}, not {value}")
        for name, value in claimed.items()
        if not _same(value, found.get(name))
    ]


def _check_digests(envelope: Mapping[str, Any], rebuilt: dict[str, Any], record: Record) -> Audit:
    claimed, found = (_at(each, "driver_options", "digests") for each in (envelope, rebuilt))
    names = dict.fromkeys([*found, *(["prompts"] if _at(claimed, "prompts") else [])])
    changed = [name for name in names if _at(claimed, name) != found.get(name)]
    if changed:
        return Audit(
            "contents", False, f"the stored {' and '.join(changed)} are not the envelope's"
        )
    for key in ("suite_id", "dataset", "model.id", "run_id", "driver_options.name"):
        if _at(envelope, *key.split(".")) != _at(rebuilt, *key.split(".")):
            return Audit("contents", False, f"the envelope's {key} is not the run's")
    samples = counted(len(record.samples), "sample")
    return Audit("contents", True, f"{samples}, the tasks and the settings match their digests")


def _check_metrics(envelope: Mapping[str, Any], rebuilt: dict[str, Any], record: Record) -> Audit:
    claimed, found = envelope.get("metrics"), rebuilt["metrics"]
    if not claimed or not isinstance(claimed, dict):
        return Audit("metrics", False, "the envelope has none")
    # A score may not be claimed without the attempts that it took.
    claimed = {"attempts_allowed": None} | claimed
    then = _as_first_reported(rebuilt, record)
    if wrong := differing_metrics(claimed, then["metrics"]) or _differing_tags(envelope, then):
        return Audit("metrics", False, f"by the stored samples, {'; '.join(wrong[:3])}")
    score = f"pass@1 {found['pass_at_1']:.1%}" if "pass_at_1" in found else "no score"
    warning = caveat(found) and f" ({caveat(found)})"
    tasks = f"{found['n_tasks']:,} of {counted(record.info.suite.n_tasks, 'task')}"
    return Audit("metrics", True, f"the samples give {score}{warning} for {title(record)}, {tasks}")


def _as_first_reported(rebuilt: dict[str, Any], record: Record) -> dict[str, Any]:
    """The envelopes of 0.2 leave unfinished samples out of their scores."""
    if not record.info.proctor_version.startswith("0.2."):
        return rebuilt
    finished = replace(record, samples=tuple(s for s in record.samples if not s.is_open))
    scores, metrics = compute_metrics(finished), rebuilt["metrics"]
    changed = {name: scores.get(name) for name in {*scores, *metrics} if _OF_SCORED.match(name)}
    return {"metrics": metrics | changed, "driver_options": {"tags": tag_scores(finished)}}


def _differing_tags(envelope: Mapping[str, Any], rebuilt: Mapping[str, Any]) -> list[str]:
    claimed, found = (_at(each, "driver_options", "tags") for each in (envelope, rebuilt))
    # The first release wrote none.
    if claimed is None:
        return []
    if not isinstance(claimed, dict) or claimed.keys() != found.keys():
        return ["the tags are not the envelope's"]
    return [
        one_line(f"{name} of the tag {tag} is {value}, not {_at(claimed, tag, name)}")
        for tag, score in found.items()
        for name, value in score.items()
        if not _same(_at(claimed, tag, name), value)
    ]


def _same(claimed: Any, found: float | None) -> bool:
    if isinstance(claimed, float) and found is not None:
        return math.isclose(claimed, found)
    return bool(claimed == found)


def _at(value: Any, *path: str) -> Any:
    for name in path:
        value = value.get(name) if isinstance(value, Mapping) else None
    return value
