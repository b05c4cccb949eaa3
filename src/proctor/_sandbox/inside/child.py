"""What a fork of the worker does to become a job."""

import _signal  # type: ignore[import-not-found]
import marshal
import os
import resource
from collections.abc import Callable
from contextlib import suppress
from typing import NoReturn

from proctor._sandbox.inside import folder, kernel
from proctor._sandbox.inside.call import call_and_exit
from proctor._sandbox.inside.jail import Jail
from proctor._sandbox.inside.protocol import NO_SUCH_PROGRAM, PROGRAM, SETUP_ERROR, Order, Setup

MAX_DESCRIPTORS = 1024
_FAILED = 127


def become_job(
    setup: Setup,
    jail: Jail,
    order: Order,
    exchange: int,
    streams: list[int],
    entry: Callable[[bytes], object] | None,
) -> NoReturn:
    """`streams` become descriptors 0 and up."""
    try:
        program = os.pread(exchange, order.program_bytes, PROGRAM)
        argv, env, files, links, sealed, ids, payload = marshal.loads(program)
        _confine(setup, jail, order, sealed, ids)
        if files:
            _write(files, exchange, PROGRAM + order.program_bytes)
        folder.link(links)
        for name, value in env.items():
            os.environ[name] = value.replace("{scratch}", setup.scratch)
        for target, source in enumerate(streams):
            os.dup2(source, target)
        os.closerange(len(streams), exchange)
        os.closerange(exchange + 1, MAX_DESCRIPTORS)
        if entry is None or not order.warm:
            _signal.signal(_signal.SIGPIPE, _signal.SIG_DFL)
            with suppress(FileNotFoundError):
                os.execvp(argv[0], argv)
            os.pwrite(exchange, NO_SUCH_PROGRAM, SETUP_ERROR)
            os._exit(_FAILED)
        os.close(exchange)
    except BaseException as error:
        # The job's own code never holds this descriptor, so it cannot fake a set-up error.
        os.pwrite(exchange, repr(error).encode(errors="replace"), SETUP_ERROR)
        os._exit(_FAILED)
    call_and_exit(entry, payload)


def _confine(
    setup: Setup, jail: Jail, order: Order, sealed: tuple[str, ...], ids: tuple[int, ...]
) -> None:
    os.setsid()
    # Backstops only: the supervisor stops a job well before them.
    # The soft limit's signal says why it was sent, as the hard limit's cannot.
    _lower(resource.RLIMIT_CPU, int(order.cpu_seconds) + 2, spare=2)
    _lower(resource.RLIMIT_FSIZE, 2 * order.disk_bytes)
    jail.enter(order)
    if sealed:
        jail.seal(sealed)
    os.chdir(setup.scratch)
    jail.become_user(setup.user, ids)
    kernel.prctl(kernel.PR_SET_PDEATHSIG, _signal.SIGKILL)
    kernel.prctl(kernel.PR_SET_DUMPABLE, 1)


def _lower(kind: int, value: int, spare: int = 0) -> None:
    hard = resource.getrlimit(kind)[1]
    hard = value + spare if hard == resource.RLIM_INFINITY else min(value + spare, hard)
    resource.setrlimit(kind, (min(value, hard), hard))


def limit_every_job(setup: Setup) -> None:
    """Limits that the worker sets on itself, for its forks to inherit."""
    _lower(resource.RLIMIT_CORE, 0)
    _lower(resource.RLIMIT_NOFILE, MAX_DESCRIPTORS * (8 if setup.room else 1))
    _lower(resource.RLIMIT_NPROC, setup.task_ceiling)


def _write(sizes: dict[str, int], exchange: int, offset: int) -> None:
    """The kernel copies them, so that a large tree is never in the job's memory."""
    for parent in {name.rpartition("/")[0] for name in sizes} - {""}:
        os.makedirs(parent, exist_ok=True)
    for name, size in sizes.items():
        fd, end = os.open(name, os.O_WRONLY | os.O_CREAT, 0o755), offset + size
        while offset < end:
            offset += os.sendfile(fd, exchange, offset, end - offset)
        os.close(fd)
