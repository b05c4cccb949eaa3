"""Which verifier a task is graded at: the machine's own, or one for its environment."""

import shlex
import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import partial

from proctor._core.errors import PREPARE_COMMAND, HarnessError, NotPreparedError
from proctor._core.grade import GradingSettings
from proctor._core.job import Sandbox
from proctor._core.project import Environment
from proctor._core.root import Root
from proctor._core.stopping import Stop, holding
from proctor._roots.installer import Installer, InstallOptions
from proctor._roots.installers import installers_for
from proctor._roots.prepared import Installed
from proctor._sandbox import check_takes_image, open_sandbox
from proctor._verifiers.registry import Registry
from proctor._verifiers.task import TaskVerifier

# Each has warm workers, and a suite may have hundreds of environments.
_MOST_OPEN = 8
# Looking for damage takes at most this share of the time.
_CHECKING_SHARE = 0.05


@dataclass
class _Entry:
    installers: list[Installer]
    installed: list[Installed] = field(default_factory=list)
    verifier: TaskVerifier | None = None
    # Its verifier's, last, and those of earlier builds, in which jobs may still be running.
    sandboxes: list[Sandbox] = field(default_factory=list)
    users: int = 0
    next_check: float = 0
    turn: threading.Lock = field(default_factory=threading.Lock)


class Sandboxes:
    """Safe from several threads. Only with `install` does it ever install anything."""

    def __init__(
        self,
        settings: GradingSettings,
        workers: int,
        hidden: Sequence[str],
        install: InstallOptions | None,
    ) -> None:
        self._settings, self._install_options = settings, install
        self._open = partial(open_sandbox, python=settings.python, hidden=hidden, workers=workers)
        registry = Registry(settings.plugins)
        self.plain = TaskVerifier(self._open(settings.sandbox), registry)
        self._lock = threading.Lock()
        # Least recently used first.
        self._entries: dict[Environment, _Entry] = {}
        self._closed = False

    @contextmanager
    def at(self, needs: Environment | None) -> Iterator[TaskVerifier]:
        """Raises NotPreparedError for an environment that is missing or damaged."""
        if needs is None:
            yield self.plain
            return
        if needs.image:
            check_takes_image(self.plain.sandbox.confinement.backend, needs.image)
        entry = self._entries.get(needs) or _Entry(installers_for(needs, self.plain.sandbox.python))
        with self._lock:
            entry = self._entries[needs] = self._entries.pop(needs, entry)
            entry.users += 1
        try:
            # Others need it too, so this caller's leaving does not stop the work.
            with holding(entry.turn), Stop().applied():
                verifier = self._ready(entry)
            yield verifier
        finally:
            self._leave(needs, entry)

    def installed(self, needs: Environment | None) -> dict[str, Installed]:
        """By label, for an environment that has been used."""
        entry = self._entries[needs] if needs else _Entry([])
        return dict(zip((each.label for each in entry.installers), entry.installed, strict=True))

    def close(self) -> None:
        with self._lock:
            self._closed = True
            sandboxes = [each for entry in self._entries.values() for each in entry.sandboxes]
        for sandbox in (self.plain.sandbox, *sandboxes):
            sandbox.close()

    def _ready(self, entry: _Entry) -> TaskVerifier:
        if (started := time.monotonic()) >= entry.next_check:
            installed = list(map(self._find, entry.installers))
            # A build's time is not a check's.
            entry.next_check = started + min(time.monotonic() - started, 1) / _CHECKING_SHARE
            if installed != entry.installed:
                entry.installed, entry.verifier = installed, None
        if entry.verifier is None:
            entry.verifier = TaskVerifier(
                self._add_sandbox(entry), Registry(self._settings.plugins)
            )
        elif not entry.sandboxes:
            entry.verifier.sandbox = self._add_sandbox(entry)
        return entry.verifier

    def _find(self, installer: Installer) -> Installed:
        if self._install_options:
            backend = self.plain.sandbox.confinement.backend
            return installer.build(replace(self._install_options, backend=backend))
        try:
            return installer.find()
        except NotPreparedError as error:
            python = self._settings.python
            flag = f" --python {shlex.quote(python)}" if python else ""
            problem = str(error)
            raise NotPreparedError(
                f"{problem[0].upper()}{problem[1:]}. To build it, run: {PREPARE_COMMAND}{flag}"
            ) from None

    def _sandbox_for(self, entry: _Entry) -> Sandbox:
        root = Root(builds=tuple((str(each.folder), each.built) for each in entry.installed))
        for installer in entry.installers:
            root = installer.added_to(root)
        return self._open(self.plain.sandbox.confinement.backend, root=root)

    def _add_sandbox(self, entry: _Entry) -> Sandbox:
        sandbox = self._sandbox_for(entry)
        with self._lock:
            if not self._closed:
                entry.sandboxes.append(sandbox)
                return sandbox
        sandbox.close()
        raise HarnessError("the sandbox is closed")

    def _leave(self, needs: Environment, entry: _Entry) -> None:
        spare: list[Sandbox] = []
        with self._lock:
            entry.users -= 1
            if not entry.users:
                spare, entry.sandboxes = entry.sandboxes[:-1], entry.sandboxes[-1:]
                if not entry.installed:
                    # A server's clients can name any number that were never prepared.
                    del self._entries[needs]
            idle = [each for each in self._entries.values() if each.sandboxes and not each.users]
            for each in idle[:-_MOST_OPEN]:
                spare, each.sandboxes = spare + each.sandboxes, []
        for sandbox in spare:
            sandbox.close()
