"""An environment that lists every package, and shares its files with others like it."""

import filecmp
import os
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from proctor._core.errors import SetupError
from proctor._roots.installer import InstallOptions
from proctor._roots.pip import Pip

# Bytecode names its source's date, and could not be shared if that differed.
_DATE = (1_600_000_000, 1_600_000_000)
_NO_SOLUTION = "No solution found"


class Pinned(Pip):
    kind = "pinned"

    def _fill(self, install: InstallOptions) -> None:
        self._add_nearest(replace(install, quiet=True, allow_scripts=False), self._asked)
        alike = self.folder.parent.glob(f"{self.kind}-*/lib/python{self._python.minor}")
        others = [str(lib.parents[1]) for lib in alike if not lib.is_relative_to(self.folder)]
        for name in _files_of(self.folder):
            os.utime(self.folder / name, _DATE)
        for folder in _folders_of(self.folder):
            holders = [other for other in others if os.path.isdir(f"{other}/{folder}")]
            for entry in os.scandir(self.folder / folder) if holders else ():
                if entry.is_file(follow_symlinks=False):
                    self._share(f"{folder}/{entry.name}", holders)

    def _add_nearest(self, install: InstallOptions, pins: Sequence[str]) -> None:
        """A pin with no wheel gives way to the nearest version that has one, or is left out."""
        if self._adds(install, pins):
            return
        if len(pins) > 1:
            self._add_nearest(install, pins[: len(pins) // 2])
            self._add_nearest(install, pins[len(pins) // 2 :])
        elif not self._adds(install, [pins[0].replace("==", ">")], "--resolution=lowest"):
            self._adds(install, [pins[0].replace("==", "<")])

    def _adds(self, install: InstallOptions, pins: Sequence[str], *flags: str) -> bool:
        try:
            self._add(install, pins, "--no-deps", *flags)
        except SetupError as error:
            if _NO_SOLUTION not in str(error):
                raise
            return False
        return True

    def _share(self, name: str, others: Sequence[str]) -> None:
        own = self.folder / name
        for theirs in (Path(other, name) for other in others):
            # Another may be half built, or in the midst of being removed.
            with suppress(OSError):
                is_settled = theirs.lstat().st_mtime == _DATE[1]
                if is_settled and filecmp.cmp(own, theirs, shallow=False):
                    os.link(theirs, draft := own.with_name(f"{own.name}.link"))
                    draft.replace(own)
                    self._share_bytecode(own, theirs)
                    return

    def _share_bytecode(self, own: Path, theirs: Path) -> None:
        tag = f"cpython-{self._python.minor.replace('.', '')}"
        name = f"__pycache__/{own.stem}.{tag}.pyc"
        if own.suffix == ".py" and (compiled := theirs.parent / name).exists():
            (own.parent / "__pycache__").mkdir(exist_ok=True)
            os.link(compiled, own.parent / name)


def _folders_of(venv: Path) -> list[str]:
    return [os.path.relpath(folder, venv) for folder, _, _ in os.walk(venv / "lib")]


def _files_of(venv: Path) -> Iterator[Path]:
    return (path for path in (venv / "lib").rglob("*") if path.is_file() and not path.is_symlink())
