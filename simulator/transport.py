"""A loopback HTTP server with one blocking thread per connection, so that waiting uses no CPU."""

import socket
import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler
from socketserver import ThreadingTCPServer
from typing import Any

from simulator.wire.base import Response

ADDRESS = "127.0.0.1"


@dataclass(frozen=True)
class Incoming:
    method: str
    target: str  # the path and query
    headers: dict[str, str]  # names in lower case
    body: bytes
    connection: socket.socket

    def hang(self) -> None:
        """Waits until the client gives up or the server stops."""
        with suppress(OSError):
            while self.connection.recv(4096):
                pass


class Listener(ThreadingTCPServer):
    """Serves from a background thread. When `respond` returns None, the connection closes with no reply."""

    allow_reuse_address = True
    daemon_threads = True
    request_queue_size = 1024  # the default of 5 makes a burst of clients wait a second to connect

    def __init__(self, port: int, respond: Callable[[Incoming], Response | None]) -> None:
        super().__init__((ADDRESS, port), Handler)
        self.respond = respond
        self.port: int = self.socket.getsockname()[1]
        self.stopping = threading.Event()
        self._connections: set[socket.socket] = set()
        self._thread = threading.Thread(target=self._accept, name="simulator", daemon=True)
        self._thread.start()

    def stop(self) -> None:
        self.stopping.set()
        with suppress(OSError):  # wakes the accepting thread, unless a client just has
            socket.create_connection((ADDRESS, self.port), timeout=1).close()
        self._thread.join()
        self.server_close()
        for connection in self._connections.copy():
            with suppress(OSError):
                connection.shutdown(socket.SHUT_RDWR)

    def _accept(self) -> None:
        while not self.stopping.is_set():
            self.handle_request()

    def process_request(self, request: Any, client_address: Any) -> None:
        self._connections.add(request)
        super().process_request(request, client_address)

    def close_request(self, request: Any) -> None:
        self._connections.discard(request)
        super().close_request(request)

    def handle_error(self, request: Any, client_address: Any) -> None:
        if not isinstance(sys.exception(), ConnectionError):
            super().handle_error(request, client_address)


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    server: Listener

    def serve(self) -> None:
        headers = {name.lower(): value for name, value in self.headers.items()}
        length = headers.get("content-length", "0")
        if not length.isdecimal() or "transfer-encoding" in headers:
            self.send_error(411)
            return
        body = self.rfile.read(int(length))
        response = None
        if len(body) == int(length):  # otherwise the client disconnected while sending
            response = self.server.respond(Incoming(self.command, self.path, headers, body, self.connection))
        if response is None:
            self.close_connection = True
            return
        self.send_response_only(response.status)
        for name, value in {**response.headers, "Content-Length": str(len(response.body))}.items():
            self.send_header(name, value)
        self.end_headers()
        if self.command != "HEAD":
            self.wfile.write(response.body)

    do_GET = do_HEAD = do_POST = serve

    def log_message(self, format: str, *args: Any) -> None:
        """Stays silent: the simulator shares a terminal with the program under test."""
