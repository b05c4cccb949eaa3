"""A worker with no namespaces: Landlock and seccomp confine each job."""

import _socket
import os
import struct
import time

from proctor._sandbox.inside import folder, kernel
from proctor._sandbox.inside.jail import Jail
from proctor._sandbox.inside.protocol import Order, Setup
from proctor._sandbox.inside.ruleset import EXECUTE, READ_DIR, READ_FILE, WRITE_FILE, Ruleset

# So that measuring a large folder takes only a small share of the worker's time.
_REST_PER_WALK = 8
# At most, in a session's layers.
_GIVEN_FILES = 100_000


class LandlockJail(Jail):
    def __init__(self, setup: Setup) -> None:
        self._setup = setup
        self._filter = kernel.Filter(setup.seccomp)
        self._shared_rules = self._rules()
        self._handover: tuple[_socket.socket, _socket.socket]
        self._max_files = 0
        self._size = self._next_walk = 0.0
        folder.copy_layers(setup.layers, setup.scratch, setup.user)
        self._given_bytes = folder.size(setup.scratch, _GIVEN_FILES)
        if setup.user is not None:
            os.chown(setup.scratch, setup.user, setup.user)
        kernel.prctl(kernel.PR_SET_CHILD_SUBREAPER, 1)

    def begin(self, order: Order) -> None:
        self._max_files = order.max_files + _GIVEN_FILES * bool(self._setup.layers)
        self._next_walk = 0.0
        self._handover = _socket.socketpair()

    def enter(self, order: Order) -> None:
        rules = self._shared_rules
        if not order.warm:
            # Go, Node and the JVM read about themselves as they start.
            rules = self._rules()
            rules.allow("/proc/self", READ_FILE | READ_DIR)
        rules.enforce()
        listener = struct.pack("i", self._filter.load_with_listener(self._setup.seccomp_call))
        self._handover[1].sendmsg([b"."], [(_socket.SOL_SOCKET, _socket.SCM_RIGHTS, listener)])
        for end in self._handover:
            end.close()

    def call_listener(self) -> int | None:
        ours, theirs = self._handover
        theirs.close()
        _, rights, _, _ = ours.recvmsg(1, _socket.CMSG_SPACE(4))
        ours.close()
        return struct.unpack("i", rights[0][2])[0] if rights else None

    def members(self, leader: int) -> list[int]:
        # seccomp keeps every descendant in the leader's process group.
        pids = (int(name) for name in os.listdir("/proc") if name.isdigit())
        return [pid for pid in pids if in_group(pid, leader)]

    def disk_bytes(self, members: list[int]) -> float:
        scratch = self._setup.scratch
        if not members or time.monotonic() >= self._next_walk:
            before = time.process_time()
            self._size = folder.size(scratch, self._max_files) - self._given_bytes
            self._next_walk = time.monotonic() + _REST_PER_WALK * (time.process_time() - before)
        return self._size + folder.deleted_but_open(members, os.stat(scratch).st_dev)

    def is_disk_full(self) -> bool:
        return folder.room(self._setup.scratch) < folder.LEAST_ROOM

    def finish(self) -> None:
        if not self._setup.room:
            folder.empty(self._setup.scratch)

    def close(self) -> None:
        folder.empty(self._setup.scratch)
        os.rmdir(self._setup.scratch)

    def _rules(self) -> Ruleset:
        rules = Ruleset(self._setup.landlock_abi)
        for path in self._setup.readable:
            rules.allow(path, READ_FILE | READ_DIR | EXECUTE)
        for path in self._setup.listable:
            rules.allow(path, READ_DIR)
        for device in ("/dev/zero", "/dev/random", "/dev/urandom"):
            rules.allow(device, READ_FILE)
        rules.allow("/dev/null", READ_FILE | WRITE_FILE)
        rules.allow(self._setup.scratch)
        return rules


def in_group(pid: int, leader: int) -> bool:
    try:
        return os.getpgid(pid) == leader
    except OSError:
        return False
