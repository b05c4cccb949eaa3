"""The project itself, installed: a layer that is built once for each task, confined and offline.

Its dependencies stay in their environment. A Python project gets a virtual environment of its own
that also sees those, and a Node project gets links to them.
"""

import json
import os
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager
from dataclasses import dataclass, replace
from pathlib import Path

from proctor._cache.builds import cached
from proctor._core.files import Changes, Files, Link, Plain
from proctor._core.job import Job, Limits, Sandbox
from proctor._core.root import Root
from proctor._core.task import Task
from proctor._core.version import VERSION
from proctor._roots.projects.python import VERSION_VARIABLES
from proctor._roots.toolchains.node import project_links
from proctor._sandbox.workspace import Stamps, Workspace
from proctor._trees.checkouts import BUILD_DATE, PROJECT, write_layer
from proctor._trees.trees import digest_of, is_text
from proctor._verifiers.project.shell import project_job

# As variables, since setuptools may start pip again. pip reads the 0 as "no isolation".
_INSTALL = """\
export PYTHONPATH="$1" PATH="$PATH:$1/bin" PIP_CONFIG_FILE=/dev/null PYTHONDONTWRITEBYTECODE=1 \
  PIP_NO_INDEX=1 PIP_NO_BUILD_ISOLATION=0 PIP_NO_CACHE_DIR=1 PIP_DISABLE_PIP_VERSION_CHECK=1 \
  PIP_IGNORE_INSTALLED=1 PIP_IGNORE_REQUIRES_PYTHON=1
exec python -m pip install --no-deps --editable .
"""
_BUILD_SECONDS = 3600
# A change to one of these does not reach the tests by itself.
COMPILED = (
    *(".c", ".h", ".cc", ".cpp", ".cxx", ".hpp", ".pyx", ".pxd", ".pxi", ".rs", ".f", ".f90"),
    *(".in", ".tp", "setup.py", "setup.cfg", "pyproject.toml", "meson.build", "CMakeLists.txt"),
)
_LARGEST_SCRIPT = 1 << 16
_FACTS = "facts.json"
_Opener = Callable[[], AbstractContextManager[Workspace]]


@dataclass(frozen=True)
class Installation:
    layers: tuple[Path, ...] = ()
    # What builds it, where it is a Python package.
    build: Job | None = None
    is_built: bool = True
    # Where it was built, and the files that say so.
    home: str = ""
    naming_home: tuple[str, ...] = ()
    binaries: tuple[str, ...] = ()
    # Layers that several commits share, so that each commit's own files must lie above them.
    shared: tuple[Path, ...] = ()
    # What those have built from source that this commit lacks.
    stale: tuple[str, ...] = ()

    def relocated(self, home: str) -> dict[str, bytes | None]:
        """Under Landlock, each workspace lies in another place."""
        moved: dict[str, bytes | None] = dict.fromkeys(self.stale)
        for name in self.naming_home if home != self.home else ():
            path = (*self.shared, *self.layers)[-1] / name
            content = path.read_bytes().replace(os.fsencode(self.home), os.fsencode(home))
            moved[name] = content if os.access(path, os.X_OK) else Plain(content)
        return moved

    def is_outdated_by(self, changes: Changes) -> bool:
        return not self.is_built or any(path.endswith(COMPILED) for path in changes)


def installation_of(task: Task, sandbox: Sandbox, opener: _Opener, limits: Limits) -> Installation:
    root, source = sandbox.root, task.environment and task.environment.project
    if not (source and task.files and (root.venv or root.node_project)):
        return Installation()
    build = None
    if root.build_tools:
        roomy = replace(limits, cpu_seconds=_BUILD_SECONDS)
        env = dict.fromkeys(VERSION_VARIABLES, source.version) if source.version else {}
        build = replace(project_job(_INSTALL, roomy, str(root.build_tools)), env=env)
    backend = sandbox.confinement.backend
    key = (VERSION, digest_of(task.files), root, backend, sandbox.user, source.version, _INSTALL)
    folder = cached("installed", key, lambda at: _install(at, sandbox, opener, build))
    facts = json.loads((folder / _FACTS).read_bytes())
    lists = {name: tuple(facts[name]) for name in ("naming_home", "binaries")}
    return Installation((folder / "layer",), build, facts["is_built"], facts["home"], **lists)


def _install(folder: Path, sandbox: Sandbox, opener: _Opener, build: Job | None) -> None:
    root = sandbox.root
    with opener() as workspace:
        files = dict(own_venv(root, workspace.home))
        if root.node_project:
            links = project_links(root.node_project).items()
            files |= {f"{PROJECT}/{path}": Link(os.fsencode(target)) for path, target in links}
        is_built = True
        if build:
            workspace.put(files)
            before = workspace.stamps(["."])
            if is_built := workspace.exec(build).succeeded:
                made = workspace.changes(".", before, ["__pycache__"], _worth_keeping)
                files |= {path: new for path, new in made.items() if new is not None}
    write_layer(folder, files, sandbox.user, BUILD_DATE)
    facts = {
        "is_built": is_built,
        "home": workspace.home,
        "naming_home": naming_home(files, workspace.home),
        "binaries": [path for path in files if path.endswith(".so")],
    }
    (folder / _FACTS).write_text(json.dumps(facts))


def naming_home(files: Files, home: str) -> list[str]:
    named = (path for path, data in files.items() if os.fsencode(home) in data)
    return [path for path in named if not isinstance(files[path], Link) and is_text(files[path])]


def _worth_keeping(made: Stamps) -> list[str]:
    return [p for p in made if p.startswith((f"{PROJECT}/", "venv/")) and not p.endswith(".o")]


def own_venv(root: Root, home: str) -> Iterator[tuple[str, bytes]]:
    if not root.venv:
        return
    shared, own = root.venv / "bin" / "python", os.fsencode(f"{home}/venv/bin/python")
    yield "venv/pyvenv.cfg", Plain((root.venv / "pyvenv.cfg").read_bytes())
    for packages in root.venv.glob("lib/*/site-packages"):
        # By its name it is read last, so that the project comes before any copy of it.
        line = f"import site; site.addsitedir({str(packages)!r})\n"
        yield f"venv/{packages.relative_to(root.venv)}/zz_environment.pth", Plain(line.encode())
    for program in (root.venv / "bin").iterdir():
        if program.name.startswith("python") and program.is_symlink():
            yield f"venv/bin/{program.name}", Link(os.fsencode(shared.resolve()))
        elif not program.is_symlink() and program.is_file():
            script = program.read_bytes() if program.stat().st_size < _LARGEST_SCRIPT else b""
            if os.fsencode(shared) in script:
                yield f"venv/bin/{program.name}", script.replace(os.fsencode(shared), own)
