"""A repository's commits, newest first, and which of them could be a task."""

import os
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import count
from pathlib import Path

from proctor._core.text import decode
from proctor._tasks.test_files import TestFiles
from proctor._trees.git import git, git_line
from proctor._trees.patches import patch_between

SOURCE = (
    *(".py", ".pyx", ".c", ".go", ".rs"),
    *(".js", ".jsx", ".mjs", ".cjs", ".ts", ".tsx", ".mts", ".cts", ".vue", ".svelte"),
)

_PAGE = 200
_MOST_SOURCE_FILES, _MOST_MERGED = 20, 20
NOT_THE_PRODUCT = re.compile(
    r"(^|/)_?(docs?|examples?|benchmarks?|benches|fuzz|\.github)/|^setup\.py$"
)
_INLINE_TEST = re.compile(rb"(?m)^\+\s*(#\[(\w+::)?test\b|assert\w*!)")
_FORMAT = "--format=%x01%H %cs %at %P%x02%B%x02"
_MERGE_HEAD = re.compile(r"\AMerge (pull request|branch|remote-tracking branch) .*\n*")


@dataclass(frozen=True)
class Change:
    hash: str
    date: str
    # When its author wrote it, which a cherry-pick keeps.
    written: str
    parents: tuple[str, ...]
    message: str
    paths: tuple[str, ...]

    @property
    def subject(self) -> str:
        return self.message.partition("\n")[0]

    @cached_property
    def tests(self) -> list[str]:
        known = TestFiles(self.paths)
        return [path for path in self.paths if path in known]

    @cached_property
    def source(self) -> list[str]:
        tests = set(self.tests)
        own = (path for path in self.paths if path not in tests and path.endswith(SOURCE))
        return [path for path in own if not NOT_THE_PRODUCT.search(path)]


def changes(
    repo: Path, since: str | None, until: str | None
) -> Iterator[tuple[Change, str | None]]:
    """Each with why it can be no task, if that is plain. Raises ValueError."""
    head, seen = git_line(repo, "rev-parse", "--verify", "HEAD"), set()
    for skipped in count(0, _PAGE):
        page = _log(repo, f"--skip={skipped}", f"--max-count={_PAGE}", head)
        if not page or (since and max(change.date for change in page) < since):
            return
        for change in page:
            if not (since or "") <= change.date <= (until or "9"):
                continue
            whole, reason = _as_a_whole(repo, change) if len(change.parents) > 1 else (change, None)
            reason = reason or _unfit(repo, whole)
            # A fix that was picked onto another branch.
            if not reason and (key := (whole.written, whole.subject, *whole.paths)) in seen:
                reason = "it repeats a later commit"
            elif not reason:
                seen.add(key)
            yield whole, reason


def _log(repo: Path, *arguments: str) -> list[Change]:
    """Only what touches the folder that `repo` is, with paths from there."""
    flags = ("--name-only", "-z", "--relative", "--no-renames", "--no-show-signature")
    listed = git(
        repo, "log", *flags, "--full-history", "--date-order", _FORMAT, *arguments, "--", "."
    )
    found = []
    for head, message, paths in re.findall(
        rb"(?s)\x01(\w{40}[^\x02]*)\x02(.*?)\x02\0([^\x01]*)", listed
    ):
        hash, date, written, *parents = head.decode().split()
        names = tuple(filter(None, os.fsdecode(paths).lstrip("\n").split("\0")))
        found.append(Change(hash, date, written, tuple(parents), decode(message).strip(), names))
    return found


def _as_a_whole(repo: Path, merge: Change) -> tuple[Change, str | None]:
    """A branch may have its fix in one commit, and its tests in another."""
    inner = _log(repo, f"--max-count={_MOST_MERGED + 1}", f"{merge.parents[0]}..{merge.hash}")[1:]
    if len(inner) == _MOST_MERGED or any(each.source and each.tests for each in inner):
        return merge, "it merges commits that are tried by themselves"
    names = ("--name-only", "-z", "--relative", "--no-renames", merge.parents[0], merge.hash)
    paths = os.fsdecode(git(repo, "diff-tree", "-r", *names)).split("\0")[:-1]
    own = (each.message for each in reversed(inner) if each.source)
    texts = dict.fromkeys(filter(None, [_MERGE_HEAD.sub("", merge.message), *own]))
    return replace(merge, message="\n\n".join(texts), paths=tuple(paths)), None


def _adds_inline_tests(repo: Path, change: Change) -> bool:
    rust = [path for path in change.source if path.endswith(".rs")]
    if not (rust and change.parents):
        return False
    prefix = git_line(repo, "rev-parse", "--show-prefix")
    old, new = (f"{commit}:{prefix}" for commit in (change.parents[0], change.hash))
    return bool(_INLINE_TEST.search(patch_between(repo, old, new, rust)))


def _unfit(repo: Path, change: Change) -> str | None:
    if not change.source:
        return "it changes no source"
    if not (change.tests or _adds_inline_tests(repo, change)):
        return "it changes no test file"
    if not change.parents:
        return "it has no parent in this clone"
    if len(change.source) > _MOST_SOURCE_FILES:
        return f"it changes more than {_MOST_SOURCE_FILES} source files"
    return None
