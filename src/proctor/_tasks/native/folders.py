"""Reading a folder as a task's files. No link is ever followed on this machine."""

import os
import posixpath
import re
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path

from proctor._core.secrets import holds_credentials
from proctor._tasks.native.ignored import ignored_in, tracked_in
from proctor._trees.limits import check_size

_IS_THE_PROJECTS = re.compile(
    r"(?:^|/)(?:tests?|__tests__|spec|fixtures|testdata)/(?:[^./][^/]*/)*[^./][^/]*$"
    r"|\.(?:py|go|rs|[cm]?[jt]sx?|java|rb|c|cpp)$"
)

_LEFT_OUT = frozenset(
    {".git", ".hg", ".svn", ".idea", ".DS_Store", "Thumbs.db", "__MACOSX"}
    | {"__pycache__", ".pytest_cache", ".mypy_cache", ".ruff_cache", ".tox", ".venv"}
    | {"node_modules", ".gradle"}
)
# A virtual environment, and a build folder such as Cargo's, have these whatever their names.
_MARKS = ("pyvenv.cfg", "CACHEDIR.TAG", "CMakeCache.txt")


def inside(home: Path, name: str) -> Path:
    """Raises ValueError. A suite may come from anyone, so it reads only below its own folder."""
    home = home.resolve()
    path = Path(os.path.realpath(home / name.replace("\\", "/")))
    if home not in path.parents:
        raise ValueError(f"it must lie below the suite's own folder, {home}")
    if any(part.startswith(".") for part in path.relative_to(home).parts):
        raise ValueError("a suite may not name what starts with a dot")
    return path


def read_shareable(folder: Path) -> tuple[dict[str, bytes], list[str]]:
    """Its files but for the user's own, and the names of those. Raises ValueError and OSError."""
    ignored, left_out = ignored_in(folder), []

    def is_left_out(path: Path) -> bool:
        name = path.relative_to(folder).as_posix()
        if name in ignored:
            left_out.append(name)
        elif not path.is_symlink() and os.path.lexists(path / ".git"):
            ignored.update(f"{name}/{inner}" for inner in ignored_in(path))
        return name in ignored

    files = read_folder(folder, is_left_out)
    if keys := {path for path, content in files.items() if holds_credentials(path, content)}:
        # What is committed, or lies among tests, is the project's. Its tests may need it.
        own = sorted(
            path for path in keys - tracked_in(folder) if not _IS_THE_PROJECTS.search(path)
        )
        left_out += own
        files = {path: content for path, content in files.items() if path not in own}
    return files, sorted(left_out)


def read_folder(
    folder: Path, is_left_out: Callable[[Path], bool] = lambda _: False
) -> dict[str, bytes]:
    """Raises ValueError and OSError."""
    paths, links, size = {}, {}, 0
    for entry in _entries(folder, is_left_out):
        name = Path(entry).relative_to(folder).as_posix()
        if entry.is_symlink():
            links[name] = os.readlink(entry)
        elif entry.is_file():
            paths[name] = Path(entry)
            size += entry.stat().st_size
        check_size(len(paths) + len(links), size)
    files = {name: path.read_bytes() for name, path in paths.items()}
    if stray := copy_links(files, links):
        raise ValueError(f"the link {stray[0]} leads to no file in that folder")
    return files


def copy_links(files: dict[str, bytes], links: Mapping[str, str]) -> list[str]:
    """Adds a copy of what each link leads to. Returns those that lead to none of the files."""
    left, before = sorted(links), None
    while left != before:
        before, left = left, [link for link in left if not _copy(files, link, links[link])]
    return left


def _copy(files: dict[str, bytes], link: str, target: str) -> bool:
    target = posixpath.normpath(posixpath.join(posixpath.dirname(link), target))
    found = [target] if target in files else [p for p in files if p.startswith(f"{target}/")]
    files |= {link + path.removeprefix(target): files[path] for path in found}
    check_size(len(files), 0)
    return bool(found)


def _entries(root: Path, is_left_out: Callable[[Path], bool]) -> Iterator[os.DirEntry[str]]:
    pending = [root]
    while pending:
        for entry in list(os.scandir(pending.pop())):
            if entry.name in _LEFT_OUT or is_left_out(Path(entry)):
                continue
            if not entry.is_dir(follow_symlinks=False):
                yield entry
            elif not any(Path(entry, mark).exists() for mark in _MARKS):
                pending.append(Path(entry))
