"""Taking large cases from `--grader`. Nothing can be read back."""

from typing import Annotated

from anyio import from_thread
from fastapi import APIRouter, Body, HTTPException, Path, Request
from fastapi.concurrency import run_in_threadpool

from proctor._core.errors import InputError, SetupError
from proctor._graders.inbox import Inbox, lacking
from proctor._graders.wire import BLOBS_PATH, check_blob_size
from proctor._server import limits
from proctor._server.responses import Problem, problems

_REFUSALS = {411: "Content-Length is missing", 507: "The disk has no room"}


def blob_routes() -> APIRouter:
    router = APIRouter(responses=problems(503), tags=["For --grader"])
    inbox = Inbox()

    @router.post("/v1/remote/lacking")
    def lacks(names: Annotated[list[str], Body(max_length=limits.SAMPLES_PER_BATCH)]) -> list[str]:
        """Those of the blobs that the server needs. The format may change with any release."""
        return lacking(names)

    @router.put(
        BLOBS_PATH + "{name}",
        responses={code: {"model": Problem, "description": why} for code, why in _REFUSALS.items()},
    )
    async def keep(name: Annotated[str, Path(pattern="^[0-9a-f]{64}$")], http: Request) -> None:
        """Keeps the body under its SHA-256. The format may change with any release."""
        size, body = _stated_size(http), http.stream()
        pieces = iter(lambda: from_thread.run(anext, body, b""), b"")
        try:
            await run_in_threadpool(inbox.receive, name, size, pieces)
        except SetupError as error:
            raise HTTPException(507, str(error)) from None

    return router


def _stated_size(http: Request) -> int:
    # A body in chunks could run on past the length that it states.
    if "content-length" not in http.headers or "transfer-encoding" in http.headers:
        raise HTTPException(411, "Send the blob with a Content-Length.")
    size = int(http.headers["content-length"])
    try:
        check_blob_size(size)
    except InputError as error:
        raise HTTPException(413, str(error)) from None
    return size
