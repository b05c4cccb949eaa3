"""The web application."""

from collections.abc import Callable, Sequence

from fastapi import APIRouter, FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest
from pydantic import BaseModel
from starlette.requests import ClientDisconnect

from proctor._core.errors import ProctorError
from proctor._core.version import VERSION
from proctor._graders.local import LocalGrading
from proctor._server.batch_routes import batch_routes
from proctor._server.blob_routes import blob_routes
from proctor._server.gate import Gate
from proctor._server.metrics import Metrics
from proctor._server.responses import problem


class Health(BaseModel):
    status: str
    version: str
    sandbox: str
    workers: int


Routes = Callable[[LocalGrading, Metrics], APIRouter]


def create_app(grading: LocalGrading, token: str, further: Sequence[Routes] = ()) -> Gate:
    app = FastAPI(
        title="Proctor", summary="Grades code in a sandbox.", version=VERSION, redoc_url=None
    )
    metrics = Metrics()
    app.include_router(batch_routes(grading, metrics))
    app.include_router(blob_routes())
    for routes in further:
        app.include_router(routes(grading, metrics))
    backend = grading.sandbox.confinement.backend

    @app.get("/health", tags=["Monitoring"])
    async def health() -> Health:
        return Health(status="ok", version=VERSION, sandbox=backend, workers=grading.workers)

    @app.get("/metrics", tags=["Monitoring"], response_class=Response)
    async def prometheus() -> Response:
        return Response(generate_latest(metrics.registry), media_type=CONTENT_TYPE_LATEST)

    @app.exception_handler(ProctorError)
    async def refused(request: Request, error: ProctorError) -> Response:
        return problem(422, str(error))

    @app.exception_handler(ClientDisconnect)
    async def left(request: Request, error: ClientDisconnect) -> Response:
        return problem(499, "The client left.")

    @app.exception_handler(RequestValidationError)
    async def malformed(request: Request, error: RequestValidationError) -> Response:
        # The default answer repeats the whole input.
        first = error.errors()[0]
        return problem(422, f"{'.'.join(map(str, first['loc'])):.200}: {first['msg']}")

    return Gate(app, token, metrics)
