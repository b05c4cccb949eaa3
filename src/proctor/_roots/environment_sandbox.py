"""A sandbox whose every job finds a task's packages."""

import os
from dataclasses import replace
from pathlib import Path

from proctor._core.job import Execution, Job, Sandbox
from proctor._roots.toolchains.node import node_toolchain, package_links
from proctor._roots.toolchains.toolchain import SYSTEM_PATH


class EnvironmentSandbox:
    """`inner` already runs the virtual environment's interpreter, where there is one."""

    has_own_root = False

    def __init__(self, inner: Sandbox, *, pip: Path | None, npm: Path | None) -> None:
        self._inner = inner
        self.confinement, self.python = inner.confinement, inner.python
        self._readable = [str(folder) for folder in (pip, npm) if folder]
        # What each of these variables starts with.
        self._paths = {"PATH": [str(pip / "bin")] if pip else []}
        self._usual_path = [os.path.dirname(self.python), *SYSTEM_PATH]
        self._links: dict[str, str] = {}
        if npm:
            node, modules = node_toolchain(), npm / "node_modules"
            self._readable += node.readable
            self._paths["PATH"].append(str(modules / ".bin"))
            self._paths["NODE_PATH"] = [str(modules)]
            self._usual_path.insert(0, str(node.programs["node"].parent))
            self._links = package_links(modules)

    def require_python(self) -> None:
        self._inner.require_python()

    def run(self, job: Job) -> Execution:
        return self._inner.run(self._with_packages(job))

    def run_pair(self, first: Job, second: Job) -> tuple[Execution, Execution]:
        return self._inner.run_pair(self._with_packages(first), self._with_packages(second))

    def close(self) -> None:
        self._inner.close()

    def _with_packages(self, job: Job) -> Job:
        env = {"PATH": os.pathsep.join(self._usual_path), **job.env}
        for name, folders in self._paths.items():
            env[name] = os.pathsep.join(filter(None, (*folders, env.get(name))))
        readable = (*job.readable, *self._readable)
        return replace(job, env=env, readable=readable, links={**job.links, **self._links})
