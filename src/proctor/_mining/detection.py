"""Which package a commit is about, and what runs that package's tests."""

import posixpath
import re
import tomllib
from collections import Counter
from collections.abc import Sequence
from functools import cache
from typing import Any, NamedTuple

from proctor._core.project import Ecosystem, RunnerName, Tree
from proctor._core.text import decode
from proctor._mining.history import Change
from proctor._roots.projects.manifests import ECOSYSTEMS, MARKS
from proctor._trees.trees import folders_of, paths_of, read_some

_BY_SUFFIX: dict[str, Ecosystem] = {
    ".py": "python",
    ".go": "go",
    ".rs": "rust",
    **dict.fromkeys((".js", ".jsx", ".mjs", ".cjs", ".ts", ".tsx", ".mts", ".cts"), "node"),
}
_NODE_RUNNERS: dict[RunnerName, str] = {
    "vitest": r"\bvitest\b",
    "jest": r"(?<![\w/-])jest\b",
    "mocha": r"(?<![a-z/-])mocha\b",
    "node": r"node:test|\b(node|tsx) [^\"&]*--test\b|\bborp\b",
}
_DJANGO = re.compile(r"django(-admin)? test|manage\.py test|DJANGO_SETTINGS_MODULE|django\.test")


class Package(NamedTuple):
    # Below the folder that is mined.
    folder: str
    runner: RunnerName
    has_manifest: bool
    runner_args: tuple[str, ...] = ()


def package_of(change: Change, tree: Tree, runner: RunnerName | None) -> Package | None:
    """None where no known runner is found."""
    kinds = [ECOSYSTEMS[runner]] if runner else [*_kind(change.tests), *_kind(change.source)]
    # C alone is taken for an extension of Python.
    kinds = kinds or ["python"]
    found = (_package(kind, change, tree, runner) for kind in kinds)
    return next(filter(None, found), None)


def _kind(paths: Sequence[str]) -> list[Ecosystem]:
    """That of most of them, if any has one."""
    suffixes = (posixpath.splitext(path)[1] for path in paths)
    kinds = Counter(_BY_SUFFIX[each] for each in suffixes if each in _BY_SUFFIX)
    return [kind for kind, _ in kinds.most_common(1)]


def _package(
    kind: Ecosystem, change: Change, tree: Tree, runner: RunnerName | None
) -> Package | None:
    paths, shared = paths_of(tree), posixpath.commonpath([*change.source, *change.tests])
    around = sorted(folders_of([f"{shared}/"]) | {""}, key=len, reverse=True)
    homes = [f for f in around if any(posixpath.join(f, m) in paths for m in MARKS[kind])]
    if kind == "rust" and homes:
        return _crate(homes, change, tree)
    for folder in homes or [""]:
        if found := runner or _runner(kind, folder, change, tree):
            return Package(folder, found, bool(homes))
    return None


def _crate(homes: Sequence[str], change: Change, tree: Tree) -> Package:
    """A member takes its settings from its workspace, whose `cargo test` may pass over it."""

    @cache
    def manifest(folder: str) -> dict[str, Any]:
        found = read_some(tree, [posixpath.join(folder, "Cargo.toml")])
        return tomllib.loads(decode(b"".join(found.values())))

    root = next((home for home in homes if "workspace" in manifest(home)), None)
    if root is None:
        return Package(homes[0], "cargo", True)
    names = set()
    for path in (*change.source, *change.tests):
        around = sorted(folders_of([path]) - folders_of([root]) | {root}, key=len, reverse=True)
        own = next(each for each in map(manifest, around) if each)
        if "package" in own and ("workspace" not in own or own == manifest(root)):
            names.add(own["package"].get("name"))
    return Package(root, "cargo", True, tuple(sorted(f"--package={name}" for name in names)))


def _runner(kind: Ecosystem, folder: str, change: Change, tree: Tree) -> RunnerName | None:
    def text(*names: str) -> str:
        return decode(b"\n".join(read_some(tree, names).values()))

    if kind in ("go", "rust"):
        return "go" if kind == "go" else "cargo"
    own = text(*(posixpath.join(folder, n) for n in (*MARKS[kind], "tox.ini", "manage.py")))
    tests = text(*change.tests)
    if kind == "python":
        return "django" if _DJANGO.search(own + tests) and "pytest" not in own + tests else "pytest"
    scripts = "\n".join(re.findall(r'"(?:test|unit)[^"]*"\s*:\s*"(?:[^"\\]|\\.)*"', own))
    imports = "\n".join(re.findall(r"""(?:from|require\()\s*['"](.*?)['"]""", tests))
    is_members = folder and not re.search(
        "|".join(_NODE_RUNNERS.values()), own.replace(scripts, "")
    )
    for clue in () if is_members and "package.json" in paths_of(tree) else (scripts, imports, own):
        for name, sign in _NODE_RUNNERS.items():
            if re.search(sign, clue):
                return name
    return None
