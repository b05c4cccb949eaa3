"""The packages that a fix does away with. Its starting files need them, and so may an answer."""

import json
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import replace

from proctor._core.project import Environment, Tree
from proctor._core.requirements import Package, npm_package, pip_package
from proctor._roots.projects.python_lists import Lists
from proctor._trees.trees import read_some

_OF_PYTHON = ("pyproject.toml", "setup.py", "requirements.txt")


def with_dropped(needs: Environment, start: Tree) -> Environment:
    assert needs.project
    if start == needs.project.files:
        return needs
    trees, kinds = (start, needs.project.files), needs.project.ecosystems
    if "python" in kinds:
        needs = replace(needs, pip=(*needs.pip, *_only_in_first(trees, _pip, pip_package)))
    if "node" in kinds:
        needs = replace(needs, npm=(*needs.npm, *_only_in_first(trees, _npm, npm_package)))
    return needs


def _only_in_first(
    trees: Iterable[Tree], listed: Callable[[Tree], list[str]], parse: Callable[[str], Package]
) -> list[str]:
    with suppress(ValueError, AttributeError, TypeError):
        before, after = ({text: parse(text) for text in listed(tree)} for tree in trees)
        kept = {package.name for package in after.values()}
        return [text for text, p in before.items() if p.from_registry and p.name not in kept]
    return []


def _pip(tree: Tree) -> list[str]:
    lists = Lists(read_some(tree, _OF_PYTHON))
    return [*lists.of_an_application(), *lists.build_system["requires"] * lists.is_package]


def _npm(tree: Tree) -> list[str]:
    manifest = json.loads(read_some(tree, ["package.json"]).get("package.json", b"{}"))
    return [f"{name}@{wanted}" for name, wanted in manifest.get("dependencies", {}).items()]
