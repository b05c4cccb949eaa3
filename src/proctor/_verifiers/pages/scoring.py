"""A score made of weighted parts, as pages and drawings get."""

from collections.abc import Mapping
from dataclasses import replace

from proctor._core.grade import Grade, ScoreParts, Verdict

PASS_MARK = 70
WEIGHTS = {"structure": 15, "browser": 40, "expected": 20, "judge": 25}


def weighed(grade: Grade, parts: Mapping[str, float], fault: str | None = None) -> Grade:
    """Scores the grade over the parts that apply. A fault fails it, whatever they add up to."""
    total = sum(WEIGHTS[part] for part in parts)
    score = round(sum(WEIGHTS[part] * value for part, value in parts.items()) / total, 1)
    grade = replace(grade, weighing=ScoreParts(dict(parts), fault))
    if fault is None and score >= PASS_MARK:
        return replace(grade, verdict=Verdict.PASSED, score=score, message="")
    return replace(
        grade,
        verdict=Verdict.WRONG_ANSWER,
        score=min(score, PASS_MARK - 1) if fault else score,
        message=fault or f"It scored {score:g}, and {PASS_MARK} passes",
        ran_only=False,
    )
