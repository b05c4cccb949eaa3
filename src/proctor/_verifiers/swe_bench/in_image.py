"""An instance in its own image, whose checkout stands where a workspace's project would."""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import cached_property
from pathlib import Path

from proctor._core.errors import BrokenTaskError
from proctor._core.files import Plain
from proctor._core.job import Job
from proctor._core.project import Tree
from proctor._sandbox.workspace import Workspace
from proctor._trees.checkouts import PROJECT
from proctor._trees.trees import tree_of
from proctor._verifiers.project.installation import Installation
from proctor._verifiers.project.runners.runner import output_of
from proctor._verifiers.project.workspaces import Workspaces

_CHECKOUT = "/testbed"
_START = ">>>>> Start Test Output"
# Proctor lays the tests itself.
_LAYING_TESTS = re.compile(r"(?ms)^git apply [^\n]*<<'(\w+)'\n.*?^\1$|^(git|rm -f) [^\n]*")
_ACTIVATING = re.compile(r"(?m)^(?:source|\.|conda activate|export) .*")
# The script installs the project again, which must do without the network.
_OFFLINE = {
    "PIP_NO_INDEX": "1",
    "PIP_NO_BUILD_ISOLATION": "0",
    "PIP_DISABLE_PIP_VERSION_CHECK": "1",
}


class ImageWorkspaces(Workspaces):
    @contextmanager
    def open(self, *layers: Path, readable: tuple[str, ...] = ()) -> Iterator[Workspace]:
        """A layer is a history, which takes the place of the image's own."""
        # The script chooses among the locales that the image has.
        env = {name: value for name, value in self.project.env if name not in ("LANG", "LC_ALL")}
        mounts = {PROJECT: _CHECKOUT}
        with Workspace(self.sandbox, (), self.limits, readable, env, mounts) as workspace:
            for layer in layers:
                found = (path for path in layer.rglob("*") if path.is_file())
                files = {str(path.relative_to(layer)): Plain(path.read_bytes()) for path in found}
                workspace.put({f"{PROJECT}/.git": None, **files})
            yield workspace

    def job(self, script: str, *arguments: str, seconds: float = 0) -> Job:
        """The tests, which have further `seconds`, get the whole set-up. Others only activate."""
        assert self.project.instance
        first = _LAYING_TESTS.sub("", self.project.instance.eval_script or "").partition(_START)[0]
        first = first.rpartition("\n")[0] if seconds else "\n".join(_ACTIVATING.findall(first))
        whole = (
            f"{{ :\n{first}\nset +eux; }} </dev/null >/dev/null 2>&1 3>&-\ncd {_CHECKOUT}\n"
            f"export PROCTOR_PYTHON=$(command -v python || command -v python3)\n{script}"
        )
        env = {"HOME": "{scratch}", **({} if self.limits.network else _OFFLINE)}
        limits = replace(self.limits, cpu_seconds=self.limits.cpu_seconds + seconds)
        return Job(("/bin/bash", "-c", whole, "sh", *arguments), env=env, limits=limits)

    @cached_property
    def installation(self) -> Installation:
        return Installation()

    def tracked_files(self) -> Tree:
        """As the image has them, with the changes that its own set-up made."""
        with self.open() as workspace:
            argv = ("git", "-c", "safe.directory=*", "-C", _CHECKOUT, "ls-files", "-z")
            if not (done := workspace.exec(Job(argv, limits=self.limits))).succeeded:
                raise BrokenTaskError(
                    f"The image has no checkout at {_CHECKOUT}: {output_of(done)}"
                )
            paths = {f"{PROJECT}/{path}" for path in os.fsdecode(done.stdout).split("\0")[:-1]}
            found = workspace.get(sorted(paths))
        plain = (path for path in found if path in paths and "\\" not in path)
        return tree_of({path.removeprefix(f"{PROJECT}/"): found[path] for path in plain})
