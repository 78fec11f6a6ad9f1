"""A small HTTP server on loopback that can also misbehave."""

import socket
import struct
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any, Literal, Self
from urllib.parse import parse_qsl, unquote, urlsplit

from msgspec import json

LONGEST_HANG = 120


@dataclass
class Visit:
    target: str
    path: str
    query: dict[str, str]
    headers: dict[str, str]
    at: float = field(default_factory=time.monotonic)


@dataclass
class Reply:
    body: bytes = b""
    status: int = 200
    headers: dict[str, str] = field(
        default_factory=lambda: {"Content-Type": "text/html; charset=utf-8"}
    )
    fault: Literal["reset", "cut", "hang"] | None = None

    @classmethod
    def of_json(cls, data: Any, status: int = 200, **headers: str) -> Self:
        named = {name.replace("_", "-"): value for name, value in headers.items()}
        return cls(json.encode(data), status, {"Content-Type": "application/json", **named})


class Server(ThreadingHTTPServer):
    """Serves while in a `with` block, and keeps a list of its visits."""

    request_queue_size = 128

    def __init__(self, answer: Callable[[Visit], Reply]) -> None:
        super().__init__(("127.0.0.1", 0), _Handler)
        self.answer = answer
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.visits: list[Visit] = []
        self.closing = threading.Event()

    def __enter__(self) -> Self:
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()
        return self

    def __exit__(self, *_: object) -> None:
        self.closing.set()
        self.shutdown()
        self.server_close()


class _Handler(BaseHTTPRequestHandler):
    server: Server
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def handle(self) -> None:
        with suppress(OSError):
            super().handle()

    def do_GET(self) -> None:
        url = urlsplit(self.path)
        visit = Visit(self.path, unquote(url.path), dict(parse_qsl(url.query)), dict(self.headers))
        self.server.visits.append(visit)
        reply = self.server.answer(visit)
        self.close_connection = self.close_connection or bool(reply.fault)
        if reply.fault == "hang":
            self.server.closing.wait(LONGEST_HANG)
        elif reply.fault == "reset":
            self.connection.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
            self.connection.close()
        else:
            self.send_response(reply.status)
            for name, value in {**reply.headers, "Content-Length": str(len(reply.body))}.items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(reply.body[: len(reply.body) // 2] if reply.fault else reply.body)

    def log_message(self, format: str, *args: Any) -> None:
        """Visits are kept in a list instead."""
