"""A job's own loopback. That the host's stays out of reach is in `test_guards.py`."""

from contextlib import closing

import pytest
from programs import need

import proctor
from proctor._core.job import Job
from proctor._sandbox import open_sandbox

CONNECT = """
        import socket
        server = socket.socket()
        server.bind(('127.0.0.1', 8000))
        server.listen()
        client = socket.create_connection(('127.0.0.1', 8000))
        accepted = server.accept()[0]
"""


def test_a_job_talks_to_its_own_server_and_leaves_the_port_free(prison):
    # The end that closes first holds its port for a minute.
    talk = CONNECT + "        accepted.close(); assert client.recv(1) == b''; client.close()"
    grades = [prison.execute(talk) for _ in range(2)]
    if prison.backend == "bubblewrap":
        assert [grade.verdict for grade in grades] == ["passed"] * 2, grades
    else:
        assert "Protocol not supported" in grades[0].message
        assert any("no sockets" in gap for gap in prison.gaps)


@pytest.mark.parametrize("kind", ["AF_NETLINK, SOCK_DGRAM", "AF_INET, SOCK_STREAM, 262"])
def test_no_other_protocol_is_open(prison, kind):
    grade = prison.execute(f"exec('from socket import *; socket({kind})')")
    assert "[Errno 38]" in grade.message or "[Errno 93]" in grade.message, grade


@pytest.mark.parametrize(("memory_mb", "verdict"), [(60, "memory_limit"), (2048, "passed")])
def test_unread_data_counts_as_memory(memory_mb, verdict):
    need("bwrap")
    hoard = """
import socket, time
def f():
    server, held, sent = socket.create_server(('127.0.0.1', 0)), [], 0
    while sent < 80 << 20 and len(held) < 900:
        held += [socket.create_connection(server.getsockname()), server.accept()[0]]
        held[-2].setblocking(False)
        sent += held[-2].send(bytes(1 << 20))
    time.sleep(0.3)
    return sent >= 80 << 20
"""
    task = {"name": "t", "prompt": "Hoard.", "language": "python", "tests": "assert f() == True"}
    with proctor.Grader(sandbox="bubblewrap", memory=memory_mb) as grader:
        assert grader.grade([task], [{"task_id": "t", "solution": hoard}])[0].verdict == verdict


def test_only_a_job_that_asks_has_one():
    need("bwrap")
    with closing(open_sandbox("bubblewrap")) as sandbox:
        argv = (sandbox.python, "-c", "import socket; socket.create_server(('localhost', 0))")
        runs = [sandbox.run(Job(argv, loopback=asks)) for asks in (True, False)]
    assert [run.succeeded for run in runs] == [True, False]


SERVERS = {
    "python": (
        """
import http.server, threading
class Handler(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        self.send_response(204)
        self.end_headers()
def serve():
    server = http.server.HTTPServer(('localhost', 0), Handler)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    return server.server_port
""",
        "from urllib.request import urlopen\n"
        "assert urlopen(f'http://localhost:{serve()}').status == 204",
    ),
    "javascript": (
        """
function serve() {
  const server = require('http').createServer((_, reply) => reply.writeHead(204).end());
  return new Promise((done) => server.listen(0, () => done(server.address().port)).unref());
}
""",
        "const { test } = require('node:test');\nconst assert = require('assert');\n"
        "test('get', async () => {\n"
        "  const reply = await fetch(`http://localhost:${await serve()}`);\n"
        "  assert.equal(reply.status, 204);\n});",
    ),
}


@pytest.mark.parametrize("language", SERVERS)
def test_ordinary_tests_reach_the_server_that_a_solution_starts(language):
    need("bwrap", "node")
    code, tests = SERVERS[language]
    task = {"name": "t", "prompt": "Serve.", "language": language, "tests": tests}
    samples = [{"task_id": "t", "solution": code.replace("204", each)} for each in ("204", "200")]
    with proctor.Grader(sandbox="bubblewrap") as grader:
        grades = grader.grade([task | {"reference": code}], samples)
    assert [grade.verdict for grade in grades] == ["passed", "wrong_answer"], grades
