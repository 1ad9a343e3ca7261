"""A port, taken before anything slow is done."""

import socket

from oos_trainers.errors import InputError


def listening(host: str, port: int) -> socket.socket:
    """Port 0 means any that is free."""
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        return socket.create_server((host, port), family=family)
    except OSError as error:
        raise InputError(
            f"Cannot listen on {host}:{port} ({error}). Choose another --port."
        ) from None
