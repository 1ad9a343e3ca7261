"""Runs the endpoint until it is interrupted."""

from collections.abc import Callable
from contextlib import suppress
from typing import Final

import uvicorn

from oos_trainers.core.background import repeating
from oos_trainers.serving.app import make_app
from oos_trainers.serving.options import ServerOptions, listening
from oos_trainers.serving.served_model import ServedModel
from oos_trainers.serving.traffic_log import TrafficLog
from oos_trainers.teaching.second_opinion import Asker
from oos_trainers.teaching.teacher import Teacher

POLL_SECONDS: Final = 2
TEACHER_SECONDS: Final = 5


def _asker(options: ServerOptions) -> Asker | None:
    if not options.teacher:
        return None
    timeout = options.teacher_timeout or TEACHER_SECONDS
    teacher = Teacher(options.teacher, options.teacher_url, options.teacher_max_calls, timeout)
    return Asker(teacher, options.ask_share)


def serve(
    open_model: Callable[[], ServedModel], options: ServerOptions, ready: Callable[[str], None]
) -> None:
    """Requests in progress are finished before it returns."""
    host = options.host
    with listening(host, options.port) as socket:
        served, log = open_model(), TrafficLog(options.log) if options.log else None
        app = make_app(served, options.token, log, options.explain, _asker(options))
        server = uvicorn.Server(uvicorn.Config(app, log_level="warning", access_log=False))
        ready(f"http://{f'[{host}]' if ':' in host else host}:{socket.getsockname()[1]}")
        with repeating(served.refresh, POLL_SECONDS), suppress(KeyboardInterrupt):
            server.run([socket])
