"""The routes, and the server that runs them."""

import secrets
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, suppress
from importlib.metadata import version
from typing import Annotated, Final

import uvicorn
from fastapi import Depends, FastAPI, HTTPException, Request, status
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from fastapi.security import HTTPAuthorizationCredentials, HTTPBearer
from pydantic import BaseModel, Field
from starlette.middleware.body_limit import RequestBodyLimitMiddleware

from oos_search.process.background import repeating
from oos_search.process.ports import listening
from oos_search.registry.catalogue import ModelCatalogue
from oos_search.serving.served_model import Identity, PredictResponse, ServedModel
from oos_search.serving.traffic_log import UPLOAD_SECONDS, TrafficLog

MAX_TEXTS: Final = 1000
MAX_CHARACTERS: Final = 100_000
MAX_BYTES: Final = 4 * 2**20
POLL_SECONDS: Final = 2


class PredictRequest(BaseModel):
    texts: Annotated[
        list[Annotated[str, Field(max_length=MAX_CHARACTERS)]], Field(max_length=MAX_TEXTS)
    ]


class Health(BaseModel):
    status: str
    model: Identity


def serve(
    reference: str,
    models: ModelCatalogue,
    host: str,
    port: int,
    token: str | None,
    ready: Callable[[str], None],
    log: TrafficLog | None = None,
) -> None:
    """Serve until interrupted. Requests in progress are finished first."""
    with listening(host, port) as socket:
        served = ServedModel(reference, models)
        server = uvicorn.Server(uvicorn.Config(make_app(served, token, log), log_level="warning"))
        ready(f"http://{f'[{host}]' if ':' in host else host}:{socket.getsockname()[1]}")
        with repeating(served.follow_alias, POLL_SECONDS), suppress(KeyboardInterrupt):
            server.run([socket])


def make_app(served: ServedModel, token: str | None, log: TrafficLog | None = None) -> FastAPI:
    @asynccontextmanager
    async def uploading(app: FastAPI) -> AsyncIterator[None]:
        upload = log.upload if log else lambda: None
        with repeating(upload, UPLOAD_SECONDS):
            yield
        upload()

    # FastAPI's docs pages are off, because they load their scripts from the internet.
    app = FastAPI(
        title="oos-search",
        version=version("oos-search"),
        docs_url=None,
        redoc_url=None,
        lifespan=uploading,
    )
    app.add_middleware(RequestBodyLimitMiddleware, max_body_size=MAX_BYTES)

    @app.post("/predict", dependencies=[Depends(_token_check(token))] if token else [])
    def predict(body: PredictRequest) -> PredictResponse:
        """A prediction for each text, in order."""
        response = served.answer(body.texts)
        if log:
            log.append(response)
        return response

    @app.get("/health")
    async def health() -> Health:
        return Health(status="ok", model=served.identity)

    @app.exception_handler(RequestValidationError)
    async def refuse(request: Request, error: RequestValidationError) -> JSONResponse:
        # FastAPI's default response echoes the input, which may be huge or invalid Unicode.
        details = [
            {key: detail[key] for key in ("loc", "msg", "type")} for detail in error.errors()
        ]
        return JSONResponse({"detail": details[:10]}, status.HTTP_422_UNPROCESSABLE_CONTENT)

    return app


def _token_check(token: str) -> Callable[[HTTPAuthorizationCredentials], None]:
    def check(given: Annotated[HTTPAuthorizationCredentials, Depends(HTTPBearer())]) -> None:
        if not secrets.compare_digest(given.credentials.encode(), token.encode()):
            headers = {"WWW-Authenticate": "Bearer"}
            raise HTTPException(status.HTTP_401_UNAUTHORIZED, "The token is wrong.", headers)

    return check
