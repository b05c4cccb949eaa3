"""Grading on a `proctor serve`. Tasks travel with their samples, so the server needs no suite."""

import os
import uuid
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any, TypeVar
from urllib.parse import parse_qs

import httpx2

from proctor._cache import blobs
from proctor._core.errors import HarnessError, InputError, SetupError
from proctor._core.grade import Grade, GradingSettings, Machine, Submission, Verdict
from proctor._core.serial import from_json, to_json
from proctor._core.task import Task
from proctor._core.text import clip
from proctor._core.url import origin, parse_url
from proctor._core.version import VERSION
from proctor._graders import wire
from proctor._graders.connection import Connection
from proctor._graders.executor import current_caller
from proctor._graders.nodes import NodeGrading
from proctor._graders.remote_shells import Order, Result

# Before each further attempt. Together they outlast a restart of the server.
WAITS = (0.5, 1, 2, 4, 8, 15)
# Only a single task makes a request larger than this.
USUAL_REQUEST_BYTES = 16 * 2**20
_WORKERS_PER_LANE = 4

_T = TypeVar("_T")


def open_server(url: str, settings: GradingSettings) -> NodeGrading:
    node = HttpNode(url, settings)
    return NodeGrading([node], node.close)


class HttpNode:
    def __init__(self, url: str, settings: GradingSettings) -> None:
        if settings.python or settings.plugins or settings.network or settings.sandbox != "auto":
            raise InputError(
                "With --grader, the server chooses --sandbox, --python, --plugin and --network. "
                "Give them to `proctor serve`."
            )
        address = parse_url(url, "--grader")
        token = parse_qs(address.query).get("token", [os.environ.get(wire.TOKEN_VARIABLE, "")])[0]
        self.name = f"The grader at {origin(address)}"
        self._settings = settings
        self._down = False
        self._id = uuid.uuid4().hex
        self._http = Connection(address._replace(query=""), _authorization(token.strip()))
        try:
            self.lanes = 3 + self._server_workers() // _WORKERS_PER_LANE
        except BaseException:
            self._http.close()
            raise

    def prepare(self, tasks: Sequence[Task]) -> Machine:
        bodies = (body for _, body in _bodies(list(tasks), self._tasks))
        # A task that is too large leaves its own samples unscored, and no others.
        sendable = (body for body in bodies if len(body) <= wire.MAX_REQUEST_BYTES)
        try:
            answers = list(map(self._environment, sendable))
            answers = answers or [self._environment(to_json(self._tasks([])).encode())]
        except HarnessError as error:
            raise SetupError(str(error)) from None
        toolchains = {name: v for answer in answers for name, v in answer.toolchains.items()}
        return replace(answers[-1], toolchains=toolchains)

    def close(self) -> None:
        self._http.close()

    def _environment(self, body: bytes) -> Machine:
        return from_json(Machine, self._post("/v1/remote/prepare", body))

    def _server_workers(self) -> int:
        try:
            health = self._http.request("GET", "/health", timeout=15).json()
            version, workers = health["version"], int(health["workers"])
        except httpx2.HTTPError as error:
            raise SetupError(f"{self.name} cannot be reached: {error}") from None
        except (ValueError, LookupError, TypeError):
            raise SetupError(f"{self.name} does not answer as `proctor serve` does.") from None
        if version != VERSION:
            raise SetupError(f"{self.name} runs Proctor {version}, and this is {VERSION}.")
        return workers

    def grade(self, submissions: list[Submission]) -> list[Grade]:
        grades: list[Grade] = []
        for count, body in _bodies(submissions, self._batch):
            try:
                grades += map(wire.read_grade, self._post("/v1/remote/grade", body)["grades"])
            except HarnessError as error:
                grades += [Grade(Verdict.HARNESS_ERROR, str(error))] * count
        return grades

    def _tasks(self, tasks: list[Task]) -> Mapping[str, Any]:
        return {"tasks": tasks, "timeout": self._settings.timeout, "memory": self._settings.memory}

    def _batch(self, submissions: list[Submission]) -> Mapping[str, Any]:
        # Callers that share this grader may give different tasks the same id.
        tasks = list(dict.fromkeys(each.task for each in submissions))
        return {
            **self._tasks(tasks),
            "caller": current_caller.get().work or self._id,
            "samples": [vars(each) | {"task": tasks.index(each.task)} for each in submissions],
        }

    def obey(self, order: Order) -> Result:
        body = to_json({**self._tasks([]), "order": order}).encode()
        return from_json(Result, self._post("/v1/remote/shell", body))

    def lacking(self, names: list[str]) -> list[str]:
        lacking: list[str] = self._post("/v1/remote/lacking", to_json(names).encode())
        return lacking

    def send(self, name: str, size: int) -> None:
        self._request("PUT", wire.BLOBS_PATH + name, size, lambda: blobs.pieces(name))

    def _post(self, path: str, body: bytes) -> Any:
        if len(body) > wire.MAX_REQUEST_BYTES:
            raise HarnessError(
                f"{self.name} takes at most {wire.MAX_REQUEST_BYTES // 2**20} MB for a task "
                "and its sample, not counting `cases`."
            )
        return self._request("POST", path, len(body), lambda: [body])

    def _request(
        self, method: str, path: str, size: int, body: Callable[[], Iterable[bytes]]
    ) -> Any:
        """Every request is safe to repeat."""
        # An outage is waited for once, not once for every batch.
        for wait in (0,) if self._down else (0, *WAITS):
            try:
                response = self._http.request(method, path, body(), size=size, after=wait)
            except httpx2.TransportError as error:
                problem = f"cannot be reached: {error}"
                continue
            if response.is_success:
                self._down = False
                return response.json()
            problem = f"answered {response.status_code}: {_detail(response)}"
            if response.status_code not in (429, 502, 503, 504):
                break
        else:
            self._down = True
        raise HarnessError(f"{self.name} {problem}")


def _authorization(token: str) -> dict[str, str]:
    wire.check_token(token)
    return {"Authorization": f"Bearer {token}"} if token else {}


def _detail(response: httpx2.Response) -> str:
    try:
        return clip(str(response.json()["detail"]), 1000)
    except (ValueError, LookupError, TypeError):
        return response.reason_phrase


def _bodies(items: list[_T], document: Callable[[list[_T]], object]) -> Iterator[tuple[int, bytes]]:
    """Requests that are small enough for the server, each with the number of its items."""
    body = to_json(document(items)).encode()
    if len(body) <= USUAL_REQUEST_BYTES or len(items) <= 1:
        yield len(items), body
    else:
        del body
        yield from _bodies(items[: len(items) // 2], document)
        yield from _bodies(items[len(items) // 2 :], document)
