"""The files that say what a project depends on."""

import hashlib
import json
import re
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from proctor._core.files import Files, Link
from proctor._core.project import Ecosystem, RunnerName, Source, Tree
from proctor._core.text import decode
from proctor._trees.trees import check_paths, paths_of, read_some

_MANIFESTS: dict[Ecosystem, str] = {
    "python": (
        r"(.*/)?pyproject\.toml|setup\.(py|cfg)|uv\.lock|tox\.(ini|toml)"
        r"|(tests?/)?[\w.-]*requirements[\w.-]*\.txt|requirements/[\w.-]+\.(txt|in)"
    ),
    "node": (
        r"(.*/)?package\.json|(package-lock|npm-shrinkwrap)\.json|pnpm-(lock|workspace)\.yaml"
        r"|yarn\.lock|patches/.*\.patch"
    ),
    "go": r"(.*/)?go\.(mod|sum|work|work\.sum)|vendor/modules\.txt",
    "rust": r"(.*/)?Cargo\.(toml|lock)",
}
# A project has one of these at its root.
MARKS: dict[Ecosystem, set[str]] = {
    "python": {"pyproject.toml", "setup.py", "setup.cfg", "requirements.txt"},
    "node": {"package.json"},
    "go": {"go.mod", "go.work"},
    "rust": {"Cargo.toml"},
}
ECOSYSTEMS: dict[RunnerName, Ecosystem] = {
    **dict.fromkeys(("pytest", "unittest", "django"), "python"),
    **dict.fromkeys(("jest", "vitest", "mocha", "node"), "node"),
    "go": "go",
    "cargo": "rust",
}
_LOCKS = {
    *("uv.lock", "package-lock.json", "npm-shrinkwrap.json", "pnpm-lock.yaml", "yarn.lock"),
    *("go.mod", "Cargo.lock"),
}
_OF_AN_INSTALL = re.compile(
    r"name|bin|workspaces|overrides|resolutions|pnpm|(?i:.*dependencies.*)|os|cpu"
)
_REQUIRES_PYTHON = re.compile(
    r"""(?:requires-python|python_requires)\s*=\s*["']?([<>=!~][^"'\n]*)"""
)
_OWN_VERSION = re.compile(rb"""(?m)^ {0,4}["']?version["']? ?[=:].*""")


def source_of(
    files: Tree, runner: RunnerName | None, date: str | None, version: str | None
) -> Source:
    """Raises ValueError."""
    if runner and runner not in ECOSYSTEMS:
        raise ValueError(f"it knows no package manager for the runner {runner}")
    paths = paths_of(files)
    marked = tuple(kind for kind, marks in MARKS.items() if not marks.isdisjoint(paths))
    if not (ecosystems := (ECOSYSTEMS[runner],) if runner else marked):
        raise ValueError("the files have no manifest, such as pyproject.toml or package.json")
    found = manifests_in(files, ecosystems)
    digest = hashlib.sha256(repr((runner, _LOCKS.isdisjoint(found) and date)).encode())
    for path, content in found.items():
        digest.update(repr((path, _deciding(path, content))).encode())
    declaring = b"\n".join(
        found.get(name, b"") for name in ("pyproject.toml", "setup.cfg", "setup.py")
    )
    python = _REQUIRES_PYTHON.search(decode(declaring))
    go = re.search(r"(?m)^go (\d+\.\d+)", decode(found.get("go.mod", b"")))
    wanted = python[1].strip() if python else "", go[1] if go else ""
    return Source(files, ecosystems, digest.hexdigest(), *wanted, runner, date, version)


def _deciding(path: str, content: bytes) -> object:
    """Of a manifest, what decides its dependencies. A release or a script changes none."""
    if path == "package.json":
        with suppress(ValueError, AttributeError):
            return {k: v for k, v in json.loads(content).items() if _OF_AN_INSTALL.fullmatch(k)}
    is_own = path in ("pyproject.toml", "setup.cfg")
    return bytes(_OWN_VERSION.sub(b"", content, count=1) if is_own else content)


def manifests_in(files: Tree, ecosystems: Iterable[Ecosystem]) -> dict[str, bytes]:
    pattern = re.compile("|".join(_MANIFESTS[kind] for kind in ecosystems))
    paths = (path for path in paths_of(files) if "node_modules/" not in path)
    found = read_some(files, list(filter(pattern.fullmatch, paths)))
    return {path: content for path, content in found.items() if not isinstance(content, Link)}


def skeleton(files: Tree, kind: Ecosystem) -> dict[str, bytes]:
    """All that Go or Cargo may see when it downloads. Cargo wants each target's file to exist."""
    targets = (path for path in paths_of(files) if kind == "rust" and path.endswith(".rs"))
    return dict.fromkeys(targets, b"") | manifests_in(files, [kind])


def lay_out(files: Files, folder: Path) -> Path:
    """With no link, through which a tool could read or write elsewhere."""
    check_paths(files)
    folder.mkdir(exist_ok=True)
    for name, content in files.items():
        if not isinstance(content, Link):
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_bytes(content)
    return folder
