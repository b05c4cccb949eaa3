"""Which interpreter an environment is built on."""

import os
import re
import shutil
from contextlib import suppress
from dataclasses import dataclass
from functools import cache

from proctor._core.errors import SetupError
from proctor._core.project import Environment, Source
from proctor._roots.conda import Conda
from proctor._roots.toolchains.toolchain import ask

_DESCRIBE = (
    "import sys; print(sys.version.split()[0], getattr(sys, '_base_executable', sys.executable))"
)
# About half a year after each release, most packages had wheels for it.
_USUAL_SINCE = {
    **{f"3.{minor}": f"{2012 + minor}-04" for minor in range(13, 7, -1)},
    "3.7": "2019-01",
    "3.6": "",
}


@dataclass(frozen=True)
class Python:
    program: str
    version: str
    # Where it has to be fetched.
    installer: Conda | None = None

    @property
    def minor(self) -> str:
        return ".".join(self.version.split(".")[:2])


def python_for(needs: Environment, default: str) -> Python:
    usual = _described(default)
    wanted = needs.python or (needs.project and _suiting(needs.project, usual.minor))
    if not wanted or wanted == usual.minor:
        return usual
    if not re.fullmatch(r"3\.\d\d?", wanted):
        raise SetupError(f"{wanted!r:.40} is not a version of Python such as 3.8")
    if found := shutil.which(f"python{wanted}"):
        # A version manager's shim is there even for a version that it lacks.
        with suppress(SetupError):
            if (own := _described(found)).minor == wanted:
                return own
    installer = Conda("python", wanted, "python")
    return Python(str(installer.program), wanted, installer)


def _suiting(project: Source, usual: str) -> str:
    """The usual one, unless the project refuses it or is older than it."""
    from packaging.specifiers import InvalidSpecifier, SpecifierSet

    try:
        allowed = SpecifierSet(project.python)
    except InvalidSpecifier:
        allowed = SpecifierSet()
    accepted = [each for each in (usual, *_USUAL_SINCE, "3.14") if f"{each}.99" in allowed]
    of_its_time = (v for v in accepted if _USUAL_SINCE.get(v, "2026-04") <= (project.date or "9"))
    return next(of_its_time, accepted[0] if accepted else usual)


@cache
def _described(program: str) -> Python:
    version, base = ask(program, "-I", "-S", "-c", _DESCRIBE).split(" ", 1)
    return Python(os.path.realpath(base), version)
