"""What a task brings beside its prompt: files, a test runner, packages."""

from dataclasses import dataclass
from typing import Literal

RunnerName = Literal["pytest", "jest", "vitest", "go", "cargo", "junit", "cmake"]


@dataclass(frozen=True)
class Tree:
    """Files, by their relative paths."""

    texts: tuple[tuple[str, str], ...] = ()
    # In place of `texts`, for files that are large or not all text: their blob's SHA-256.
    blob: str | None = None


@dataclass(frozen=True)
class Project:
    """An answer edits the task's files, and the project's own tests judge the result."""

    runner: RunnerName | None = None
    runner_args: tuple[str, ...] = ()
    # In place of a runner: a shell command, and the JUnit XML that it writes.
    command: str | None = None
    junit: str | None = None
    # Laid over the answer's edits.
    hidden: Tree = Tree()
    # Globs: what an answer may change, and what the prompt shows. Empty means the default.
    edit: tuple[str, ...] = ()
    show: tuple[str, ...] = ()
    must_pass: tuple[str, ...] = ()
    # Its tests are meant to pass before any edit.
    refactoring: bool = False


@dataclass(frozen=True)
class Environment:
    """A task's `environment`, which `proctor prepare` builds."""

    pip: tuple[str, ...] = ()
    npm: tuple[str, ...] = ()
    # A registry's name for it, `oci:` and a layout's path, or the folder of a Dockerfile.
    image: str | None = None
    # The only Python, such as 3.10, for which a benchmark's pins have wheels.
    python: str | None = None
    # The `Fingerprint` of an image that is a layout or a Dockerfile's folder.
    image_files: str | None = None
