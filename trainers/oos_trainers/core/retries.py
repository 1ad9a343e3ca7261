"""The one policy for calls to outside services: S3, the Hub, MLflow and a Ray cluster.

An outage is retried, and then raises `OutageError`. A refusal raises `InputError` at once.
"""

import logging
import time
from collections.abc import Callable, Iterator
from typing import Final, TypeVar

from oos_trainers.errors import InputError, OutageError, first_line

T = TypeVar("T")

BRIEFLY: Final = 6.0
"""The seconds for which a call is retried when no finished work depends on it."""
LONGEST_PAUSE: Final = 15.0
_NETWORK_ERRORS: Final = {
    "ConnectionError",  # Python's, and those of requests and botocore.
    "TimeoutError",
    "Timeout",
    "ChunkedEncodingError",
    "ClientConnectionError",  # aiohttp's.
    "TransportError",  # httpx's.
    "HTTPClientError",  # botocore's.
}
"""They are known by name, because importing every client library would take seconds."""

logger = logging.getLogger(__name__)


def retrying(action: Callable[[], T], seconds: float | None = None) -> T:
    """Call `action` again after each outage, with growing pauses. Its last error is raised."""
    deadline, pause = time.monotonic() + (seconds or BRIEFLY), 0.5
    while True:
        try:
            return action()
        except Exception as error:
            if not is_outage(error) or time.monotonic() + pause > deadline:
                raise
            logger.info("Trying again in %g s: %s", pause, first_line(error))
        time.sleep(pause)
        pause = min(2 * pause, LONGEST_PAUSE)


def explained(error: BaseException, message: str) -> InputError | OutageError:
    return OutageError(message) if is_outage(error) else InputError(message)


def is_outage(error: BaseException) -> bool:
    """Judge by the HTTP status that caused the error or, if there was none, by its type."""
    causes = list(_causes(error))
    status = next(filter(None, map(_http_status, causes)), None)
    if status is None:
        names = {kind.__name__ for cause in causes for kind in type(cause).__mro__}
        if names & {"SSLError", "SSLCertVerificationError", "OfflineModeIsEnabled"}:
            return False
        if names & {*_NETWORK_ERRORS, OutageError.__name__}:
            return True
        # MLflow gives every error a status, which is 500 where it knows no better.
        status = getattr(error, "get_http_status_code", int)()
    return status in (408, 429) or status >= 500


def _causes(error: BaseException | None) -> Iterator[BaseException]:
    while error is not None:
        yield error
        error = error.__cause__ or error.__context__


def _http_status(error: BaseException) -> int | None:
    response = getattr(error, "response", None)
    if isinstance(response, dict):  # botocore's.
        status = response.get("ResponseMetadata", {}).get("HTTPStatusCode")
    else:
        status = getattr(response, "status_code", None) or getattr(error, "status", None)
    return status if isinstance(status, int) and status >= 400 else None
