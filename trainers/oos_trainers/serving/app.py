"""The endpoint's routes."""

import asyncio
import secrets
from collections.abc import AsyncIterator, Coroutine
from concurrent.futures import ThreadPoolExecutor
from contextlib import asynccontextmanager, nullcontext
from dataclasses import dataclass, replace
from functools import partial
from typing import Annotated, Any, Final, TypeAlias

from fastapi import Depends, FastAPI, HTTPException, Request, Response, status
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from fastapi.security import HTTPAuthorizationCredentials, HTTPBearer
from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4
from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, PositiveInt
from starlette.middleware.body_limit import RequestBodyLimitMiddleware

from oos_trainers.core.text import well_formed
from oos_trainers.errors import InputError
from oos_trainers.serving.batcher import MAX_WAITING_TEXTS, Batcher, OverloadedError
from oos_trainers.serving.monitoring import Monitor
from oos_trainers.serving.rasa import RANKING_LENGTH, ParseResult, button_payload, parse_result
from oos_trainers.serving.served_model import Answers, ModelIdentity, ServedModel
from oos_trainers.serving.traffic_log import TrafficLog
from oos_trainers.teaching.second_opinion import Asker

MAX_TEXTS: Final = 1000
MAX_CHARACTERS: Final = 100_000
MAX_BYTES: Final = 4 * 2**20
CLIENT_LEFT: Final = 499

_WELL_FORMED: Final = BeforeValidator(lambda v: well_formed(v) if isinstance(v, str) else v)
Text: TypeAlias = Annotated[str, Field(max_length=MAX_CHARACTERS), _WELL_FORMED]
Id: TypeAlias = Annotated[str, Field(max_length=200), _WELL_FORMED] | int
Bearer: TypeAlias = Annotated[
    HTTPAuthorizationCredentials | None, Depends(HTTPBearer(auto_error=False))
]


class _Body(BaseModel):
    model_config = ConfigDict(extra="allow")

    @property
    def ignored_fields(self) -> list[str]:
        return [well_formed(name) for name in self.model_extra or ()]


class PredictRequest(_Body):
    texts: Annotated[list[Text], Field(max_length=MAX_TEXTS)]
    top_k: PositiveInt | None = None
    explain: bool = False
    only: Annotated[list[Text], Field(min_length=1, max_length=MAX_TEXTS)] | None = None
    id: Id | list[Id] | None = None
    """It goes to the log: one for the request, or one for each text."""


class ParseRequest(_Body):
    text: Text
    message_id: Text | None = None
    token: Text | None = None


@dataclass(frozen=True)
class PredictResponse(Answers):
    ignored_fields: list[str]
    """The fields of the request that mean nothing here."""


class Health(BaseModel):
    status: str
    model: ModelIdentity


