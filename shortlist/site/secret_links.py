"""Serves a private industry with the public site's own views, under its secret prefix."""

from collections.abc import Callable

from django.http import Http404, HttpRequest
from django.http.response import HttpResponseBase

from index.models import Industry, audience
from shortlist.site.security import keep_private

# The only routes that a secret link opens. Each starts from the querysets of index.models.audience.
CLIENT_ROUTES = frozenset(
    {
        *("home", "ranking", "changes", "questions", "question", "lasting_question", "answers", "answer"),
        *(
            "products",
            "reputation",
            "sources",
            "sources_csv",
            "stability",
            "stability_json",
            "brand",
            "compare",
        ),
        *(f"data:{name}" for name in ("json", "csv", "mentions", "bundle", "brand_json", "brand_csv")),
    }
)


class SecretLinkMiddleware:
    """It comes first, so that everything after it sees the path without the prefix, and the client as the reader."""

    def __init__(self, get_response: Callable[[HttpRequest], HttpResponseBase]) -> None:
        self.get_response = get_response

    def __call__(self, request: HttpRequest) -> HttpResponseBase:
        if not request.path_info.startswith(audience.PREFIX) or request.path_info == audience.PREFIX:
            return self.get_response(request)
        secret, _, rest = request.path_info.removeprefix(audience.PREFIX).partition("/")
        private = Industry.objects.filter(private=True)
        if industry := secret.isascii() and secret.isalnum() and private.filter(secret=secret).first():
            request.path_info = f"/{rest}"
        with audience.of(industry or None):
            return keep_private(self.get_response(request))

    def process_view(self, request: HttpRequest, view: object, args: object, kwargs: object) -> None:
        route = request.resolver_match.view_name if request.resolver_match else ""
        if audience.private_industry() and route not in CLIENT_ROUTES:
            raise Http404
