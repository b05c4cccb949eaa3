"""Aider's polyglot benchmark: Exercism's exercises, from a checkout or its archive."""

import hashlib
import re
import tarfile
import zlib
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path

from proctor._core.errors import InputError
from proctor._core.task import Suite
from proctor._tasks.benchmarks.download import Download
from proctor._tasks.benchmarks.exercism import TRACKS, exercise_task
from proctor._tasks.native.folders import read_folder
from proctor._tasks.suite import suite_of

ARCHIVE = "polyglot-benchmark.tar.gz"
_IN_AN_EXERCISE = re.compile(rf"[^/]+/({'|'.join(TRACKS)})/exercises/practice/([^/]+)/(.+)")
# Each exercise's files, by its language and its name.
_Exercises = Mapping[tuple[str, str], Mapping[str, bytes]]


@dataclass(frozen=True)
class Archive(Download):
    """GitHub makes an archive anew on request, so `sha256` is of the files in it."""

    def _is_intact(self, path: Path) -> bool:
        try:
            return content_digest(_unpacked(path)) == self.sha256
        except InputError:
            return False


def content_digest(exercises: _Exercises) -> str:
    digest = hashlib.sha256()
    for key, files in sorted(exercises.items()):
        for path, content in sorted(files.items()):
            digest.update(f"{'/'.join(key)}/{path} {len(content)}\n".encode() + content)
    return digest.hexdigest()


def is_polyglot(path: Path) -> bool:
    return path.name == ARCHIVE or bool(_tracks(path))


def read_polyglot(path: Path) -> Suite:
    path, tasks = path.resolve(), []
    exercises = _checked_out(path) if path.is_dir() else _unpacked(path)
    for (language, name), files in sorted(exercises.items()):
        try:
            tasks.append(exercise_task(language, name, files))
        except ValueError as error:
            raise InputError(f"{path}: the exercise {language}/{name} {error}.") from None
    if not tasks:
        raise InputError(f"{path} holds no exercises.")
    suite = suite_of(path.name.removesuffix(".tar.gz"), tasks)
    info = replace(suite.info, leaderboard="aider-polyglot")
    return replace(suite, info=info, sources=(str(path),))


def _tracks(path: Path) -> list[Path]:
    """Of a checkout, or of one language's folder in it."""
    folders = (path.resolve(), *(path / language for language in TRACKS))
    return [f for f in folders if f.name in TRACKS and (f / "exercises" / "practice").is_dir()]


def _checked_out(path: Path) -> _Exercises:
    exercises = {}
    for track in _tracks(path):
        for folder in (track / "exercises" / "practice").glob("[!.]*"):
            try:
                if folder.is_dir() and not folder.is_symlink():
                    exercises[track.name, folder.name] = read_folder(folder)
            except (OSError, ValueError) as error:
                raise InputError(f"Cannot read {folder}: {error}.") from None
    return exercises


def _unpacked(path: Path) -> _Exercises:
    exercises: dict[tuple[str, str], dict[str, bytes]] = defaultdict(dict)
    try:
        with tarfile.open(path, "r|gz") as archive:
            for member in archive:
                found = _IN_AN_EXERCISE.fullmatch(member.name)
                if found and member.isfile() and (file := archive.extractfile(member)):
                    exercises[found[1], found[2]][found[3]] = file.read()
    except (OSError, EOFError, tarfile.TarError, zlib.error) as error:
        raise InputError(f"Cannot read {path}: {error}.") from None
    return exercises
