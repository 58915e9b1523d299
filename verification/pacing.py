"""Decides when the next request may go out, and recognizes Shopify's servers, which share one pause."""

import threading
import time
from collections.abc import Iterable
from datetime import UTC, datetime
from ipaddress import ip_address, ip_network
from typing import Protocol

from verification.replies import FetchedPage, FetchError
from verification.signs import header_signs

# Thousands of stores share Shopify's servers, so requests to different hosts are spaced too, but less.
SHARE_ACROSS_HOSTS = 0.25
LONGEST_PAUSE = 3600.0
# Shopify limits a client across all of its stores, so they share one pause, kept under this name.
SHOPIFY = "Shopify"


class SharedPause(Protocol):
    """The end of Shopify's pause, in seconds since the epoch, where other processes can see it."""

    def read(self) -> float: ...

    def write(self, until: float) -> None: ...


class Pacer:
    """Spaces the requests of all threads, and keeps them away from a host that asked for a pause."""

    def __init__(self, interval: float, max_wait: float, shared_pause: SharedPause | None = None) -> None:
        self._shared_pause = shared_pause
        self._interval = interval
        self._max_wait = max_wait
        self._lock = threading.Lock()
        self._any_free_at = 0.0
        self._free_at: dict[str, float] = {}
        # By the wall clock, because these times are stored, and must pass while a laptop sleeps.
        self._paused_until: dict[str, float] = {}

    def wait(self, host: str, *, may_be_store: bool = True, on_shopify: bool = False) -> None:
        """Sleep until it is this request's turn. Raises FetchError instead of waiting out a long pause."""
        while True:
            if on_shopify:
                self._read_shared_pause()
            with self._lock:
                now = time.monotonic()
                delay = max(self._free_at.get(host, now) - now, self._short_pause(host))
                if on_shopify:
                    delay = max(delay, self._short_pause(SHOPIFY))
                if may_be_store:
                    delay = max(delay, self._any_free_at - now)
                if delay <= 0:
                    self._free_at = {other: at for other, at in self._free_at.items() if at > now}
                    self._free_at[host] = now + self._interval
                    if may_be_store:
                        self._any_free_at = now + self._interval * SHARE_ACROSS_HOSTS
                    return
            time.sleep(delay)

    def pause(self, name: str, seconds: float) -> datetime:
        """Hold back requests to a host, or to all of SHOPIFY, and return when the pause ends."""
        if name == SHOPIFY:
            self._read_shared_pause()
        with self._lock:
            running = {other: at for other, at in self._paused_until.items() if self._seconds_left(other)}
            running[name] = max(time.time() + min(seconds, LONGEST_PAUSE), running.get(name, 0))
            self._paused_until = running
        if name == SHOPIFY and self._shared_pause:
            self._shared_pause.write(running[name])
        return datetime.fromtimestamp(running[name], UTC)

    def _read_shared_pause(self) -> None:
        if self._shared_pause and not self._seconds_left(SHOPIFY):
            until = self._shared_pause.read()
            with self._lock:
                if not self._seconds_left(SHOPIFY):
                    self._paused_until[SHOPIFY] = until

    def _short_pause(self, name: str) -> float:
        """Return the seconds left of a pause. Raises FetchError if that is too long to wait."""
        left = self._seconds_left(name)
        if left > self._max_wait:
            error = FetchError("throttled", f"{name} asked for a pause that is not yet over.")
            error.throttled_until = datetime.fromtimestamp(self._paused_until[name], UTC)
            raise error
        return left

    def _seconds_left(self, name: str) -> float:
        left = self._paused_until.get(name, 0) - time.time()
        return left if 0 < left <= LONGEST_PAUSE + 1 else 0  # any longer, and the clock was set back


# A CNAME of shops.myshopify.com resolves into these networks too.
NETWORKS = (ip_network("23.227.38.0/24"), ip_network("2620:127:f00f::/48"))
THROTTLE_STATUSES = (429, 430)
DEFAULT_PAUSE = 60.0  # seconds, for a throttle that names no wait


def has_shopify_ip(ip_addresses: Iterable[str]) -> bool:
    return any(ip_address(address) in network for address in ip_addresses for network in NETWORKS)


def looks_like_shopify_throttle(page: FetchedPage) -> bool:
    """Return whether a throttled reply is Shopify's, which also shows behind a store's own proxy."""
    return page.status == 430 or b"local_rate_limited" in page.body[:200] or bool(header_signs(page, "page"))
