"""Limits each request's query string to the parameters that its view declares with `@reads`.

The page cache takes its key from what is left. So an unknown parameter cannot cause a miss or end up in a
page's links, and a view cannot read anything that its key lacks.
"""

from collections.abc import Callable, Iterator
from typing import Any, TypeVar
from urllib.parse import unquote_plus

from django.conf import settings
from django.core.exceptions import ImproperlyConfigured
from django.http import HttpRequest, QueryDict
from django.http.response import HttpResponseBase
from django.urls import Resolver404, URLResolver, resolve, reverse

# Nothing at or below these routes is cached, so their views get every parameter and declare none.
UNCACHED_ROUTES = ("admin:index", "healthz", "corrections", "audits", "data:robots")

View = TypeVar("View", bound=Callable[..., HttpResponseBase])


def reads(*names: str) -> Callable[[View], View]:
    """Declares the query parameters that a view reads. It gets no others."""

    def declare(view: View) -> View:
        view.query_parameters = frozenset(names)  # type: ignore[attr-defined]
        return view

    return declare


def declared_by(view: object) -> frozenset[str]:
    return getattr(view, "query_parameters", frozenset())


def declared_under(resolver: URLResolver) -> Iterator[str]:
    """Yields the parameters of every view in a URL configuration."""
    for pattern in resolver.url_patterns:
        if isinstance(pattern, URLResolver):
            yield from declared_under(pattern)
        else:
            yield from declared_by(pattern.callback)


class DeclaredQuery(QueryDict):
    """Raises an error when asked for an undeclared parameter, which would otherwise just seem absent."""

    declared: frozenset[str] | None = None  # None in a copy, which may gain parameters for a link

    def _check(self, name: object) -> None:
        if self.declared is not None and name not in self.declared:
            raise ImproperlyConfigured(
                f"This view reads the query parameter {name!r}. Declare it with shortlist.site.query.reads."
            )

    def __contains__(self, name: object) -> bool:
        self._check(name)
        return super().__contains__(name)

    def __getitem__(self, name: str) -> Any:
        self._check(name)
        return super().__getitem__(name)

    def getlist(self, key: str, default: Any = None) -> Any:
        self._check(key)
        return super().getlist(key, default)


class DeclaredQueryMiddleware:
    """Drops undeclared parameters and sorts the rest. It must come before the page cache."""

    def __init__(self, get_response: Callable[[HttpRequest], HttpResponseBase]) -> None:
        self.get_response = get_response
        self.uncached = tuple(reverse(name) for name in UNCACHED_ROUTES)

    def __call__(self, request: HttpRequest) -> HttpResponseBase:
        query = request.META.get("QUERY_STRING", "")
        if query and (names := self._names(request)) is not None:
            kept = [pair for pair in query.split("&") if _name_of(pair) in names]
            request.META["QUERY_STRING"] = "&".join(sorted(kept, key=_name_of))
        return self.get_response(request)

    def process_view(self, request: HttpRequest, view: object, args: object, kwargs: object) -> None:
        if not request.path_info.startswith(self.uncached):
            query: Any = DeclaredQuery(request.META.get("QUERY_STRING", "").encode("latin-1"))
            query.declared = declared_by(view)
            request.GET = query

    def _names(self, request: HttpRequest) -> frozenset[str] | None:
        """Returns the parameters to keep, or None to keep them all."""
        if request.path_info.startswith(self.uncached):
            return None
        if request.path.startswith(settings.STATIC_URL):
            return frozenset()
        try:
            return declared_by(resolve(request.path_info).func)
        except Resolver404:
            return None  # it may be redirected to the same URL with a slash


def _name_of(pair: str) -> str:
    return unquote_plus(pair.partition("=")[0])
