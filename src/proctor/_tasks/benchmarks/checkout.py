"""A benchmark that is a repository's files at one commit."""

import tempfile
from dataclasses import dataclass
from pathlib import Path

from proctor._cache.builds import writing
from proctor._cache.entries import mark, use
from proctor._core.errors import SetupError
from proctor._tasks.benchmarks.download import Download
from proctor._trees import commits
from proctor._trees.checkouts import SOURCE_DATE, write_layer
from proctor._trees.clones import clone_of


@dataclass(frozen=True)
class Checkout(Download):
    """`url` is the repository's, and `sha256` the commit's hash, which vouches for its files."""

    def on_disk(self) -> Path | None:
        return self._cached() if self._cached().is_dir() else None

    def fetch(self) -> Path:
        if (target := use(self._cached())).is_dir():
            return target
        repo = clone_of(self.url, self.sha256, may_fetch=True)
        try:
            files = commits.contents(repo, commits.listing(repo, self.sha256, is_limited=False))
        except ValueError as error:
            raise SetupError(f"Cannot read {self.sha256:.12} in {repo}: {error}.") from None
        with writing(target.parent):
            target.parent.mkdir(parents=True, exist_ok=True)
            with tempfile.TemporaryDirectory(dir=target.parent) as draft:
                write_layer(Path(draft), files, None, SOURCE_DATE).rename(target)
        mark(target, is_new=True)
        return target
