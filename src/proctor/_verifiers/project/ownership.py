"""Which of a project's files are the answer's. All others are the task's."""

import sys
from collections.abc import Collection, Sequence
from functools import cached_property
from pathlib import PurePosixPath

from proctor._core.project import Project
from proctor._tasks.test_files import TestFiles
from proctor._trees.globs import is_literal, matches

# Whatever the runner, these are read before the tests or in place of their libraries.
_STEERING = (
    *("**/.git", "**/node_modules", "**/__pycache__", "*.pyc", "*.pth"),
    *("**/sitecustomize*", "**/usercustomize*"),
)
# They steer the runner too, but a fix may have to change them.
_MANIFESTS = (
    *("**/pyproject.toml", "**/setup.cfg", "**/package.json", "tsconfig*.json", "**/go.mod"),
    *("**/go.sum", "**/Cargo.toml", "**/Cargo.lock", "**/build.rs", "**/CMakeLists.txt"),
)
_LIBRARIES = sys.stdlib_module_names | {"pytest", "_pytest", "pluggy", "iniconfig", "py"}


class Ownership:
    def __init__(
        self,
        project: Project,
        files: Collection[str],
        hidden: Collection[str],
        configuration: Sequence[str],
        libraries: Collection[str] = (),
    ) -> None:
        """`configuration` has the globs of what steers the runner."""
        self._edit, self._files, self._is_instance = project.edit, files, bool(project.instance)
        self._hidden = {*hidden, *project.retired}
        self._steering, self._libraries = (*_STEERING, *configuration), {*_LIBRARIES, *libraries}
        self.tests = TestFiles({*files, *hidden})
        # Filled in as they become known: what the reference changes, the scripts that the
        # command starts, and the files in which the runner found tests.
        self.mended: Collection[str] = ()
        self.scripts: Collection[str] = ()
        self.holding_tests: Collection[str] = ()

    def is_hidden(self, path: str) -> bool:
        return path in self._hidden

    def is_answers(self, path: str) -> bool:
        if self.is_hidden(path):
            return False
        if self._is_named(path) or (self._is_instance and path in self.mended):
            return True
        if path in self.tests:
            return False
        if path in self.mended:
            return matches(path, _MANIFESTS) or not matches(path, self._steering)
        if (self._edit and not matches(path, self._edit)) or matches(path, self._steering):
            return False
        return not (path in self.scripts or path in self.holding_tests or self._shadows(path))

    def _is_named(self, path: str) -> bool:
        """`conftest.py`, `**/conftest.py` and `tests/*.py` name a file. `*.py` and `src` do not."""
        for glob in (glob for glob in self._edit if matches(path, [glob])):
            last = glob.rpartition("/")[2]
            is_kind = not is_literal(last) and matches(last, self._steering)
            if last == path.rpartition("/")[2] or is_kind:
                return True
            if f"{glob}/" in self.tests or glob in self.tests:
                return not matches(path, self._steering)
        return False

    def _shadows(self, path: str) -> bool:
        if path in self._files or not path.endswith((".py", ".so")):
            return False
        file = PurePosixPath(path)
        name = file.name.partition(".")[0]
        module = file.parent if name == "__init__" else file.parent / name
        is_library = module.parent in self._roots and module.name in self._libraries
        return is_library or f"{module}.py" in self._hidden

    @cached_property
    def _roots(self) -> set[PurePosixPath]:
        """Python looks for modules at the root, and beside tests that are in no package."""
        paths = {*self._files, *self._hidden}
        if not any(path.endswith(".py") for path in paths):
            return set()
        folders = {PurePosixPath(path).parent for path in self._hidden if path.endswith(".py")}
        loose = {folder for folder in folders if str(folder / "__init__.py") not in paths}
        return loose | {PurePosixPath(), PurePosixPath("src")}
