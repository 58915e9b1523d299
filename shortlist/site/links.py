"""Addresses: of a window's evidence, and those outside that are safe to link to."""

from urllib.parse import urlencode

from index.models import Window
from index.text.domains import site_of


def with_query(path: str, **parameters: object) -> str:
    query = urlencode({name: value for name, value in parameters.items() if value}, safe=",")
    return f"{path}?{query}" if query else path


def answers_url(window: Window, **filters: object) -> str:
    return with_query(f"{window.get_absolute_url()}answers/", **filters)


def web_address(url: str) -> str:
    """The address if it is http(s) and has a host name; otherwise ""."""
    return url if url.lower().startswith(("http://", "https://")) and site_of(url) else ""
