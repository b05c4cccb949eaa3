"""An environment that lists every package, and shares its files with others like it."""

import os
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from proctor._core.errors import SetupError
from proctor._roots.installer import InstallOptions
from proctor._roots.pip import Pip
from proctor._roots.sharing import share_files

_NO_SOLUTION = "No solution found"


class Pinned(Pip):
    kind = "pinned"

    def _fill(self, install: InstallOptions) -> None:
        self._add_nearest(replace(install, quiet=True, allow_scripts=False), self._asked)
        library = f"lib/python{self._python.minor}"
        alike = self.folder.parent.glob(f"{self.kind}-*/{library}")
        for own, theirs in share_files(self.folder / library, alike).items():
            with suppress(OSError):
                self._share_bytecode(own, theirs)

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

    def _share_bytecode(self, own: Path, theirs: Path) -> None:
        tag = f"cpython-{self._python.minor.replace('.', '')}"
        name = f"__pycache__/{own.stem}.{tag}.pyc"
        if own.suffix == ".py" and (compiled := theirs.parent / name).exists():
            (own.parent / "__pycache__").mkdir(exist_ok=True)
            os.link(compiled, own.parent / name)
