"""One request on one connection, within limits of time and size.

httpx's own client limits each read but not their sum, and decompresses without bound, so this
works one layer below it, on httpcore.
"""

import socket
import ssl
import time
import zlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass

import httpcore
import httpx

from verification.replies import FetchedPage, FetchError

Connect = Callable[[tuple[str, int], float], socket.socket]

MAX_IP_ADDRESSES = 4
_REDIRECTS = (301, 302, 303, 307, 308)


@dataclass(frozen=True)
class Route:
    """Where a request really goes."""

    ip_addresses: Sequence[str]
    port: int
    tls_name: str | None  # None for plain HTTP


class Connector:
    """Opens a connection for each request, to an IP address that the caller has chosen."""

    def __init__(self, connect: Connect, tls: ssl.SSLContext) -> None:
        self._connect = connect
        self._tls = tls

    def request(
        self, url: httpx.URL, route: Route, headers: httpx.Headers, max_bytes: int, deadline: float
    ) -> FetchedPage:
        """Send one GET. The connection is never reused: unrelated stores share IP addresses."""
        host = url.raw_host.decode()
        try:
            with self._open(route, deadline) as sock:
                return _exchange(_Stream(sock, deadline), url, headers, max_bytes)
        except TimeoutError:
            raise FetchError("timeout", f"{host} took too long to answer.") from None
        except ssl.SSLCertVerificationError:
            raise FetchError("tls", f"The certificate of {host} is not valid.") from None
        except ssl.SSLError:
            raise FetchError("tls", f"No secure connection could be made to {host}.") from None
        except OSError:
            raise FetchError("connection", f"The connection to {host} failed.") from None
        except httpcore.RemoteProtocolError:
            raise FetchError("connection", f"The reply from {host} broke off or was not HTTP.") from None
        except httpcore.LocalProtocolError:
            raise FetchError("refused", "A request header has characters that HTTP forbids.") from None
        except zlib.error:
            raise FetchError("unreadable", f"The reply from {host} could not be decompressed.") from None

    def _open(self, route: Route, deadline: float) -> socket.socket:
        sock = self._connect_to_any(route, deadline)
        if route.tls_name is None:
            return sock
        with sock:  # wrapping takes the descriptor over, so this closes it only on failure
            sock.settimeout(_time_left(deadline))
            return self._tls.wrap_socket(sock, server_hostname=route.tls_name)

    def _connect_to_any(self, route: Route, deadline: float) -> socket.socket:
        # IPv4 first: many machines have no route for IPv6.
        *others, last = sorted(route.ip_addresses, key=lambda address: ":" in address)[:MAX_IP_ADDRESSES]
        for address in others:
            try:
                return self._connect((address, route.port), _time_left(deadline) / 2)
            except OSError:
                continue
        return self._connect((last, route.port), _time_left(deadline))


def redirect_target(status: int, headers: httpx.Headers) -> str:
    """Return where a reply redirects to, or ""."""
    locations = headers.get_list("location")
    return locations[0] if locations and status in _REDIRECTS else ""


class _Stream(httpcore.NetworkStream):
    """A socket whose reads and writes share one deadline, so that a slow drip ends on time."""

    def __init__(self, sock: socket.socket, deadline: float) -> None:
        self._sock = sock
        self._deadline = deadline

    def read(self, max_bytes: int, timeout: float | None = None) -> bytes:
        self._sock.settimeout(_time_left(self._deadline))
        return self._sock.recv(max_bytes)

    def write(self, buffer: bytes, timeout: float | None = None) -> None:
        self._sock.settimeout(_time_left(self._deadline))
        self._sock.sendall(buffer)

    def close(self) -> None:
        self._sock.close()


def _time_left(deadline: float) -> float:
    left = deadline - time.monotonic()
    if left <= 0:
        raise TimeoutError
    return left


def _exchange(stream: _Stream, url: httpx.URL, headers: httpx.Headers, max_bytes: int) -> FetchedPage:
    target = httpcore.URL(scheme=url.raw_scheme, host=url.raw_host, port=url.port, target=url.raw_path)
    connection = httpcore.HTTP11Connection(target.origin, stream)
    with connection.stream("GET", target, headers=headers.raw) as response:
        received = httpx.Headers(response.headers)
        body = b""
        if not redirect_target(response.status, received):
            body = _read_body(response.iter_stream(), received.get("content-encoding", ""), max_bytes + 1)
    return FetchedPage(
        url=str(url),
        status=response.status,
        headers=received,
        cookies=frozenset(line.partition("=")[0].strip() for line in received.get_list("set-cookie")),
        body=body[:max_bytes],
        truncated=len(body) > max_bytes,
    )


def _read_body(chunks: Iterable[bytes], encoding: str, limit: int) -> bytes:
    """Read until the body ends or `limit` bytes have been decoded."""
    codings = {coding.strip() for coding in encoding.lower().split(",")}
    if codings & {"br", "zstd", "compress"}:
        raise FetchError("unreadable", "The reply is compressed in a way that was not asked for.")
    if codings & {"gzip", "x-gzip", "deflate"}:
        chunks = _inflate(chunks)
    body = bytearray()
    for chunk in chunks:
        body += chunk
        if len(body) >= limit:
            break
    return bytes(body)


def _inflate(chunks: Iterable[bytes]) -> Iterator[bytes]:
    """Decompress a little at a time, so that a bomb is never expanded past what is read."""
    inflater = zlib.decompressobj(zlib.MAX_WBITS | 32)  # with a gzip or a zlib header
    for chunk in chunks:
        while piece := inflater.decompress(chunk, 65536):
            yield piece
            if inflater.eof:
                return
            chunk = inflater.unconsumed_tail
        if inflater.eof:
            return
