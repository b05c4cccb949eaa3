"""What a suite may read beside its own file."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from proctor._core.project import Environment, Tree
from proctor._core.task import Origin
from proctor._tasks import limits
from proctor._tasks.native.commits import Commit, find_commit
from proctor._tasks.native.folders import inside, read_shareable
from proctor._tasks.native.images import read_image
from proctor._trees import commits
from proctor._trees.clones import clone_of, is_url
from proctor._trees.trees import tree_of

_NAMED = 20


@dataclass
class SuiteFolder:
    """Its methods raise ValueError and OSError."""

    # The suite's folder. Tasks that came in a request or a list have none, and may read nothing.
    home: Path | None = None
    may_clone: bool = False
    # What has been read.
    sources: list[Path] = field(default_factory=list)
    origins: dict[str, Origin] = field(default_factory=dict)
    # What was left out or held back, in words.
    notes: dict[str, None] = field(default_factory=dict)
    examined: set[Tree | None] = field(default_factory=set)
    _trees: dict[object, Tree] = field(default_factory=dict)
    _commits: dict[tuple[str, str], Commit] = field(default_factory=dict)
    _images: dict[str, Environment] = field(default_factory=dict)

    def folder(self, name: str) -> Tree:
        path = inside(self._home(), name)
        if path not in self._trees:
            files, left_out = read_shareable(path)
            self.note(f"Left out of {name}, as ignored by git or as credentials", left_out)
            if not files:
                raise ValueError(f"there are no files in {path}")
            self._trees[path] = tree_of(files)
            self.sources.append(path)
        return self._trees[path]

    def commit(self, repo: str, name: str, key: str) -> Commit:
        """`key` is the one that names it."""
        home = self._home()
        if (repo, name) not in self._commits:
            local = Path(os.path.realpath(home / os.path.expanduser(repo)))
            path = clone_of(repo, name, self.may_clone) if is_url(repo) else local
            if not path.is_dir():
                raise ValueError(
                    f"there is no folder {repo!r:.200}. Clone the repository, or give its https URL"
                )
            self._commits[repo, name] = self.noted(find_commit(path, name, home, key), repo)
            # Not the whole of it, which may hold the interpreter that jobs need.
            if (history := path / ".git" if (path / ".git").exists() else path) not in self.sources:
                self.sources.append(history)
        return self._commits[repo, name]

    def noted(self, commit: Commit, repo: str) -> Commit:
        """Its files can then be read."""
        origin = {commit.tree.commit or "": (repo if is_url(repo) else str(commit.repo),)}
        self.origins |= origin
        commits.register(origin)
        return commit

    def note(self, what: str, paths: Sequence[str]) -> None:
        if paths:
            more = f" and {len(paths) - _NAMED:,} more" * (len(paths) > _NAMED)
            self.notes[f"{what}: {', '.join(paths[:_NAMED])}{more}."] = None

    def image(self, name: str) -> Environment:
        if name not in self._images:
            self._images[name] = read_image(name, self.home)
        return self._images[name]

    def text(self, name: str) -> str:
        path = inside(self._home(), name)
        if not path.is_file() or path.stat().st_size > limits.REPLY_CHARACTERS:
            raise ValueError(f"{path} is not a file of at most {limits.REPLY_CHARACTERS >> 20} MB")
        self.sources.append(path)
        return path.read_bytes().decode("utf-8-sig")

    def check_apart(self, files: str, hidden: str) -> None:
        if self.home and inside(self.home, hidden).is_relative_to(inside(self.home, files)):
            raise ValueError("it lies within 'files', where the model would see it")

    def _home(self) -> Path:
        if self.home is None:
            raise ValueError(
                "only a suite's file may name a folder, a file or a repository. "
                "Here, give a mapping of paths to text"
            )
        return self.home
