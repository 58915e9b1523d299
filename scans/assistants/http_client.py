"""The HTTP client that every SDK is given, and the step from its response or error to our own types."""

import threading
import time
from concurrent.futures import Future
from typing import Any

import httpx2

from .base import AskError, Fault, date_header
from .cleaning import decode
from .faults import http_error
from .reply_json import Json

MAX_REPLY_BYTES = 8 * 1024 * 1024
CONNECT_TIMEOUT = 15.0
CHECK_TIMEOUT = 20.0
FETCH_TIMEOUT = 60.0  # for a look at a vendor's queue

# The SDKs add headers from the environment (organizations, tokens, *_CUSTOM_HEADERS). Only these pass.
_ALLOWED_HEADERS = ("accept", "content-type", "user-agent", "anthropic-version", "api-revision")
_NEVER_CONNECTED = (httpx2.ConnectError, httpx2.ConnectTimeout, httpx2.ProxyError)


class ReplyTooLargeError(httpx2.RequestError):
    pass


class LimitedClient(httpx2.Client):
    """Adds what no SDK offers: a total deadline, a size limit, no redirects, and no key but ours.

    The `timeout` of an SDK call becomes the limit for the whole request, not for each read.
    """

    def __init__(self, auth_headers: dict[str, str]) -> None:
        super().__init__(
            limits=httpx2.Limits(max_connections=None, max_keepalive_connections=64),
            # A proxy named in the environment cannot reach a server on this machine.
            mounts={"all://localhost": None, "all://127.0.0.1": None, "all://[::1]": None},
        )
        self._auth_headers = auth_headers

    def send(self, request: httpx2.Request, **options: Any) -> httpx2.Response:
        deadline = _Deadline(request.extensions["timeout"]["read"])
        response: Future[httpx2.Response] = Future()

        def download() -> None:
            try:
                response.set_result(self._download(request, deadline))
            except Exception as error:
                response.set_exception(error)

        # Socket timeouts restart with every byte and don't cover DNS, so we wait on a thread instead.
        threading.Thread(target=download, daemon=True).start()
        try:
            received = response.result(deadline.seconds_left)
        except TimeoutError:
            raise deadline.error() from None
        date_header.set(received.headers.get("date", ""))
        return received

    def _download(self, request: httpx2.Request, deadline: "_Deadline") -> httpx2.Response:
        headers = {name: request.headers[name] for name in _ALLOWED_HEADERS if name in request.headers}
        left = max(deadline.seconds_left, 0.001)
        timeout = httpx2.Timeout(left, connect=min(left, CONNECT_TIMEOUT))
        outgoing = httpx2.Request(
            request.method,
            request.url,
            headers={**headers, "accept-encoding": "gzip", **self._auth_headers},
            content=request.read(),
            extensions={"timeout": timeout.as_dict(), "trace": deadline.trace},
        )
        response = super().send(outgoing, stream=True, follow_redirects=False)
        content = bytearray()
        try:
            for chunk in response.iter_bytes():
                content += chunk
                if len(content) > MAX_REPLY_BYTES:
                    raise ReplyTooLargeError(f"The reply is larger than {MAX_REPLY_BYTES // 2**20} MiB.")
                deadline.check()
        finally:
            response.close()
        received = response.headers.copy()
        received.pop("content-encoding", None)  # the content is already decompressed
        return httpx2.Response(
            response.status_code, headers=received, content=bytes(content), request=request
        )


class _Deadline:
    """The time limit of one request. It notes whether the request went out, and so may be billed."""

    def __init__(self, seconds: float) -> None:
        self._ends_at = time.monotonic() + seconds
        self._sent = False
        self._lock = threading.RLock()

    @property
    def seconds_left(self) -> float:
        return self._ends_at - time.monotonic()

    def check(self) -> None:
        if self.seconds_left <= 0:
            raise self.error()

    def error(self) -> httpx2.TimeoutException:
        with self._lock:
            return httpx2.ReadTimeout("timed out") if self._sent else httpx2.ConnectTimeout("timed out")

    def trace(self, event: str, details: dict[str, Any]) -> None:
        """Follow httpx2's trace events, so that a connection that opens too late sends nothing."""
        if event.endswith("send_request_headers.started") and details["request"].method != b"CONNECT":
            with self._lock:
                self.check()
                self._sent = True


def read_json(response: httpx2.Response, key: str) -> Json:
    """Return a successful response's JSON object, without the key. Raises AskError for any other response."""
    body = decode(response.content, key)
    if not response.is_success or not isinstance(body, dict):
        raise http_error(response.status_code, response.headers, body)
    return body


def connection_error(cause: BaseException | None, base_url: str) -> AskError:
    """Return the AskError for the httpx2 exception behind an SDK's connection error."""
    host = httpx2.URL(base_url).host
    reason = str(cause) or type(cause).__name__
    if isinstance(cause, _NEVER_CONNECTED):
        return AskError(Fault.NETWORK, f"Could not connect to {host}: {reason}", sent=False)
    if isinstance(cause, httpx2.TimeoutException):
        return AskError(Fault.TIMEOUT, "No complete reply came within the time limit.")
    if isinstance(cause, ReplyTooLargeError):
        return AskError(Fault.UNREADABLE, reason)
    if isinstance(cause, httpx2.DecodingError):
        return AskError(Fault.UNREADABLE, "The reply could not be decompressed.")
    return AskError(Fault.NETWORK, f"The connection to {host} failed: {reason}")
