"""A whole system in a workspace: its users, its files and its commands."""

import os
import posixpath
import shlex
from collections.abc import Mapping
from dataclasses import replace

from proctor._core.errors import BrokenTaskError, HarnessError
from proctor._core.files import Link
from proctor._core.job import Execution, Job
from proctor._core.machine import usable_cores
from proctor._core.script import Phase, Script
from proctor._core.text import decode
from proctor._sandbox.workspace import Workspace
from proctor._verifiers.project.runners.runner import output_of
from proctor._verifiers.verifier import Context

_USUAL_DISK_MB = 10_240
_STARTED = "/tmp/.started"
_START_SECONDS = 30


class System:
    def __init__(self, script: Script, context: Context, readable: tuple[str, ...] = ()) -> None:
        image = context.sandbox.root.image
        assert image
        self._image, self._env = image, dict(script.env)
        self.workdir = script.workdir or image.workdir or "/"
        # What it writes is held in memory.
        memory_mb = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") >> 20
        disk = min(script.disk_mb or _USUAL_DISK_MB, memory_mb // 2)
        # The proxy is always there, as it notes which hosts were wanted.
        self._limits = replace(context.limits, disk_mb=disk, network=context.limits.network or ())
        self.workspace = Workspace(context.sandbox, (), self._limits, readable)
        assert self.workspace.proxy
        self.proxy = self.workspace.proxy

    def start(self) -> None:
        """As a container starts, with a command that only waits."""
        made = f"mkdir -p {shlex.quote(self.workdir)} /logs/agent /logs/verifier /logs/artifacts"
        done = self.as_root(f"{made} && chmod 777 /logs/*")
        if not done.succeeded:
            raise HarnessError(f"The image {self._image.name} does not start: {output_of(done)}")
        if entrypoint := self._image.entrypoint:
            wait = f": > {_STARTED}; while sleep 3600; do :; done"
            start = f"{shlex.join([*entrypoint, 'sh', '-c', wait])} >/dev/null 2>&1 &"
            tries = f"n=0; while [ ! -e {_STARTED} ] && [ $((n += 1)) -lt 100 ]; do sleep .1; done"
            self.run(f"{start}\n{tries}; rm -f {_STARTED}", Phase(_START_SECONDS))

    def job(self, script: str, phase: Phase, *arguments: str) -> Job:
        """For `sh`, in the working folder."""
        name, home, ids = self._account(phase.user or self._image.user or "0")
        env = {"HOME": home, "USER": name, **dict(self._image.env), **self._env, **dict(phase.env)}
        seconds = phase.seconds or self._limits.cpu_seconds
        limits = replace(self._limits, cpu_seconds=seconds * usable_cores(), wall_seconds=seconds)
        entered = f"cd {shlex.quote(self.workdir)} 2>/dev/null || cd /\n{script}"
        self.proxy.at_most = phase.hosts
        return Job(("/bin/sh", "-c", entered, "sh", *arguments), env=env, limits=limits, ids=ids)

    def run(self, script: str, phase: Phase) -> Execution:
        return self.workspace.exec(self.job(script, phase))

    def as_root(self, script: str) -> Execution:
        return self.workspace.exec(Job(("/bin/sh", "-c", script), limits=self._limits))

    def put(self, folder: str, files: Mapping[str, bytes | None]) -> None:
        self.workspace.put({_from_home(f"{folder}/{p}"): new for p, new in files.items()})

    def get(self, path: str) -> bytes | None:
        found = self.workspace.get([_from_home(path)]).get(_from_home(path))
        return None if isinstance(found, Link) else found

    def _account(self, spelled: str) -> tuple[str, str, tuple[int, ...]]:
        """From `name`, `1000` or `name:group`: its name, its home and its ids."""
        if spelled in ("0", "root"):
            return "root", "/root", ()
        user, _, group = spelled.partition(":")
        users, groups = (self._table(name, size) for name, size in (("passwd", 6), ("group", 4)))
        row = next((row for row in users if user in (row[0], row[2])), None)
        if not (row or user.isdecimal()):
            raise BrokenTaskError(f"The image {self._image.name} has no user {user!r:.80}")
        name, _, uid, gid, _, home, *_ = row or [user, "", user, "0", "", "/"]
        gid = next((each[2] for each in groups if each[0] == group), group or gid)
        further = [each[2] for each in groups if name in each[3].split(",")]
        return name, home, tuple(int(id) if id.isdecimal() else 0 for id in (uid, gid, *further))

    def _table(self, name: str, size: int) -> list[list[str]]:
        rows = (line.split(":") for line in decode(self.get(f"/etc/{name}") or b"").splitlines())
        return [row for row in rows if len(row) >= size]


def _from_home(path: str) -> str:
    return f"..{posixpath.normpath(f'/{path.lstrip(chr(47))}')}"
