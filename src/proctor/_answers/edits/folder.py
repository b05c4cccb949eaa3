"""A project's files while an answer is applied to them."""

from collections.abc import Mapping, Sequence

from proctor._answers.edits.kinds import Rules
from proctor._answers.edits.names import tidied
from proctor._core.files import Link, Plain


class Folder:
    def __init__(self, files: Mapping[str, bytes], rules: Rules, expected: Sequence[str]) -> None:
        """`expected` are files that the task names for the answer, which need not exist yet."""
        self.start, self.files = files, dict(files)
        self.rules, self._expected = rules, expected
        # The task's own files, on which an edit was passed over.
        self.skipped: set[str] = set()

    def allows(self, path: str) -> bool:
        return self.rules.is_answers(path)

    def editable(self) -> list[str]:
        paths = dict.fromkeys([*self.files, *self._expected])
        return [path for path in paths if self.allows(path)]

    def existing(self, name: str) -> str:
        """The file that differs from it only in leading folders, which models drop and invent."""
        if (path := tidied(name)) in self.files:
            return path
        longer = [each for each in self.files if each.endswith(f"/{path}")]
        shorter = sorted((each for each in self.files if path.endswith(f"/{each}")), key=len)
        found = longer or shorter[-1:]
        return found[0] if len(found) == 1 else path

    def text(self, path: str) -> str:
        return self.files.get(path, b"").decode("utf-8-sig", "replace").replace("\r\n", "\n")

    def skips(self, path: str) -> bool:
        """An edit of the task's own file is not judged, so it need not fit."""
        is_there = path in self.files or self.rules.is_hidden(path)
        if is_skipped := is_there and not self.allows(path):
            self.skipped.add(path)
        return is_skipped

    def write(self, path: str, content: bytes | None) -> None:
        """None removes the file. Any other keeps its mode, though not as a link."""
        if content is None:
            self.files.pop(path, None)
        elif content != (old := self.files.get(path)):
            self.files[path] = Plain(content) if isinstance(old, Plain | Link) else content
