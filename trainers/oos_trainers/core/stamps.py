"""Names for files and folders that are made again and again."""

import secrets
from datetime import UTC, datetime


def unique_stamp() -> str:
    """A name that sorts by time, and that two processes are unlikely to share."""
    return f"{datetime.now(UTC):%Y%m%d-%H%M%S}-{secrets.token_hex(2)}"
