"""Images made with the real tools, from BusyBox alone. The only registry is one on loopback."""

import json
import os
import shutil
import subprocess
import tempfile
from importlib.util import find_spec
from pathlib import Path

import pytest
from command_line import proctor, rows
from scripted_server import ScriptedServer
from small_image import registry

from proctor import load_suite
from proctor._core.errors import InputError

DOCKERFILE = """\
FROM scratch
COPY busybox /bin/
RUN ["/bin/busybox", "--install", "-s", "/bin"]
COPY greet /opt/tools/
ENV PATH=/opt/tools:/bin GREETING=hello
"""
# The program is the image's alone, the host is out of sight, and no earlier sample left a trace.
COMMAND = """\
for trace in /tmp/trace "$HOME/trace" /trace /opt/trace; do test ! -e $trace || exit 9; done
for trace in /tmp/trace "$HOME/trace" /trace /opt/trace; do touch $trace; done
test ! -e {canary} && test ! -e /usr/lib && test "$(greet name.txt)" = "hello world"
"""
# Login accounts have a range of ids, which buildah needs. This one's is in a private namespace.
BECOME_A_USER = """\
mount --bind ranges /etc/subuid
mount --bind ranges /etc/subgid
exec setpriv --reuid=nobody --regid=nogroup --clear-groups "$@"
"""
AS_A_USER = """\
import sys
from pathlib import Path
from proctor._core.job import Job
from proctor._roots.image import ImageInstaller
from proctor._roots.installer import InstallOptions
from proctor._core.root import Root
from proctor._sandbox import open_sandbox
from proctor._tasks.native.images import read_image

needs = read_image("image", Path.cwd())
installer = ImageInstaller(needs.image, needs.image_files)
installer.build(InstallOptions(allow_scripts=True, quiet=True))
sandbox = open_sandbox("auto", root=installer.added_to(Root()))
for name in (b"world", b"moon", b"world"):
    print(sandbox.run(Job(("sh", "-c", sys.argv[1]), {"name.txt": name})).status)
sandbox.close()
"""


@pytest.fixture
def home(monkeypatch):
    """A folder that any user can reach, with a Dockerfile's folder and a canary in it."""
    for program in ("buildah", "skopeo", "umoci", "bwrap", "/bin/busybox"):
        if not shutil.which(program):
            pytest.skip(f"needs {program}")
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "image").mkdir()
        shutil.copy("/bin/busybox", folder / "image")
        (folder / "image/Dockerfile").write_text(DOCKERFILE)
        (folder / "image/greet").write_text('#!/bin/sh\necho "$GREETING $(cat $1)"\n')
        (folder / "image/greet").chmod(0o755)
        (folder / "canary").write_text("tweet")
        (folder / "storage.conf").write_text(
            f'[storage]\ndriver = "vfs"\ngraphroot = "{name}/graph"\nrunroot = "{name}/state"\n'
        )
        monkeypatch.setenv("CONTAINERS_STORAGE_CONF", f"{name}/storage.conf")
        monkeypatch.setenv("XDG_CACHE_HOME", f"{name}/cache")
        monkeypatch.chdir(folder)
        yield folder


def write_suite(image, **keys):
    task = {
        "name": "greet",
        "prompt": "Put the name in name.txt",
        "files": {"name.txt": "nobody"},
        "command": COMMAND.format(canary=Path("canary").resolve()),
    }
    document = {"config": {"environment": {"image": image}}, "tests": [keys or task]}
    Path("suite.json").write_text(json.dumps(document))


def verdicts(*options):
    replies = (f"name.txt\n```\n{name}\n```\n{n}" for n, name in enumerate(["world", "moon"] * 2))
    lines = (json.dumps({"task_id": "greet", "reply": reply}) for reply in replies)
    Path("samples.jsonl").write_text("\n".join(lines))
    proctor("grade", "suite.json", "samples.jsonl", "--out", "run", "--workers", 1, *options)
    return [row["verdict"] for row in rows("run")]


