"""A sandbox whose sessions are whole systems: an image, writable, with root and other users."""

import json
from collections.abc import Sequence
from dataclasses import replace
from itertools import chain
from pathlib import Path

from proctor._core.errors import HarnessError, SetupError
from proctor._core.job import Confinement, Job, Session
from proctor._core.root import Image, Root
from proctor._sandbox import syscalls
from proctor._sandbox.backend import Lasting, Launch, base_setup
from proctor._sandbox.bubblewrap import (
    Bubblewrap,
    kernel_folders,
    links_for,
    mounts,
    terminal_mounts,
)
from proctor._sandbox.image import USUAL_PATH, ImageSession
from proctor._sandbox.inside.session_jail import DISK, LAYERS
from proctor._sandbox.inside.system_jail import SYSTEM
from proctor._sandbox.interpreter import find_interpreter
from proctor._sandbox.paths import Access, is_of_the_system
from proctor._sandbox.pool import WorkerPool
from proctor._sandbox.users import has_one_id, system_root, with_subordinate_ids

ONE_ID = (
    "With no subordinate ids, every user inside is root: `su` and `chown` change nothing, and a "
    "task that tests users or owners fails its reference. To get a range, install uidmap and run: "
    "sudo usermod --add-subuids 200000-265535 --add-subgids 200000-265535 $USER"
)

# Where Proctor's own files lie inside.
_HOME = "/.proctor"
_CAPABILITIES = (
    *("SYS_ADMIN", "SYS_PTRACE", "CHOWN", "DAC_OVERRIDE", "FOWNER", "FSETID", "KILL", "SETGID"),
    *("SETUID", "SETPCAP", "NET_BIND_SERVICE", "SYS_CHROOT", "NET_ADMIN"),
)


class _Systems(Bubblewrap):
    def __init__(self, image: Image) -> None:
        super().__init__()
        self._image = image

    def user(self, access: Access) -> int | None:
        return system_root()

    def launch(self, access: Access, *, loopback: bool, lasting: Lasting | None = None) -> Launch:
        if lasting is None:
            raise HarnessError(f"The image {self._image.name} runs only as a whole system")
        before = with_subordinate_ids() if system_root() is None else ()
        wrapper = [*before, *self._start(), "--cap-drop", "ALL"]
        if has_one_id():
            wrapper += ["--unshare-user", "--uid", "0", "--gid", "0"]
        wrapper += chain(*(("--cap-add", f"CAP_{name}") for name in _CAPABILITIES))
        wrapper += chain(*mounts(access, links_for(access)), *kernel_folders(""))
        wrapper += chain(*terminal_mounts(""))
        wrapper += ["--dir", DISK, "--dir", SYSTEM, "--ro-bind", self._image.root, LAYERS]
        wrapper += ["--remount-ro", "/", "--chdir", "/", "--"]
        owners = json.loads(Path(self._image.owners or "").read_bytes())
        tools = [p for p in lasting.blueprint.readable if not is_of_the_system(p)]
        setup = base_setup(_HOME, syscalls.system_filter(one_id=has_one_id()), system_root())
        return Launch(
            tuple(wrapper),
            setup._replace(
                loopback=True,
                root=SYSTEM,
                room=lasting.room,
                owners=tuple((path, *owner) for path, owner in owners.items()),
                readable=tuple(tools),
                links=tuple(lasting.blueprint.links.items()),
            ),
        )


class SystemSandbox:
    python = "python3"

    def __init__(self, root: Root, hidden: Sequence[str], workers: int) -> None:
        assert root.image
        self.root, self.user = root, system_root()
        self._env = {"PATH": USUAL_PATH, "HOSTNAME": "sandbox", **dict(root.image.env)}
        self._pool = WorkerPool(_Systems(root.image), find_interpreter(None), hidden, workers, root)
        self.run, self.run_pair, self.close = self._pool.run, self._pool.run_pair, self._pool.close

    @property
    def confinement(self) -> Confinement:
        return replace(self._pool.confinement, gaps=(ONE_ID,) * has_one_id())

    def require_python(self) -> None:
        raise SetupError("A whole system runs no single Python program.")

    def open_session(self, layers: Sequence[str], blueprint: Job) -> Session:
        """It takes no layers. The blueprint's `links` give the image's folders a second name."""
        return ImageSession(self._pool.open_session((), blueprint), self._env)
