"""Git's own patches, made and applied by git. It works on an index, and writes no file by name."""

import os
import re
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from proctor._cache.scratch import temporary_folder
from proctor._core.files import Changes, Files, Plain, changes_between, mode_of, with_changes
from proctor._trees.commits import contents, listing
from proctor._trees.git import git, git_line

_SOURCE = re.compile(rb"^(?:rename|copy) from (.+)$", re.MULTILINE)
_CONFIGURATION = b"[core]\nbare = false\n[user]\nname = Agent\nemail = agent@localhost\n"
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


def paths_in(patch: str) -> list[str]:
    """Of a patch that git made, as they are after it."""
    return re.findall(r"(?m)^diff --git a/.* b/(.*)", patch)


def patch_of(files: Files, changes: Changes) -> bytes:
    before = {path: files[path] for path in changes if path in files}
    with _scratch_repository() as repo:
        old, new = (_commit(repo, each) for each in (before, with_changes(before, changes)))
        return git(repo, *_DIFF, old, new)


def patch_between(repo: Path, old: str, new: str, paths: Collection[str]) -> bytes:
    literal = (f":(top,literal){path}" for path in paths)
    return git(repo, *_DIFF, old, new, "--", *literal) if paths else b""


def repository_of(files: Files) -> dict[str, bytes]:
    """The folder `.git` of a repository that has them as its one commit."""
    with _scratch_repository() as repo:
        git(repo, "read-tree", _commit(repo, files))
        made = (path for path in repo.rglob("*") if path.is_file())
        found = {f".git/{path.relative_to(repo)}": path.read_bytes() for path in made}
    found |= {".git/HEAD": b"ref: refs/heads/main\n", ".git/config": _CONFIGURATION}
    found[".git/info/exclude"] = b"__pycache__\n.pytest_cache\nnode_modules\n*.egg-info\n"
    return {path: Plain(content) for path, content in found.items()}


def ignored_by(rules: Files, paths: Collection[str]) -> set[str]:
    """`rules` are files named .gitignore."""
    if not rules:
        return set()
    with _scratch_repository() as repo, suppress(ValueError):
        for path, content in rules.items():
            (repo / "tree" / path).parent.mkdir(parents=True, exist_ok=True)
            (repo / "tree" / path).write_bytes(content)
        asked = b"".join(b"./%s\0" % os.fsencode(path) for path in paths)
        place = ("-c", "core.excludesFile=", f"--git-dir={repo}", "--work-tree=.")
        listed = git(
            repo / "tree", *place, "check-ignore", "--no-index", "-z", "--stdin", given=asked
        )
        return {path.removeprefix("./") for path in os.fsdecode(listed).split("\0")}
    # Git fails where it ignores none.
    return set()


def _import_stream(files: Files) -> Iterator[bytes]:
    """For `git fast-import`: one commit, which is the same wherever it is made."""
    yield b"commit refs/heads/main\nmark :1\n"
    yield b"committer Proctor <proctor@localhost> 946684800 +0000\ndata 6\nStart\n"
    for path, content in files.items():
        quoted = re.sub(rb'["\\\0-\x1f]', lambda found: b"\\%03o" % found[0][0], os.fsencode(path))
        yield b'M %o inline "%s"\ndata %d\n' % (mode_of(content), quoted, len(content))
        yield content
    yield b"\nget-mark :1\n"


def _commit(repo: Path, files: Files) -> str:
    stream = b"".join(_import_stream(files))
    return (
        git(
            repo,
            "-c",
            "pack.compression=0",
            "fast-import",
            "--depth=0",
            "--quiet",
            "--force",
            given=stream,
        )
        .decode()
        .strip()
    )


@contextmanager
def _scratch_repository() -> Iterator[Path]:
    with temporary_folder() as folder:
        git(folder, "init", "--quiet", "--bare", "--template=")
        yield folder


def _unquoted(name: bytes) -> bytes:
    is_quoted = name.startswith(b'"')
    return name[1:-1].decode("unicode_escape", "replace").encode("latin-1") if is_quoted else name
