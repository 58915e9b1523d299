"""The page cache. Each process keeps its own pages, and checks the database's generation before each use.

A GET that ends in 200 is cached unless its view opts out with Django's `@never_cache`. One that sets a
cookie, or reads the session or the user, opts out by doing so. The key holds the whole query string,
which shortlist.site.query has already cut down to the parameters that the view reads.
"""

import gzip
import hashlib
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

from cachetools import LRUCache
from django.conf import settings
from django.core.exceptions import MiddlewareNotUsed
from django.db import DEFAULT_DB_ALIAS, Error, connections
from django.http import FileResponse, HttpRequest, HttpResponse, StreamingHttpResponse
from django.http.response import HttpResponseBase
from django.urls import reverse
from django.utils.cache import patch_vary_headers

from index.models import audience
from index.models.generation import TABLE
from shortlist.site.query import UNCACHED_ROUTES

# A page is cached separately for each value of these headers, so a view may answer htmx with a fragment.
VARIES = ("HX-Request", "HX-Boosted", "HX-Target", "HX-History-Restore-Request")
MAX_AGE = 600  # seconds; some pages change with the clock alone, as when a verdict turns 30 days old
# Browsers ask each time, and mostly get a 304. A CDN may keep a page for a minute, so a purge soon reaches it.
PUBLIC = "public, max-age=0, s-maxage=60"
PRIVATE = "private, no-cache"  # a CDN would otherwise choose a lifetime of its own
MAX_WAIT = 30  # seconds that a request waits for another to render its page
PAGE_BYTES = 48 * 2**20
QUERY_BYTES = 16 * 2**20  # stored separately, so that endless query strings cannot evict a ranking
OVERHEAD = 2048  # roughly, a page's headers and bookkeeping
TEXT = ("text/", "application/json", "application/xml", "application/atom+xml", "image/svg+xml")

_META = tuple(f"HTTP_{name.upper().replace('-', '_')}" for name in VARIES)
_KNOWN_VARY = {name.lower() for name in (*VARIES, "Accept-Encoding", "")}

Key = tuple[str, ...]
Generation = tuple[tuple[int], ...]


@dataclass(frozen=True)
class CachedResponse:
    generation: Generation
    expires: float
    headers: dict[str, str]
    body: bytes
    zipped: bytes | None
    size: int  # the bytes it takes in the cache, including its key


class PageStore:
    """A thread-safe LRU cache of pages, limited to a number of bytes."""

    def __init__(self, limit: int) -> None:
        self._pages: LRUCache[Key, CachedResponse] = LRUCache(limit, getsizeof=lambda page: page.size)
        self._lock = threading.Lock()

    def get(self, key: Key, generation: Generation) -> CachedResponse | None:
        """Returns the page if it is still current."""
        with self._lock:
            page = self._pages.get(key)
        return page if page and page.generation == generation and page.expires > time.monotonic() else None

    def put(self, key: Key, page: CachedResponse) -> None:
        """Stores the page, unless it is so large that it would push out many others."""
        if page.size <= self._pages.maxsize // 4:
            with self._lock:
                self._pages[key] = page


@dataclass
class Rendering:
    done: threading.Event = field(default_factory=threading.Event)
    page: CachedResponse | None = None  # stays None if the view failed, or its response may not be shared


class Renderings:
    """The pages that this process is rendering now."""

    def __init__(self) -> None:
        self._running: dict[tuple[Key, Generation], Rendering] = {}
        self._lock = threading.Lock()

    @contextmanager
    def join(self, key: Key, generation: Generation) -> Iterator[Rendering]:
        """Yields an empty rendering to the first request. The others wait for it, and get its page if it has one."""
        own = Rendering()
        with self._lock:
            first = self._running.setdefault((key, generation), own)
        if first is not own:
            first.done.wait(MAX_WAIT)
            yield Rendering(page=first.page)
            return
        try:
            yield own
        finally:
            with self._lock:
                del self._running[key, generation]
            own.done.set()


def current_generation() -> Generation | None:
    """Returns the database's generation, or None if it is unreachable or a transaction may yet roll back."""
    connection = connections[DEFAULT_DB_ALIAS]
    if connection.in_atomic_block:
        return None
    try:
        connection.ensure_connection()
        with connection.wrap_database_errors:
            # Through the driver: Django's cursor would first test the connection, at the cost of a round trip.
            rows = connection.connection.execute(f"SELECT token FROM {TABLE} ORDER BY token").fetchall()
    except Error:
        connection.close()  # the view gets a fresh connection, or reports the error
        return None
    return tuple(rows)


