"""Keeping once, by hard links, the files that environments have in common."""

import filecmp
import os
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

# It marks a file as complete. Bytecode names its source's date, so that must be the same in all.
# It is before a task's own files, or Cython would take all that was built from them for outdated.
_DATE = 900_000_000


def share_files(folder: Path, alike: Iterable[Path]) -> dict[Path, Path]:
    """With the files at the same places in those folders. Returns each with its twin."""
    others, twins = [each for each in alike if each != folder], {}
    for place, _, names in os.walk(folder):
        inner = os.path.relpath(place, folder)
        holders = [other / inner for other in others if (other / inner).is_dir()]
        for own in (Path(place, name) for name in names if not os.path.islink(f"{place}/{name}")):
            os.utime(own, (_DATE, _DATE))
            linked = (each / own.name for each in holders if _link(each / own.name, own))
            if twin := next(linked, None):
                twins[own] = twin
    return twins


def _link(theirs: Path, own: Path) -> bool:
    # Another may be half built, or in the midst of being removed.
    with suppress(OSError):
        found = theirs.lstat()
        is_alike = (found.st_mtime, found.st_mode) == (_DATE, own.lstat().st_mode)
        if is_alike and filecmp.cmp(own, theirs, shallow=False):
            os.link(theirs, draft := own.with_name(f"{own.name}.{os.getpid()}"))
            draft.replace(own)
            return True
    return False
