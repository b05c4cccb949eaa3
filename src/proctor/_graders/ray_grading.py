"""Grading on a Ray cluster. Grades come back to this process, the store's only writer."""

import asyncio
import logging
import os
import socket
import time
import uuid
from collections.abc import Sequence
from concurrent.futures import Future
from functools import partial
from typing import Any
from urllib.parse import urlsplit

from proctor._cache import blobs
from proctor._core.errors import HarnessError, InputError, ProctorError, SetupError, missing_extra
from proctor._core.grade import Grade, GradingSettings, Machine, Submission
from proctor._core.stopping import current_stop
from proctor._core.task import Task
from proctor._core.version import VERSION
from proctor._graders.borrowed import RETRY_SECONDS, Inbox, lacking
from proctor._graders.cluster import merge, share_out
from proctor._graders.courier import BlobSender, Transfers, check_all_present, without_cases
from proctor._graders.dispatch import Dispatcher, LaneLostError
from proctor._graders.fair_pool import Caller, current_caller
from proctor._graders.local import LocalGrading
from proctor._roots.installer import InstallOptions

try:
    import ray
    from ray.exceptions import RayError, RayTaskError
    from ray.util.scheduling_strategies import NodeAffinitySchedulingStrategy
except ImportError:
    raise missing_extra("ray", "--ray") from None

# Other batches keep an actor's workers busy while one waits for a slow sample.
LANES_PER_ACTOR = 3
START_SECONDS = 60
_PIECE_BYTES = 8 << 20


class _NodeGrader:
    """The actor. It runs the node's own copy of Proctor. Ray can cancel only a coroutine."""

    def __init__(
        self, settings: GradingSettings, workers: int, install: InstallOptions | None
    ) -> None:
        self._problem = None
        self._inbox = Inbox()
        self._arriving: dict[str, blobs.Draft] = {}
        try:
            self._grading = LocalGrading(settings, workers=workers, install=install)
        except ProctorError as error:
            # Raised from here, it would reach the user inside pages of Ray's own report.
            self._problem = str(error)

    def problem(self, version: str) -> str | None:
        return self._problem if version == VERSION else f"it has Proctor {VERSION}, not {version}"

    async def prepare(self, tasks: Sequence[Task]) -> Machine:
        return await asyncio.to_thread(self._grading.prepare_toolchains, tasks)

    async def grade(self, submissions: list[Submission], caller: Caller) -> list[Grade]:
        current_caller.set(caller)
        futures = list(map(self._grading.submit, submissions))
        return await asyncio.gather(*map(asyncio.wrap_future, futures))

    async def lacks(self, names: list[str]) -> list[str]:
        return await asyncio.to_thread(lacking, names)

    def begin_blob(self, transfer: str, size: int) -> bool:
        if draft := self._inbox.open(size):
            self._arriving[transfer] = draft
        return draft is not None

    def add_to_blob(self, transfer: str, piece: bytes) -> None:
        self._draft(transfer).write(piece)

    def keep_blob(self, transfer: str, name: str) -> None:
        self._draft(transfer).keep(name)

    def end_blob(self, transfer: str) -> None:
        if draft := self._arriving.pop(transfer, None):
            self._inbox.close(draft)

    def _draft(self, transfer: str) -> blobs.Draft:
        if transfer not in self._arriving:
            raise HarnessError("it restarted while the task's tests arrived")
        return self._arriving[transfer]


