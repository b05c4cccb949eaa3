"""What every part of an environment has in common."""

import os
import re
import subprocess
import sys
import threading
import time
from abc import ABC, abstractmethod
from collections import deque
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from proctor._cache.builds import key_digest
from proctor._core.errors import NotPreparedError, SetupError
from proctor._core.requirements import Package
from proctor._core.root import Root
from proctor._core.text import clip
from proctor._roots.prepared import Installed, fill, folder_for, inspect, turn_at

_LINES_QUOTED = 20
_PACKAGES_NAMED = 4
_LONGEST_SILENCE = 15
_NOISE = re.compile(
    r"npm (?i:http|notice|warn deprecated) |Using Python |warning: .* is missing an upload date"
)


@dataclass(frozen=True)
class InstallOptions:
    """They exist only where the user has asked for an installation."""

    allow_scripts: bool = False
    quiet: bool = False
    # The sandbox in which a project's own build code runs.
    backend: str = "auto"

    def say(self, text: str) -> None:
        if not self.quiet:
            print("".join(filter(str.isprintable, text)), file=sys.stderr, flush=True)


class Installer(ABC):
    """One set of packages. The order and the repeats in a suite's list do not matter."""

    kind: str

    def __init__(self, packages: Iterable[Package], runtime: str, home: str = "") -> None:
        self.packages = sorted(set(packages))
        wanted = [(package.name, package.wanted) for package in self.packages]
        # It is the same on every machine, as the folder is not.
        self.label = f"{self.kind}-{key_digest(wanted)[:8]}"
        self.folder = folder_for(self.kind, (wanted, runtime, home))
        names = [package.name for package in self.packages]
        more = f" and {len(names) - _PACKAGES_NAMED} more" * (len(names) > _PACKAGES_NAMED)
        listed = ", ".join(names[:_PACKAGES_NAMED]) + more
        self.title = f"the {self.kind} environment ({listed}) for {runtime}"

    def find(self) -> Installed:
        """Raises NotPreparedError. It never builds."""
        found = inspect(self.folder)
        if isinstance(found, str):
            raise NotPreparedError(f"{self.title} is {found}")
        return found

    def build(self, install: InstallOptions) -> Installed:
        """Does nothing where it is already whole."""
        with turn_at(self.folder, lambda: install.say(f"Another process is building {self.title}")):
            found = inspect(self.folder)
            if isinstance(found, Installed) and not (
                found.skipped_scripts and install.allow_scripts
            ):
                return found
            outside = [package.name for package in self.packages if not package.from_registry]
            self._check_trust(outside, install)
            is_damaged = isinstance(found, str) and found.startswith("damaged")
            install.say(f"Building {self.title}" + f" again, as it is {found}" * is_damaged)
            return fill(self.folder, lambda: self._install(install))

    @abstractmethod
    def added_to(self, root: Root) -> Root:
        """Once it is built."""

    @abstractmethod
    def _install(self, install: InstallOptions) -> Installed:
        """Fills the empty folder."""

    def _check_trust(self, outside: Sequence[str], install: InstallOptions) -> None:
        if outside and not install.allow_scripts:
            raise SetupError(
                f"Cannot build {self.title}: {outside[0]} does not come from the registry, "
                "and fetching it may run its code. If you trust the suite, add --allow-scripts."
            )

    def _run(
        self,
        install: InstallOptions,
        *argv: str | Path,
        env: Mapping[str, str] | None = None,
        cwd: Path | None = None,
    ) -> None:
        """Passes on its progress as that comes, and otherwise says that it is still at work."""
        last: deque[str] = deque(maxlen=_LINES_QUOTED)
        ended, started, latest = threading.Event(), time.monotonic(), [""]

        def keep_talking() -> None:
            while not ended.wait(_LONGEST_SILENCE):
                took = f"{time.monotonic() - started:.0f} s"
                install.say(
                    f"  {Path(argv[0]).name} has worked for {took}. {latest[0]:.100}".rstrip()
                )

        with subprocess.Popen(
            argv,
            cwd=cwd or self.folder,
            env={**os.environ, "NO_COLOR": "1", **(env or {})},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            errors="replace",
        ) as process:
            try:
                threading.Thread(target=keep_talking, daemon=True).start()
                for line in filter(None, map(str.rstrip, process.stdout or ())):
                    latest[0] = re.sub(r"\w+://\S*/(?=\S)", "", line)
                    # A failure is told once, by the error.
                    if self._is_progress(line):
                        install.say(f"  {line.strip()}")
                    elif not _NOISE.match(line):
                        last.append(clip(line, 500))
            except BaseException:
                _kill_family(process.pid)
                raise
            finally:
                ended.set()
        if process.returncode:
            said = "\n".join(last)
            raise SetupError(f"Cannot build {self.title}:\n{said}{self._advice(said, install)}")

    def _is_progress(self, line: str) -> bool:
        return False

    def _advice(self, said: str, install: InstallOptions) -> str:
        return ""


def _kill_family(pid: int) -> None:
    """Installers start others, and npm ignores a polite signal while it resolves."""
    import psutil

    with suppress(psutil.Error):
        (first := psutil.Process(pid)).suspend()
        for process in (*first.children(recursive=True), first):
            with suppress(psutil.Error):
                process.kill()
