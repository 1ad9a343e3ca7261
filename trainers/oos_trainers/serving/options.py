"""The options of a server, from either of its command lines."""

import os
import socket
from dataclasses import dataclass
from typing import Final

from oos_trainers.errors import InputError

TOKEN_VARIABLE: Final = "OOS_SEARCH_TOKEN"


@dataclass(frozen=True)
class ServerOptions:
    host: str
    port: int
    token: str | None
    log: str | None
    threads: int | None
    explain: bool = False
    teacher: str | None = None
    teacher_url: str | None = None
    teacher_max_calls: int | None = None
    teacher_timeout: float | None = None
    ask_share: float | None = None

    def apply(self) -> None:
        """Check the token, and set the threads. Call it before NumPy is imported."""
        if not self.token and "" in (self.token, os.environ.get(TOKEN_VARIABLE)):
            raise InputError("The token is empty. Give one, or unset it to serve without.")
        if os.name == "nt" and self.log and "://" not in self.log:
            raise InputError("On Windows, --log cannot keep a file private. Give it an s3:// URL.")
        if self.threads:
            names = "OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "RAYON_NUM_THREADS"
            os.environ.update(dict.fromkeys(names, str(self.threads)))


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
