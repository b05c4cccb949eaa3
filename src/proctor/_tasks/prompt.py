"""What a model is sent for a task. Asking and showing both take it from here."""

from dataclasses import replace

from proctor._core.message import Message
from proctor._core.model import Sampling
from proctor._core.task import Task
from proctor._tasks.project_prompt import project_prompt

PLACEHOLDER = "{prompt}"

_TO_BASIC = """\
Do this with the `bash` tool. Each command starts in a fresh shell in the working folder, and \
nobody can answer a question. Look before you change anything, and check your work by running it. \
When you are done, answer without calling the tool."""


def continues(task: Task, sampling: Sampling) -> bool:
    """Whether the model is to continue the task's starter."""
    return sampling.mode == "completion" and bool(task.starter) and not task.project


def request_of(task: Task, sampling: Sampling) -> str:
    if sampling.agent:
        allowed = ", ".join(task.project.edit if task.project else ())
        rule = allowed and f"You may change or add only: {allowed}"
        parts = [task.prompt.rstrip(), rule, _TO_BASIC * (sampling.agent == "basic")]
        return "\n\n".join(filter(None, parts))
    if task.project:
        return project_prompt(task.prompt, task.project, task.files, sampling.edit_format)
    return task.starter if continues(task, sampling) else task.prompt


def prompt_sent(
    task: Task, sampling: Sampling, request: str | None = None
) -> str | tuple[Message, ...]:
    """Text in completion mode, and otherwise the whole conversation. A run may hold `request`."""
    request = request or request_of(task, sampling)
    text = (sampling.template or PLACEHOLDER).replace(PLACEHOLDER, request)
    if sampling.mode == "completion":
        return text
    turns = list(task.messages or [Message("user", text)])
    last = max(at for at, turn in enumerate(turns) if turn.role == "user")
    turns[last] = replace(turns[last], content=text)
    if sampling.system:
        # Many chat templates allow only one system message.
        own = [turns.pop(0).content] if turns[0].role == "system" else []
        turns.insert(0, Message("system", "\n\n".join([sampling.system, *own])))
    return tuple(turns)
