"""A project's files, and what an answer makes of them."""

from collections.abc import Sequence

from proctor._answers.edits import EditError, apply
from proctor._core.grade import Form
from proctor._core.task import Task
from proctor._core.text import decode
from proctor._tasks.globs import is_literal
from proctor._tasks.trees import Files, check_paths, check_size, read_tree
from proctor._verifiers.project.permissions import Permissions


class ProjectFiles:
    def __init__(self, task: Task, configuration: Sequence[str]) -> None:
        assert task.project
        self.task, self.project = task, task.project
        self.files, self.hidden = read_tree(task.files), read_tree(task.project.hidden)
        self._rules = Permissions(self.project, configuration, self.files, self.hidden)

    def apply(self, files: Files, answer: str, form: Form) -> Files:
        """Raises EditError. What it does to a hidden file's path is left out."""
        expected = [glob for glob in self.project.edit if is_literal(glob) and "." in glob]
        edited = apply(files, answer, form, self._rules, expected)
        edited = {path: edited[path] for path in edited.keys() - self.hidden.keys()}
        edited |= {path: self.files[path] for path in self.hidden.keys() & self.files.keys()}
        try:
            check_size(len(edited), sum(map(len, edited.values())))
            if not edited.keys() <= files.keys():
                check_paths(edited.keys() | self.hidden.keys())
        except ValueError as error:
            raise EditError(f"With this answer, {error}.") from None
        return edited

    def fixed_texts(self) -> dict[str, str]:
        """The files that no answer can change."""
        fixed = {path: data for path, data in self.files.items() if self._rules.refusal(path)}
        return {path: decode(data) for path, data in (fixed | self.hidden).items()}

    def may_add(self, module: str) -> bool:
        paths = [f"{module}.py", f"{module}/__init__.py"]
        named = any(module in glob for glob in self.project.edit)
        return named or not all(self._rules.refusal(at + p) for at in ("", "src/") for p in paths)
