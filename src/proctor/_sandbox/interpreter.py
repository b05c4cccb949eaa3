"""The Python that runs jobs: where it really lives, and how code is handed to it."""

import functools
import json
import marshal
import os
import shutil
import subprocess
import sys
from collections.abc import Sequence
from dataclasses import dataclass, replace
from importlib.machinery import SourceFileLoader
from itertools import takewhile
from pathlib import Path

from proctor._core.errors import InputError, SetupError
from proctor._sandbox.inside import describe
from proctor._sandbox.inside.protocol import MARSHAL_VERSION, Late

PACKAGE = Path(__file__).parents[1]
INSIDE = Path(__file__).parent / "inside"
_OLDEST = (3, 10)
# Not the whole prefix: a virtual environment may share its folder with a project.
_PREFIX_PARTS = ("bin", "lib", "lib64", "include", "compiler_compat", "share", "pyvenv.cfg")


@dataclass(frozen=True)
class Interpreter:
    executable: str
    version: tuple[int, ...]
    prefixes: tuple[str, ...]
    packages: tuple[str, ...]
    user_base: str | None
    # The program that it is a virtual environment of, or else its own.
    base: str
    # Its packages are a suite's choice, so none of their code may run outside a job.
    is_foreign: bool = False

    @classmethod
    def described(cls, facts: dict[str, list[str]]) -> "Interpreter":
        return cls(
            facts["executable"][0],
            tuple(map(int, facts["version"])),
            tuple(facts["prefixes"]),
            tuple(facts["packages"]),
            next(iter(facts["user_base"]), None),
            facts["executable"][-1],
        )

    @property
    def is_recent(self) -> bool:
        """An older one cannot load Proctor's code, but a job can still start it as a program."""
        return self.version >= _OLDEST

    def require_recent(self) -> None:
        if not self.is_recent:
            raise SetupError(
                f"{self.executable} is Python {'.'.join(map(str, self.version))}, which can only "
                "run a project's tests. Other Python tasks and plugins need 3.10 or newer."
            )

    @property
    def host(self) -> "Interpreter":
        """The interpreter that starts and supervises its jobs."""
        return self if self.is_recent else find_interpreter(None)

    def within(self, venv: Path) -> "Interpreter":
        """A virtual environment of it. Asking that itself would run its packages, unconfined."""
        packages = tuple(map(str, venv.glob("lib/*/site-packages")))
        prefixes = str(venv), self.prefixes[-1]
        program, base = str(venv / "bin/python"), os.path.realpath(self.base)
        return Interpreter(program, self.version, prefixes, packages, None, base, is_foreign=True)

    @property
    def readable(self) -> list[str]:
        parts = [os.path.join(prefix, part) for prefix in self.prefixes for part in _PREFIX_PARTS]
        return [self.executable, *parts, *self.packages]

    def environment(self, scratch: str) -> dict[str, str]:
        """All that a job's environment holds."""
        path = f"{os.path.dirname(self.executable)}:/usr/local/bin:/usr/bin:/bin"
        variables = {"PATH": path, **base_environment(scratch)}
        if self.user_base:
            return variables | {"PYTHONUSERBASE": self.user_base}
        return variables | {"PYTHONNOUSERSITE": "1"}

    def command(self, handed_fd: int, *flags: str, first: str = "") -> list[str]:
        """Starts the modules that `hand_over` packed, which are in that descriptor's file."""
        bootstrap = (INSIDE / "bootstrap.py").read_text(encoding="utf-8")
        return [self.executable, *flags, "-c", first + bootstrap, str(handed_fd)]

    def worker(self, modules: Sequence[str]) -> tuple["Interpreter", list[str], "Late | None"]:
        """What starts a worker, the modules that it loads, and what each job must do itself."""
        if not (self.is_foreign and self.is_recent):
            return self.host, list(modules), None
        early = list(takewhile(lambda file: Path(file).is_relative_to(PACKAGE), modules))
        late = [(module_name(file), _code(file, self.version)) for file in modules[len(early) :]]
        return replace(self, executable=self.base), early, (self.executable, late)

    def hand_over(self, files: Sequence[str], argument: object) -> bytes:
        """Packs Python files, of which the last has a `main` that takes the argument."""
        modules = [(module_name(file), _code(file, self.version)) for file in dict.fromkeys(files)]
        # Compiled code may need the newest format, as Python 3.14's does for a slice.
        version = marshal.version if self.version == sys.version_info[:3] else MARSHAL_VERSION
        return marshal.dumps((modules, argument), version)  # type: ignore[arg-type]


def base_environment(scratch: str) -> dict[str, str]:
    return {
        "HOME": scratch,
        "TMPDIR": scratch,
        "LANG": "C.UTF-8",
        "TZ": "UTC",
        "PYTHONUTF8": "1",
        "PYTHONHASHSEED": "0",
        "PYTHONDONTWRITEBYTECODE": "1",
        # Idle BLAS threads spin, and would spend the job's CPU time.
        "OMP_NUM_THREADS": "1",
        "OPENBLAS_NUM_THREADS": "1",
    }


@functools.cache
def _code(file: str, version: tuple[int, ...]) -> object:
    if version == sys.version_info[:3]:
        return SourceFileLoader("job", file).get_code("job")
    return Path(file).read_bytes()


def module_name(file: str) -> str:
    """Proctor's own files keep their names, so that they can import each other."""
    path = Path(file).with_suffix("")
    if path.is_relative_to(PACKAGE):
        return ".".join(path.relative_to(PACKAGE.parent).parts)
    return path.name


def find_interpreter(python: str | None) -> Interpreter:
    return Interpreter.described(describe.describe() if python is None else _ask(python))


def _ask(python: str) -> dict[str, list[str]]:
    found = shutil.which(os.path.expanduser(python))
    if found is None:
        raise InputError(f"--python {python}: no such program")
    try:
        answer = subprocess.run(
            [os.path.abspath(found), describe.__file__],
            stdin=subprocess.DEVNULL,
            capture_output=True,
            check=True,
            timeout=60,
        )
        facts: dict[str, list[str]] = json.loads(answer.stdout)
    except (OSError, subprocess.SubprocessError, ValueError) as error:
        raise InputError(f"--python {python} did not run as a Python interpreter") from error
    return facts
