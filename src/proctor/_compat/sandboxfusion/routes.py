"""SandboxFusion's routes, and the queue behind them."""

import asyncio
from functools import partial

from fastapi import APIRouter, HTTPException, Request

from proctor._compat.sandboxfusion.run_code import Result, RunRequest, run_program
from proctor._core.errors import ProctorError
from proctor._graders.executor import Caller, FairExecutor
from proctor._graders.local import LocalGrading
from proctor._server import limits
from proctor._server.allowance import Allowance
from proctor._server.clients import client_of, while_connected
from proctor._server.metrics import Metrics
from proctor._server.responses import Json, problems

# verl waits for both timeouts and 10 s more. Past that, the case counts as failed.
SPARE_SECONDS = 9.0
_RECHECK_SECONDS = 0.25
_NOT_COMPILED = ("python", "nodejs", "bash")


class ProgramQueue:
    """Used from the event loop alone."""

    def __init__(self, grading: LocalGrading) -> None:
        self.open = Allowance()
        self._grading = grading
        self._most = grading.workers + limits.QUEUED_PROGRAMS
        self._pool = FairExecutor(grading.workers, "run_code")

    async def run(self, program: RunRequest, client: str) -> Result:
        """Answers 504, the only status that verl retries, while there is time to retry."""
        if not self.open.take(client, 1, self._most):
            raise HTTPException(504, "The queue is full.")
        unused = program.compile_timeout if program.language in _NOT_COMPILED else 0
        # verl sends a request for each case, with its input or with its assertions appended.
        caller = Caller(client, program.code.partition("\n\nassert ")[0])
        turn = self._pool.submit(caller, partial(self._run, program))
        result = asyncio.wrap_future(turn)
        try:
            await asyncio.wait([result], timeout=SPARE_SECONDS + min(unused, limits.SECONDS))
            # One that has begun may yet have to give way.
            while not result.done():
                if turn.began is None:
                    raise HTTPException(504, "No worker came free in time.")
                await asyncio.wait([result], timeout=_RECHECK_SECONDS)
            return result.result()
        finally:
            turn.cancel()
            self.open.give_back(client, 1)

    def _run(self, program: RunRequest) -> Result:
        try:
            return run_program(program, self._grading)
        except (ProctorError, OSError) as error:
            return Result(status="SandboxError", message=str(error))


def program_routes(grading: LocalGrading, metrics: Metrics) -> APIRouter:
    router = APIRouter(tags=["SandboxFusion"])
    queue = ProgramQueue(grading)
    metrics.open_programs.set_function(lambda: queue.open.total)

    @router.post("/run_code", response_model=Result, responses=problems(504))
    async def run_code(program: RunRequest, http: Request) -> Json:
        """Compiles and runs one program."""
        result = await while_connected(http, queue.run(program, client_of(http)))
        metrics.programs.labels(result.status).inc()
        return Json(result)

    @router.get("/v1/ping")
    async def ping() -> str:
        return "pong"

    return router
