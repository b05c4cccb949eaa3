import base64
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from programs import need

from proctor._compat.sandboxfusion import routes
from proctor._server import limits

SLEEP = "import time; time.sleep(1)"


def post(client, code, language="python", **fields):
    return client.post("/run_code", json={"code": code, "language": language, **fields})


def run(client, code, language="python", **fields):
    response = post(client, code, language, **fields)
    assert response.status_code == 200, response.text
    return response.json()


def wait_for_open_programs(client, count):
    for _ in range(1000):
        if f"proctor_open_programs {count}.0" in client.get("/metrics").text:
            return
        time.sleep(0.01)
    pytest.fail("The program never arrived")


def test_the_answer_has_sandbox_fusions_shape(client):
    as_verl_sends = {"compile_timeout": 10, "run_timeout": 10, "memory_limit_MB": 1024}
    answer = run(client, "print(input()[::-1])", stdin="ab", files={}, **as_verl_sends)
    assert answer["run_result"].pop("execution_time") > 0
    assert answer == {
        "status": "Success",
        "message": "",
        "compile_result": None,
        "run_result": {"status": "Finished", "return_code": 0, "stdout": "ba\n", "stderr": ""},
        "executor_pod_name": None,
        "files": {},
    }
    assert client.get("/v1/ping").json() == "pong"


@pytest.mark.parametrize(
    ("code", "options", "status", "return_code", "stderr"),
    [
        ("exit(3)", {}, "Finished", 3, ""),
        ("1 / 0", {}, "Finished", 1, "ZeroDivisionError"),
        ("def", {}, "Finished", 1, "SyntaxError"),
        ("import os; os.abort()", {}, "Finished", -6, ""),
        ("for _ in range(10**9): pass", {"run_timeout": 0.2}, "TimeLimitExceeded", None, ""),
        (SLEEP, {"run_timeout": 0.2}, "TimeLimitExceeded", None, ""),
        (f"x = b'x' * 2**27; {SLEEP}", {"memory_limit_MB": 64}, "Finished", -9, "memory"),
    ],
)
def test_a_failure_is_the_programs_and_not_the_sandboxs(
    client, code, options, status, return_code, stderr
):
    answer = run(client, code, **options)
    step = answer["run_result"]
    assert (answer["status"], step["status"], step["return_code"]) == (
        "Failed",
        status,
        return_code,
    )
    assert stderr in step["stderr"]


@pytest.mark.parametrize(
    ("language", "code"),
    [
        ("bash", "cat"),
        ("nodejs", "console.log(require('fs').readFileSync(0, 'utf8'))"),
        ("cpp", '#include <cstdio>\nint main() { int n; scanf("%d", &n); printf("%d", n); }'),
        ("go_test", 'package a\nimport "testing"\nfunc TestA(t *testing.T) { println(); t.Log() }'),
    ],
)
def test_other_languages(client, language, code):
    need({"bash": "bash", "nodejs": "node", "cpp": "g++", "go_test": "go"}[language])
    answer = run(client, code, language, stdin="42", compile_timeout=60)
    assert answer["status"] == "Success", answer
    assert ("PASS" if language == "go_test" else "42") in answer["run_result"]["stdout"]


def test_a_program_that_does_not_compile_is_not_run(client):
    need("g++")
    answer = run(client, "int main() { return x; }", "cpp")
    assert (answer["status"], answer["run_result"]) == ("Failed", None)
    assert answer["compile_result"]["return_code"] == 1
    assert "not declared" in answer["compile_result"]["stderr"]


@pytest.mark.parametrize("language", ["cobol", "html"])
def test_a_language_that_cannot_run_is_the_sandboxs_failure(client, language):
    answer = run(client, "", language)
    assert answer["status"] == "SandboxError"
    assert language in answer["message"]


def test_files_go_in_and_come_back(client):
    code = "open('out[1]', 'wb').write(open('in/a', 'rb').read() * 2)"
    files = {"./in/a": base64.b64encode(b"\xff").decode(), "skipped": None}
    answer = run(client, code, files=files, fetch_files=["./out[1]", "absent", "*"])
    assert answer["files"] == {"./out[1]": base64.b64encode(b"\xff\xff").decode()}


def test_no_path_leads_out_of_the_scratch_folder(client, tmp_path):
    canary = tmp_path / "canary"
    canary.write_text("secret")
    for path in (str(canary), f"{'../' * 9}{canary}", "", "a\0b"):
        for fields in ({"files": {path: "eA=="}}, {"fetch_files": [path]}):
            answer = run(client, "pass", **fields)
            assert (answer["status"], answer["files"]) == ("SandboxError", {})
    linked = run(client, f"import os; os.symlink({str(canary)!r}, 'link')", fetch_files=["link"])
    assert linked["files"] == {}
    assert run(client, f"print(open({str(canary)!r}).read())")["status"] == "Failed"
    assert canary.read_text() == "secret"


def test_the_servers_own_limits_hold_and_are_stated(client, monkeypatch):
    monkeypatch.setattr(limits, "SECONDS", 0.2)
    answer = run(client, SLEEP, run_timeout=1000)
    assert answer["run_result"]["status"] == "TimeLimitExceeded"
    assert "allows 0.2 s" in answer["message"]


def test_many_clients_each_get_their_own_answer(client):
    with ThreadPoolExecutor(64) as pool:
        answers = pool.map(lambda n: run(client, f"print({n}); exit({n % 2})"), range(128))
    for n, answer in enumerate(answers):
        assert answer["run_result"]["stdout"] == f"{n}\n"
        assert answer["status"] == ("Success", "Failed")[n % 2]


@pytest.mark.parametrize(
    ("module", "name", "value", "reason"),
    [(limits, "QUEUED_PROGRAMS", 0, "full"), (routes, "SPARE_SECONDS", 0.05, "in time")],
)
def test_a_full_or_slow_queue_answers_504(serving, monkeypatch, module, name, value, reason):
    monkeypatch.setattr(module, name, value)
    # The same program again, as another would get a spare worker.
    with serving() as client, ThreadPoolExecutor(2) as pool:
        running = [pool.submit(run, client, SLEEP) for _ in range(2)]
        wait_for_open_programs(client, 2)
        refused = post(client, SLEEP, compile_timeout=0.01)
        assert (refused.status_code, reason in refused.text) == (504, True)
        assert [answer.result()["status"] for answer in running] == ["Success"] * 2
