import hashlib
import os
import re
import shutil
import socket
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import replace
from types import SimpleNamespace

import httpx2
import pytest
from grading_server import grading_server

from proctor._cache import blobs, entries
from proctor._core.errors import SetupError
from proctor._core.grade import GradingSettings, Submission
from proctor._core.serial import to_json
from proctor._core.task import Case, Task
from proctor._graders import http_node, inbox, wire
from proctor._graders.http_node import HttpNode, open_server
from proctor._tasks.packing import packed

RIGHT = "print(len(input()))"


@pytest.fixture(autouse=True)
def _own_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    """One with a cache of its own. It gives the URL and the folder of its blobs."""
    cache = tmp_path_factory.mktemp("server")
    with grading_server("--workers", "2", XDG_CACHE_HOME=str(cache)) as (url, _):
        yield url, cache / "proctor" / "blobs"


@pytest.fixture
def grading(server):
    with closing(open_server(server[0], GradingSettings())) as opened:
        yield opened


def task(size):
    return Task(f"length-{size}", "", "python", cases=(Case("x" * size, str(size)),))


def grades(grading, tasks, code=RIGHT):
    grading.prepare(tasks)
    futures = [grading.submit(Submission(each, code, "solution")) for each in tasks]
    return [future.result(60) for future in futures]


def verdicts(grading, tasks, code=RIGHT):
    return [grade.verdict for grade in grades(grading, tasks, code)]


def uploads(url):
    pattern = r'requests_total{route="/v1/remote/blobs/{name}",status="200"} (\d+)'
    return sum(map(int, re.findall(pattern, httpx2.get(f"{url}/metrics").text)))


def name_of(content):
    return hashlib.sha256(content).hexdigest()


def put(client, content, name=None):
    return client.put(wire.BLOBS_PATH + (name or name_of(content)), content=content)


def test_a_blob_is_sent_once_and_again_when_gone_or_damaged(server, grading):
    (url, folder), large = server, packed(task(3_000_000))
    before = uploads(url)
    assert verdicts(grading, [large] * 6) == ["passed"] * 6
    assert verdicts(grading, [large], "print(0)") == ["wrong_answer"]
    assert uploads(url) == before + 1
    for count, spoil in enumerate((os.remove, lambda path: os.truncate(path, 9)), 2):
        spoil(folder / large.packed.blob)
        assert verdicts(grading, [large]) == ["passed"]
        assert uploads(url) == before + count


@pytest.mark.parametrize(("losses", "verdict"), [(1, "passed"), (9, "harness_error")])
def test_a_blob_that_goes_before_its_samples_turn(server, monkeypatch, losses, verdict):
    send, sent = HttpNode.send, []

    def send_and_lose(self, name, size):
        send(self, name, size)
        sent.append(name)
        if len(sent) <= losses:
            (server[1] / name).unlink()

    monkeypatch.setattr(HttpNode, "send", send_and_lose)
    with closing(open_server(server[0], GradingSettings())) as grading:
        assert verdicts(grading, [packed(task(losses))]) == [verdict]
    assert len(sent) == min(losses + 1, 3)


def test_large_inline_cases_travel_as_a_blob(server, grading):
    before, large = uploads(server[0]), task(34 * 2**20)
    assert verdicts(grading, [large, task(1)]) == ["passed"] * 2
    shutil.rmtree(blobs.folder())
    assert verdicts(grading, [large]) == ["passed"]
    assert uploads(server[0]) == before + 1


def test_large_tests_fit_in_a_request(grading):
    tests = f"# {'x' * 33 * 2**20}\nassert f() == 1"
    [grade] = grades(grading, [Task("f", "", "python", tests=tests)], "")
    assert grade.verdict == "no_code"


def test_what_cannot_travel_leaves_only_its_own_samples_unscored(grading, monkeypatch):
    monkeypatch.setattr(wire, "MAX_BLOB_BYTES", 1000)
    monkeypatch.setattr(wire, "MAX_REQUEST_BYTES", 5000)
    monkeypatch.setattr(http_node, "USUAL_REQUEST_BYTES", 5000)
    tasks = [packed(task(1001)), replace(task(2), prompt="x" * 5001), packed(task(3))]
    *refused, fine = grades(grading, tasks)
    assert [(each.score, "at most" in each.message) for each in refused] == [(None, True)] * 2
    assert fine.passed


