"""The back end that needs nothing installed and no namespaces."""

import os
import tempfile
from pathlib import Path

from proctor._core.errors import HarnessError
from proctor._core.job import Confinement
from proctor._sandbox import syscalls
from proctor._sandbox.backend import Lasting, Launch, base_setup
from proctor._sandbox.inside.ruleset import FIRST_ABI_WITH_SCOPES, kernel_abi
from proctor._sandbox.paths import Access, beneath, job_user

_FIRST_ABI_WITH_TRUNCATE = 3
_GAPS = (
    "a job can learn whether a path or process exists, and a file's size and dates",
    "the disk limit is checked every 20 ms, and can miss deleted files that are still in use",
    "child processes can outlive a job if Proctor and its worker are killed together",
    "a job has no sockets and no /tmp, so a sample that fails for want of them is unscored",
    "a workspace has no terminals, and its processes end with each command",
    "a browser cannot run in it, so pages open outside it",
)


class Landlock:
    def __init__(self, max_abi: int | None = None) -> None:
        try:
            abi = kernel_abi()
        except OSError as error:
            raise HarnessError(f"the kernel has no Landlock ({error.strerror})") from error
        self._abi = min(abi, max_abi or abi)

    def confinement(self, access: Access) -> Confinement:
        enforced = (
            f"a file allow-list (Landlock ABI {self._abi})",
            "no sockets",
            "no signals to other processes",
            "a seccomp allow-list",
            "no capabilities",
            "limits on CPU time, memory, output, disk and processes",
        )
        if self.user(access) is not None:
            return Confinement("landlock", (*enforced, "an unprivileged user"), _GAPS)
        if os.geteuid() == 0:
            as_root = "jobs keep root's user id, so only polling limits their processes"
            return Confinement("landlock", enforced, (*_GAPS, as_root))
        return Confinement("landlock", enforced, _GAPS)

    def launch(self, access: Access, *, loopback: bool, lasting: Lasting | None = None) -> Launch:
        scopes_signals = self._abi >= FIRST_ABI_WITH_SCOPES
        seccomp = syscalls.landlock_filter(
            covers_truncate=self._abi >= _FIRST_ABI_WITH_TRUNCATE, scopes_signals=scopes_signals
        )
        readable, listable = _around_hidden(access)
        setup = base_setup(tempfile.mkdtemp(prefix="proctor-"), seccomp, self.user(access))
        setup = setup._replace(
            landlock_abi=self._abi,
            readable=tuple(readable),
            listable=tuple(listable),
            seccomp_call=syscalls.number_of("seccomp"),
            file_calls=tuple((syscalls.number_of(name), name) for name in syscalls.FILE_CALLS),
        )
        if lasting:
            setup = setup._replace(layers=lasting.layers, room=lasting.room, user=lasting.user)
        return Launch((), setup, on_host=True)

    def user(self, access: Access) -> int | None:
        # Nothing is remounted, so every folder on the way must be open too.
        paths = [Path(path) for path in (*access.readable, tempfile.gettempdir())]
        return job_user({str(step) for path in paths for step in (path, *path.parents)})


def _around_hidden(access: Access) -> tuple[list[str], list[str]]:
    """Landlock can only allow, so a folder that holds a secret is allowed entry by entry."""
    readable, listable = [], []
    pending = list({os.path.realpath(path) for path in access.readable})
    while pending:
        path = pending.pop()
        if any(beneath(path, secret) for secret in access.hidden):
            continue
        if any(beneath(secret, path) for secret in access.hidden):
            listable.append(path)
            pending += [str(entry) for entry in Path(path).iterdir() if not entry.is_symlink()]
        else:
            readable.append(path)
    return readable, listable