def make_app(
    served: ServedModel,
    token: str | None,
    log: TrafficLog | None = None,
    may_explain: bool = False,
    asker: Asker | None = None,
) -> FastAPI:
    """An explanation shows learnt texts, which may be other users' messages."""

    @asynccontextmanager
    async def lifespan(app: FastAPI) -> AsyncIterator[None]:
        with log.uploading() if log else nullcontext():
            yield

    # FastAPI's docs pages are off, because they load their scripts from the internet.
    app = FastAPI(title="oos-search", docs_url=None, redoc_url=None, lifespan=lifespan)
    batcher, waiting = Batcher(served), ThreadPoolExecutor(MAX_TEXTS)
    monitor = Monitor(served, batcher)
    app.add_middleware(RequestBodyLimitMiddleware, max_body_size=MAX_BYTES)
    app.add_middleware(monitor.middleware)

    def check_token(*given: str | None) -> None:
        encoded = (well_formed(each).encode() for each in given if each)
        if token and not any(secrets.compare_digest(each, token.encode()) for each in encoded):
            headers = {"WWW-Authenticate": "Bearer"}
            raise HTTPException(status.HTTP_401_UNAUTHORIZED, "The token is wrong.", headers)

    async def check_bearer(bearer: Bearer) -> None:
        check_token(bearer.credentials if bearer else None)

    async def answer(
        request: Request, texts: list[str], id: Id | list[Id] | None, **options: Any
    ) -> Answers:
        ids = id if isinstance(id, list) else [id] * len(texts)
        if len(ids) != len(texts):
            raise InputError("Give one id, or one for each text.")
        model, top_k = served.current[1], options.pop("top_k")
        answers = await _unless_abandoned(
            request, batcher.answer(texts, top_k=None if asker else top_k, **options)
        )
        if asker:  # It waits on a thread of its own, so that it holds up no other request.
            revise = partial(
                asker.revised, model, answers.predictions, top_k, asker.teacher.timeout
            )
            predictions = await asyncio.get_running_loop().run_in_executor(waiting, revise)
            answers = replace(answers, predictions=predictions)
        monitor.count(answers)
        if log:
            log.append(answers, ids)
        return answers

    @app.post("/predict", dependencies=[Depends(check_bearer)] if token else [])
    async def predict(body: PredictRequest, request: Request) -> PredictResponse:
        """A prediction for each text, in order."""
        explain = body.explain and may_explain
        answers = await answer(
            request, body.texts, body.id, top_k=body.top_k, explain=explain, only=body.only
        )
        refused = ["explain"] if body.explain and not may_explain else []
        return PredictResponse(answers.model, answers.predictions, body.ignored_fields + refused)

    @app.post("/model/parse")
    async def parse(body: ParseRequest, request: Request, bearer: Bearer) -> ParseResult:
        """One text's intent, in Rasa's format."""
        # Rasa's specification puts the token in the query, and its own client puts it in the body.
        check_token(
            body.token, request.query_params.get("token"), bearer.credentials if bearer else None
        )
        if not (result := button_payload(body.text)):
            answers = await answer(request, [body.text], body.message_id, top_k=RANKING_LENGTH)
            result = parse_result(answers.predictions[0])
        result.ignored_fields = body.ignored_fields
        return result

    @app.get("/health")
    async def health() -> Health:
        return Health(status="ok", model=served.current[0])

    @app.get("/metrics")
    async def metrics() -> Response:
        return Response(monitor.exposition(), media_type=CONTENT_TYPE_PLAIN_0_0_4)

    @app.exception_handler(OverloadedError)
    async def overloaded(request: Request, error: OverloadedError) -> JSONResponse:
        detail = {"detail": f"Over {MAX_WAITING_TEXTS:,} texts would be waiting. Try again."}
        return JSONResponse(detail, status.HTTP_503_SERVICE_UNAVAILABLE, {"Retry-After": "1"})

    @app.exception_handler(InputError)
    async def explain_refusal(request: Request, error: InputError) -> JSONResponse:
        return JSONResponse({"detail": str(error)}, status.HTTP_422_UNPROCESSABLE_CONTENT)

    @app.exception_handler(RequestValidationError)
    async def refuse(request: Request, error: RequestValidationError) -> JSONResponse:
        # FastAPI's default response echoes the input, which may be huge or invalid Unicode.
        details = [
            {key: detail[key] for key in ("loc", "msg", "type")} for detail in error.errors()
        ]
        return JSONResponse({"detail": details[:10]}, status.HTTP_422_UNPROCESSABLE_CONTENT)

    return app


async def _unless_abandoned(request: Request, work: Coroutine[Any, Any, Answers]) -> Answers:
    """The body has been read, so the next message from the client can only be that it has left."""
    answering, leaving = asyncio.create_task(work), asyncio.ensure_future(request.receive())
    try:
        await asyncio.wait([answering, leaving], return_when=asyncio.FIRST_COMPLETED)
        if not answering.done():
            raise HTTPException(CLIENT_LEFT, "The client left.")
        return answering.result()
    finally:
        answering.cancel()
        leaving.cancel()
