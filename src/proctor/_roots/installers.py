"""From what tasks ask for to what installs it."""

from collections.abc import Iterable

from proctor._core.errors import InputError
from proctor._core.project import Environment
from proctor._core.task import Task
from proctor._roots.installer import Installer


def installers_for(needs: Environment, python: str) -> list[Installer]:
    from proctor._roots.image import ImageInstaller
    from proctor._roots.npm import Npm
    from proctor._roots.pip import Pip

    installers: list[Installer] = []
    try:
        if needs.pip:
            installers.append(Pip(needs.pip, python, needs.python))
        if needs.npm:
            installers.append(Npm(needs.npm))
    except ValueError as error:
        # A server's client sends tasks that no loader has checked.
        raise InputError(f"An environment {error}") from None
    if needs.image:
        installers.append(ImageInstaller(needs.image, needs.image_files))
    return installers


def all_installers(tasks: Iterable[Task], python: str) -> list[Installer]:
    """Each once, however many tasks share it."""
    asked = dict.fromkeys(task.environment for task in tasks if task.environment)
    found = (installer for needs in asked for installer in installers_for(needs, python))
    return list({installer.folder: installer for installer in found}.values())