def layout():
    build = ["buildah", "bud", "--isolation=chroot", "--tag=oci:layout:one"]
    limits = ["--ulimit=nofile=1024:1024", "--ulimit=nproc=1024:1024"]
    subprocess.run([*build, *limits, "image"], check=True, capture_output=True)
    return "oci:layout:one"


def test_a_task_runs_in_the_image_of_its_dockerfile_once_that_is_prepared(home):
    write_suite("image")
    with ScriptedServer(lambda request: "") as server:
        asking = ("run", "suite.json", "--model", "m", "--base-url", server.url)
        assert "proctor prepare suite.json" in proctor(*asking, status=2).stderr
        assert "--allow-scripts" in proctor("prepare", "suite.json", status=2).stderr
        assert "STEP" in proctor("prepare", "suite.json", "--allow-scripts").stderr
        refusal = proctor(*asking, "--sandbox", "landlock", status=2).stderr
        assert "needs the bubblewrap sandbox" in refusal
        assert not server.requests
    assert verdicts() == ["passed", "wrong_answer"] * 2
    assert "image@sha256:" in Path("run/envelope.json").read_text()

    Path("image/greet").write_text("#!/bin/sh\n")
    assert "not prepared" in proctor("validate", "suite.json", status=2).stderr


def test_an_ordinary_user_builds_and_enters_an_image(home, installed):
    if os.geteuid() != 0 or not shutil.which("newuidmap"):
        pytest.skip("needs root, to become another user, and newuidmap")
    for name in ("filelock", "platformdirs"):
        shutil.copytree(Path(find_spec(name).origin).parent, home / name)
    (home / "ranges").write_text("nobody:400000:65536\n")
    subprocess.run(["chown", "-R", "nobody:", home], check=True)
    script = [installed.python, "-c", AS_A_USER, COMMAND.format(canary=home / "canary")]
    done = subprocess.run(
        ["unshare", "--mount", "sh", "-ec", BECOME_A_USER, "sh", *script],
        env=os.environ | dict.fromkeys(("HOME", "XDG_RUNTIME_DIR"), str(home)),
        capture_output=True,
        text=True,
    )
    assert done.stdout.split() == ["0", "1", "0"], done.stderr


def test_an_image_comes_from_a_layout(home):
    write_suite(layout())
    assert verdicts("--prepare", "--allow-scripts") == ["passed", "wrong_answer"] * 2


def test_an_image_is_pulled_once_and_a_missing_one_is_named(home):
    with registry(home) as host:
        push = ["skopeo", "copy", "--dest-tls-verify=false", layout(), f"docker://{host}/greet:1"]
        subprocess.run(push, check=True, capture_output=True)
        write_suite(f"{host}/greet:2")
        assert "manifest unknown" in proctor("prepare", "suite.json", status=2).stderr
        write_suite(f"{host}/greet:1")
        proctor("prepare", "suite.json")
    assert verdicts("--prepare") == ["passed", "wrong_answer"] * 2


@pytest.mark.parametrize(
    ("keys", "lack"),
    [
        ({"tests": "assert f() == 1"}, "has no python3"),
        ({"language": "ruby", "expected": "1"}, "not on the PATH of the task's image"),
        ({"runner": "go", "files": {"a.go": ""}}, "Install it in the task's image"),
    ],
)
def test_what_an_image_lacks_is_said_before_the_run(home, keys, lack):
    write_suite("image", prompt="Write f", **keys)
    said = proctor("validate", "suite.json", "--prepare", "--allow-scripts", status=2).stderr
    assert lack in " ".join(said.split())


@pytest.mark.parametrize(
    ("image", "problem"),
    [("./nowhere", "no folder with a Dockerfile"), ("oci:image", "no OCI layout"), ("-x", "name")],
)
def test_a_bad_image_is_refused_when_the_suite_is_read(tmp_path, monkeypatch, image, problem):
    monkeypatch.chdir(tmp_path)
    write_suite(image)
    with pytest.raises(InputError, match=problem):
        load_suite("suite.json")
