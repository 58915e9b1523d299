"""Builds the URLs of a window's pages, and checks that an outside URL is safe to link to."""

from urllib.parse import urlencode

from django.urls import reverse

from index.models import Window
from index.text.domains import site_of


def with_query(path: str, **parameters: object) -> str:
    query = urlencode({name: value for name, value in parameters.items() if value}, safe=",")
    return f"{path}?{query}" if query else path


def window_url(route: str, window: Window, *rest: object) -> str:
    """The permanent URL of one of a window's pages or files. `rest` is the route's other arguments."""
    return reverse(route, args=[window.industry.slug, window.key, *rest])


def canonical_url(route: str, window: Window, key: str) -> str:
    """The canonical URL of a page that was requested with this key, which may be "latest"."""
    return reverse(route, args=[window.industry.slug]) if key == "latest" else window_url(route, window)


def answers_url(window: Window, **filters: object) -> str:
    return with_query(window_url("answers", window), **filters)


def web_address(url: str) -> str:
    """Returns the URL if it is HTTP or HTTPS and has a host name, and otherwise an empty string."""
    return url if url.lower().startswith(("http://", "https://")) and site_of(url) else ""
