"""The outside services that list products, and how each is reached."""

import base64
import socket
import ssl
import threading
import time
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache, partial
from typing import Any
from urllib.parse import urlencode

import httpx
from django.conf import settings

from audits.sitecheck import npm_config
from audits.sitecheck.documents import Document, json_object
from audits.sitecheck.reports import SkipError, UnavailableError
from verification import obstacles
from verification.connection import Connector, Route, redirect_target
from verification.fetcher import FetchedPage, Fetcher, FetchError
from verification.markup import Markup

REPLY_BYTES = 20_000_000  # a long-lived npm package's record runs to many megabytes
MAX_REDIRECTS = 3


@dataclass(frozen=True)
class Service:
    title: str  # evidence uses this and not the URL, which may be a private mirror's
    setting: str
    default: str = ""
    timeout: float = 10.0


MCP = Service(
    "The MCP registry", "SHORTLIST_MCP_REGISTRY_URL", "https://registry.modelcontextprotocol.io", 25.0
)
NPM = Service("The npm registry", "SHORTLIST_NPM_REGISTRY_URL")
NPM_DOWNLOADS = Service("npm’s downloads API", "SHORTLIST_NPM_DOWNLOADS_URL")
GITHUB = Service("GitHub’s API", "SHORTLIST_GITHUB_API_URL", "https://api.github.com")
CONTEXT7 = Service("Context7", "SHORTLIST_CONTEXT7_URL", "https://context7.com")
WORDPRESS = Service("The WordPress plugin directory", "SHORTLIST_WORDPRESS_URL", "https://api.wordpress.org")
SHOPIFY_APPS = Service("The Shopify App Store", "SHORTLIST_SHOPIFY_APPS_URL", "https://apps.shopify.com")

Query = Mapping[str, str | int]


class Services:
    """Shared by the sites of one run, so that a request that they have in common is made once."""

    def __init__(self, fetcher: Fetcher) -> None:
        self._fetcher = fetcher
        self._locks: dict[str, threading.Lock] = {}
        self._replies: dict[str, FetchedPage | FetchError] = {}
        self._npm_lock = threading.Lock()
        self._npm_registry: str | None = None

    def get(self, service: Service, path: str, query: Query | None = None, *, key: str = "") -> Document:
        """Return a reply with status 2xx or 404. Anything else raises UnavailableError."""
        base, is_trusted = self._base_url(service)
        url = f"{base}{path}?{urlencode(query)}" if query else base + path
        headers = {"Authorization": f"Bearer {key}"} if key else {}
        with self._locks.setdefault(url, threading.Lock()):
            if url not in self._replies:
                fetch = _get_trusted if is_trusted else partial(self._fetcher.get, may_be_store=False)
                try:
                    self._replies[url] = fetch(
                        url, headers=headers, max_bytes=REPLY_BYTES, timeout=service.timeout
                    )
                except FetchError as error:
                    self._replies[url] = error
        reply = self._replies[url]
        if isinstance(reply, FetchError):
            problem = (
                "took too long to answer"
                if reply.kind == "timeout"
                else f"could not be reached ({reply.kind})"
            )
            raise UnavailableError(f"{service.title} {problem}.")
        found = Document(reply)
        if obstacles.is_bot_wall(reply, found.markup if found.is_html else Markup()):
            raise UnavailableError(f"{service.title} is behind a check that turns robots away.")
        if not reply.ok and reply.status != 404:
            raise UnavailableError(f"{service.title} answered with HTTP {reply.status}.")
        if reply.truncated:
            raise UnavailableError(f"{service.title} sent more than {REPLY_BYTES / 1e6:g} MB.")
        return found

    def search(
        self, service: Service, path: str, query: Query, field: str
    ) -> tuple[list[dict[str, Any]], dict[str, Any]]:
        """Return the objects that a reply lists under `field`, and the whole reply."""
        return listed(service, self.get(service, path, query).page, field)

    def _base_url(self, service: Service) -> tuple[str, bool]:
        """Return the service's base URL, and whether the operator chose it."""
        if chosen := settings.SERVICE_URLS[service.setting]:
            return chosen, True
        if service.default:
            return service.default, False
        registry = settings.SERVICE_URLS[NPM.setting] or self._registry_from_npm_config()
        if url := (registry if service is NPM else npm_config.downloads_url(registry)):
            return url, service is NPM
        raise SkipError(
            f"{service.title} has no URL configured.", f"Set {service.setting}, then run the check again."
        )

    def _registry_from_npm_config(self) -> str:
        if settings.FETCH_ORIGIN or settings.SIMULATED:
            return ""  # such a run must reach nothing that it was not pointed at
        with self._npm_lock:
            if self._npm_registry is None:
                self._npm_registry = npm_config.registry()
            return self._npm_registry


def npm_check_advice() -> str:
    """Return what to set if the npm check would be skipped, as it is in a container, or ""."""
    if settings.SERVICE_URLS[NPM.setting] or settings.FETCH_ORIGIN or settings.SIMULATED:
        return ""
    if npm_config.registry():
        return ""
    return (
        f"the npm check will be skipped. Set {NPM.setting} (under Compose, in .env) to the URL that"
        " `npm config get registry` prints on a computer with npm."
    )


def listed(service: Service, page: FetchedPage, field: str) -> tuple[list[dict[str, Any]], dict[str, Any]]:
    content = json_object(page) if page.ok else None
    if content is None or not isinstance(content.get(field), list):
        raise unexpected(service, page)
    if not all(isinstance(item, dict) for item in content[field]):
        raise unexpected(service, page)
    return content[field], content


def unexpected(service: Service, page: FetchedPage) -> UnavailableError:
    return UnavailableError(
        f"{service.title} sent a reply that is not in its usual form (HTTP {page.status})."
    )


def dig(value: object, *keys: str) -> Any:
    """Return the value under these keys, or None wherever the reply has another shape."""
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value


def text_at(value: object, *keys: str) -> str:
    found = dig(value, *keys)
    return found if isinstance(found, str) else ""


def _get_trusted(url: str, *, headers: Mapping[str, str], max_bytes: int, timeout: float) -> FetchedPage:
    """Fetch from a URL that the operator set, which may be private or have a port.

    That trust is for the one origin, so a redirect to any other is not followed.
    """
    deadline = time.monotonic() + timeout
    try:
        target = httpx.URL(url)
        sent = httpx.Headers({"Host": target.netloc.decode(), "User-Agent": "ShortlistBot/1.0"})
        sent.update({"Accept": "*/*", "Accept-Encoding": "gzip", "Connection": "close"})
        if target.userinfo:
            login = base64.b64encode(f"{target.username}:{target.password}".encode()).decode()
            sent["Authorization"] = f"Basic {login}"
        sent.update(headers)
        host, is_tls = target.raw_host.decode(), target.scheme == "https"
        route = Route([host], target.port or (443 if is_tls else 80), host if is_tls else None)
        for _ in range(MAX_REDIRECTS + 1):
            page = _connector().request(target, route, sent, max_bytes, deadline)
            if not (location := redirect_target(page.status, page.headers)):
                return page
            previous, target = target, target.join(location)
            if (target.scheme, target.netloc) != (previous.scheme, previous.netloc):
                break
    except (httpx.InvalidURL, ValueError):
        raise FetchError("refused", "The URL is malformed.") from None
    raise FetchError("redirects", "The service redirects elsewhere, or too often.")


@cache
def _connector() -> Connector:
    # The system's certificates, since a mirror may be signed by its owner's own authority.
    return Connector(socket.create_connection, ssl.create_default_context())
