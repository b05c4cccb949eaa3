import secrets
import socket
import threading
import time
from contextlib import closing, contextmanager, suppress

import httpx2
import psutil
import pytest
import uvicorn

from proctor._compat.sandboxfusion.routes import program_routes
from proctor._core.grade import GradingSettings
from proctor._graders.local import LocalGrading
from proctor._server.app import create_app


@pytest.fixture(autouse=True)
def _no_token(monkeypatch):
    monkeypatch.delenv("PROCTOR_TOKEN", raising=False)


class Sleeper:
    """A program that outlasts every wait in a test, and whose processes the test can count."""

    def __init__(self):
        self.argv = ("/bin/sleep", f"100.{secrets.randbelow(10**9)}")
        self.code = f"import os; os.execv('/bin/sleep', {self.argv})"

    def count(self):
        found = 0
        for child in psutil.Process().children(recursive=True):
            with suppress(psutil.Error):
                found += tuple(child.cmdline()) == self.argv
        return found

    def wait_for(self, count):
        deadline = time.monotonic() + 20
        while self.count() != count:
            assert time.monotonic() < deadline, f"{self.count()} are running, not {count}"
            time.sleep(0.02)


@pytest.fixture
def sleeper():
    return Sleeper()


@pytest.fixture(scope="package")
def serving():
    """Serves from this process, so that a test can lower a limit. It gives a client."""

    @contextmanager
    def serve(token=""):
        app = create_app(grading, token, [program_routes])
        server = uvicorn.Server(uvicorn.Config(app, lifespan="off", ws="none", log_config=None))
        with socket.create_server(("127.0.0.1", 0)) as listener:
            listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            url = f"http://127.0.0.1:{listener.getsockname()[1]}"
            thread = threading.Thread(target=server.run, args=([listener],))
            thread.start()
            try:
                with httpx2.Client(base_url=url, timeout=120) as client:
                    yield client
            finally:
                server.should_exit = True
                thread.join()

    with closing(LocalGrading(GradingSettings(), workers=2)) as grading:
        yield serve


@pytest.fixture(scope="package")
def client(serving):
    with serving() as shared:
        yield shared
