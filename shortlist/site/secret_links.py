"""Serves a private industry with the public site's own views, under its secret prefix."""

from collections.abc import Callable

from django.http import Http404, HttpRequest
from django.http.response import HttpResponseBase
from django.shortcuts import redirect

from index.models import Industry, audience
from shortlist.site.security import keep_private

# The only routes that a secret link opens. Each starts from the querysets of index.models.audience.
CLIENT_ROUTES = frozenset(
    {
        *("home", "methodology", "brand", "compare", "ranking", "changes", "reputation", "products"),
        *("questions", "question", "lasting_question", "answers", "answer"),
        *("sources", "sources_csv", "stability", "stability_json", "report"),
        *(f"data:{name}" for name in ("json", "csv", "mentions", "bundle", "brand_json", "brand_csv")),
    }
)


class SecretLinkMiddleware:
    """It comes first, so that everything after it sees the path without the prefix, and the client as the reader."""

    def __init__(self, get_response: Callable[[HttpRequest], HttpResponseBase]) -> None:
        self.get_response = get_response

    def __call__(self, request: HttpRequest) -> HttpResponseBase:
        link = audience.SECRET_LINK.match(request.path_info)
        if not link or not (industry := Industry.objects.filter(private=True, secret=link[1]).first()):
            return self.get_response(request)  # an unknown secret is a URL like any other that does not exist
        request.path_info = request.path_info[link.end() :]
        with audience.of(industry):
            return keep_private(self.get_response(request) if request.path_info else redirect("home"))

    def process_view(self, request: HttpRequest, view: object, args: object, kwargs: object) -> None:
        route = request.resolver_match.view_name if request.resolver_match else ""
        if audience.private_industry() and route not in CLIENT_ROUTES:
            raise Http404
