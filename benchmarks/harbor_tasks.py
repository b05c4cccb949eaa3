"""Harbor's cookbook and Terminal-Bench's tasks, on a Debian that stands in for their bases.

    python benchmarks/harbor_tasks.py build FOLDER [NAME ...]    as root, with debootstrap
    python benchmarks/harbor_tasks.py validate FOLDER [NAME ...]
    python benchmarks/harbor_tasks.py load FOLDER                a folder of tasks, one by one

PROCTOR_DATA has clones named harbor-framework__harbor-cookbook and HF-heaven__terminal-bench.
The stand-in has uv where its installer would put it. Only Debian's and Python's registries are
granted, so that installer is refused.
"""

import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

from ruamel.yaml import YAML

import proctor
from proctor._roots.uv import find_uv

COOKBOOK = ("simple-task", "multi-reward", "multi-step")
# Some that need only Debian's and Python's packages, and take a few minutes at most.
TERMINAL_BENCH = """
    acl-permissions-inheritance analyze-access-logs assign-seats cancel-async-tasks
    cobol-modernization configure-git-webserver constraints-scheduling db-wal-recovery
    deterministic-tarball git-leak-recovery grid-pattern-transform hello-world heterogeneous-dates
    jq-data-processing jsonl-aggregator kv-store-grpc large-scale-text-editing log-summary
    log-summary-date-ranges merge-diff-arc-agi-task nginx-request-logging openssl-selfsigned-cert
    polyglot-c-py privilege-escalation processing-pipeline regex-log sqlite-db-truncate
    vimscript-vim-quine
"""
# Debian 13 has Python 3.13. This solution reads OpenSSL's output as Debian 12 words it.
RELEASES = {"openssl-selfsigned-cert": "bookworm"}
REGISTRIES = ("deb.debian.org", "pypi.org", "files.pythonhosted.org")
PACKAGES = "ca-certificates,curl,procps,python-is-python3,python3-pip,python3-venv,tmux"
BASE, CERTIFICATES = "localhost/stand-in", "/etc/ssl/certs/ca-certificates.crt"
# Terminal-Bench's own harness read pytest's output. Harbor wants a reward.
REWARD = """\
#!/bin/bash
TEST_DIR=/tests bash /tests/run-tests.sh && reward=1 || reward=0
echo $reward > /logs/verifier/reward.txt
"""


def buildah(home, *arguments):
    storage = ("--root", home / "storage", "--runroot", home / "state")
    env = os.environ | {"BUILDAH_ISOLATION": "chroot"}
    return subprocess.run(
        ["buildah", *storage, *arguments], env=env, capture_output=True, text=True
    )


def build_base(home, release):
    root = home / release / "root"
    mirror = "http://deb.debian.org/debian"
    command = ["debootstrap", "--variant=minbase", f"--include={PACKAGES}", release, root, mirror]
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
    for path in (
        *root.glob("usr/lib/python*/EXTERNALLY-MANAGED"),
        *root.glob("var/cache/apt/*/*.deb"),
    ):
        path.unlink()
    (tools := root / "root/.local/bin").mkdir(parents=True)
    for name in ("uv", "uvx"):
        shutil.copy(find_uv().with_name(name), tools)
    (tools / "env").write_text('export PATH="$HOME/.local/bin:$PATH"\n')
    shutil.copy(CERTIFICATES, root / "etc/trusted.crt")
    trust = (
        "SSL_CERT_FILE=/etc/trusted.crt PIP_CERT=/etc/trusted.crt DEBIAN_FRONTEND=noninteractive"
    )
    (root.parent / "Dockerfile").write_text(
        f"FROM scratch\nCOPY root /\nENV {trust}\nWORKDIR /app\n"
    )
    buildah(
        home, "bud", "--format=docker", f"--tag={BASE}:{release}", root.parent
    ).check_returncode()
    shutil.rmtree(root)


def extract(clone, tree, folder):
    folder.mkdir(parents=True)
    place = Path(os.environ["PROCTOR_DATA"], clone)
    archive = subprocess.check_output(["git", "-C", place, "archive", tree])
    subprocess.run(["tar", "-x", "-C", folder], input=archive, check=True)


def convert(name, task):
    extract("HF-heaven__terminal-bench", f"b79402b:tasks/{name}", place := task / "environment")
    old = YAML(typ="safe").load(place / "task.yaml")
    (task / "instruction.md").write_text(old["instruction"])
    shutil.copytree(place / "tests", task / "tests")
    shutil.copy(place / "run-tests.sh", task / "tests")
    (task / "tests/test.sh").write_text(REWARD)
    (task / "solution").mkdir()
    shutil.copy(place / "solution.sh", task / "solution/solve.sh")
    (place / "docker-compose.yaml").unlink()
    seconds = old.get("max_agent_timeout_sec", 900), max(600, old.get("max_test_timeout_sec", 0))
    settings = "[agent]\ntimeout_sec = {}\n[verifier]\ntimeout_sec = {}\n[environment]\n"
    (task / "task.toml").write_text(settings.format(*seconds))


def build(home, names):
    """Into one layout, so that an ordinary user can validate them too."""
    for name in (name for name in names if not (home / "tasks" / name).exists()):
        task, release = home / "tasks" / name, RELEASES.get(name, "trixie")
        if not (home / release).exists():
            build_base(home, release)
        if name in COOKBOOK:
            extract(
                "harbor-framework__harbor-cookbook", f"HEAD:harbor_cookbook/recipes/{name}", task
            )
        else:
            convert(name, task)
        file, image = task / "environment/Dockerfile", f"oci:{home}/images/{name}"
        file.write_text(re.sub(r"(?m)^FROM .*", f"FROM {BASE}:{release}", file.read_text()))
        (home / "images").mkdir(exist_ok=True)
        limits = ("--ulimit=nofile=4096", "--ulimit=nproc=4096", "--label=built-by=proctor")
        done = buildah(home, "bud", "--format=docker", *limits, f"--tag={image}", file.parent)
        if done.returncode:
            print(f"{name}: its image does not build: {' '.join(done.stderr.split())[-300:]}")
            shutil.rmtree(task)
            continue
        named = f"[environment]\ndocker_image = {json.dumps(image)}\n"
        (task / "task.toml").write_text(
            (task / "task.toml").read_text().replace("[environment]\n", named)
        )
    subprocess.run(["chmod", "-R", "a+rX", home / "images", home / "tasks"], check=True)


def validate(home, names):
    names = [name for name in names if (home / "tasks" / name).exists()]
    sound = 0
    for name in names:
        found = proctor.validate(
            home / "tasks" / name, prepare=True, network=REGISTRIES, quiet=True
        )
        sound += found.ok
        print(f"{name}: {found.problems[0].message[:1500] if found.problems else 'sound'}")
    print(f"{sound} of {len(names)} pass with their solution, and fail with no agent")


def load(home, names):
    folders, refused = sorted(file.parent for file in home.glob("*/task.toml")), 0
    for folder in folders:
        try:
            proctor.load_suite(folder)
        except proctor.ProctorError as error:
            refused += 1
            print(error)
    print(f"{len(folders) - refused} of {len(folders)} load")


if __name__ == "__main__":
    step, folder, *chosen = sys.argv[1:]
    steps = {"build": build, "validate": validate, "load": load}
    steps[step](Path(folder).resolve(), chosen or (*COOKBOOK, *TERMINAL_BENCH.split()))
