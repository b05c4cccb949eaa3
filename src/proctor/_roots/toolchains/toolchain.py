"""Finding a language's programs on this machine."""

import os
import shutil
import subprocess
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from proctor._core.errors import MissingToolError, SetupError
from proctor._core.root import SYSTEM_PATH
from proctor._core.text import clip

# Of an installation prefix. A JDK has `conf`, and conda a folder named for the target.
_PARTS = ("bin", "lib", "lib64", "libexec", "include", "share", "conf", "*-linux-gnu")


@dataclass(frozen=True)
class Toolchain:
    version: str
    # Each program's real path, by the name that commands use.
    programs: Mapping[str, Path]
    # What else jobs read: libraries, configuration and build caches.
    folders: tuple[Path, ...] = ()
    env: Mapping[str, str] = field(default_factory=dict)
    # Arguments of the compiler that depend on this machine.
    flags: tuple[str, ...] = ()

    def command(self, argv: tuple[str, ...]) -> tuple[str, ...]:
        return (str(self.programs.get(argv[0], argv[0])), *argv[1:])

    @cached_property
    def readable(self) -> tuple[str, ...]:
        installed = (path for program in self.programs.values() for path in _installation(program))
        return tuple(dict.fromkeys(map(str, (*installed, *self.folders))))

    @property
    def environment(self) -> dict[str, str]:
        folders = (*(str(path.parent) for path in self.programs.values()), *SYSTEM_PATH)
        return {"PATH": os.pathsep.join(dict.fromkeys(folders)), "LANG": "C.UTF-8", **self.env}


class ImageToolchain(Toolchain):
    """Its programs are bare names, on the PATH of the job's image."""

    @cached_property
    def readable(self) -> tuple[str, ...]:
        return ()

    @property
    def environment(self) -> dict[str, str]:
        return dict(self.env)


def locate(*names: str) -> Path:
    """The first that is there, behind links and the shims of asdf, mise, rbenv and their kind."""
    name = next(filter(shutil.which, names), names[-1])
    found = shutil.which(name)
    if found is None:
        raise MissingToolError(f"{name} is not on PATH")
    path = Path(found).absolute()
    if path.parent.name == "shims" and shutil.which(manager := path.parts[-3].lstrip(".")):
        path = Path(ask(manager, "which", name))
    real = path.resolve()
    # A program such as rustup or ccache acts by the name that it is called with.
    return real if path.name in real.name else path


def _installation(program: Path) -> list[Path]:
    """The program and its libraries, without the user's own files that may lie beside them."""
    real = program.resolve()
    prefix = real.parent.parent
    # Unlike Path.home, this allows for a user who has none, as in a container.
    home = Path(os.path.expanduser("~"))
    if real.parent.name != "bin" or home.is_relative_to(prefix) or prefix.name == ".local":
        return [real]
    return sorted(path for part in _PARTS for path in prefix.glob(part))


def ask(*argv: str | Path, env: Mapping[str, str] | None = None, cwd: Path | None = None) -> str:
    """What a toolchain prints. It runs unconfined, so it is never given a model's code."""
    try:
        done = subprocess.run(
            argv,
            env={**os.environ, **(env or {})},
            cwd=cwd,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            errors="replace",
        )
    except OSError as error:
        raise SetupError(f"{argv[0]} does not start: {error.strerror}") from error
    if done.returncode:
        raise SetupError(f"{argv[0]} failed: {clip((done.stderr or done.stdout).strip(), 600)}")
    return (done.stdout or done.stderr).strip()


def linker_flag(compiler: Path) -> str:
    """gold links a small program in half the time, where a C compiler has it."""
    return "-fuse-ld=gold" if compiler.with_name("ld.gold").exists() else "-fuse-ld=bfd"
