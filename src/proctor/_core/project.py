"""What a task brings beside its prompt: files, a test runner, packages."""

from dataclasses import dataclass
from typing import Literal

RunnerName = Literal[
    "pytest", "unittest", "django", "jest", "vitest", "mocha", "node",
    "go", "cargo", "junit", "cmake", "sympy",
]  # fmt: skip
Ecosystem = Literal["python", "node", "go", "rust"]


@dataclass(frozen=True)
class Tree:
    """Files, by their relative paths."""

    texts: tuple[tuple[str, str], ...] = ()
    # In place of `texts`, for files that are large or not all text: their blob's SHA-256.
    blob: str | None = None
    # Or else a git commit's hash, a colon and a folder in it, without the paths of `without`.
    commit: str | None = None
    without: tuple[str, ...] = ()


@dataclass(frozen=True)
class Instance:
    """What a row of SWE-bench has in place of hidden files and `must_pass`."""

    repo: str
    # The project's version, such as 3.2.
    release: str
    test_patch: str
    fail_to_pass: tuple[str, ...]
    pass_to_pass: tuple[str, ...]
    # The harness's own way to run it.
    image: "Environment | None" = None
    eval_script: str | None = None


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
    # A shell command that runs before the tests, and the variables of both.
    setup: str | None = None
    env: tuple[tuple[str, str], ...] = ()
    # Tests that go when the hidden files come.
    retired: tuple[str, ...] = ()
    # The test files to run, where `runner_args` choose none. Empty means all.
    focus: tuple[str, ...] = ()
    instance: Instance | None = None
    # Its hidden tests are those that the reference writes inside the source, as Rust's are.
    tests_in_reference: bool = False


@dataclass(frozen=True)
class Source:
    """The project whose own dependencies an environment holds."""

    files: Tree
    ecosystems: tuple[Ecosystem, ...]
    # A digest of all that decides them, so that commits which agree in it share an environment.
    manifests: str
    # What it asks of its Python and of its Go, such as `>=3.9` and `1.22`.
    python: str = ""
    go: str = ""
    # What it must have beside them.
    runner: RunnerName | None = None
    # ISO 8601. Where nothing is locked, no later release is taken.
    date: str | None = None
    # For builds that would ask git for it.
    version: str | None = None
    # For Go and Rust: the manifests from before a fix that changes them, which an answer may keep.
    earlier: Tree | None = None


@dataclass(frozen=True)
class Environment:
    """A task's `environment`, which `proctor prepare` builds."""

    pip: tuple[str, ...] = ()
    npm: tuple[str, ...] = ()
    # A registry's name for it, `oci:` and a layout's path, or the folder of a Dockerfile.
    image: str | None = None
    # Such as 3.10. None means the one that grades.
    python: str | None = None
    # The `Fingerprint` of an image that is a layout or a Dockerfile's folder.
    image_files: str | None = None
    project: Source | None = None
    # Every package that it has, as `name==version`. None brings a dependency of its own.
    pins: tuple[str, ...] = ()
    # Its image is a whole system: writable, with root and other users.
    is_system: bool = False
