"""Binds a port early, so that a busy port is reported before any slow work."""

import socket

from oos_trainers.errors import InputError


def listening(host: str, port: int) -> socket.socket:
    """Return a listening socket. Port 0 picks any free port."""
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        return socket.create_server((host, port), family=family)
    except OSError as error:
        raise InputError(
            f"Cannot listen on {host}:{port} ({error}). Choose another --port."
        ) from None
