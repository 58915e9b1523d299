"""A loopback web server that plays any number of synthetic sites."""

import socket
import ssl
import threading
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from verification.fetcher import Fetcher

AGENT = "ShortlistTest/1.0"
NO_CERTIFICATES = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)  # loading the usual ones takes longer than a test


@dataclass
class Request:
    host: str
    path: str
    headers: dict


class Sites(ThreadingHTTPServer):
    """`pages` maps "host/path" to (status, headers, body), to a list of those to give in turn, or to
    a function that writes raw bytes. Anything else is answered by `otherwise(host, path)`."""

    request_queue_size = 64

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.pages = {}
        self.requests = []
        self.otherwise = lambda host, path: (404, {}, "Not found")

    @property
    def asked(self):
        return [request.host + request.path for request in self.requests]

    def fetcher(self, **options):
        origin = f"http://127.0.0.1:{self.server_port}"
        options.setdefault("tls", NO_CERTIFICATES)
        return Fetcher(user_agent=AGENT, origin=origin, connect=self.connect, **options)

    def connect(self, address, timeout):
        """Ignores the address, so that no bug in the fetcher can reach anything but this server."""
        return socket.create_connection(("127.0.0.1", self.server_port), timeout)


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        host = self.headers["Host"]
        self.server.requests.append(Request(host, self.path, {k.lower(): v for k, v in self.headers.items()}))
        reply = self.server.pages.get(host + self.path.partition("?")[0]) or self.server.otherwise(
            host, self.path
        )
        if isinstance(reply, list):
            reply = reply.pop(0)
        with suppress(OSError):  # the fetcher hangs up on replies that pass its limits
            if callable(reply):
                reply(self.wfile.write)
            else:
                self.send(*reply)

    def send(self, status, headers, body):
        body = body.encode() if isinstance(body, str) else body
        self.send_response(status)
        for name, value in headers.items() if isinstance(headers, dict) else headers:
            self.send_header(name, value)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *args):
        pass


@contextmanager
def serving(tls=None):
    with Sites() as server:
        if tls:
            server.socket = tls.wrap_socket(server.socket, server_side=True)
        threading.Thread(target=server.serve_forever, args=(0.005,), daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()


def redirect(location, headers=None):
    return 302, {"Location": location, **(headers or {})}, ""
