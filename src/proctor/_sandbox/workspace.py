"""A workspace: confined like a job, but lasting. Paths are relative to its home."""

import io
import marshal
import os
from collections.abc import Callable, Collection, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from fnmatch import fnmatchcase
from typing import Self

from proctor._core.errors import HarnessError
from proctor._core.files import Changes, mode_of, with_mode
from proctor._core.job import Ending, Execution, Job, Limits, Sandbox
from proctor._core.text import decode
from proctor._sandbox.inside.files import END
from proctor._sandbox.inside.protocol import MARSHAL_VERSION
from proctor._sandbox.interpreter import INSIDE

# For each file, something that changes whenever it does. It starts with its size.
Stamps = Mapping[str, bytes]

_MODULES = tuple(str(INSIDE / f"{name}.py") for name in ("protocol", "folder", "files"))
_MOST_FETCHED_MB = 1024


class FileError(HarnessError):
    """What was run in a workspace has left it so that its files cannot be written or read."""


class Workspace:
    """One thread uses it at a time."""

    def __init__(
        self,
        sandbox: Sandbox,
        layers: Sequence[os.PathLike[str]],
        limits: Limits,
        readable: tuple[str, ...] = (),
        env: Mapping[str, str] | None = None,
        mounts: Mapping[str, str] | None = None,
    ) -> None:
        """`limits` hold its disk for good. `env` is for all of its commands.

        In a whole system, `mounts` give folders of the image's a second name in the home.
        """
        blueprint = Job(modules=_MODULES, limits=limits, readable=readable, links=mounts or {})
        self._session = sandbox.open_session(list(map(os.fspath, layers)), blueprint)
        self.home, self.listen = self._session.home, self._session.listen
        is_private = sandbox.confinement.backend == "bubblewrap"
        usual = {"USER": "user", "LOGNAME": "user", "TMPDIR": "/tmp" if is_private else self.home}
        usual = {} if sandbox.root.image and sandbox.root.image.owners else usual
        self._limits, self._env = limits, {**usual, **(env or {})}
        self.stop, self.proxy = self._session.stop, None
        if limits.network is not None:
            from proctor._sandbox import proxy

            try:
                self.proxy = proxy.Proxy(self.listen(proxy.PORT), limits.network)
            except BaseException:
                self.close()
                raise
            self._env |= proxy.VARIABLES

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def exec(self, job: Job) -> Execution:
        """The job's `files` replace those that are there."""
        self.put(job.files)
        limits = replace(job.limits, disk_mb=self._limits.disk_mb)
        bare = replace(job, files={}, fetch=(), env={**self._env, **job.env}, limits=limits)
        execution = self._session.run(bare)
        with suppress(FileError):
            return replace(execution, files=self._fetched(job.fetch))
        return execution

    def put(self, changes: Changes, *, date: int | None = None) -> None:
        if changes:
            entries = [
                (path, 0, None) if content is None else (path, mode_of(content), bytes(content))
                for path, content in changes.items()
            ]
            self._ask("put", entries, date)

    def get(self, paths: Collection[str], skipped: Collection[str] = ()) -> dict[str, bytes]:
        """Those that exist. A folder stands for all that it holds, but for the `skipped` names."""
        return self._ask("get", list(paths), list(skipped)) if paths else {}

    def stamps(self, paths: Collection[str], skipped: Collection[str] = ()) -> Stamps:
        return self._ask("stamps", list(paths), list(skipped)) if paths else {}

    def changes(
        self,
        folder: str,
        since: Stamps,
        skipped: Collection[str] = (),
        keep: Callable[[Stamps], Collection[str]] = list,
    ) -> dict[str, bytes | None]:
        """What was written or removed there. `keep` chooses among the files that are new."""
        now = self.stamps([folder], skipped)
        touched = [path for path in since if path in now and now[path] != since[path]]
        added = keep({path: stamp for path, stamp in now.items() if path not in since})
        return {**dict.fromkeys(since.keys() - now.keys()), **self.get([*touched, *added])}

    def close(self) -> None:
        if self.proxy:
            self.proxy.close()
        self._session.close()

    def _fetched(self, patterns: Sequence[str]) -> dict[str, bytes]:
        wild = [each for each in patterns if not {"*", "?", "["}.isdisjoint(each)]
        present = self.stamps(["."] if wild else [])
        found = (path for path in present if any(fnmatchcase(path, each) for each in wild))
        return self.get([*patterns, *found])

    def _ask(self, action: str, paths: Sequence[object], extra: object) -> dict[str, bytes]:
        payload = marshal.dumps((action, paths, extra), MARSHAL_VERSION)  # type: ignore[arg-type]
        memory = max(self._limits.memory_mb, 4 * _MOST_FETCHED_MB)
        limits = replace(
            self._limits, cpu_seconds=120, output_mb=_MOST_FETCHED_MB, memory_mb=memory
        )
        job = Job(modules=_MODULES, payload=payload, limits=limits, any_python=True)
        done = self._session.run(job)
        with suppress(ValueError):
            if done.ending in (Ending.EXITED, Ending.DISK_LIMIT) and not done.status:
                return _entries(done.report)
        cause = decode(done.stderr).strip().rpartition("\n")[2] or done.ending.replace("_", " ")
        raise FileError(f"A workspace's files cannot be reached: {cause}")


def size_in(stamp: bytes) -> int:
    size = stamp.partition(b" ")[0]
    return int(size) if size.isdigit() else 0


def _entries(report: bytes) -> dict[str, bytes]:
    stream, found = io.BytesIO(report), {}
    while (head := stream.readline()) != END:
        mode, name_bytes, size = map(int, head.split())
        path = os.fsdecode(stream.read(name_bytes))
        found[path] = with_mode(stream.read(size), mode)
    return found
