"""The `image` of an environment: a registry's name, an OCI layout, or a Dockerfile's folder."""

import hashlib
import os
import posixpath
import re
from collections.abc import Iterator
from fnmatch import fnmatchcase
from pathlib import Path

from proctor._core.images import LAYOUT, Fingerprint, dockerfile_in, registry_name
from proctor._core.project import Environment

_COPYING = re.compile(r"^[ \t]*(?:copy|add)[ \t]+(.*)", re.IGNORECASE | re.MULTILINE)
_CONTINUATION = re.compile(r"\\[ \t]*\n(?:[ \t]*(?:#.*)?\n)*")


def read_image(name: str, home: Path | None) -> Environment:
    """`home` is the suite's folder, where it has one. Raises ValueError and OSError."""
    if name.startswith(LAYOUT):
        path, _, tag = name.removeprefix(LAYOUT).partition(":")
        index = _folder(path, home) / "index.json"
        if not index.is_file():
            raise ValueError(f"there is no OCI layout, a folder with index.json, at {index.parent}")
        return Environment(image=name, image_files=_fingerprint(index.parent, [index], tag))
    if name.startswith((".", "/", "~")) or name.endswith("/") or _is_beside(name, home):
        folder = _folder(name, home)
        if not (dockerfile := dockerfile_in(folder)):
            raise ValueError(f"there is no folder with a Dockerfile at {folder}")
        files = [dockerfile, *sorted(_copied(dockerfile))]
        return Environment(image=name, image_files=_fingerprint(folder, files))
    registry_name(name)
    return Environment(image=name)


def _is_beside(name: str, home: Path | None) -> bool:
    return home is not None and os.path.exists(home / name)


def _folder(name: str, home: Path | None) -> Path:
    path = Path(os.path.expanduser(name.replace("\\", "/")))
    if home is None and not path.is_absolute():
        raise ValueError("outside a suite's file, a folder's path must be absolute")
    path = Path(os.path.realpath((home or Path()) / path))
    return path.parent if path == dockerfile_in(path.parent) else path


def _fingerprint(folder: Path, files: list[Path], tag: str = "") -> Fingerprint:
    digest = hashlib.sha256(tag.encode())
    for path in files:
        content = os.readlink(path) if path.is_symlink() else ""
        if path.is_file() and (not content or path == files[0]):
            with path.open("rb") as file:
                content = hashlib.file_digest(file, "sha256").hexdigest()
        is_program = bool(path.lstat().st_mode & 0o100)
        digest.update(ascii((str(path.relative_to(folder)), is_program, content)).encode())
    return Fingerprint.of(folder, digest.hexdigest())


def _copied(dockerfile: Path) -> Iterator[Path]:
    """What the build may read. Other files, such as a suite's runs, do not make it stale."""
    folder, text = dockerfile.parent, _CONTINUATION.sub(" ", _text(dockerfile))
    lines = [line for line in _COPYING.findall(text) if "--from=" not in line]
    sources = [word for line in lines for word in _words(line)[:-1] if not word.startswith("--")]
    tops = {posixpath.normpath(f"/{source}").strip("/").partition("/")[0] for source in sources}
    takes_all = "--mount=" in text or any(not top or "$" in top for top in tops)
    ignored = _ignored(folder / ".dockerignore")
    pending = [
        entry
        for entry in folder.iterdir()
        if takes_all or any(fnmatchcase(entry.name, top) for top in (*tops, ".dockerignore"))
    ]
    while pending:
        path = pending.pop()
        if not any(Path("/", path.relative_to(folder)).match(pattern) for pattern in ignored):
            yield path
            pending += path.iterdir() if path.is_dir() and not path.is_symlink() else ()


def _words(line: str) -> list[str]:
    """Of either form: `a b` or `["a", "b"]`."""
    return re.findall(r'"([^"]*)"', line) if line.rstrip().endswith("]") else line.split()


def _ignored(file: Path) -> list[str]:
    """With an exception among its lines, nothing is sure to be left out."""
    lines = [line.strip() for line in _text(file).split("\n")] if file.is_file() else []
    if any(line.startswith("!") for line in lines):
        return []
    patterns = (line.strip("/") for line in lines if line.strip("/.") and line[0] != "#")
    return [each[3:] if each.startswith("**/") else f"/{each}" for each in patterns]


def _text(file: Path) -> str:
    return file.read_text(encoding="utf-8-sig", errors="replace")
