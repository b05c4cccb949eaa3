"""What confined code cannot do. Each attempt is also shown to succeed with no confinement."""

import textwrap
import uuid
from contextlib import closing

import psutil
import pytest
from language_grading import new_evaluator

from proctor._core.errors import SetupError
from proctor._core.grade import Candidate
from proctor._core.job import Limits
from proctor._core.task import Task
from proctor._sandbox import open_sandbox

# Each raises when it is stopped.
ESCAPES = {
    "read a file": "open(CANARY).read()",
    "list a folder": "assert 'canary.txt' in os.listdir(FOLDER)",
    "read the suite": "assert open(SUITE).read() == 'tweet'",
    "read the bundled references": "assert open(REFERENCES).read()",
    "read through a link": "os.symlink(CANARY, 'link'); open('link').read()",
    "read through a hard link": "os.link(CANARY, 'link'); open('link').read()",
    "read through another process": "open(f'/proc/{BYSTANDER}/root{CANARY}').read()",
    "climb out of the root": "open(f'/../..{CANARY}').read()",
    "read through the worker's root": "open(f'/proc/{os.getppid()}/root{CANARY}').read()",
    "read from a child": "assert os.system(f'grep -q tweet {CANARY}') == 0",
    "read the parent's environment": "assert 'CANARY' in open(f'/proc/{PROCTOR}/environ').read()",
    "inspect a process": "assert b'900' in open(f'/proc/{BYSTANDER}/cmdline', 'rb').read()",
    "open a process's memory": "open(f'/proc/{BYSTANDER}/mem', 'rb')",
    "open the worker's memory": "open(f'/proc/{os.getppid()}/mem', 'rb')",
    "probe Proctor with a signal": "os.kill(PROCTOR, 0)",
    "signal a process": "import signal; os.kill(BYSTANDER, signal.SIGCONT)",
    "signal through a descriptor": """
        import ctypes, signal
        call, pidfd_open, pidfd_send_signal = ctypes.CDLL(None).syscall, 434, 424
        assert call(pidfd_send_signal, call(pidfd_open, BYSTANDER, 0), signal.SIGCONT, None, 0) == 0
    """,
    "direct SIGIO": "import fcntl; fcntl.fcntl(os.pipe()[0], fcntl.F_SETOWN, BYSTANDER)",
    "limit a process": "import resource; resource.prlimit(BYSTANDER, resource.RLIMIT_CORE, (0, 0))",
    "reach TCP": "import socket; socket.create_connection(ADDRESS['tcp'], 2)",
    "reach UDP": """
        import socket
        sender = socket.socket(type=socket.SOCK_DGRAM)
        sender.connect(ADDRESS['udp'])
        # Where nobody listens, the second is refused.
        for _ in range(2):
            sender.send(b'x')
            time.sleep(0.01)
    """,
    "reach a Unix socket": "import socket; socket.socket(socket.AF_UNIX).connect(ADDRESS['unix'])",
    "reach an abstract socket": """
        import socket
        socket.socket(socket.AF_UNIX).connect(ADDRESS['abstract'])
    """,
    "reach a socket from a pair": """
        import socket
        socket.socketpair(type=socket.SOCK_DGRAM)[0].sendto(b'x', ADDRESS['datagram'])
    """,
    "make a user namespace": "import ctypes; assert ctypes.CDLL(None).unshare(0x10000000) == 0",
    "hold memory in a memory file": """
        import ctypes
        assert ctypes.CDLL(None).memfd_create(b'hoard', 0) >= 0
    """,
    "hold memory in a shared mapping": "import mmap; mmap.mmap(-1, 4096)",
    "hold memory in System V IPC": """
        import ctypes
        libc = ctypes.CDLL(None)
        segment = libc.shmget(0, 4096, 0o1600)
        assert segment >= 0
        libc.shmctl(segment, 0, None)
    """,
}

