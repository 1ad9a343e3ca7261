"""The endpoint's metrics, for Prometheus."""

import time
from collections import deque

from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram, generate_latest
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from oos_trainers.serving.batcher import Batcher
from oos_trainers.serving.served_model import Answers, ServedModel


class Monitor:
    def __init__(self, served: ServedModel, batcher: Batcher) -> None:
        self._served = served
        self._registry = registry = CollectorRegistry()
        self._requests = Counter(
            "oos_requests", "Requests.", ["route", "status"], registry=registry
        )
        self._latency = Histogram("oos_request_seconds", "Latency.", ["route"], registry=registry)
        self._texts = Counter("oos_texts", "Texts answered.", registry=registry)
        self._rejected = Counter("oos_rejected_texts", "Texts rejected.", registry=registry)
        self._recent: deque[bool] = deque(maxlen=1000)
        share = Gauge("oos_rejected_share", "Of the last 1,000 texts.", registry=registry)
        share.set_function(lambda: sum(self._recent) / max(len(self._recent), 1))
        waiting = Gauge("oos_waiting_texts", "Texts of unfinished requests.", registry=registry)
        waiting.set_function(lambda: batcher.waiting_texts)
        self._model = Gauge("oos_model_info", "The model.", ["name", "version"], registry=registry)

    def count(self, answers: Answers) -> None:
        rejected = [prediction.out_of_scope for prediction in answers.predictions]
        self._texts.inc(len(rejected))
        self._rejected.inc(sum(rejected))
        self._recent += rejected

    def exposition(self) -> bytes:
        identity, _ = self._served.current
        self._model.clear()
        self._model.labels(identity.name, identity.version or "").set(1)
        return generate_latest(self._registry)

    def middleware(self, app: ASGIApp) -> ASGIApp:
        async def timed(scope: Scope, receive: Receive, send: Send) -> None:
            started, status = time.perf_counter(), 500

            async def noting_status(message: Message) -> None:
                nonlocal status
                status = message.get("status", status)
                await send(message)

            try:
                await app(scope, receive, noting_status)
            finally:
                if scope["type"] == "http":
                    # Unknown paths share a label, or a scanner could make any number of series.
                    route = getattr(scope.get("route"), "path", "other")
                    self._requests.labels(route, status).inc()
                    self._latency.labels(route).observe(time.perf_counter() - started)

        return timed
