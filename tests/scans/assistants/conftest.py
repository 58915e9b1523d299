import json
import threading
from contextlib import suppress
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from scans.assistants import AskError, Credentials, Request, Turn, ask, check_model

from .bodies import KEY, LOGIN, MODEL, QUESTION


@dataclass
class Received:
    method: str
    path: str
    headers: dict
    body: object
    content: bytes


class Handler(BaseHTTPRequestHandler):
    def handle_one(self):
        content = self.rfile.read(int(self.headers.get("content-length", 0)))
        headers = {name.lower(): value for name, value in self.headers.items()}
        self.server.received.append(
            Received(self.command, self.path, headers, json.loads(content or "null"), content)
        )
        script = self.server.script
        with suppress(ConnectionError):
            (script.pop(0) if len(script) > 1 else script[0])(self)

    do_GET = do_POST = handle_one

    def log_message(self, *args):
        pass


class Vendor(ThreadingHTTPServer):
    """A loopback server that plays its script in order, then repeats the last step."""

    request_queue_size = 128

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.script, self.received = [], []

    def reply(self, body, status=200, headers=None):
        content = body if isinstance(body, bytes) else json.dumps(body).encode()

        def send(handler):
            handler.send_response(status)
            usual = {"Content-Type": "application/json", "Content-Length": len(content)}
            for name, value in (usual | (headers or {})).items():
                handler.send_header(name, value)
            handler.end_headers()
            handler.wfile.write(content)

        self.script.append(send)
        return self

    def credentials(self, provider, key=None):
        usual = LOGIN if provider.startswith("dataforseo") else KEY
        url = f"{self.url}/v1" if provider.startswith("openai") else self.url
        return Credentials(usual if key is None else key, url)

    def ask(self, provider, key=None, **options):
        request = Request(**{"model": MODEL, "turns": (Turn("user", QUESTION),), "timeout": 30} | options)
        return ask(provider, self.credentials(provider, key), request)

    def error(self, provider, **options):
        with pytest.raises(AskError) as caught:
            self.ask(provider, **options)
        return caught.value

    def check(self, provider, model=MODEL):
        return check_model(provider, self.credentials(provider), model)


def serve():
    with Vendor() as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture(scope="session")
def running_vendor(gemini_models_built_once):
    # One address for most tests, so that each SDK's client is built once.
    yield from serve()


@pytest.fixture
def own_vendor():
    """For calls that are given up, whose requests could otherwise arrive during the next test."""
    yield from serve()


@pytest.fixture
def vendor(running_vendor):
    running_vendor.script, running_vendor.received = [], []
    return running_vendor
