"""A worker of its own, whose scratch folder lasts."""

import socket
from collections.abc import Callable

from proctor._core.errors import HarnessError, SetupError
from proctor._core.job import Execution, Job
from proctor._core.stopping import current_stop
from proctor._sandbox.backend import Launch
from proctor._sandbox.worker import Worker


class WorkerSession:
    def __init__(
        self,
        worker: Worker,
        launch: Launch,
        adapted: Callable[[Job], Job],
        stretch: float,
        release: Callable[[], None],
    ) -> None:
        self.home = launch.setup.scratch
        self._worker, self._adapted, self._stretch = worker, adapted, stretch
        self._release, self._has_loopback = release, launch.setup.loopback
        self._is_usable = self._is_open = True

    def run(self, job: Job) -> Execution:
        if not (self._is_usable and self._is_open):
            raise HarnessError("the workspace has ended")
        self._is_usable = False
        with current_stop().calling(self._worker.interrupt):
            self._worker.wait_until_ready()
            self._worker.start(self._adapted(job), self._stretch)
            try:
                return self._worker.finish()
            finally:
                self._is_usable = self._worker.reusable

    def stop(self) -> None:
        self._worker.stop_job()

    def listen(self, port: int) -> socket.socket:
        if not self._has_loopback:
            raise SetupError("A workspace has a network of its own only under bubblewrap.")
        self._worker.wait_until_ready()
        return self._worker.listen(port)

    def close(self) -> None:
        if self._is_open:
            self._is_open = False
            self._release()
