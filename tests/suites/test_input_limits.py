import gzip
import json
import subprocess
import sys

import pytest

from proctor._tasks import limits
from proctor._tasks.load import load_suite
from proctor._tasks.samples.reading import read_samples

MB = 2**20

# Run under a memory cap, so that a limit which fails to hold cannot harm the machine.
READ = """
import resource, sys
resource.setrlimit(resource.RLIMIT_DATA, (250 * 2**20,) * 2)
from proctor._core.errors import InputError
from proctor._tasks.load import load_suite
from proctor._tasks.rows import tasks_from_rows
from proctor._tasks.samples.reading import read_samples
from proctor._tasks.suite import suite_of
from proctor._core.task import Task
from proctor._tasks import limits
limits.ROW_BYTES = 32 * limits.MB
try:
    if "samples" in sys.argv[1]:
        read_samples(sys.argv[1], suite_of("s", [Task("a", "p")]))
    else:
        load_suite(sys.argv[1])
except InputError as error:
    print(error)
"""


def laughs():
    levels = [f"l{n}: &l{n} [{', '.join([f'*l{n - 1}'] * 9)}]" for n in range(1, 12)]
    return "\n".join(["l0: &l0 [ha]", *levels]).encode()


def nested_aliases():
    return "\n".join(["- &a0 []", *(f"- &a{n} [*a{n - 1}]" for n in range(1, 200))]).encode()


def sample(**fields):
    return json.dumps({"task_id": "a", "reply": "", **fields}).encode()


@pytest.mark.parametrize(
    ("name", "make", "message"),
    [
        ("samples.gz", lambda: gzip.compress(b"\n" * MB) * 600, "expands past the limit of"),
        ("samples", lambda: b"\n" + b"x" * (33 * MB), "line 2 is longer than the limit"),
        (
            "samples",
            lambda: b'{"a": [' + b'"%s",\n' % bytes(MB).hex().encode() * 40,
            "value is long",
        ),
        (
            "samples",
            lambda: sample(reply="x" * (limits.REPLY_CHARACTERS + 1)),
            "line 1: 'reply' is longer",
        ),
        (
            "samples",
            lambda: sample(x=json.loads("[" * 65 + "]" * 65)),
            "line 1: values are nested deeper",
        ),
        ("suite.json", lambda: b"[" * MB, "line 1: values are nested deeper"),
        ("suite.yaml", lambda: b"[" * MB, "line 1: values are nested deeper"),
        ("suite.yaml", nested_aliases, "values are nested deeper"),
        ("suite.yaml", laughs, "aliases expand past the limit of 16 MB"),
        ("suite.yaml", lambda: b"- &a [*a]", "no anchor 'a' ends before this alias"),
        ("suite.yaml", lambda: b"- a\n" * (MB + 1), "limit of 4 MB for YAML"),
    ],
)
def test_input_past_a_limit_is_refused_under_a_memory_cap(tmp_path, name, make, message):
    (tmp_path / name).write_bytes(make())
    assert message in refusal(tmp_path, name)


def test_a_huge_file_is_refused_unread(tmp_path):
    with (tmp_path / "samples").open("wb") as file:
        file.truncate(limits.FILE_BYTES + 1)
    assert "larger than the limit of 32,768 MB" in refusal(tmp_path, "samples")


def refusal(folder, name):
    command = [sys.executable, "-c", READ, name]
    return subprocess.check_output(command, cwd=folder, text=True, timeout=60)


def test_input_at_a_limit_is_read(tmp_path):
    (tmp_path / "suite.yaml").write_text("- {name: a, prompt: p}")
    deep = json.loads("[" * 63 + "]" * 63)
    (tmp_path / "samples").write_bytes(
        gzip.compress(sample(reply="x" * limits.REPLY_CHARACTERS, x=deep))
    )
    (read,), _ = read_samples(tmp_path / "samples", load_suite(tmp_path / "suite.yaml"))
    assert (len(read.reply.text), read.extra) == (limits.REPLY_CHARACTERS, {"x": deep})
