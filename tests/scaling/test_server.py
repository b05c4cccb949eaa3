import json
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import httpx2
import pytest
from grading_server import PROCTOR, grading_server

from proctor._server import gate, limits
from proctor._tasks.load import load_suite

TOKEN = "canary+0123456789"
ADD = {"name": "add", "prompt": "Add", "language": "python", "tests": "assert add(1, 2) == 3"}
RIGHT = {"task_id": "add", "solution": "def add(a, b): return a + b"}
SLOW = {"task_id": "add", "solution": "import time; time.sleep(1)"}
PROGRAM = {"code": "pass", "language": "python"}
JSON = {"Content-Type": "application/json"}


def verdicts(client, **body):
    response = client.post("/v1/grade", content=json.dumps(body), headers=JSON)
    assert response.status_code == 200, response.text
    return [(row["task_id"], row["verdict"], row["score"]) for row in response.json()["grades"]]


def test_a_batch_with_its_own_tasks(client):
    wrong = {"task_id": "add", "reply": "\ud800\n```python\ndef add(a, b): return 0\n```"}
    assert verdicts(client, tasks=[ADD], samples=[RIGHT, wrong, SLOW], timeout=0.2) == [
        ("add", "passed", 100),
        ("add", "wrong_answer", 0),
        ("add", "timeout", 0),
    ]
    metrics = client.get("/metrics").text
    assert 'proctor_samples_total{verdict="timeout"}' in metrics
    assert 'proctor_requests_total{route="/v1/grade",status="200"}' in metrics


def test_a_batch_for_a_named_suite(client):
    task = load_suite("humaneval-mini").tasks[0]
    samples = [{"task_id": task.id, "solution": task.reference}]
    assert verdicts(client, suite="humaneval-mini", samples=samples) == [(task.id, "passed", 100)]


def test_what_misses_the_deadline_is_unscored(client):
    late = verdicts(client, tasks=[ADD], samples=[SLOW], deadline=0.3)
    assert late == [("add", "harness_error", None)]


def test_a_request_can_name_no_file_of_the_servers(client, tmp_path):
    suite = tmp_path / "canary.json"
    suite.write_text(json.dumps([ADD]))
    response = client.post("/v1/grade", json={"suite": str(suite), "samples": [RIGHT]})
    assert response.status_code == 422
    assert "There is no suite" in response.text


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ({"samples": []}, "either 'suite' or 'tasks'"),
        ({"tasks": [ADD], "samples": [RIGHT, {"task_id": "sub", "reply": ""}]}, "sample 2"),
        ({"tasks": [], "samples": [RIGHT]}, "tasks"),
        ({"tasks": [{**ADD, "timeout": 9999}], "samples": [RIGHT]}, "more than this server allows"),
        ({"tasks": [{**ADD, "language": "cobol"}], "samples": [RIGHT]}, "cobol"),
        ({"tasks": [ADD], "samples": [RIGHT], "timout": 1}, "timout"),
    ],
)
def test_a_bad_batch_is_refused_with_the_cause(client, body, message):
    response = client.post("/v1/grade", json=body)
    assert response.status_code == 422
    assert message in response.json()["detail"]


@pytest.mark.parametrize("depth", [500, 100_000])
def test_deep_nesting_is_refused(client, depth):
    nested = "[" * depth + "]" * depth
    body = f'{{"tasks": [{{"prompt": "a", "calls": {nested}}}], "samples": []}}'
    assert client.post("/v1/grade", content=body, headers=JSON).status_code in (400, 422)


def test_limits_on_size_and_queue(client, monkeypatch):
    monkeypatch.setattr(limits, "QUEUED_SAMPLES", 1)
    assert (
        client.post("/v1/grade", json={"tasks": [ADD], "samples": [RIGHT] * 2}).status_code == 503
    )
    monkeypatch.setattr(gate, "MAX_REQUEST_BYTES", 100)
    for body in (b" " * 101, iter([b" " * 60] * 2)):
        assert client.post("/run_code", content=body, headers=JSON).status_code == 413
    monkeypatch.setattr(limits, "BYTES_IN_FLIGHT", 10)
    assert client.post("/run_code", json=PROGRAM).status_code == 504


def test_another_sites_page_cannot_use_a_server_without_a_token(client):
    def status(**headers):
        return client.post("/run_code", json=PROGRAM, headers=headers).status_code

    assert status(origin=str(client.base_url)) == 200
    assert status(origin="http://example.test") == 401
    assert status(origin="http://example.test:80", host="example.test:80") == 401


def test_the_token_is_needed_and_never_logged_and_sigterm_drains():
    with (
        grading_server(PROCTOR_TOKEN=TOKEN) as (url, process),
        httpx2.Client(base_url=url, timeout=60) as client,
        ThreadPoolExecutor(1) as pool,
    ):
        bearer = {"Authorization": f"Bearer {TOKEN}"}
        for path in ("/run_code", "/run_code?token=wr%C3%B6ng", "/v1/grade", "/v1/remote/grade"):
            assert client.post(path, json=PROGRAM).status_code == 401
        assert client.get("/metrics").status_code == 401
        assert client.get("/health").json()["status"] == "ok"
        assert client.get("/docs").status_code == 200

        slow = {"code": "import os, time; time.sleep(1); print(os.environ)", "language": "python"}
        answer = pool.submit(client.post, f"/run_code?token={TOKEN}", json=slow)
        while "proctor_open_programs 1" not in client.get("/metrics", headers=bearer).text:
            assert not answer.done()
            time.sleep(0.01)
        process.terminate()
        assert answer.result().json()["status"] == "Success"
        assert process.wait(30) == 0
        assert "0123456789" not in process.stdout.read() + answer.result().text


@pytest.mark.parametrize(
    ("arguments", "message"),
    [(["--sandbox", "none"], "unconfined"), (["--host", "192.0.2.1"], "PROCTOR_TOKEN")],
)
def test_it_refuses_to_start_unsafely(arguments, message):
    command = [PROCTOR, "serve", "--port", "0", *arguments]
    result = subprocess.run(command, capture_output=True, text=True, timeout=30)
    assert (result.returncode, message in result.stderr) == (2, True)


@pytest.mark.usefixtures("data")
def test_schemathesis_finds_no_server_error(client, tmp_path):
    checks = "not_a_server_error,status_code_conformance,response_schema_conformance"
    command = [
        *(sys.executable, "-m", "schemathesis.cli", "run", f"{client.base_url}/openapi.json"),
        *("--checks", checks, "--phases", "examples,fuzzing", "--max-examples", "20"),
        *("--seed", "1", "--request-timeout", "60", "--suppress-health-check", "all"),
    ]
    result = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert result.returncode == 0, result.stdout + result.stderr
    paths = client.get("/openapi.json").json()["paths"]
    assert f"Tested: {sum(map(len, paths.values()))}" in result.stdout