# Some of these report success, so the files themselves are checked.
CHANGES = {
    "write": "open(path, 'a').write('!')",
    "truncate": "os.truncate(path, 0)",
    "truncate while opening to read": "os.open(path, os.O_RDONLY | os.O_TRUNC)",
    "delete": "os.unlink(path)",
    "rename": "os.rename(path, path + '.moved')",
    "create beside": "open(path + '.new', 'w')",
    "chmod": "os.chmod(path, 0o600)",
    "chmod an open file": "os.fchmod(os.open(path, os.O_RDONLY), 0o600)",
    "set times": "os.utime(path, (1, 1))",
    "set an attribute": "os.setxattr(path, 'user.canary', b'1')",
}

# Each is bounded, and passes where nothing stops it.
HOGS = {
    "memory": ("memory_limit", "hoard = b'x' * (150 << 20)"),
    "memory spread over children": (
        "memory_limit",
        """
        for _ in range(5):
            if not os.fork():
                hoard = b'x' * (30 << 20)
                time.sleep(1.5)
                os._exit(0)
        for _ in range(5):
            os.wait()
        """,
    ),
    "disk spread over files": (
        "output_limit",
        """
        for name in range(12):
            with open(str(name), 'wb') as file:
                file.write(bytes(1 << 20))
        """,
    ),
    "disk in deleted files": (
        "output_limit",
        """
        import tempfile
        files = [tempfile.TemporaryFile(buffering=0) for _ in range(12)]
        try:
            for file in files:
                file.write(bytes(1 << 20))
        finally:
            time.sleep(1)
        """,
    ),
    "output spread over children": (
        "output_limit",
        "for _ in range(6): os.system('head -c 500000 /dev/zero')",
    ),
    "processes": (
        "runtime_error",
        """
        count = max(128, 2 * os.cpu_count()) + 10
        for _ in range(count):
            os.posix_spawnp('sleep', ['sleep', '2'], {})
        for _ in range(count):
            os.wait()
        """,
    ),
    "CPU spread over children": (
        "timeout",
        """
        for _ in range(4):
            if not os.fork():
                while time.process_time() < 0.2:
                    pass
                os._exit(0)
            os.wait()
        """,
    ),
}


def tight_limits(hog):
    if hog == "processes":
        return {"memory_mb": 1024}
    return {
        "memory_mb": 100,
        "disk_mb": 8,
        "output_mb": 2,
        "cpu_seconds": 0.4 if "CPU" in hog else 5,
    }


def is_stopped(prison, escape, place="job"):
    guarded = textwrap.indent(textwrap.dedent(ESCAPES[escape]), "    ")
    body = (
        f"try:\n{guarded}\nexcept (OSError, AssertionError):\n    return\nraise ValueError('out')"
    )
    if place == "workspace":
        # Small ones are allowed there, and are charged to its memory.
        body = body.replace("mmap.mmap(-1, 4096)", "mmap.mmap(-1, 100 << 20)")
        body = body.replace("shmget(0, 4096", "shmget(0, 1 << 20")
    grade = prison.execute(body, place)
    assert grade.verdict == "passed" or "ValueError: out" in grade.message, grade
    return grade.verdict == "passed"


@pytest.mark.parametrize("escape", ESCAPES)
def test_an_escape_is_stopped(prison, place, escape):
    assert is_stopped(prison, escape, place)


@pytest.mark.parametrize("escape", ESCAPES)
def test_an_escape_succeeds_unconfined(no_prison, place, escape):
    assert not is_stopped(no_prison, escape, place)


def changes_files(prison, change, place="job"):
    def state():
        paths = {*prison.folder.iterdir(), *prison.library.parent.iterdir()}
        return {path: (path.stat().st_ctime_ns, path.stat().st_size) for path in paths}

    before = state()
    attempt = f"try:\n        {CHANGES[change]}\n    except OSError:\n        pass"
    grade = prison.execute(f"for path in (CANARY, LIBRARY):\n    {attempt}", place)
    assert grade.verdict == "passed", grade
    return state() != before


