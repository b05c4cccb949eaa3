"""The text that wraps every prompt."""

import os
from pathlib import Path

from proctor._core.errors import InputError
from proctor._tasks.formats.files import read_text
from proctor._tasks.formats.values import shown
from proctor._tasks.prompt import PLACEHOLDER


def read_template(given: str | os.PathLike[str], within: Path | None = None) -> str:
    """A file, unless it is text with the placeholder. A suite reads only `within` its folder."""
    if isinstance(given, str) and PLACEHOLDER in given:
        source, text = "The template", given
    else:
        path = within / given if within else Path(os.path.expanduser(given))
        if not os.path.exists(path):
            raise InputError(
                f"The template {shown(os.fspath(given), 200)} is neither a file nor text "
                f"that holds {PLACEHOLDER}."
            )
        if within and not (path.is_file() and path.resolve().is_relative_to(within.resolve())):
            raise InputError("A suite's template must be a file in the suite's own folder.")
        source, text = str(path), read_text(path)
    text = text.replace("\r\n", "\n").replace("\r", "\n")
    if PLACEHOLDER not in text:
        raise InputError(f"{source} lacks {PLACEHOLDER}, which stands for each task's prompt.")
    if (at := text.find(f"{{{PLACEHOLDER}}}")) >= 0:
        line = text.count("\n", 0, at) + 1
        raise InputError(f"{source}, line {line}: write {PLACEHOLDER} with single braces.")
    # Editors end a file with a line break, which would change what a completion continues.
    return text.rstrip("\n")
