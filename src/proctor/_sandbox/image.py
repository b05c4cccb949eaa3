"""A sandbox whose jobs have a container image as their root."""

import json
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from proctor._core.errors import HarnessError, NoSuchProgramError, SetupError
from proctor._core.job import Confinement, Execution, Job, Limits, Session
from proctor._core.root import Root
from proctor._sandbox.bubblewrap import SCRATCH, Bubblewrap
from proctor._sandbox.inside import describe
from proctor._sandbox.interpreter import (
    INSIDE,
    Interpreter,
    base_environment,
    find_interpreter,
    module_name,
)
from proctor._sandbox.pool import WorkerPool

USUAL_PATH = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"
_HANDED = ".proctor-job"
_OPEN_HANDED = f"""\
import os, sys
handed = sys.argv[-1] = os.open({_HANDED!r}, os.O_RDONLY)
os.unlink({_HANDED!r})
"""
_STARTERS = [str(INSIDE / f"{name}.py") for name in ("call", "process_pools", "cold")]


class ImageSession:
    def __init__(self, inner: Session, env: dict[str, str]) -> None:
        self._inner, self._env = inner, env
        self.home, self.listen, self.close = inner.home, inner.listen, inner.close
        self.stop = inner.stop

    def run(self, job: Job) -> Execution:
        return self._inner.run(replace(job, env={**self._env, **job.env}))


class ImageSandbox:
    """Its workers run on Proctor's own Python. Nothing of the image's runs with their rights."""

    def __init__(self, root: Root, hidden: Sequence[str], workers: int) -> None:
        assert root.image
        self.root, image, own = root, root.image, find_interpreter(None)
        self._name = image.name
        self._inside = WorkerPool(Bubblewrap(image.root), own, hidden, workers, root)
        self._beside = WorkerPool(Bubblewrap(), own, hidden, workers, Root())
        self.user = self._inside.user
        # Whatever the image says of these two, only the scratch folder can be written.
        writable = {"HOME": "{scratch}", "TMPDIR": "{scratch}"}
        self._env = base_environment(SCRATCH) | {"PATH": USUAL_PATH} | dict(image.env) | writable
        try:
            self._interpreter = self._find_python()
        except BaseException:
            self.close()
            raise

    @property
    def confinement(self) -> Confinement:
        return self._inside.confinement

    @property
    def python(self) -> str:
        return self._interpreter.executable if self._interpreter else "python3"

    def require_python(self) -> None:
        if self._interpreter is None:
            raise SetupError(
                f"The image {self._name} has no python3 that starts on its PATH, which a Python "
                "task needs. Install Python 3.10 or newer in it, or give the task a `command`."
            )
        self._interpreter.require_recent()

    def run(self, job: Job) -> Execution:
        if job.any_python and not (self._interpreter and self._interpreter.is_recent):
            return self._beside.run(job)
        try:
            return self._inside.run(self._adapted(job))
        except NoSuchProgramError:
            lacking = f"The image {self._name} has no {job.argv[0] if job.argv else self.python}"
            raise NoSuchProgramError(f"{lacking} that starts") from None

    def run_pair(self, first: Job, second: Job) -> tuple[Execution, Execution]:
        return self._inside.run_pair(self._adapted(first), self._adapted(second))

    def open_session(self, layers: Sequence[str], blueprint: Job) -> Session:
        return ImageSession(self._inside.open_session(layers, blueprint), self._env)

    def close(self) -> None:
        self._inside.close()
        self._beside.close()

    def _adapted(self, job: Job) -> Job:
        if job.readable:
            raise HarnessError(f"a job in the image {self._name} cannot read {job.readable[0]}")
        job = replace(job, env={**self._env, **job.env})
        if not job.modules:
            return job
        self.require_python()
        assert self._interpreter is not None
        argument = (module_name(job.modules[-1]), job.payload)
        handed = self._interpreter.hand_over([*job.modules, *_STARTERS], argument)
        argv = tuple(self._interpreter.command(0, first=_OPEN_HANDED))
        return replace(
            job, argv=argv, files={**job.files, _HANDED: handed}, modules=(), payload=b""
        )

    def _find_python(self) -> Interpreter | None:
        """This also proves that a job can enter the image."""
        script = Path(describe.__file__).read_text(encoding="utf-8")
        for name in ("python3", "python"):
            try:
                answer = self.run(Job((name, "-c", script), limits=Limits(30)))
                return Interpreter.described(json.loads(answer.stdout))
            except (NoSuchProgramError, ValueError, LookupError, TypeError):
                continue
        return None