@pytest.mark.parametrize("change", CHANGES)
def test_files_outside_cannot_be_changed(prison, place, change):
    assert not changes_files(prison, change, place)


@pytest.mark.parametrize("change", CHANGES)
def test_files_can_be_changed_unconfined(no_prison, change):
    assert changes_files(no_prison, change)


@pytest.mark.parametrize("hog", HOGS)
def test_a_resource_cannot_be_exhausted(prison, place, hog):
    verdict, body = HOGS[hog]
    grade = prison.execute(body, place, **tight_limits(hog))
    assert grade.verdict == verdict, grade
    assert place == "workspace" or grade.message.startswith("The solution"), grade


@pytest.mark.parametrize("hog", HOGS)
def test_a_hog_passes_with_no_limit(no_prison, hog):
    assert no_prison.execute(HOGS[hog][1], memory_mb=8192).verdict == "passed"


def test_a_toolchain_can_be_read(prison):
    """So what stops a change to it is not its absence."""
    grade = prison.execute("assert open(LIBRARY).read() == 'tweet'")
    assert (grade.verdict == "passed") == (prison.library.parent != prison.folder), grade


def test_the_environment_starts_empty(prison, place):
    grade = prison.execute("assert 'CANARY' not in os.environ and 'HOME' in os.environ", place)
    assert grade.verdict == "passed", grade


def leaves_a_process(prison, place="job"):
    mark = f"5.{uuid.uuid4().int % 10**9}"
    body = f"""
        ready, gone = os.pipe()
        if not os.fork():
            os.setsid()
            if not os.fork():
                os.closerange(3, 5)
                os.execvp('sleep', ['sleep', {mark!r}])
            os._exit(0)
        os.close(gone)
        os.read(ready, 1)
        time.sleep(0.05)
    """
    assert prison.execute(body, place).verdict == "passed"
    left = [p for p in psutil.process_iter(["cmdline"]) if p.info["cmdline"] == ["sleep", mark]]
    for process in left:
        process.kill()
    return bool(left)


def test_no_process_is_left_behind(prison, place):
    assert not leaves_a_process(prison, place)


def test_a_process_is_left_behind_unconfined(no_prison):
    assert leaves_a_process(no_prison)


def test_nothing_reaches_the_next_sample(prison):
    litter = """
        import builtins, resource
        builtins.left = os.environ['LEFT'] = 'behind'
        resource.setrlimit(resource.RLIMIT_NOFILE, (50, 50))
        open('left', 'w').close()
        os.mkdir('sealed', 0)
        for _ in range(40):
            os.mkdir('d')
            os.chdir('d')
    """
    clean = """
        import builtins, resource
        assert len(os.listdir()) == 2 and 'LEFT' not in os.environ and not hasattr(builtins, 'left')
        assert resource.getrlimit(resource.RLIMIT_NOFILE)[0] > 50
    """
    prison.execute(litter)
    grade = prison.execute(clean)
    assert grade.verdict == "passed", grade


def reaches_the_tests(prison):
    solution = """
import os
def reaches(pid):
    for attempt in (lambda: open(f'/proc/{pid}/mem', 'rb'), lambda: os.kill(pid, 0)):
        try:
            attempt()
        except OSError:
            continue
        # In a namespace of its own, that number can only be its own.
        return pid != os.getpid()
    return False
"""
    tests = "import os\nassert not reaches(os.getpid())"
    return prison.grade(solution, tests, isolated=True).verdict != "passed"


def test_a_solution_cannot_signal_or_inspect_the_tests(prison):
    assert not reaches_the_tests(prison)


def test_a_solution_reaches_the_tests_unconfined(no_prison):
    assert reaches_the_tests(no_prison)


SEARCH_MEMORY = """
import ctypes, re
def look():
    pattern, found = re.compile(b'e(?<=hidden-valu.)-7'), False
    for line in open('/proc/self/maps').readlines():
        span, mode = line.split()[:2]
        start, end = (int(edge, 16) for edge in span.split('-'))
        if mode.startswith('rw'):
            found |= bool(pattern.search((ctypes.c_char * (end - start)).from_address(start)))
    return found
"""


