"""An outside agent's packages."""

from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

from proctor._core.project import Environment
from proctor._core.root import Root
from proctor._core.task import Task
from proctor._roots.conda import Conda
from proctor._roots.installer import Installer
from proctor._roots.installers import installers_for
from proctor._solvers.agents.declaration import Declaration


def agent_installers(agent: Declaration, tasks: Iterable[Task], python: str) -> list[Installer]:
    needs = agent.needs
    if not (needs.pip or needs.python):
        return installers_for(needs, python)
    from proctor._roots.pip import Pip
    from proctor._roots.pythons import Python, python_for

    base = python_for(needs, python)
    if any(task.environment and task.environment.image for task in tasks):
        # This machine's Python needs this machine's libraries, which an image lacks.
        conda = Conda("python", base.minor, "python")
        base = Python(str(conda.program), base.minor, conda)
    others = installers_for(Environment(npm=needs.npm), python)
    return [*([base.installer] if base.installer else []), Pip(needs.pip, base), *others]


def tools_of(installers: Iterable[Installer]) -> Root:
    """What the agent must be able to read. Raises NotPreparedError."""
    root = Root()
    for installer in installers:
        installer.find()
        root = installer.added_to(root)
    if root.python and (prefix := Path(root.python).parents[1]).parts[:2] != ("/", "usr"):
        return replace(root, readable=(*root.readable, str(prefix)))
    return root
