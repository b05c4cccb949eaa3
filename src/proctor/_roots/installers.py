"""From what tasks ask for to what installs it."""

import re
from collections.abc import Iterable
from contextlib import suppress

from proctor._core.errors import InputError, SetupError
from proctor._core.project import Environment, Source
from proctor._core.task import Task
from proctor._roots.installer import Installer


def installers_for(needs: Environment, python: str) -> list[Installer]:
    """In the order in which they are built."""
    from proctor._roots.image import ImageInstaller
    from proctor._roots.npm import Npm
    from proctor._roots.projects.compiled import Crates
    from proctor._roots.projects.node import NodeProject
    from proctor._roots.system_image import SystemImage

    source = needs.project
    kinds = source.ecosystems if source else ()
    installers: list[Installer] = []
    try:
        if needs.pip or needs.pins or needs.python or "python" in kinds:
            installers += _for_python(needs, python)
        if source and "node" in kinds:
            installers.append(NodeProject(source))
        if needs.npm:
            installers.append(Npm(needs.npm))
        if source and "go" in kinds:
            installers += _for_go(source)
        if source and "rust" in kinds:
            installers.append(Crates(source))
    except ValueError as error:
        # A server's client sends tasks that no loader has checked.
        raise InputError(f"An environment {error}") from None
    if needs.image:
        kind = SystemImage if needs.is_system else ImageInstaller
        installers.append(kind(needs.image, needs.image_files))
    return installers


def _for_python(needs: Environment, default: str) -> list[Installer]:
    from proctor._roots.pinned import Pinned
    from proctor._roots.pip import Pip
    from proctor._roots.projects.python import PythonProject
    from proctor._roots.pythons import python_for

    python, source = python_for(needs, default), needs.project
    packages: Pip
    if source and "python" in source.ecosystems:
        packages = PythonProject(source, needs.pip, python)
    else:
        packages = Pinned(needs.pins, python) if needs.pins else Pip(needs.pip, python)
    return [python.installer, packages] if python.installer else [packages]


def _for_go(source: Source) -> list[Installer]:
    from proctor._roots.conda import Conda
    from proctor._roots.projects.compiled import GoModules
    from proctor._roots.toolchains.go import go_settings

    def numbers(version: str) -> list[int]:
        return list(map(int, re.findall(r"\d+", version)[:2]))

    with suppress(SetupError):
        if numbers(go_settings()["GOVERSION"]) >= numbers(source.go):
            return [GoModules(source, None)]
    go = Conda("go-nocgo", ".".join(map(str, max(numbers(source.go), [1, 22]))), "go")
    return [go, GoModules(source, go.program)]


def all_installers(tasks: Iterable[Task], python: str) -> list[Installer]:
    """Each once, however many tasks share it."""
    asked = dict.fromkeys(task.environment for task in tasks if task.environment)
    found = (installer for needs in asked for installer in installers_for(needs, python))
    return list({installer.folder: installer for installer in found}.values())
