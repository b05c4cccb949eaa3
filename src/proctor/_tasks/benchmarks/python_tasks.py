"""The chat prompt and the completion prompt of a Python benchmark's task."""

from dataclasses import replace

from proctor._core.python_source import parse
from proctor._core.task import Task

# A function's body ends at the next statement on the margin.
_BODY_STOP = ("\ndef ", "\nclass ", "\nif __name__", "\nprint(", "\n#", "\nassert ", "\n```")
# A whole program ends where demonstrations, or the next problem, begin.
_PROGRAM_STOP = ('\n"""', "\nassert ", "\nif __name__", "\nprint(", "\n```")


def from_signature(task: Task) -> Task:
    prompt = (
        "Complete this Python function. Reply with the whole function in one code block.\n\n"
        f"```python\n{task.prompt.strip()}\n```"
    )
    return replace(task, prompt=prompt, starter=task.prompt, stop=_BODY_STOP)


def from_prose(task: Task, statement: str) -> Task:
    """In completion mode the model continues a file that opens with `statement`."""
    starter = f'"""\n{statement}\n"""\n'
    if '"""' in statement or parse(starter) is None:
        starter = "".join(f"# {line}\n" for line in statement.splitlines())
    return replace(task, starter=starter, stop=_PROGRAM_STOP)