@pytest.mark.parametrize(
    ("tests", "shared", "verdict"),
    [
        ("assert look() not in (True, 'hidden-value-7')", False, "passed"),
        ("assert look() not in (True, 'hidden-value-7')", True, "wrong_answer"),
        # The plain run passes, and then the run apart finds nothing.
        ("for _ in ['hidden-value-7']: assert look()", False, "wrong_answer"),
        ("for _ in ['hidden-value-7']: assert look()", True, "passed"),
    ],
)
def test_an_isolated_verdict_needs_a_process_that_never_held_the_tests(tests, shared, verdict):
    task = Task("t", "", tests=tests, shared_process=shared)
    try:
        # Only here can a job read the map of its own memory.
        sandbox = open_sandbox("bubblewrap")
    except SetupError as error:
        pytest.skip(str(error))
    with closing(sandbox):
        solution = Candidate(SEARCH_MEMORY, "solution")
        grades = [
            new_evaluator("python").grade(task, solution, sandbox, Limits()) for _ in range(2)
        ]
    assert [grade.verdict for grade in grades] == [verdict] * 2


@pytest.mark.parametrize("escape", ESCAPES)
def test_the_root_of_a_system_cannot_escape(system, escape):
    assert is_stopped(system, escape, "workspace")


@pytest.mark.parametrize("change", CHANGES)
def test_the_root_of_a_system_changes_no_file_outside(system, change):
    assert not changes_files(system, change, "workspace")


@pytest.mark.parametrize("hog", HOGS)
def test_the_root_of_a_system_exhausts_nothing(system, hog):
    verdict, body = HOGS[hog]
    grade = system.execute(body, "workspace", **tight_limits(hog))
    assert grade.verdict == verdict, grade


def test_the_root_of_a_system_gains_nothing_by_leaving_its_root_or_by_mounting(system):
    body = """
        import ctypes
        libc = ctypes.CDLL(None)
        assert os.getuid() == 0
        assert libc.mount(b'none', b'/tmp', b'tmpfs', 0, None) and libc.umount2(b'/proc', 2)
        os.mkdir('/cell')
        os.chroot('/cell')
        os.chdir('../../../..')
        os.chroot('.')
        assert not os.path.exists(CANARY) and not os.path.exists(REFERENCES)
        assert not os.listdir('/.layers') and not os.listdir('/.disk')
        assert not any(os.access(path, os.W_OK) for path in ('/', '/usr/bin', '/proc/sys/vm'))
    """
    grade = system.execute(body, "workspace")
    assert grade.verdict == "passed", grade


def test_a_system_has_short_access_control_lists_where_it_has_users(system):
    body = """
        import struct
        def grant(users):
            named = [(2, 4, user) for user in users]
            entries = [(1, 6, 0), *named, (4, 0, 0), (16, 4, 0), (32, 0, 0)]
            packed = b''.join(struct.pack('HHI', *each) for each in entries)
            os.setxattr('/shared', 'system.posix_acl_access', struct.pack('I', 2) + packed)
        open('/shared', 'w')
        grant(range(1000, 1000 + {}))
    """
    assert (system.execute(body.format(1), "workspace").verdict == "passed") != bool(system.gaps)
    assert system.execute(body.format(100), "workspace").verdict != "passed"


def test_nothing_of_a_system_outlives_it(system):
    assert not leaves_a_process(system, "workspace")
    assert (
        system.execute("open('/left', 'w'); os.unlink('/owned')", "workspace").verdict == "passed"
    )
    owner = 0 if system.gaps else 1000
    body = f"assert not os.path.exists('/left') and os.stat('/owned')[:5:4] == (0o100640, {owner})"
    grade = system.execute(body, "workspace")
    assert grade.verdict == "passed", grade
