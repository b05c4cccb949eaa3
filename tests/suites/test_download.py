import hashlib
import socket
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from proctor._core.errors import InputError, SetupError
from proctor._tasks.benchmarks.download import Download

CONTENT = b'{"prompt": "p"}\n' * 1000
SHA256 = hashlib.sha256(CONTENT).hexdigest()


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.requests += 1
        start = int(self.headers.get("Range", "bytes=0-")[6:-1]) * (self.path != "/no-ranges")
        self.send_response(404 if self.path == "/gone" else 206 if start else 200)
        self.send_header("Content-Length", len(CONTENT) - start)
        self.end_headers()
        body = {"/changed": CONTENT.upper(), "/cut": CONTENT[:100]}.get(self.path, CONTENT)
        self.server.sent = self.wfile.write(body[start:])

    def log_message(self, *_):
        pass


@pytest.fixture
def server():
    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.requests = 0
        server.url = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield server
        server.shutdown()


@pytest.fixture(autouse=True)
def cache(tmp_path, monkeypatch):
    monkeypatch.delenv("PROCTOR_DATA", raising=False)
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    return tmp_path / "cache"


def files_in(folder):
    return [path for path in folder.glob("*/benchmarks/*") if path.suffix != ".lock"]


def test_a_file_is_downloaded_once(server, cache):
    download = Download("rows.jsonl", f"{server.url}/rows", SHA256)
    assert download.on_disk() is None
    assert download.fetch().read_bytes() == download.fetch().read_bytes() == CONTENT
    assert (server.requests, files_in(cache)) == (1, [download.on_disk()])


def test_a_damaged_cache_is_replaced(server):
    download = Download("rows.jsonl", f"{server.url}/rows", SHA256)
    download.fetch().write_bytes(b"damaged")
    assert download.fetch().read_bytes() == CONTENT


@pytest.mark.parametrize(
    ("path", "cause"),
    [("changed", "pinned SHA-256"), ("gone", "answered 404")],
)
def test_a_failed_download_names_its_cause_and_leaves_nothing(server, cache, path, cause):
    with pytest.raises(SetupError, match=f"{cause}.*PROCTOR_DATA"):
        Download("rows.jsonl", f"{server.url}/{path}", SHA256).fetch()
    assert files_in(cache) == []


@pytest.mark.parametrize(("path", "skipped"), [("rows", 100), ("no-ranges", 0)])
def test_a_download_that_broke_off_resumes(server, capsys, path, skipped):
    with pytest.raises(SetupError, match="transfer broke off"):
        Download("rows.jsonl", f"{server.url}/cut", SHA256).fetch()
    assert Download("rows.jsonl", f"{server.url}/{path}", SHA256).fetch().read_bytes() == CONTENT
    server.shutdown()
    assert server.sent == len(CONTENT) - skipped
    assert "Downloading rows.jsonl" in capsys.readouterr().err


def test_no_network(cache):
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        with pytest.raises(SetupError, match="no connection"):
            Download("rows.jsonl", f"http://127.0.0.1:{deaf.getsockname()[1]}/", SHA256).fetch()
    assert files_in(cache) == []


def test_proctor_data_comes_first_and_its_hash_is_checked(server, tmp_path, monkeypatch):
    monkeypatch.setenv("PROCTOR_DATA", str(tmp_path))
    download, given = Download("rows.jsonl", f"{server.url}/rows", SHA256), tmp_path / "rows.jsonl"
    given.write_bytes(CONTENT)
    assert download.fetch() == given
    given.write_bytes(b"edited")
    with pytest.raises(InputError, match="is not the published file"):
        download.fetch()
    assert (server.requests, given.read_bytes()) == (0, b"edited")
