"""The commits that were ever added to a suite, so that one which its owner removed stays out."""

from contextlib import suppress

from proctor._cache.builds import key_digest
from proctor._mining.suite_file import SuiteFile
from proctor._tasks.index import remember, remembered


class Added:
    def __init__(self, file: SuiteFile) -> None:
        self._path = remembered(("mined", file.path.resolve()))
        self._config, self._commits = key_digest(file.defaults), list[str]()
        with suppress(OSError, ValueError):
            config, *commits = self._path.read_text().split()
            # A new file is another suite, and so is one with no task and another `config`.
            if file.existed and (file.rows or config == self._config):
                self._commits = commits
        self._save()

    def __contains__(self, commit: str) -> bool:
        return commit in self._commits

    def add(self, commit: str) -> None:
        self._commits.append(commit)
        self._save()

    def _save(self) -> None:
        remember(self._path, "\n".join([self._config, *self._commits]))
