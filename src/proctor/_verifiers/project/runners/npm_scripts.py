"""How a project's own `npm test` starts its runner."""

import json
import re
import shlex
from collections.abc import Collection, Sequence
from contextlib import suppress

from proctor._core.files import Files
from proctor._core.project import Project

CONFIGURATION = ("**/package.json", "**/node_modules", "tsconfig*.json", "jsconfig*.json")
# Flags that are followed by a value, which is then no test file.
_VALUED = {
    *("--require", "-r", "--file", "--config", "--opts", "--import", "--loader", "--ui", "-u"),
    *("--timeout", "-t", "--ignore", "--exclude", "--extension", "--grep", "-g", "--compilers"),
    *("--slow", "-s", "--globals", "--retries"),
}


def arguments_of(
    program: str, project: Project, files: Files, unwanted: Collection[str]
) -> list[str]:
    """The task's `runner_args`, or else the script's. A flag in `unwanted` goes, with its value."""
    if project.runner_args:
        return list(project.runner_args)
    focus, kept = [path for path in project.focus if path in files], []
    words = _words_after(program, files)
    for before, word in zip(["", *words], words, strict=False):
        is_test_file = not word.startswith("-") and before not in _VALUED
        is_unwanted = word.partition("=")[0] in unwanted or f"{before}=" in unwanted
        if not (
            is_unwanted or f"{word.partition('=')[0]}=" in unwanted or (focus and is_test_file)
        ):
            kept.append(word)
    return [*kept, *focus]


def _words_after(program: str, files: Files) -> Sequence[str]:
    with suppress(LookupError, ValueError, TypeError, AttributeError):
        scripts = json.loads(files["package.json"])["scripts"]
        names = sorted((name for name in scripts if re.match("test|unit|mocha", name)), key=len)
        for command in (part for name in names for part in re.split(r"&&|\|\||;", scripts[name])):
            words = [word.rpartition("/")[2].lstrip("_") for word in shlex.split(command)]
            if program in words and (program != "node" or "--test" in words):
                return shlex.split(command)[words.index(program) + 1 :]
    return ()
