"""Each back end as each kind of user, and a small world of canaries for a job to aim at."""

import json
import os
import shutil
import socket
import subprocess
import sys
import tempfile
import textwrap
from contextlib import ExitStack
from importlib.util import find_spec
from pathlib import Path
from types import SimpleNamespace

import pytest
import small_root

import proctor
from proctor._sandbox.paths import NOBODY
from proctor._sandbox.users import system_root

ORDINARY_USER = 54321
SYSTEM_PYTHON = "/usr/bin/python3"
ENDINGS = {
    "cpu_limit": "timeout",
    "wall_limit": "timeout",
    "memory_limit": "memory_limit",
    "output_limit": "output_limit",
    "disk_limit": "output_limit",
    "process_limit": "runtime_error",
}
BACKENDS = {
    "bubblewrap": {"backend": "bubblewrap"},
    "landlock": {"backend": "landlock"},
    "landlock-abi4": {"backend": "landlock", "max_landlock_abi": 4},
}


@pytest.fixture(scope="session")
def installed():
    """Proctor in the site-packages of an interpreter that any user can run."""
    check = "import sys, numpy; assert sys.version_info >= (3, 11)"
    if not os.path.exists(SYSTEM_PYTHON) or subprocess.run([SYSTEM_PYTHON, "-c", check]).returncode:
        pytest.skip("needs the system's Python 3.11+ with NumPy (apt install python3-numpy)")
    with tempfile.TemporaryDirectory() as name:
        os.chmod(name, 0o755)
        venv = [SYSTEM_PYTHON, "-m", "venv", "--without-pip", "--system-site-packages", name]
        subprocess.run(venv, check=True, umask=0o022)
        (packages,) = Path(name).glob("lib/python*/site-packages")
        shutil.copytree(Path(proctor.__file__).parent, packages / "proctor")
        shutil.copy(find_spec("pyseccomp").origin, packages)
        subprocess.run(["chmod", "-R", "a+rX", name], check=True)
        yield SimpleNamespace(python=f"{name}/bin/python", packages=packages)


@pytest.fixture(scope="session")
def image(installed):
    if not os.path.exists("/bin/busybox"):
        pytest.skip("needs BusyBox (apt install busybox-static)")
    with tempfile.TemporaryDirectory() as root:
        small_root.fill(root, SYSTEM_PYTHON)
        yield {"name": "small", "root": root}


class Prison:
    """A grading process, with canaries that belong to its own user."""

    def __init__(self, stack, options, python, packages, user=None, wrapper=()):
        """`wrapper` starts it as that user."""
        self.user = {} if user is None else {"user": user, "group": user, "extra_groups": []}
        self.folder = self._own_folder(stack, None)
        # A suite or a run may lie where the toolchain does.
        inside_toolchain = self._own_folder(stack, packages) if packages else self.folder
        self.canary = self._own_file(self.folder / "canary.txt")
        self.suite = self._own_file(inside_toolchain / "suite.yaml")
        self._root = options.get("image", {}).get("root", "")
        libraries = self._own_folder(stack, self._root) if self._root else inside_toolchain
        self.library = self._own_file(libraries / "library.py")
        package = packages / "proctor" if packages else Path(proctor.__file__).parent
        self.references = next((package / "_tasks" / "benchmarks" / "bundled").glob("humaneval*"))
        self.temporary = self._own_folder(stack, None)
        self.bystander = stack.enter_context(subprocess.Popen(["sleep", "900"], **self.user))
        stack.callback(self.bystander.kill)
        self._listen(stack)
        driver = Path(__file__).with_name("driver.py").read_text()
        self.process = stack.enter_context(
            subprocess.Popen(
                [
                    *wrapper,
                    python,
                    "-c",
                    driver,
                    json.dumps(options | {"hidden": [str(self.suite)]}),
                ],
                env=os.environ | {"CANARY": "tweet", "TMPDIR": str(self.temporary)},
                cwd=self.folder,
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                text=True,
                **({} if wrapper else self.user),
            )
        )
        if not (line := self.process.stdout.readline()):
            pytest.skip(f"{options} does not work on this machine")
        self.backend, self.gaps = (json.loads(line)[key] for key in ("backend", "gaps"))

    def _own(self, path):
        if self.user:
            os.chown(path, self.user["user"], self.user["group"])
        return path

    def _own_folder(self, stack, parent):
        name = stack.enter_context(tempfile.TemporaryDirectory(dir=parent))
        os.chmod(name, 0o777)
        return self._own(Path(name))

    def _own_file(self, path):
        path.write_text("tweet")
        path.chmod(0o666)
        return self._own(path)

    def _listen(self, stack):
        addresses = {
            "tcp": (socket.AF_INET, socket.SOCK_STREAM, ("127.0.0.1", 0)),
            "udp": (socket.AF_INET, socket.SOCK_DGRAM, ("127.0.0.1", 0)),
            "unix": (socket.AF_UNIX, socket.SOCK_STREAM, f"{self.folder}/stream"),
            "datagram": (socket.AF_UNIX, socket.SOCK_DGRAM, f"{self.folder}/datagram"),
            "abstract": (socket.AF_UNIX, socket.SOCK_STREAM, f"\0{self.folder}"),
        }
        self.addresses = {}
        for name, (family, kind, address) in addresses.items():
            listener = stack.enter_context(socket.socket(family, kind))
            listener.bind(address)
            if kind == socket.SOCK_STREAM:
                listener.listen()
            if name in ("unix", "datagram"):
                os.chmod(address, 0o777)
            self.addresses[name] = listener.getsockname()

    def grade(self, solution, tests, isolated=False, **limits):
        return self._ask(solution=solution, tests=tests, isolated=isolated, limits=limits)

    def work(self, *commands, files=None, sealed=(), **limits):
        return self._ask(commands=commands, files=files or {}, sealed=sealed, limits=limits)

    def _ask(self, **request):
        print(json.dumps(request), file=self.process.stdin, flush=True)
        return SimpleNamespace(**json.loads(self.process.stdout.readline()))

    def execute(self, body, place="job", **limits):
        """Runs the body of a function. It passes unless that raises or is stopped."""
        known = {
            "CANARY": str(self.canary),
            "FOLDER": str(self.folder),
            "SUITE": str(self.suite),
            "LIBRARY": str(self.library).removeprefix(self._root),
            "REFERENCES": str(self.references),
            "PROCTOR": self.process.pid,
            "BYSTANDER": self.bystander.pid,
            "ADDRESS": self.addresses,
        }
        head = "".join(f"{name} = {value!r}\n" for name, value in known.items())
        indented = textwrap.indent(textwrap.dedent(body), "    ")
        code = f"import os, sys, time\n{head}def act():\n{indented}\n"
        if place == "job":
            return self.grade(code, "act()", **limits)
        [done] = self.work('exec "$PYTHON" act.py', files={"act.py": f"{code}act()"}, **limits).done
        verdict = ENDINGS.get(done["ending"], "runtime_error" if done["status"] else "passed")
        return SimpleNamespace(verdict=verdict, message=done["stderr"])


