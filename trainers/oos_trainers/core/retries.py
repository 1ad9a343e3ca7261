"""The one policy for calls to outside services: S3, the Hub, MLflow and a Ray cluster.

An outage is retried, and then raises `OutageError`. A refusal raises `InputError` at once.
Each caller knows its client library's errors, and so says which of them are outages.
"""

import logging
import ssl
import time
from collections.abc import Callable, Iterator
from typing import Final, TypeVar

from oos_trainers.errors import InputError, OutageError, first_line

T = TypeVar("T")

BRIEFLY: Final = 6.0
"""The seconds for which a call is retried when no finished work depends on it."""
LONGEST_PAUSE: Final = 15.0

logger = logging.getLogger(__name__)


def retrying(
    action: Callable[[], T], is_outage: Callable[[Exception], bool], seconds: float | None = None
) -> T:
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


def is_transient(error: Exception, *network_errors: type[Exception], status: int = 0) -> bool:
    """Judge by the HTTP reply that caused the error, else by its causes' types, else by `status`.

    `network_errors` are what the client raises for a lost connection or a timeout.
    """
    if isinstance(error, InputError | OutageError):  # Another service's caller has judged it.
        return isinstance(error, OutageError)
    causes = list(_causes(error))
    if replied := next(filter(None, map(_http_status, causes)), None):
        status = replied
    elif any(isinstance(cause, ssl.SSLError) for cause in causes):
        return False
    elif any(isinstance(c, (ConnectionError, TimeoutError, *network_errors)) for c in causes):
        return True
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
