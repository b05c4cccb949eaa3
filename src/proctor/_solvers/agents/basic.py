"""The built-in agent: one tool, called until the model answers without it."""

import re

from proctor._answers.reply import final_answer
from proctor._core.errors import ModelAccessError
from proctor._core.job import Ending
from proctor._core.message import Part, Tool
from proctor._core.model import Reply
from proctor._core.shell import Shell
from proctor._models.sampling import arguments_of
from proctor._solvers.agents.steps import Ended, Steps

BASH = Tool(
    "bash",
    "Runs a command in a fresh shell in the working folder, and returns its output.",
    {"type": "object", "properties": {"command": {"type": "string"}}, "required": ["command"]},
)

_MALFORMED_IN_A_ROW = 3
_HOW_TO_CALL = 'Call the tool `bash`, with JSON arguments such as {"command": "ls"}.'
# What chat templates make of a call, where the server does not read it back.
_CALL_AS_TEXT = re.compile(
    r"<\|?(tool_call|python_tag|function=)|\[TOOL_CALLS\]|to=functions\.bash"
    r'|"name"\s*:\s*"bash"\s*,\s*"(arguments|parameters)"'
)


def basic(command_seconds: float, model: Steps, shell: Shell, told: str) -> Ended:
    malformed = 0
    while malformed < _MALFORMED_IN_A_ROW:
        reply = model.ask(told, (BASH,))
        calls = [part for part in reply.parts if part.kind == "call"]
        if not calls and reply.truncated:
            return Ended.CUT_OFF
        if not (calls or reply.error or _is_call_as_text(reply, model)):
            return Ended.FINISHED
        results = []
        for call in calls:
            said = f"Nothing was run. {_HOW_TO_CALL}"
            if (command := _command_of(call)) is not None:
                said = _run(shell, command, min(command_seconds, model.seconds_left))
            results.append(Part("result", said, call.id, call.name))
        model.observe(results)
        told = "" if calls else f"That call could not be read. {_HOW_TO_CALL}"
        malformed = 0 if any(_command_of(call) is not None for call in calls) else malformed + 1
    return Ended.MALFORMED_CALLS


def _command_of(call: Part) -> str | None:
    command = arguments_of(call).get("command")
    is_sound = call.name == BASH.name and isinstance(command, str) and "\0" not in command
    return command if is_sound else None


def _run(shell: Shell, command: str, seconds: float) -> str:
    if seconds <= 0:
        return "Nothing was run, as the time is up."
    output = shell.run(command, seconds)
    ending = {
        Ending.EXITED: f"Exit status {output.status}",
        Ending.SIGNALLED: f"Killed by signal {output.status}",
        Ending.WALL_LIMIT: f"Timed out after {seconds:.3g} s, and was killed",
        Ending.CPU_LIMIT: f"Timed out after {seconds:.3g} s, and was killed",
    }.get(output.ending, f"Killed at the {output.ending.replace('_', ' ')}")
    return f"{output.text.rstrip()}\n[{ending}]".lstrip("\n")


def _is_call_as_text(reply: Reply, model: Steps) -> bool:
    found = bool(_CALL_AS_TEXT.search(final_answer(reply.text)))
    if found and not model.any_called:
        raise ModelAccessError(
            "The model's tool calls arrive as text, so the server does not read them. Start vLLM "
            "with --enable-auto-tool-choice and its --tool-call-parser, or llama.cpp with --jinja."
        )
    return found
