"""The HTTP client under every SDK: one attempt, a deadline, a size limit and only the caller's key."""

import threading
import time
from collections.abc import Callable
from contextvars import ContextVar
from dataclasses import dataclass
from typing import Any

import httpx2

from .base import AskError, Fault
from .cleaning import decode
from .faults import http_error
from .reply_json import Json

MAX_REPLY_BYTES = 8 * 1024 * 1024
CONNECT_TIMEOUT = 15.0
CHECK_TIMEOUT = 20.0

# The SDKs add headers from the environment (organizations, tokens, *_CUSTOM_HEADERS). Only these pass.
_SDK_HEADERS = ("accept", "content-type", "user-agent", "anthropic-version")


@dataclass
class _Exchange:
    deadline: float
    started: bool = False
    sent: bool = False
    outcome: httpx2.Response | AskError | None = None

    def trace(self, event: str, details: dict[str, Any]) -> None:
        if event.endswith("send_request_headers.started") and details["request"].method != b"CONNECT":
            self.sent = True
            if time.monotonic() >= self.deadline:
                raise _timed_out()


_exchange: ContextVar[_Exchange] = ContextVar("exchange")


class Wire(httpx2.Client):
    """Give it to an SDK as its HTTP client, and make each SDK call through `fetch`."""

    def __init__(self, key: str, auth_headers: dict[str, str]) -> None:
        super().__init__(
            limits=httpx2.Limits(max_connections=None, max_keepalive_connections=64),
            # A proxy named in the environment cannot reach a server on this machine.
            mounts={"all://localhost": None, "all://127.0.0.1": None, "all://[::1]": None},
        )
        self._key = key
        self._auth_headers = auth_headers

    def fetch(self, sdk_call: Callable[[], object], timeout: float) -> Json:
        """The JSON object that the server sent in reply to an SDK call.

        It is taken from the wire, since each SDK has its own exceptions and its own way with a bad body.
        """
        exchange = _Exchange(time.monotonic() + timeout)
        token = _exchange.set(exchange)
        try:
            sdk_call()
        except Exception:
            if exchange.outcome is None:
                raise
        finally:
            _exchange.reset(token)
        response = exchange.outcome
        if not isinstance(response, httpx2.Response):
            raise response or AskError(Fault.BAD_REQUEST, "The SDK sent nothing.")
        body = decode(response.content, self._key)
        if not response.is_success or not isinstance(body, dict):
            raise http_error(response.status_code, response.headers, body)
        return body

    def send(self, request: httpx2.Request, **options: Any) -> httpx2.Response:
        exchange = _exchange.get()
        if exchange.started:
            raise AskError(Fault.BAD_REQUEST, "The SDK tried a second request.")
        exchange.started = True
        request.extensions["trace"] = exchange.trace
        exchange.outcome = self._by_deadline(request, exchange.deadline)
        if isinstance(exchange.outcome, AskError):
            exchange.outcome.sent = exchange.sent
            raise exchange.outcome
        return exchange.outcome

    def _by_deadline(self, request: httpx2.Request, deadline: float) -> httpx2.Response | AskError:
        # Socket time-outs restart with every byte and miss name look-ups, so the wait is on a thread.
        outcomes: list[httpx2.Response | AskError] = []
        if deadline > time.monotonic():
            thread = threading.Thread(
                target=lambda: outcomes.append(self._attempt(request, deadline)), daemon=True
            )
            thread.start()
            thread.join(deadline - time.monotonic())
        return outcomes[0] if outcomes else _timed_out()

    def _attempt(self, request: httpx2.Request, deadline: float) -> httpx2.Response | AskError:
        try:
            response = super().send(self._outgoing(request, deadline), stream=True, follow_redirects=False)
            try:
                content = _read(response, deadline)
            finally:
                response.close()
        except AskError as error:
            return error
        except httpx2.ConnectTimeout:
            return AskError(Fault.NETWORK, f"No connection to {request.url.host}: it did not respond.")
        except httpx2.TimeoutException:
            return _timed_out()
        except httpx2.DecodingError:
            return AskError(Fault.UNREADABLE, "The reply could not be decompressed.")
        except Exception as error:
            cause = str(error) or type(error).__name__
            return AskError(Fault.NETWORK, f"The connection to {request.url.host} failed: {cause}")
        headers = response.headers.copy()
        headers.pop("content-encoding", None)  # already undone
        return httpx2.Response(response.status_code, headers=headers, content=content, request=request)

    def _outgoing(self, request: httpx2.Request, deadline: float) -> httpx2.Request:
        headers = {name: request.headers[name] for name in _SDK_HEADERS if name in request.headers}
        left = max(deadline - time.monotonic(), 0.001)
        return httpx2.Request(
            request.method,
            request.url,
            headers={**headers, "accept-encoding": "gzip", **self._auth_headers},
            content=request.read(),
            extensions={
                "timeout": httpx2.Timeout(left, connect=min(left, CONNECT_TIMEOUT)).as_dict(),
                "trace": request.extensions["trace"],
            },
        )


def _read(response: httpx2.Response, deadline: float) -> bytes:
    content = bytearray()
    for chunk in response.iter_bytes():
        content += chunk
        if len(content) > MAX_REPLY_BYTES:
            raise AskError(Fault.UNREADABLE, f"The reply is larger than {MAX_REPLY_BYTES // 2**20} MiB.")
        if time.monotonic() > deadline:
            raise _timed_out()
    return bytes(content)


def _timed_out() -> AskError:
    return AskError(Fault.TIMEOUT, "No complete reply came within the time limit.")
