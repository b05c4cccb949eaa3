"""Answers that are text."""

from collections.abc import Sequence
from dataclasses import replace
from importlib.metadata import version
from importlib.util import find_spec

from proctor._answers.reply import code_blocks, final_answer
from proctor._core.errors import missing_extra
from proctor._core.grade import Candidate, Failure, Grade, Verdict
from proctor._core.job import Ending, Execution, Limits, Sandbox
from proctor._core.task import Task
from proctor._core.text import clip, encode
from proctor._core.version import VERSION
from proctor._tasks.checks import OutputCheck
from proctor._verifiers.evaluator import Evaluator
from proctor._verifiers.output.verifier import OutputVerifier, grade_output
from proctor._verifiers.verifier import Context, Probe

CHRF_PASS_MARK = 50


class Text(Evaluator, OutputVerifier):
    names = ("text", "txt", "plain", "plaintext")
    extension = ".txt"

    def prepare(self, sandbox: Sandbox, tasks: Sequence[Task]) -> str:
        if not any(task.match == "chrf" for task in tasks):
            return f"Proctor {VERSION}"
        if not find_spec("sacrebleu"):
            raise missing_extra("text", "`match: chrf`")
        return f"sacrebleu {version('sacrebleu')}"

    def extract(self, task: Task, reply: str) -> Candidate | None:
        answer = final_answer(reply).strip()
        is_fenced = answer.startswith("```") and answer.endswith("```")
        if is_fenced and len(blocks := code_blocks(answer)) == 1:
            return Candidate(blocks[0].code.strip(), "only block")
        return Candidate(answer, "whole answer") if answer else None

    def verify(
        self, check: OutputCheck, answer: Candidate, context: Context, probe: Probe
    ) -> Grade:
        return grade_text(check, answer.code, context.sandbox, context.limits)


def grade_text(check: OutputCheck, text: str, sandbox: Sandbox, limits: Limits) -> Grade:
    """Holds the text to `expected` or `checker`, as if a program had printed it."""
    if check.match == "chrf" and check.expected is not None and not check.checker:
        return _chrf(text, check.expected)
    check = replace(check, match=check.match or "contains")
    printed = Execution(Ending.EXITED, 0, encode(text))
    grade = grade_output(check, lambda _: printed, sandbox, limits)
    message = "There was nothing to check against" if grade.ran_only else grade.message
    return replace(grade, message=message, stdout="", cpu_seconds=None, peak_memory_mb=None)


def _chrf(answer: str, expected: str) -> Grade:
    from sacrebleu.metrics.chrf import CHRF

    score = CHRF().sentence_score(answer, [expected]).score
    if score >= CHRF_PASS_MARK:
        return Grade(Verdict.PASSED, score=score)
    return Grade(
        Verdict.WRONG_ANSWER,
        f"chrF is {score:.1f}, and {CHRF_PASS_MARK} passes",
        score,
        Failure("the answer", clip(expected), clip(answer)),
    )
