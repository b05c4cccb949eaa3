"""A project's files while an answer is applied to them."""

from collections.abc import Mapping, Sequence

from proctor._answers.edits.kinds import EditError, Rules
from proctor._answers.edits.names import tidied


class Folder:
    def __init__(self, files: Mapping[str, bytes], rules: Rules, expected: Sequence[str]) -> None:
        """`expected` are files that the task names for the answer, which need not exist yet."""
        self.files, self.rules, self._expected = dict(files), rules, expected

    def allows(self, path: str) -> bool:
        return not self.rules.refusal(path)

    def editable(self) -> list[str]:
        paths = dict.fromkeys([*self.files, *self._expected])
        return [path for path in paths if self.allows(path) and not self.rules.is_hidden(path)]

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

    def check(self, path: str) -> None:
        if refusal := self.rules.refusal(path):
            raise EditError(refusal)

    def write(self, path: str, content: bytes | None) -> None:
        """None removes the file."""
        if content == self.files.get(path):
            return
        self.check(path)
        if content is None:
            del self.files[path]
        else:
            self.files[path] = content
