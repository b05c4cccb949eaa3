"""Git's own patches, made and applied by git. It works on an index, and writes no file by name."""

import os
import re
import tempfile
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from pathlib import Path

from proctor._core.files import Changes, Files, changes_between, mode_of, with_changes
from proctor._trees.commits import contents, listing
from proctor._trees.git import git, git_line

_SOURCE = re.compile(rb"^(?:rename|copy) from (.+)$", re.MULTILINE)
_DIFF = ("diff-tree", "-r", "-p", "--binary", "--no-renames", "--no-ext-diff", "--no-textconv")


def applied(files: Files, patch: bytes) -> dict[str, bytes | None]:
    """What `git apply` changes. Raises ValueError with its words."""
    with _scratch_repository() as repo:
        rows = git(repo, "apply", "--numstat", "-z", given=patch).split(b"\0")[:-1]
        named = [
            *(row.split(b"\t", 2)[-1] for row in rows),
            *map(_unquoted, _SOURCE.findall(patch)),
        ]
        before = {path: files[path] for path in map(os.fsdecode, named) if path in files}
        git(repo, "read-tree", _commit(repo, before))
        git(repo, "apply", "--cached", "--whitespace=nowarn", given=patch)
        tree = git_line(repo, "write-tree", "--missing-ok")
        return changes_between(before, contents(repo, listing(repo, tree)))


def patch_of(files: Files, changes: Changes) -> bytes:
    before = {path: files[path] for path in changes if path in files}
    with _scratch_repository() as repo:
        old, new = (_commit(repo, each) for each in (before, with_changes(before, changes)))
        return git(repo, *_DIFF, old, new)


def patch_between(repo: Path, old: str, new: str, paths: Collection[str]) -> bytes:
    literal = (f":(top,literal){path}" for path in paths)
    return git(repo, *_DIFF, old, new, "--", *literal) if paths else b""


def import_stream(files: Files) -> Iterator[bytes]:
    """For `git fast-import`: one commit, which is the same wherever it is made."""
    yield b"commit refs/heads/main\nmark :1\n"
    yield b"committer Proctor <proctor@localhost> 946684800 +0000\ndata 6\nStart\n"
    for path, content in files.items():
        quoted = b"".join(b"\\%03o" % byte for byte in os.fsencode(path))
        yield b'M %o inline "%s"\ndata %d\n' % (mode_of(content), quoted, len(content))
        yield content
    yield b"\nget-mark :1\n"


def _commit(repo: Path, files: Files) -> str:
    stream = b"".join(import_stream(files))
    return git(repo, "fast-import", "--quiet", "--force", given=stream).decode().strip()


@contextmanager
def _scratch_repository() -> Iterator[Path]:
    with tempfile.TemporaryDirectory(prefix="proctor-") as folder:
        git(Path(folder), "init", "--quiet", "--bare", "--template=")
        yield Path(folder)


def _unquoted(name: bytes) -> bytes:
    is_quoted = name.startswith(b'"')
    return name[1:-1].decode("unicode_escape", "replace").encode("latin-1") if is_quoted else name
