"""Python. Its programs run in a fork of a warm interpreter, so it declares no command."""

import re

from proctor._core.grade import Candidate
from proctor._core.python_source import PYTHON_NAMES, parse
from proctor._core.task import Task
from proctor._languages.language import Language


class Python(Language):
    names = PYTHON_NAMES
    extension = ".py"
    signs = r"(?m)\bdef \w+\(|^from [\w.]+ import |^import [\w.]+$|^\s*assert [^(].*[^;\s]$"
    harness = "python"
    grammar = "tree_sitter_python:language"
    missing_package = (r"ModuleNotFoundError: No module named '(\w+)'", "import {name}")

    def extract(self, task: Task, reply: str) -> Candidate | None:
        from proctor._answers.code.choice import extract
        from proctor._answers.code.python import PythonParser

        return extract(task, reply, PythonParser(task))

    def reads(self, tests: str) -> bool:
        return parse(tests) is not None

    def stub(self, task: Task) -> str:
        name = task.entry_point or ""
        starter = task.starter if parse(task.starter) else f"{task.starter.rstrip()} pass"
        if not name.isidentifier() or re.search(rf"\b(def|class) {name}\b", starter):
            return f"{starter}\npass\n"
        return f"{starter}\ndef {name}(*arguments, **keywords):\n    pass\n"
