"""Keeping the grading machine out of a grade: its sandbox's limits, and its paths."""

import os
import re
import sys
from dataclasses import replace
from functools import cache

from proctor._cache import entries
from proctor._core.errors import HarnessError
from proctor._core.grade import Grade
from proctor._core.task import Task

_NO_SOCKET = re.compile(r"(?i)protocol not supported|EPROTONOSUPPORT")
_SERVES = re.compile(r"(?i)bind|listen|serv|manager|localhost|127\.0\.0\.1")
_DENIED = re.compile(r"(?i)permission denied|EACCES|AccessDenied")
_SHARED_FOLDER = re.compile(r"(?<![\w.])(?:(?:/var)?/tmp|/dev/shm)\b(?!/proctor-)")


def check_landlock(task: Task, failed: Grade) -> None:
    """Raises HarnessError for a failure that bubblewrap would not have caused."""
    said = "\n".join(
        [failed.message, failed.stderr, failed.stdout, *(t.message for t in failed.tests)]
    )
    if _NO_SOCKET.search(said) and (task.project or _SERVES.search(f"{failed.code}{task.tests}")):
        lacking = "a local socket"
    elif any(_DENIED.search(line) and _SHARED_FOLDER.search(line) for line in said.splitlines()):
        lacking = "/tmp"
    else:
        return
    raise HarnessError(
        f"It needs {lacking}, which the Landlock sandbox cannot give. "
        "To grade it, install bubblewrap, or use --grader URL"
    )


def without_paths(grade: Grade) -> Grade:
    """Stack traces name the interpreter's folders, and with them often the user."""
    if grade.passed and not grade.stderr:
        return grade
    pattern, names = _private_folders()

    def public(text: str) -> str:
        return pattern.sub(lambda found: names[found[0]], text)

    return replace(
        grade,
        message=public(grade.message),
        stdout=public(grade.stdout),
        stderr=public(grade.stderr),
        tests=tuple(replace(test, message=public(test.message)) for test in grade.tests),
    )


@cache
def _private_folders() -> tuple[re.Pattern[str], dict[str, str]]:
    names = {
        os.path.expanduser("~"): "~",
        **dict.fromkeys((sys.prefix, sys.base_prefix), "<python>"),
        str(entries.root()): "<cache>",
    }
    folders = sorted(names.keys() - {"/", "/tmp", "/usr", "/usr/local"}, key=len, reverse=True)
    return re.compile(rf"(?<![\w.-])(?:{'|'.join(map(re.escape, folders))})(?=/)"), names
