"""Fetches pages of sites that we don't trust, since their domains come from model output."""

import socket
import ssl
import time
from collections.abc import Callable, Mapping
from dataclasses import replace
from datetime import datetime
from string import punctuation
from urllib.parse import quote

import httpx

from index.errors import UserError
from index.text.domains import site_of
from index.text.retry_after import parse_retry_after
from verification.connection import Connect, Connector, Route, redirect_target
from verification.guard import Resolver, checked_url, public_addresses, system_resolver
from verification.pacing import (
    DEFAULT_PAUSE,
    SHOPIFY,
    THROTTLE_STATUSES,
    Pacer,
    SharedPause,
    has_shopify_ip,
    looks_like_shopify_throttle,
)
from verification.replies import FetchedPage, FetchError

__all__ = ["FetchError", "FetchedPage", "Fetcher"]

INTERVAL = 1.0
MAX_REDIRECTS = 8


class Fetcher:
    """Fetches public web pages, politely and within limits. Threads should share one.

    `origin` sends every request there, keeping its Host. `interval` is the seconds between requests
    to one host: 1 by default, 0 with an origin. `timeout` and `max_bytes` bound a whole `get`,
    redirects included. `max_wait` is the longest Retry-After that is waited out. `resolver`,
    `connect` and `tls` stand in for the system's DNS, sockets and trusted certificates.
    `sign` returns the Web Bot Auth headers for a host. `shared_pause` carries Shopify's pause
    between processes.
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
        sign: Callable[[str], Mapping[str, str]] | None = None,
        shared_pause: SharedPause | None = None,
    ) -> None:
        if interval is None:
            interval = 0.0 if origin else INTERVAL
        self._user_agent = quote(user_agent.strip(), safe=punctuation + " ")  # headers are ASCII
        self._origin = _origin_route(origin) if origin else None
        self._resolver = resolver
        self._timeout = timeout
        self._max_bytes = max_bytes
        self._max_wait = max_wait
        self._pacer = Pacer(interval, max_wait, shared_pause)
        self._sign = sign
        self._connector = Connector(connect, tls or httpx.create_ssl_context(trust_env=False))

    def get(
        self,
        url: str,
        *,
        headers: Mapping[str, str] | None = None,
        max_bytes: int | None = None,
        timeout: float | None = None,
        may_be_store: bool = True,
        before_redirect: Callable[[str], None] | None = None,
    ) -> FetchedPage:
        """Return the page at the end of any redirects, whatever its status, or raise FetchError.

        With `may_be_store=False`, the request is not spaced from those to other hosts.
        `before_redirect` is given each new URL, and can raise an exception to keep it from being fetched.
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
                page = self._request(target, headers, max_bytes, timeout - elapsed, may_be_store)
                elapsed += page.elapsed
                cookies |= page.cookies
                if self._asks_for_short_pause(page) and not retried:
                    retried = True
                    continue
                location = redirect_target(page.status, page.headers)
                if not location:
                    return replace(page, cookies=cookies, redirects=tuple(redirects), elapsed=elapsed)
                redirects.append(page.url)
                previous, target = target, checked_url(location, target)
                if before_redirect:
                    before_redirect(str(target))
                if target.raw_host != previous.raw_host:
                    headers, cookies = None, frozenset()
                elif (previous.scheme, target.scheme) == ("https", "http"):
                    headers = None  # they may hold a key
            raise FetchError("redirects", f"The URL redirects more than {MAX_REDIRECTS} times.")
        except FetchError as error:
            error.url = str(target)
            raise

    def resolves_to_shopify(self, host: str) -> bool:
        """Return whether DNS points the host at Shopify's servers. With an origin, DNS is never used."""
        if self._origin:
            return False
        try:
            return has_shopify_ip(public_addresses(host, self._resolver, self._timeout))
        except FetchError:
            return False

    def _request(
        self,
        url: httpx.URL,
        extra_headers: Mapping[str, str] | None,
        max_bytes: int,
        timeout: float,
        may_be_store: bool,
    ) -> FetchedPage:
        """Look up the host, wait for its turn and send one request. The wait is not timed."""
        started = time.monotonic()
        route = self._origin or _route(url, public_addresses(url.raw_host.decode(), self._resolver, timeout))
        lookup_time = time.monotonic() - started

        # An origin hides where a host really is, so any store behind it may be on Shopify.
        on_shopify = may_be_store if self._origin else has_shopify_ip(route.ip_addresses)
        self._pacer.wait(site_of(str(url)), may_be_store=may_be_store, on_shopify=on_shopify)

        started = time.monotonic() - lookup_time
        page = self._connector.request(
            url, route, self._headers(url, extra_headers), max_bytes, started + timeout
        )
        elapsed = time.monotonic() - started
        return replace(page, elapsed=elapsed, throttled_until=self._start_pause(page, on_shopify))

    def _headers(self, url: httpx.URL, extra: Mapping[str, str] | None) -> httpx.Headers:
        headers = httpx.Headers({"Host": "", "Accept": "*/*", "Accept-Language": "en-US,en"})
        headers.update(extra)
        headers["Host"] = url.netloc.decode()
        headers.update({"User-Agent": self._user_agent, "Accept-Encoding": "gzip", "Connection": "close"})
        if self._sign:
            headers.update(self._sign(headers["Host"]))
        return headers

    def _start_pause(self, page: FetchedPage, on_shopify: bool) -> datetime | None:
        """Hold back later requests if the reply asks for that, and return when the pause ends."""
        seconds = _requested_pause(page)
        if page.status in THROTTLE_STATUSES:
            if seconds is None and looks_like_shopify_throttle(page):
                seconds = DEFAULT_PAUSE
            if seconds is not None and (on_shopify or looks_like_shopify_throttle(page)):
                self._pacer.pause(SHOPIFY, seconds)
        return None if seconds is None else self._pacer.pause(site_of(page.url), seconds)

    def _asks_for_short_pause(self, page: FetchedPage) -> bool:
        seconds = _requested_pause(page)
        return seconds is not None and seconds <= self._max_wait


def _requested_pause(page: FetchedPage) -> float | None:
    if page.status not in (*THROTTLE_STATUSES, 503):
        return None
    return parse_retry_after(page.headers.get("retry-after", ""))


def _route(url: httpx.URL, addresses: list[str]) -> Route:
    if url.scheme == "https":
        return Route(addresses, url.port or 443, tls_name=url.raw_host.decode())
    return Route(addresses, url.port or 80, tls_name=None)


def _origin_route(origin: str) -> Route:
    malformed = UserError(f"SHORTLIST_FETCH_ORIGIN must look like http://127.0.0.1:8001, not {origin!r}.")
    try:
        url = httpx.URL(origin.strip())
    except (httpx.InvalidURL, ValueError):
        raise malformed from None
    plain = url.scheme in ("http", "https") and url.raw_host and url.raw_path == b"/" and not url.userinfo
    if not plain or not 0 <= (url.port or 0) < 65536:
        raise malformed
    return _route(url, [url.raw_host.decode()])
