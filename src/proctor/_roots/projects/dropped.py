"""The packages that a fix does away with. Its starting files need them, and so may an answer."""

import ast
import configparser
import json
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace

from proctor._cache.builds import key_digest
from proctor._core.files import Files
from proctor._core.project import Environment, Tree
from proctor._core.python_source import parse
from proctor._core.requirements import Package, npm_package, pip_package
from proctor._core.text import decode
from proctor._roots.projects.manifests import manifests_in, skeleton
from proctor._roots.projects.python_lists import Lists, valid
from proctor._trees.trees import read_some, tree_of

_OF_PYTHON = ("pyproject.toml", "setup.py", "setup.cfg", "requirements.txt")


def with_dropped(needs: Environment, start: Tree) -> Environment:
    assert needs.project
    if start == needs.project.files:
        return needs
    trees, kinds = (start, needs.project.files), needs.project.ecosystems
    # These two can hold several versions of a package, so all that either side needs is there.
    compiled = [kind for kind in kinds if kind in ("go", "rust")]
    before, after = (manifests_in(tree, compiled) for tree in trees) if compiled else ({}, {})
    if before and before != after:
        earlier = tree_of({p: c for kind in compiled for p, c in skeleton(start, kind).items()})
        digest = key_digest((needs.project.manifests, sorted(before.items())))
        needs = replace(needs, project=replace(needs.project, earlier=earlier, manifests=digest))
    if "python" in kinds:
        sides = [read_some(tree, _OF_PYTHON) for tree in trees]
        dropped = _only_in_first(sides, pip_package, _pip_and_setuptools, _pip)
        needs = replace(needs, pip=(*needs.pip, *dropped))
    if "node" in kinds:
        sides = [read_some(tree, ["package.json"]) for tree in trees]
        needs = replace(needs, npm=(*needs.npm, *_only_in_first(sides, npm_package, _npm)))
    return needs


def _only_in_first(
    sides: Sequence[Files], read: Callable[[str], Package], *listings: Callable[[Files], list[str]]
) -> list[str]:
    """By the first of the listings that can read both sides."""
    for listed in listings:
        with suppress(ValueError, AttributeError, TypeError, configparser.Error):
            before, after = ({text: read(text) for text in listed(files)} for files in sides)
            kept = {package.name for package in after.values()}
            return [text for text, p in before.items() if p.from_registry and p.name not in kept]
    return []


def _pip(files: Files) -> list[str]:
    lists = Lists(files)
    return [*lists.of_an_application(), *lists.build_system["requires"] * lists.is_package]


def _pip_and_setuptools(files: Files) -> list[str]:
    return [*_pip(files), *valid(_of_setuptools(files))]


def _of_setuptools(files: Files) -> list[str]:
    """Raises ValueError where only running `setup.py` would tell."""
    (config := configparser.ConfigParser(interpolation=None)).read_string(
        decode(files.get("setup.cfg", b""))
    )
    listed = config.get("options", "install_requires", fallback="").splitlines()
    nodes = list(ast.walk(parse(decode(files.get("setup.py", b""))) or ast.Pass()))
    named = {ast.unparse(n.targets[0]): n.value for n in nodes if isinstance(n, ast.Assign)}
    for node in nodes:
        if isinstance(node, ast.keyword) and node.arg == "install_requires":
            listed += ast.literal_eval(named.get(ast.unparse(node.value), node.value))
    return listed


def _npm(files: Files) -> list[str]:
    manifest = json.loads(files.get("package.json", b"{}"))
    return [f"{name}@{wanted}" for name, wanted in manifest.get("dependencies", {}).items()]