def test_a_blob_that_is_gone_here_is_named(grading):
    gone = packed(task(77))
    shutil.rmtree(blobs.folder())
    with pytest.raises(SetupError, match=r"length-77.*gone or damaged"):
        grading.prepare([gone])
    grade = grading.submit(Submission(gone, RIGHT, "solution")).result(60)
    assert (grade.score, "gone or damaged" in grade.message) == (None, True)


def test_a_bad_upload_is_refused_and_leaves_nothing(client, monkeypatch):
    monkeypatch.setattr(wire, "MAX_BLOB_BYTES", 10)
    assert put(client, b"forged", name_of(b"real")).status_code == 422
    assert put(client, b"a", "not-a-hash").status_code == 422
    assert put(client, b"a" * 11).status_code == 413
    assert put(client, iter([b"a"]), name_of(b"a")).status_code == 411
    assert list(blobs.folder().iterdir()) == []


def test_an_upload_that_breaks_off_leaves_nothing(client):
    def wait_for_files(count):
        deadline = time.monotonic() + 20
        while len(list(blobs.folder().glob("*"))) != count:
            assert time.monotonic() < deadline
            time.sleep(0.01)

    head = f"PUT {wire.BLOBS_PATH}{name_of(b'ab')} HTTP/1.1\r\nHost: a\r\nContent-Length: 2\r\n\r\n"
    with socket.create_connection((client.base_url.host, client.base_url.port)) as connection:
        connection.sendall(head.encode() + b"a")
        wait_for_files(1)
    wait_for_files(0)


def test_room_is_made_from_the_least_used_blobs_that_nothing_needs(client):
    entries.set_limit(12)
    own = blobs.put([b"mine"])
    for content in (b"mine", b"used", b"idle"):
        assert put(client, content).status_code == 200
        time.sleep(0.02)
    assert client.post("/v1/remote/lacking", json=[name_of(b"used")]).json() == []
    assert put(client, b"next").status_code == 200
    assert put(client, b"too large").status_code == 507
    names = [own, *map(name_of, (b"used", b"idle", b"next"))]
    assert client.post("/v1/remote/lacking", json=names).json() == [name_of(b"idle")]


def test_arrivals_take_turns_at_the_room_that_there_is():
    entries.set_limit(6)
    receive, contents = inbox.Inbox().receive, [b"%04d" % n for n in range(200)]
    with ThreadPoolExecutor(4) as threads:
        list(threads.map(lambda each: receive(name_of(each), 4, [each]), contents))
    assert len(list(blobs.folder().iterdir())) == 1


def test_the_draft_of_a_killed_process_is_removed(client):
    stale, live = (blobs.folder() / f"draft-{name}" / "blob" for name in "ab")
    for path in (stale, live):
        path.parent.mkdir(parents=True)
        path.touch()
    os.utime(stale, (0, 0))
    assert put(client, b"a").status_code == 200
    assert (stale.exists(), live.exists()) == (False, True)


@pytest.mark.parametrize(("room", "most"), [(100, 90), (16, 8), (3, 2)])
def test_blobs_leave_a_reserve_of_the_disk_or_half_of_a_full_one(client, monkeypatch, room, most):
    def kept():
        return sum(path.stat().st_size for path in blobs.folder().iterdir())

    monkeypatch.setattr(inbox, "LEAST_FREE_BYTES", 10)
    monkeypatch.setattr(shutil, "disk_usage", lambda _: SimpleNamespace(free=room - kept()))
    refused = put(client, b"a" * (most + 1))
    assert (refused.status_code, "no room" in refused.text) == (507, True)
    assert [put(client, letter * most).status_code for letter in (b"a", b"b")] == [200, 200]
    assert kept() == most


@pytest.mark.parametrize("claim", [{"count": 10**12}, {"count": 0}, {"longest_output": 10**6}])
def test_a_task_cannot_claim_more_than_its_blob_holds(client, claim):
    honest = packed(task(5))
    tasks = [replace(honest, packed=replace(honest.packed, **claim))]
    body = to_json({"tasks": tasks, "samples": [{"task": 0, "text": RIGHT, "form": "solution"}]})
    headers = {"Content-Type": "application/json"}
    refused = client.post("/v1/remote/grade", content=body, headers=headers)
    assert (refused.status_code, "its blob holds" in refused.text) == (422, True)
