"""Which of a project's files an answer may change."""

import sys
from collections.abc import Collection, Sequence
from pathlib import PurePosixPath

from proctor._core.project import Project
from proctor._tasks.globs import is_literal, matches

# Whatever the runner, these are read before the tests or in place of their libraries.
_STEERING = (
    *("**/.git", "**/node_modules", "**/__pycache__", "*.pyc", "*.pth"),
    *("**/sitecustomize*", "**/usercustomize*"),
)
_LIBRARIES = sys.stdlib_module_names | {"pytest", "_pytest", "pluggy", "iniconfig", "py"}


class Permissions:
    def __init__(
        self,
        project: Project,
        configuration: Sequence[str],
        files: Collection[str],
        hidden: Collection[str],
    ) -> None:
        self._edit, self._files, self._hidden = project.edit, files, hidden
        self._steering = (*_STEERING, *configuration)
        self._modules = {path.removesuffix(".py") for path in hidden if path.endswith(".py")}
        # Python looks for modules at the root, and beside tests that are in no package.
        folders = {PurePosixPath(path).parent for path in self._modules}
        loose = {
            f for f in folders if all(str(f / "__init__.py") not in s for s in (files, hidden))
        }
        has_python = any(path.endswith(".py") for path in (*files, *hidden))
        self._roots = loose | {PurePosixPath(), PurePosixPath("src")} if has_python else set()

    def is_hidden(self, path: str) -> bool:
        return path in self._hidden

    def refusal(self, path: str) -> str | None:
        if self._edit and not matches(path, self._edit):
            return f"{path} may not be changed or added. Only these may: {', '.join(self._edit)}"
        if self.is_hidden(path) or self._is_named(path):
            return None
        if matches(path, self._steering):
            return f"{path} steers the test runner, so it may not be changed or added."
        if module := self._shadowed(path):
            return f"{path} would stand in for the module {module}. Give it another name."
        return None

    def _is_named(self, path: str) -> bool:
        """`conftest.py`, `**/conftest.py` and `jest.config.*` name a file. `*.py` does not."""
        name = path.rpartition("/")[2]
        lasts = (glob.rpartition("/")[2] for glob in self._edit if matches(path, [glob]))
        return any(
            last == name or (not is_literal(last) and matches(last, self._steering))
            for last in lasts
        )

    def _shadowed(self, path: str) -> str | None:
        if path in self._files or not path.endswith((".py", ".so")):
            return None
        file = PurePosixPath(path)
        name = file.name.partition(".")[0]
        module = file.parent if name == "__init__" else file.parent / name
        is_library = module.parent in self._roots and module.name in _LIBRARIES
        return module.name if is_library or str(module) in self._modules else None
