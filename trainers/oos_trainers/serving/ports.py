"""Binds a port early, so that a busy port is reported before any slow work."""

import socket

from oos_trainers.errors import InputError


def listening(host: str, port: int) -> socket.socket:
    """Return a listening socket. Port 0 picks any free port."""
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        server = socket.create_server((host, port), family=family, backlog=2048)
        # asyncio turns Nagle's algorithm off only on its own sockets. With it on, every reply on a
        # kept-alive connection waits 40 ms. Accepted connections inherit this setting.
        server.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        return server
    except OSError as error:
        raise InputError(
            f"Cannot listen on {host}:{port} ({error}). Choose another --port."
        ) from None