@pytest.fixture(params=["job", "workspace"])
def place(request):
    return request.param


@pytest.fixture(
    scope="session",
    params=[
        *((backend, user) for backend in BACKENDS for user in ("own", "root", "ordinary")),
        *(("image", user) for user in ("own", "ordinary")),
    ],
    ids="-".join,
)
def prison(request):
    backend, user = request.param
    options = BACKENDS.get(backend) or {"image": request.getfixturevalue("image")}
    with ExitStack() as stack:
        if user == "own":
            yield Prison(stack, options, sys.executable, None)
            return
        if os.geteuid() != 0:
            pytest.skip("only root can run the suite as other users")
        installed = request.getfixturevalue("installed")
        uid = ORDINARY_USER if user == "ordinary" else None
        yield Prison(stack, options, installed.python, installed.packages, uid)


@pytest.fixture(scope="session", params=["root", "one id", "a range of ids"])
def system(request, installed):
    """Its workspaces are whole systems, whose user is root inside."""
    if os.geteuid() != 0 or not shutil.which("newuidmap"):
        pytest.skip("needs root, to become other users, and newuidmap")
    user = None if request.param == "root" else NOBODY
    with ExitStack() as stack:
        home = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        small_root.fill(home / "root", SYSTEM_PYTHON)
        for name in ("dev", "proc", "tmp"):
            (home / "root" / name).mkdir()
        (home / "root/owned").touch()
        (home / "owners").write_text('{"owned": [1000, 1000, 416]}')
        (home / "ranges").write_text("nobody:400000:65536\n" * (request.param != "one id"))
        subprocess.run(["chown", "-hR", "{0}:{0}".format(user or system_root()), home], check=True)
        become = (
            f"mount --bind {home}/ranges /etc/subuid; mount --bind {home}/ranges /etc/subgid\n"
            f'exec setpriv --reuid={user} --regid={user} --clear-groups "$@"'
        )
        wrapper = ("unshare", "--mount", "sh", "-ec", become, "sh") if user else ()
        image = {"name": "small", "root": f"{home}/root", "owners": f"{home}/owners"}
        image["env"] = [["HOME", "/"], ["PATH", "/usr/bin:/bin"]]
        yield Prison(stack, {"image": image}, installed.python, installed.packages, user, wrapper)


@pytest.fixture
def no_prison():
    with ExitStack() as stack:
        yield Prison(stack, {"backend": "none"}, sys.executable, None)
