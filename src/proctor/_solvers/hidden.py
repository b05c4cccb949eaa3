"""Keeping a task's tests and credentials out of what a model is told.

Runners and compilers quote the source of a failing test, and an answer can print it.
"""

import re
from collections.abc import Sequence

from proctor._core.secrets import holds_credentials
from proctor._core.task import Task
from proctor._core.text import decode
from proctor._tasks.project_prompt import shown_files
from proctor._trees.trees import read_tree

# A shorter line, such as a brace or a number, gives nothing away and occurs by chance.
_SHORTEST_LINE = 10
_LEFT_OUT = "[hidden]"


def without_hidden(text: str, task: Task, replies: Sequence[str]) -> str:
    keys = [
        decode(data)
        for path, data in read_tree(task.files).items()
        if holds_credentials(path, data)
    ]
    hidden = map(decode, read_tree(task.project.hidden if task.project else None).values())
    files = [*keys, *hidden, "" if task.show_tests else task.tests or ""]
    lines = {line.strip() for file in files for line in file.splitlines()}
    # A program may print a credential without its name.
    lines |= {word for file in keys for word in re.findall(r"[^\s=:,\"']+", file)}
    # A grade's message has its spaces squeezed.
    lines |= {" ".join(line.split()) for line in lines}
    quoted = [line for line in lines if len(line) >= _SHORTEST_LINE and line in text]
    shown = shown_files(task.project, task.files) if task.project else {}
    known = (task.prompt, *shown.values(), *replies)
    for line in sorted(quoted, key=lambda line: (-len(line), line)):
        if not any(line in seen for seen in known):
            text = text.replace(line, _LEFT_OUT)
    return text
