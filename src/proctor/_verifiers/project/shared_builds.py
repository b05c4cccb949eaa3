"""A project with a pinned environment, installed once for all commits that build alike.

A compiled project is built whole once for each release. Another commit of that release builds
only what differs from the first.
"""

import hashlib
import json
import re
from collections.abc import Callable, Collection, Sequence
from contextlib import AbstractContextManager
from dataclasses import replace
from pathlib import Path
from typing import Any

from proctor._cache.builds import cached
from proctor._core.errors import BrokenTaskError
from proctor._core.files import Files, Plain
from proctor._core.job import Job, Limits, Sandbox
from proctor._core.task import Task
from proctor._core.text import encode, quoted
from proctor._core.version import VERSION
from proctor._sandbox.workspace import Workspace
from proctor._trees.checkouts import BUILD_DATE, PROJECT, write_layer
from proctor._trees.trees import read_tree
from proctor._verifiers.project.installation import COMPILED, Installation, naming_home, own_venv
from proctor._verifiers.project.runners.runner import output_of
from proctor._verifiers.project.shell import project_job

# They need only be on the import path.
_UNBUILT = ("django/django", "mwaskom/seaborn", "psf/requests", "sympy/sympy")
# Unoptimised, as that compiles several times sooner. New compilers refuse what old ones let pass.
_BUILD = """\
export CFLAGS="-O0 -g0 -w -fpermissive" PIP_CONFIG_FILE=/dev/null PYTHONDONTWRITEBYTECODE=1
export CXXFLAGS="$CFLAGS" SETUPTOOLS_SCM_PRETEND_VERSION="$1" NPY_NUM_BUILD_JOBS=2
[ -f setup.py ] && exec python setup.py develop --no-deps
exec python -m pip install --no-deps --no-index --no-build-isolation --no-cache-dir \
  --disable-pip-version-check --editable .
"""
_BUILD_SECONDS = 3600
_FACTS = "facts.json"

Opener = Callable[[Sequence[Path]], AbstractContextManager[Workspace]]


def shared_installation(
    task: Task, sandbox: Sandbox, opener: Opener, limits: Limits
) -> Installation:
    """`opener` lays the task's files over the layers that it is given."""
    assert task.project
    assert task.project.instance
    instance, root = task.project.instance, sandbox.root
    key = (VERSION, instance.repo, root, sandbox.confinement.backend, sandbox.user, _BUILD)
    build, sources, files = None, {}, dict[str, bytes]()
    if instance.repo not in _UNBUILT:
        files = read_tree(task.files)
        sources = {p: hashlib.sha256(files[p]).hexdigest() for p in files if p.endswith(COMPILED)}
        version = ".".join([*instance.release.split("."), "0"][:3])
        build = project_job(_BUILD, replace(limits, cpu_seconds=_BUILD_SECONDS), version)

    def built(name: object, below: Sequence[Path]) -> Path:
        def fill(folder: Path) -> None:
            with opener([each / "layer" for each in below]) as workspace:
                made = dict(own_venv(root, workspace.home))
                older = _facts(below[0])["sources"] if below else sources
                changed = [path for path in sources if older.get(path) != sources[path]]
                workspace.put(
                    {**made, **{f"{PROJECT}/{p}": files[p] for p in _touched(changed, sources)}}
                )
                made |= _made_by(build, workspace) if build else {}
                # Newer builds install an import hook, and some projects look for themselves here.
                made |= _on_the_path(made, workspace.home)
            write_layer(folder, made, sandbox.user, BUILD_DATE)
            own = [path for path in naming_home(made, workspace.home) if path.startswith("venv/")]
            facts = {"home": workspace.home, "naming_home": own, "sources": sources}
            facts["binaries"] = [p for p in made if p.endswith(".so") and "/build/" not in p]
            (folder / _FACTS).write_text(json.dumps(facts))

        return cached("installed", (key, name), fill)

    if any(path.endswith(".pyx") and "test" not in path for path in sources):
        folders = [built(instance.release, ())]
        if (first := _facts(folders[0])["sources"]) != sources:
            folders.append(built((instance.release, first, sources), folders))
    else:
        folders = [built((instance.release if build else None, sources), ())]
    facts = list(map(_facts, folders))
    binaries = sorted({path for each in facts for path in each["binaries"]})
    modules = {p: re.sub(r"\.[^/]*$", ".py", p.removeprefix(f"{PROJECT}/")) for p in binaries}
    return Installation(
        build=build,
        home=facts[-1]["home"],
        naming_home=tuple(facts[-1]["naming_home"]),
        binaries=tuple(binaries),
        shared=tuple(folder / "layer" for folder in folders),
        stale=tuple(path for path, module in modules.items() if module in files and len(facts) > 1),
    )


def _touched(changed: Sequence[str], sources: Collection[str]) -> set[str]:
    """Old builds do not know which modules a declaration or a header is part of."""
    shared = {path.rpartition("/")[0] for path in changed if path.endswith((".pxd", ".pxi", ".h"))}
    return {
        *changed,
        *(p for p in sources if p.endswith(".pyx") and p.rpartition("/")[0] in shared),
    }


def _facts(folder: Path) -> dict[str, Any]:
    facts: dict[str, Any] = json.loads((folder / _FACTS).read_bytes())
    return facts


def _on_the_path(venv: Files, home: str) -> dict[str, bytes]:
    packages = next(path for path in venv if path.endswith("zz_environment.pth")).rpartition("/")[0]
    return {f"{packages}/project.pth": Plain(encode(f"{home}/{PROJECT}/src\n{home}/{PROJECT}\n"))}


def _made_by(build: Job, workspace: Workspace) -> dict[str, bytes]:
    before = workspace.stamps([PROJECT])
    if not (done := workspace.exec(build)).succeeded:
        raise BrokenTaskError(f"The project does not build here{quoted(output_of(done))}")
    made = workspace.changes(PROJECT, before, ["__pycache__"])
    made |= workspace.get(["venv"], ["__pycache__"])
    return {path: new for path, new in made.items() if new is not None and not path.endswith(".o")}
