"""The patterns of `edit` and `show`."""

import re
from collections.abc import Iterable
from fnmatch import fnmatchcase


def is_literal(glob: str) -> bool:
    return not re.search(r"[*?[]", glob)


def matches(path: str, globs: Iterable[str]) -> bool:
    """`*` stays within a name, and `**` spans folders. A folder stands for all that it holds.

    A pattern with a wildcard and no slash, such as `*.py`, applies in every folder.
    """
    return any(path == glob or _matches(path.split("/"), glob) for glob in globs)


def _matches(names: list[str], glob: str) -> bool:
    parts = glob.split("/") if "/" in glob or is_literal(glob) else ["**", glob]
    # How many of the names the parts so far can have matched.
    reached = {0}
    for part in parts:
        if part == "**":
            reached = set(range(min(reached), len(names) + 1))
        else:
            reached = {n + 1 for n in reached if n < len(names) and fnmatchcase(names[n], part)}
        if not reached:
            return False
    return True
