"""The one way to fetch an outside page. Domains come from model output, so none is trusted."""

import socket
import ssl
import time
from collections.abc import Mapping
from dataclasses import replace
from string import punctuation
from urllib.parse import quote

import httpx

from index.errors import UserError
from index.text.domains import site_of
from verification.guard import Resolver, checked_url, public_addresses, system_resolver
from verification.pacing import Pacer, retry_after
from verification.replies import FetchedPage, FetchError
from verification.wire import Connect, Route, Wire, redirect_target

__all__ = ["FetchError", "FetchedPage", "Fetcher"]

INTERVAL = 1.0
MAX_REDIRECTS = 8


class Fetcher:
    """Fetches public web pages, politely and within limits. Threads should share one.

    `origin` sends every request there, keeping its Host. `interval` is the seconds between requests
    to one host: 1 by default, 0 with an origin. `timeout` and `max_bytes` bound a whole `get`,
    redirects included. `max_wait` is the longest Retry-After that is sat out. `resolver`,
    `connect` and `tls` stand in for the system's DNS, sockets and trusted certificates.
    """

    def __init__(
        self,
        *,
        user_agent: str,
        origin: str = "",
        resolver: Resolver = system_resolver,
        interval: float | None = None,
        timeout: float = 15.0,
        max_bytes: int = 5_000_000,
        max_wait: float = 10.0,
        connect: Connect = socket.create_connection,
        tls: ssl.SSLContext | None = None,
    ) -> None:
        if interval is None:
            interval = 0.0 if origin else INTERVAL
        self._user_agent = quote(user_agent.strip(), safe=punctuation + " ")  # headers are ASCII
        self._origin = _origin_route(origin) if origin else None
        self._resolver = resolver
        self._timeout = timeout
        self._max_bytes = max_bytes
        self._max_wait = max_wait
        self._pacer = Pacer(interval, max_wait)
        self._wire = Wire(connect, tls or httpx.create_ssl_context(trust_env=False))

    def get(
        self,
        url: str,
        *,
        headers: Mapping[str, str] | None = None,
        max_bytes: int | None = None,
        timeout: float | None = None,
        may_be_store: bool = True,
    ) -> FetchedPage:
        """The page at the end of any redirects, whatever its status. Raises FetchError without one.

        A host that is known to be no store is paced by itself alone.
        """
        max_bytes = self._max_bytes if max_bytes is None else max_bytes
        timeout = self._timeout if timeout is None else timeout
        target = checked_url(url)
        redirects: list[str] = []
        cookies: frozenset[str] = frozenset()
        elapsed = 0.0
        retried = False
        try:
            while len(redirects) <= MAX_REDIRECTS:
                self._pacer.wait(site_of(str(target)), may_be_store=may_be_store)
                page = self._request(target, headers, max_bytes, timeout - elapsed)
                elapsed += page.elapsed
                cookies |= page.cookies
                pause = self._note_pause(page)
                if pause is not None and pause <= self._max_wait and not retried:
                    retried = True
                    continue
                location = redirect_target(page.status, page.headers)
                if not location:
                    return replace(page, cookies=cookies, redirects=tuple(redirects), elapsed=elapsed)
                redirects.append(page.url)
                previous, target = target, checked_url(location, target)
                if target.raw_host != previous.raw_host:
                    headers, cookies = None, frozenset()
                elif (previous.scheme, target.scheme) == ("https", "http"):
                    headers = None  # they may hold a key
            raise FetchError("redirects", f"The address redirects more than {MAX_REDIRECTS} times.")
        except FetchError as error:
            error.url = str(target)
            raise

    def _request(
        self, url: httpx.URL, extra: Mapping[str, str] | None, max_bytes: int, timeout: float
    ) -> FetchedPage:
        headers = httpx.Headers({"Host": "", "Accept": "*/*", "Accept-Language": "en-US,en"})
        headers.update(extra)
        headers["Host"] = url.netloc.decode()
        headers.update({"User-Agent": self._user_agent, "Accept-Encoding": "gzip", "Connection": "close"})
        started = time.monotonic()
        route = self._origin or self._public_route(url, timeout)
        page = self._wire.request(url, route, headers, max_bytes, started + timeout)
        return replace(page, elapsed=time.monotonic() - started)

    def _public_route(self, url: httpx.URL, timeout: float) -> Route:
        return _route(url, public_addresses(url.raw_host.decode(), self._resolver, timeout))

    def _note_pause(self, page: FetchedPage) -> float | None:
        """Holds back the host's next requests if the reply asks for it, and gives the seconds."""
        pause = retry_after(page.headers.get("retry-after", "")) if page.status in (429, 430, 503) else None
        if pause is not None:
            self._pacer.hold(site_of(page.url), pause)
        return pause


def _route(url: httpx.URL, addresses: list[str]) -> Route:
    if url.scheme == "https":
        return Route(addresses, url.port or 443, tls_name=url.raw_host.decode())
    return Route(addresses, url.port or 80, tls_name=None)


def _origin_route(origin: str) -> Route:
    mistake = UserError(f"SHORTLIST_FETCH_ORIGIN must look like http://127.0.0.1:8001, not {origin!r}.")
    try:
        url = httpx.URL(origin.strip())
    except (httpx.InvalidURL, ValueError):
        raise mistake from None
    plain = url.scheme in ("http", "https") and url.raw_host and url.raw_path == b"/" and not url.userinfo
    if not plain or not 0 <= (url.port or 0) < 65536:
        raise mistake
    return _route(url, [url.raw_host.decode()])