class PageCacheMiddleware:
    """Serves cached pages. It runs early, so a page is stored with every header and a hit skips the rest."""

    def __init__(self, get_response: Callable[[HttpRequest], HttpResponseBase]) -> None:
        if settings.DEBUG:
            raise MiddlewareNotUsed  # so that an edited template shows
        self.get_response = get_response
        self.uncached = tuple(reverse(name) for name in UNCACHED_ROUTES)
        self.pages, self.queries = PageStore(PAGE_BYTES), PageStore(QUERY_BYTES)
        self.renderings = Renderings()

    def __call__(self, request: HttpRequest) -> HttpResponseBase:
        is_uncached = request.path_info.startswith(self.uncached) or audience.private_industry()
        if is_uncached or request.method not in ("GET", "HEAD"):
            return self.get_response(request)
        # Read before the view runs: a write that lands in between then costs a miss, and never a stale hit.
        generation = () if request.path.startswith(settings.STATIC_URL) else current_generation()
        query = request.META.get("QUERY_STRING", "")
        varied = [request.META.get(name, "") for name in _META]
        key = (request.scheme or "", request.META.get("HTTP_HOST", ""), request.path, query, *varied)
        store = self.queries if query or any(varied) else self.pages
        if generation is None:
            return self._render(request, key, ())[0]
        if page := store.get(key, generation):
            return _serve(request, page, "hit")
        with self.renderings.join(key, generation) as rendering:
            # Look again, since another rendering may have ended just before this one began.
            rendering.page = rendering.page or store.get(key, generation)
            if rendering.page:
                return _serve(request, rendering.page, "hit")
            response, rendering.page = self._render(request, key, generation)
            if rendering.page:
                store.put(key, rendering.page)
            return response

    def _render(
        self, request: HttpRequest, key: Key, generation: Generation
    ) -> tuple[HttpResponseBase, CachedResponse | None]:
        """Runs the view. Returns its response and, if other readers may get the same, the page to store."""
        response = self.get_response(request)
        if not _is_shareable(request, response):
            response.setdefault("Cache-Control", PRIVATE)
            return response, None
        page = _page(key, response, generation)
        return _serve(request, page, "miss", response), page


def _is_shareable(request: HttpRequest, response: HttpResponseBase) -> bool:
    control = response.get("Cache-Control", "")
    if response.status_code != 200 or response.cookies or response.has_header("Set-Cookie"):
        return False
    if "private" in control or "no-store" in control or response.has_header("Content-Encoding"):
        return False
    if response.streaming and not (
        request.method == "GET" and request.path.startswith(settings.STATIC_URL) and _is_text(response)
    ):
        return False
    return {name.strip() for name in response.get("Vary", "").lower().split(",")} <= _KNOWN_VARY


def _is_text(response: HttpResponseBase) -> bool:
    return response.get("Content-Type", "").startswith(TEXT)


def _page(key: Key, response: HttpResponseBase, generation: Generation) -> CachedResponse:
    assert isinstance(response, HttpResponse | StreamingHttpResponse)
    body = response.getvalue()
    zipped = gzip.compress(body, 6, mtime=0) if _is_text(response) and len(body) > 200 else None
    if zipped:
        patch_vary_headers(response, ["Accept-Encoding"])
    if response.get("Content-Type", "").startswith("text/html"):
        patch_vary_headers(response, VARIES)
    # Weak, because the zipped and the plain body share it.
    response["ETag"] = f'W/"{hashlib.sha256(body).hexdigest()[:24]}"'
    response.setdefault("Cache-Control", PUBLIC)
    size = OVERHEAD + sum(map(len, key)) + len(body) + len(zipped or b"")
    return CachedResponse(generation, time.monotonic() + MAX_AGE, dict(response.items()), body, zipped, size)


def _accepts_gzip(header: str) -> bool:
    for coding in header.lower().replace(" ", "").split(","):
        name, _, weight = coding.partition(";q=")
        if name == "gzip":
            return not weight or bool(weight.strip("0."))
    return False


def _serve(
    request: HttpRequest, page: CachedResponse, outcome: str, fresh: HttpResponseBase | None = None
) -> HttpResponse:
    """Builds the response to a cached page, reusing the view's own response (`fresh`) on a miss."""
    response = fresh if isinstance(fresh, HttpResponse) else HttpResponse(headers=page.headers)
    if isinstance(fresh, FileResponse) and fresh.file_to_stream:
        fresh.file_to_stream.close()
    response["X-Cache"] = outcome
    body = page.body
    if page.headers["ETag"][2:] in request.META.get("HTTP_IF_NONE_MATCH", ""):
        response.status_code, response.content = 304, b""
        del response["Content-Length"]
        return response
    if page.zipped and _accepts_gzip(request.META.get("HTTP_ACCEPT_ENCODING", "")):
        body, response["Content-Encoding"] = page.zipped, "gzip"
    response["Content-Length"] = len(body)
    response.content = b"" if request.method == "HEAD" else body
    return response
