"""A workspace in which a toolchain can be used, and a shell in its project's folder."""

import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path

from proctor._core.job import Job, Limits, Sandbox
from proctor._core.root import SYSTEM_PATH
from proctor._roots.toolchains.toolchain import Toolchain
from proctor._sandbox.workspace import Workspace
from proctor._trees.checkouts import PROJECT
from proctor._verifiers.project import landlock

_ENTER = f"""\
[ -d "$HOME/{PROJECT}" ] || mkdir "$HOME/{PROJECT}"
cd "$HOME/{PROJECT}" || exit
unset PYTHONDONTWRITEBYTECODE
[ ! -d node_modules/.bin ] || PATH="$PWD/node_modules/.bin:$PATH"
if [ -f "$HOME/venv/pyvenv.cfg" ]; then
  export VIRTUAL_ENV="$HOME/venv" PATH="$HOME/venv/bin:$PATH" PROCTOR_PYTHON="$HOME/venv/bin/python"
fi
"""


@contextmanager
def open_workspace(
    sandbox: Sandbox,
    layers: Sequence[Path],
    limits: Limits,
    toolchain: Toolchain | None,
    env: Mapping[str, str] | None = None,
    readable: tuple[str, ...] = (),
) -> Iterator[Workspace]:
    tools, is_landlock = toolchain or Toolchain("", {}), sandbox.confinement.backend == "landlock"
    variables = {**tools.env, "PROCTOR_PYTHON": sandbox.python}
    if not sandbox.root.image:
        own = (str(program.parent) for program in tools.programs.values())
        first = [folder for folder in own if folder not in SYSTEM_PATH]
        path = dict.fromkeys([*first, os.path.dirname(sandbox.python), *SYSTEM_PATH])
        variables["PATH"] = os.pathsep.join(path)
    variables |= {**(landlock.ENV if is_landlock else {}), **(env or {})}
    readable += tools.readable + landlock.READABLE * is_landlock
    with Workspace(sandbox, layers, limits, readable, variables) as workspace:
        workspace.put(landlock.FILES if is_landlock else {})
        yield workspace


def project_job(script: str, limits: Limits, *arguments: str) -> Job:
    return Job(("/bin/sh", "-c", _ENTER + script, "sh", *arguments), limits=limits, loopback=True)
