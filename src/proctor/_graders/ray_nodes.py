"""Grading on a Ray cluster. Grades come back to this process, the store's only writer."""

import asyncio
import logging
import os
import socket
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, cast
from urllib.parse import urlsplit

from proctor._cache import blobs
from proctor._core.errors import HarnessError, InputError, ProctorError, SetupError, missing_extra
from proctor._core.grade import Grade, GradingSettings, Machine, Submission
from proctor._core.stopping import current_stop
from proctor._core.task import Task
from proctor._core.version import VERSION
from proctor._graders.cluster import share_out
from proctor._graders.executor import Caller, current_caller
from proctor._graders.inbox import Inbox, lacking
from proctor._graders.local import LocalGrading
from proctor._graders.node import NodeLostError
from proctor._graders.nodes import NodeGrading
from proctor._graders.remote_shells import Order, Result, Shells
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
        try:
            self._grading = LocalGrading(settings, workers=workers, install=install)
            self._shells = Shells(self._grading)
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

    async def obey(self, order: Order) -> Result:
        return await asyncio.wrap_future(self._shells.submit(order))

    async def lacking(self, names: list[str]) -> list[str]:
        return await asyncio.to_thread(lacking, names)

    async def receive(self, name: str, size: int, pieces: list[Any]) -> None:
        await asyncio.to_thread(self._inbox.receive, name, size, map(ray.get, pieces))


@dataclass(eq=False)
class _RayNode:
    actor: Any
    name: str
    lanes: int = LANES_PER_ACTOR

    def prepare(self, tasks: Sequence[Task]) -> Machine:
        return cast(Machine, self._call("prepare", tasks, failing_as=SetupError))

    def grade(self, submissions: list[Submission]) -> list[Grade]:
        return cast(list[Grade], self._call("grade", submissions, current_caller.get()))

    def obey(self, order: Order) -> Result:
        return cast(Result, self._call("obey", order))

    def lacking(self, names: list[str]) -> list[str]:
        return cast(list[str], self._call("lacking", names))

    def send(self, name: str, size: int) -> None:
        self._call("receive", name, size, list(map(ray.put, blobs.pieces(name, _PIECE_BYTES))))

    def _call(
        self, method: str, *arguments: object, failing_as: type[Exception] = HarnessError
    ) -> Any:
        current_stop().check()
        try:
            answer = getattr(self.actor, method).remote(*arguments)
            with current_stop().calling(partial(ray.cancel, answer)):
                return ray.get(answer)
        except RayError as error:
            if isinstance(error, RayTaskError) and isinstance(error.cause, ProctorError):
                raise failing_as(f"On the Ray node {self.name}: {error.cause}") from None
            raise NodeLostError(f"Every Ray node that was grading has been lost: {error}") from None


def open_cluster(
    address: str,
    settings: GradingSettings,
    *,
    workers: int | None = None,
    install: InstallOptions | None = None,
) -> NodeGrading:
    """`address` may be `local`. `workers` is for the whole cluster, and defaults to its CPUs."""
    cluster = _Cluster(address, workers)
    try:
        cluster.start_actors(settings, workers, install)
    except BaseException:
        cluster.release()
        raise
    nodes = [_RayNode(actor, name) for actor, name in cluster.actors.items()]
    return NodeGrading(nodes, cluster.release, cluster.warnings)


class _Cluster:
    def __init__(self, address: str, workers: int | None) -> None:
        # A trainer that already runs on Ray keeps its connection.
        self._owns_connection = not ray.is_initialized()
        if self._owns_connection:
            _connect(address, workers)
        self.actors: dict[Any, str] = {}
        self.warnings: list[str] = []

    def start_actors(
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
            self.actors[actor] = f"{nodes[id]['NodeManagerAddress']} ({id[:6]})"
        answers = {actor.problem.remote(VERSION): actor for actor in self.actors}
        _, late = ray.wait(list(answers), num_returns=len(answers), timeout=START_SECONDS)
        for answer, actor in answers.items():
            if problem := "its CPUs are taken" if answer in late else _problem(answer):
                ray.kill(actor)
                self.warnings.append(
                    f"The Ray node {self.actors.pop(actor)} is left out: {problem}."
                )
        if not self.actors:
            raise SetupError(" ".join(["No Ray node can grade.", *self.warnings]))

    def release(self) -> None:
        if self._owns_connection:
            ray.shutdown()
        elif ray.is_initialized():
            for actor in self.actors:
                ray.kill(actor)
        self._owns_connection, self.actors = False, {}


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