class RayGrading:
    """`address` may be `local`. `workers` is for the whole cluster, and defaults to its CPUs."""

    def __init__(
        self,
        address: str,
        settings: GradingSettings,
        *,
        workers: int | None = None,
        install: InstallOptions | None = None,
    ) -> None:
        # A trainer that already runs on Ray keeps its connection.
        self._owns_connection = not ray.is_initialized()
        if self._owns_connection:
            _connect(address, workers)
        self._nodes: dict[Any, str] = {}
        self._warnings: list[str] = []
        try:
            self._start_actors(settings, workers, install)
        except BaseException:
            self._release()
            raise
        # A node's actors share its disk, and so must not each be sent the same blob.
        transfers: dict[str, Transfers] = {node: {} for node in self._nodes.values()}
        lanes = [
            BlobSender(
                partial(_call, actor.lacks),
                partial(_send, actor, node),
                partial(_grade_on, actor),
                transfers[node],
            ).grade
            for actor, node in self._nodes.items()
        ]
        self._dispatcher = Dispatcher(lanes * LANES_PER_ACTOR)

    @property
    def capacity(self) -> int:
        return self._dispatcher.capacity

    def prepare(self, tasks: Sequence[Task]) -> Machine:
        check_all_present(tasks)
        shared = ray.put(without_cases(tasks))
        pending = [(node, actor.prepare.remote(shared)) for actor, node in self._nodes.items()]
        environments = {}
        for node, answer in pending:
            try:
                environments[node] = ray.get(answer)
            except RayTaskError as error:
                raise SetupError(f"On the Ray node {node}: {error.cause}") from None
            except RayError:
                continue  # It is gone, and the others take its work.
        if not environments:
            raise SetupError("Every Ray node that was grading has been lost")
        return merge(environments, self._warnings)

    def submit(self, submission: Submission) -> Future[Grade]:
        return self._dispatcher.submit(submission)

    def close(self) -> None:
        self._dispatcher.close()
        self._release()

    def _start_actors(
        self, settings: GradingSettings, workers: int | None, install: InstallOptions | None
    ) -> None:
        known = ray.nodes()  # type: ignore[no-untyped-call]
        nodes = {node["NodeID"]: node for node in known if node["Alive"]}
        cpus = {id: int(node["Resources"].get("CPU", 0)) for id, node in nodes.items()}
        # Ray restarts an actor that crashed, and repeats its calls, while its node lives.
        actors: Any = ray.remote(max_restarts=2, max_task_retries=-1)(_NodeGrader)
        for id, size in share_out(cpus, workers):
            actor = actors.options(
                num_cpus=size,
                scheduling_strategy=NodeAffinitySchedulingStrategy(id, soft=False),
            ).remote(settings, size, install)
            self._nodes[actor] = f"{nodes[id]['NodeManagerAddress']} ({id[:6]})"
        answers = {actor.problem.remote(VERSION): actor for actor in self._nodes}
        _, late = ray.wait(list(answers), num_returns=len(answers), timeout=START_SECONDS)
        for answer, actor in answers.items():
            if problem := "its CPUs are taken" if answer in late else _problem(answer):
                ray.kill(actor)
                self._warnings.append(
                    f"The Ray node {self._nodes.pop(actor)} is left out: {problem}."
                )
        if not self._nodes:
            raise SetupError(" ".join(["No Ray node can grade.", *self._warnings]))

    def _release(self) -> None:
        if self._owns_connection:
            ray.shutdown()
        elif ray.is_initialized():
            for actor in self._nodes:
                ray.kill(actor)
        self._owns_connection, self._nodes = False, {}


def _connect(address: str, workers: int | None) -> None:
    os.environ.setdefault("RAY_USAGE_STATS_ENABLED", "0")
    own: dict[str, Any] = (
        {"num_cpus": workers, "include_dashboard": False} if address == "local" else {}
    )
    try:
        if address not in ("local", "auto"):
            # Ray itself would keep trying for minutes.
            url = urlsplit(address if "://" in address else f"//{address}")
            if not url.port:
                raise ValueError("write local, auto or HOST:PORT")
            socket.create_connection((url.hostname, url.port), timeout=10).close()
        ray.init(address, log_to_driver=False, logging_level=logging.ERROR, **own)
    except (OSError, ValueError, RuntimeError) as error:
        raise InputError(f"Cannot join the Ray cluster at {address}: {error}") from None


def _problem(answer: Any) -> str | None:
    try:
        problem: str | None = ray.get(answer)
    except RayError as error:
        problem = str(error).strip().rpartition("\n")[2]
    return problem and problem.rstrip(".")


def _call(method: Any, *arguments: object) -> Any:
    current_stop().check()
    try:
        answer = method.remote(*arguments)
        with current_stop().calling(partial(ray.cancel, answer)):
            return ray.get(answer)
    except RayError as error:
        if isinstance(error, RayTaskError) and isinstance(error.cause, ProctorError):
            raise error.cause from None
        raise LaneLostError(f"Every Ray node that was grading has been lost: {error}") from None


def _grade_on(actor: Any, submissions: list[Submission]) -> list[Grade]:
    grades: list[Grade] = _call(actor.grade, submissions, current_caller.get())
    return grades


def _send(actor: Any, node: str, name: str, size: int) -> None:
    transfer = uuid.uuid4().hex
    try:
        while not _call(actor.begin_blob, transfer, size):
            time.sleep(RETRY_SECONDS)
        for piece in blobs.pieces(name, _PIECE_BYTES):
            _call(actor.add_to_blob, transfer, piece)
        _call(actor.keep_blob, transfer, name)
    except ProctorError as error:
        raise HarnessError(f"On the Ray node {node}: {error}") from None
    finally:
        actor.end_blob.remote(transfer)
