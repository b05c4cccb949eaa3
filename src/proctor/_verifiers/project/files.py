"""A project's files, and what an answer makes of them."""

from collections.abc import Collection, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from typing import NamedTuple

from proctor._answers.edits import EditError, apply
from proctor._core.errors import BrokenTaskError
from proctor._core.files import Changes, Files, changes_between, with_changes
from proctor._core.grade import Form
from proctor._core.root import Root
from proctor._core.task import Task
from proctor._core.text import decode
from proctor._trees.globs import is_literal
from proctor._trees.limits import check_size
from proctor._trees.patches import applied, paths_in
from proctor._trees.trees import check_paths, folders_of, read_tree
from proctor._verifiers.project.inline_tests import (
    InlineTests,
    changed_tests,
    with_own_tests,
    with_tests,
)
from proctor._verifiers.project.ownership import Ownership
from proctor._verifiers.project.runners.runner import Runner


class Answer(NamedTuple):
    # All that it changed, the part that is judged, and the paths of the rest.
    whole: Changes
    judged: Changes
    set_aside: tuple[str, ...]


class ProjectFiles:
    def __init__(self, task: Task, runner: Runner, root: Root) -> None:
        assert task.project
        self.task, self.project = task, task.project
        self.files, self.hidden = read_tree(task.files), read_tree(task.project.hidden)
        self.retired = task.project.retired
        if instance := task.project.instance:
            try:
                laid = applied(self.files, instance.test_patch.encode(errors="replace"))
            except ValueError as error:
                raise BrokenTaskError(f"The task's test_patch does not apply: {error}") from None
            self.hidden = {path: new for path, new in laid.items() if new is not None}
            self.retired = tuple(laid.keys() - self.hidden.keys())
        installed = root.venv.glob("lib/*/site-packages/*") if root.venv else ()
        libraries = {path.name.removesuffix(".py") for path in installed}
        libraries = {name for name in libraries if f"{name}.py" not in task.prompt}
        project = replace(self.project, retired=self.retired)
        self.ownership = Ownership(
            project, self.files, self.hidden, runner.configuration, libraries
        )
        self.ownership.scripts = runner.scripts(self.project, self.files)
        self._reference: Changes = {}
        if instance:
            self.ownership.mended = paths_in(task.reference or "")
        elif task.reference:
            with suppress(EditError):
                self._reference = self._referenced(task.reference)
        # They are laid in the source when the hidden files are.
        self.inline: InlineTests = {}
        if self.project.tests_in_reference:
            self.inline, self._reference = changed_tests(self._reference, self.files), {}

    def answer(self, text: str, form: Form, earlier: Sequence[str] = ()) -> Answer:
        """Raises EditError. It builds on those of the `earlier` replies that apply."""
        start = with_changes(self.files, self.earlier(earlier)) if earlier else self.files
        files, skipped = self._applied(start, text, form)
        return self.parted(changes_between(self.files, files), skipped)

    def parted(self, whole: Changes, skipped: Collection[str] = ()) -> Answer:
        judged = {path: new for path, new in whole.items() if self.ownership.is_answers(path)}
        # A file cannot take the place of a folder of the task's, nor lie below one of its files.
        kept = {*self.files, *self.hidden} - judged.keys()
        clashing = _clashing(judged, kept)
        judged = {path: new for path, new in judged.items() if path not in clashing}
        aside = sorted(whole.keys() - judged.keys() | {*skipped})
        return Answer(whole, with_own_tests(judged, self.files, self._reference), tuple(aside))

    def with_inline(self, changes: Changes) -> Changes:
        return with_tests(changes, self.files, self.inline)

    def earlier(self, replies: Sequence[str]) -> Changes:
        files: Files = self.files
        for reply in replies:
            with suppress(EditError):
                files = self._applied(files, reply, "reply")[0]
        return changes_between(self.files, files)

    @cached_property
    def own_texts(self) -> dict[str, str]:
        """The files that no answer can change."""
        fixed = {p: data for p, data in self.files.items() if not self.ownership.is_answers(p)}
        return {path: decode(data) for path, data in (fixed | self.hidden).items()}

    def may_add(self, module: str) -> bool:
        paths = [at + p for at in ("", "src/") for p in (f"{module}.py", f"{module}/__init__.py")]
        named = any(module in glob for glob in self.project.edit)
        return named or any(map(self.ownership.is_answers, paths))

    def _referenced(self, reference: str) -> Changes:
        """An edit of a file that is not yet known to be the answer's is passed over at first."""
        self.ownership.mended = self._applied(self.files, reference, "solution")[1]
        changes = changes_between(self.files, self._applied(self.files, reference, "solution")[0])
        self.ownership.mended = changes.keys()
        return changes

    def _applied(self, files: Files, text: str, form: Form) -> tuple[Files, set[str]]:
        expected = [glob for glob in self.project.edit if is_literal(glob) and "." in glob]
        folder = apply(files, text, form, self.ownership, expected)
        try:
            check_size(len(folder.files), sum(map(len, folder.files.values())))
            if not folder.files.keys() <= files.keys():
                check_paths(folder.files)
        except ValueError as error:
            raise EditError(f"With this answer, {error}.") from None
        return folder.files, folder.skipped


def _clashing(changes: Changes, kept: set[str]) -> set[str]:
    written = [path for path, new in changes.items() if new is not None]
    folders = folders_of(kept) if written else set()
    return {path for path in written if path in folders or not kept.isdisjoint(folders_of([path]))}
