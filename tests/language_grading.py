"""Grading a reply with one of the built-in languages, as the runner does."""

import importlib
from functools import cache

import pytest

from proctor._core.errors import SetupError
from proctor._core.grade import Candidate, Grade, Verdict
from proctor._core.job import Limits
from proctor._core.task import Task
from proctor._verifiers.programs.evaluator import evaluator_of

CLASSES = {
    "bash": "Bash",
    "c": "C",
    "cpp": "Cpp",
    "csharp": "CSharp",
    "go": "Go",
    "java": "Java",
    "javascript": "JavaScript",
    "lua": "Lua",
    "perl": "Perl",
    "php": "Php",
    "r": "R",
    "ruby": "Ruby",
    "rust": "Rust",
    "sql": "Sql",
    "typescript": "TypeScript",
}


def new_evaluator(language):
    module = importlib.import_module(f"proctor._languages.{language}")
    return evaluator_of(getattr(module, CLASSES.get(language, "Python"))())


evaluator = cache(new_evaluator)


def prepared(language, sandbox, tasks=()):
    try:
        evaluator(language).prepare(sandbox, tasks)
    except SetupError as error:
        if "is not on PATH" not in str(error) and " needs " not in str(error):
            raise
        pytest.skip(str(error))
    return evaluator(language)


def grade_code(sandbox, language, code, *, limits=None, **fields):
    task = Task("task", "prompt", language, **fields)
    return prepared(language, sandbox, [task]).grade(
        task, Candidate(code, "verbatim"), sandbox, limits or Limits()
    )


def grade_reply(sandbox, language, reply, *, prompt="prompt", **fields):
    candidate = evaluator(language).extract(Task("task", prompt, language, **fields), reply)
    if candidate is None:
        return Grade(Verdict.NO_CODE)
    return grade_code(sandbox, language, candidate.code, **fields)


def fenced(language, code):
    return f"```{language}\n{code}\n```\n"
