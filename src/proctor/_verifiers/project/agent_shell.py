"""A project as an agent sees it: one commit, no hidden file and no key. Its work is a patch."""

import posixpath
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager, suppress

from proctor._core.files import Files, with_changes
from proctor._core.job import Job
from proctor._core.project import Tree
from proctor._core.root import Root
from proctor._core.secrets import holds_credentials
from proctor._core.shell import Work
from proctor._core.task import Task
from proctor._sandbox.workspace import FileError, Stamps, Workspace, size_in
from proctor._tasks.test_files import TestFiles
from proctor._trees.checkouts import PROJECT, history
from proctor._trees.patches import ignored_by, patch_of
from proctor._trees.trees import check_path, digest_of, folders_of, read_some, read_tree
from proctor._verifiers.project.workspaces import Workspaces
from proctor._verifiers.shell import WorkspaceShell

# What installing and testing leave behind.
_LITTER = (".git", "node_modules", "__pycache__", ".pytest_cache", ".mypy_cache", ".hypothesis")
_MARKS_OF_BUILDS = ("pyvenv.cfg", "CACHEDIR.TAG", "CMakeCache.txt")
_SOURCE = (".py", ".go", ".rs", ".js", ".jsx", ".ts", ".tsx", ".java", ".rb", ".c", ".cpp")
_MOST_ADDED_BYTES, _MOST_ADDED_FILES = 16 << 20, 2000
_TRIVIAL_BYTES = 20


class PatchShell(WorkspaceShell):
    def __init__(
        self, workspace: Workspace, workspaces: Workspaces, withheld: Sequence[str]
    ) -> None:
        super().__init__(workspace)
        self.workspaces, self._withheld, self._top = workspaces, withheld, f"{PROJECT}/"
        self._before = workspace.stamps([PROJECT], _LITTER)

    def has_changed(self) -> bool:
        return bool(self.hand_in().answer)

    def hand_in(self) -> Work:
        try:
            found = self.workspace.changes(PROJECT, self._before, _LITTER, self._worth_adding)
        except FileError:
            # The agent's own doing, which must not earn it another try.
            return Work("")
        changes = {path.removeprefix(self._top): new for path, new in found.items()}
        files = self._original(changes.keys())
        # What was there and is not the project's own was built from it.
        own = {
            p: new for p, new in changes.items() if p in files or self._top + p not in self._before
        }
        patch = patch_of(files, own) if own else b""
        return Work(patch.decode(errors="surrogateescape"))

    def _job(self, script: str, argument: str) -> Job:
        return self.workspaces.job(script, argument)

    def _original(self, paths: Collection[str]) -> Files:
        """Those of them that the project began with."""
        return read_some(self.workspaces.task.files or Tree(), set(paths) - {*self._withheld})

    def _worth_adding(self, new: Stamps) -> list[str]:
        """Without what git would ignore. Of too many, the smallest."""
        builds = {posixpath.dirname(p) for p in new if posixpath.basename(p) in _MARKS_OF_BUILDS}
        builds -= folders_of(self._before)
        sizes = {}
        for path in (path for path in new if builds.isdisjoint(folders_of([path]))):
            with suppress(ValueError):
                check_path(path)
                sizes[path.removeprefix(self._top)] = size_in(new[path])
        rules = [posixpath.join(folder, ".gitignore") for folder in ("", *folders_of(sizes))]
        ignored = ignored_by(self._original(rules), sizes) if sizes else set()
        kept, room = [], _MOST_ADDED_BYTES
        for path in sorted(sizes.keys() - ignored, key=lambda path: (sizes[path], path)):
            if (room := room - sizes[path]) >= 0:
                kept.append(self._top + path)
        return kept[:_MOST_ADDED_FILES]


@contextmanager
def project_shell(workspaces: Workspaces, tools: Root) -> Iterator[PatchShell]:
    task, user = workspaces.task, workspaces.sandbox.user
    tree, withheld = task.files or Tree(), _withheld(task)

    def shown() -> Files:
        return with_changes(read_tree(tree), dict.fromkeys(withheld))

    with (
        history((digest_of(tree), *withheld), shown, user) as layer,
        workspaces.open(layer, readable=tools.readable) as workspace,
    ):
        workspace.put({f"{PROJECT}/{path}": None for path in withheld})
        if setup := workspaces.project.setup:
            # It may fail for the very fault that is to be mended.
            workspace.exec(workspaces.job(setup, seconds=60))
        yield PatchShell(workspace, workspaces, withheld)


def _withheld(task: Task) -> list[str]:
    """Keys, and the tests among its files that are copies of hidden ones."""
    assert task.project
    files, hidden = read_tree(task.files), read_tree(task.project.hidden)
    copies = {content for content in hidden.values() if len(content) > _TRIVIAL_BYTES}
    tests, named = TestFiles(files), {*task.project.edit, *task.project.show}
    return sorted(
        path
        for path, content in files.items()
        if (copies and content in copies and path in tests and path not in named)
        or holds_credentials(path, b"" if path in named or path.endswith(_SOURCE) else content)
    )
