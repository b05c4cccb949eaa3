"""Harbor's own result folders, as rows that a comparison reads."""

import json
from collections.abc import Iterator, Mapping
from datetime import datetime
from pathlib import Path
from typing import Any

from proctor._core.grade import Verdict
from proctor._core.script import score_of
from proctor._tasks import limits
from proctor._tasks.formats.files import read_text
from proctor._tasks.formats.values import Row, blaming

_RESULT = "result.json"


def trial_files(folder: Path) -> list[Path]:
    """Of a job's folder, or of one trial's. A job also has a file of that name for itself."""
    return sorted(folder.glob(f"*/{_RESULT}")) or list(folder.glob(_RESULT))


def trial_rows(folder: Path) -> Iterator[Row]:
    for file in trial_files(folder):
        with blaming(str(file)):
            try:
                yield Row(str(file), _row(json.loads(read_text(file, limits.ROW_BYTES))))
            except (LookupError, TypeError, AttributeError, RecursionError) as error:
                raise ValueError(
                    f"this is not the result of a trial of Harbor's ({error!r})."
                ) from None


def _row(trial: Mapping[str, Any]) -> dict[str, Any]:
    agent, rewards = trial["agent_info"], (trial.get("verifier_result") or {}).get("rewards")
    model = (agent.get("model_info") or {}).get("name")
    verdict, score = Verdict.HARNESS_ERROR, None
    if rewards and trial.get("reward_valid", True):
        score = score_of(rewards)
        verdict = Verdict.PASSED if score >= 100 else Verdict.WRONG_ANSWER
    stages = [trial] if trial.get("agent_result") else trial.get("step_results") or []
    spent = [stage.get("agent_result") or {} for stage in stages]

    def total(key: str) -> float | None:
        figures: list[Any] = [each.get(key) for each in spent]
        return sum(figures) if figures and None not in figures else None

    return {
        "task_id": trial["task_name"],
        "model": f"{model} with {agent['name']}" if model else agent["name"],
        "verdict": verdict.value,
        "score": score,
        "tokens_in": total("n_input_tokens"),
        "tokens_out": total("n_output_tokens"),
        "cost_usd": total("cost_usd"),
        "total_ms": _milliseconds(trial.get("agent_execution") or {}),
    }


def _milliseconds(timing: Mapping[str, Any]) -> float | None:
    if not (timing.get("started_at") and timing.get("finished_at")):
        return None
    start, end = (datetime.fromisoformat(timing[key]) for key in ("started_at", "finished_at"))
    return (end - start).total_seconds() * 1000
