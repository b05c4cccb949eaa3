"""MultiPL-E's rows: a prompt that ends inside a function, and tests that follow a completion."""

import re
from collections.abc import Mapping
from typing import Any

from proctor._core.task import Task
from proctor._tasks.benchmarks.continuation import chat_prompt, text_fields

FIELDS = frozenset({"name", "language", "prompt", "tests", "stop_tokens"})

# Any other label is taken as a language's name, which a plugin may know.
_LANGUAGES = {
    "cs": "csharp",
    "go_test.go": "go",
    "js": "javascript",
    "pl": "perl",
    "rb": "ruby",
    "rs": "rust",
    "sh": "bash",
    "ts": "typescript",
}
_CLOSING = re.compile(r"\n*( *)\}\n*")
# Perl takes its arguments on the line after its name.
_SIGNATURE = re.compile(r"(?m)^(?:sub (\w+) \{\n|(\w+) <- |.*?\b(\w+) *\().*\Z")
_STRING = re.compile(r'"(?:[^"\\]|\\.)*+"')


def task_from_row(row: Mapping[str, Any]) -> Task:
    name, label, starter, tests = text_fields(row, "name", "language", "prompt", "tests")
    language = _LANGUAGES.get(label, label)
    stop = row["stop_tokens"]
    if not isinstance(stop, list | tuple) or not all(isinstance(each, str) for each in stop):
        raise ValueError("'stop_tokens' must be a list of strings")
    signature = _SIGNATURE.search(starter.rstrip()[-2000:])
    if not signature:
        raise ValueError("'prompt' must end with a function's signature")
    closing, tests = _apart(tests)
    return Task(
        id=name,
        prompt=chat_prompt(language, starter),
        language=language,
        starter=starter,
        stop=tuple(stop),
        cut_at_stop=True,
        closing=closing,
        entry_point=signature[1] or signature[2] or signature[3],
        tests=_mended(tests, language),
        timeout=15,
    )


def _mended(tests: str, language: str) -> str:
    """Undoes slips of the translation, with which no solution could pass."""
    if language == "go":
        tests = tests.replace("[][]int{[]interface{}", "[][]interface{}{[]interface{}")
        return tests.replace("[]interface{}{[]interface{}{}, []int", "[][]int{[]int{}, []int")
    if language == "csharp":
        return tests.replace(".Equals(null)", " == null")
    if language == "javascript":
        return _STRING.sub(lambda string: string[0].replace("\n", "\\n"), tests)
    return tests


def _apart(tests: str) -> tuple[str, str]:
    """Tests may open with the solution's closing brace. If that is indented, they end its class."""
    brace = _CLOSING.match(tests)
    if not brace:
        return "", tests
    if not brace[1]:
        return "\n}\n", tests[brace.end() :]
    return f"\n{brace[1]}}}\n}}\n", tests[brace.end() :].rstrip().removesuffix("}")
