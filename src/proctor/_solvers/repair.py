"""One attempt, or another after the model has been told what failed."""

from collections.abc import Sequence

from proctor._answers.reasoning import final_answer
from proctor._core.model import Message, Sampling
from proctor._core.record import Step
from proctor._core.task import Task
from proctor._solvers.feedback import feedback
from proctor._tasks.prompt import prompt_sent

# Providers refuse an empty message.
_NO_ANSWER = "(no answer)"


def next_prompt(
    task: Task, sampling: Sampling, failed: Sequence[Step]
) -> tuple[str | tuple[Message, ...], str]:
    """All that is sent after these attempts, and the part of it that is new."""
    prompt = prompt_sent(task, sampling)
    if not failed:
        return prompt, ""
    assert not isinstance(prompt, str), "completion mode has one attempt"
    # Earlier feedback is repeated as it was sent, whatever a later grading has found.
    told = [*(attempt.told for attempt in failed[1:]), feedback(task, failed)]
    for attempt, text in zip(failed, told, strict=True):
        answer = final_answer(attempt.reply.text) or _NO_ANSWER
        prompt += (Message("assistant", answer), Message("user", text))
    return prompt, told[-1]
