"""Security headers. If untrusted text ever became markup, it still could not run or load anything."""

from collections.abc import Callable
from functools import wraps
from typing import TypeVar

from django.conf import settings
from django.http import HttpRequest, HttpResponse
from django.http.response import HttpResponseBase
from django.urls import reverse
from django.utils.cache import add_never_cache_headers
from django.views.decorators.clickjacking import xframe_options_exempt

from index.models import audience
from shortlist.theme import Analytics

# At and below these routes are secret links, email addresses and staff's tools.
UNTRACKED_ROUTES = ("admin:index", "audits", "corrections")

Response = TypeVar("Response", bound=HttpResponseBase)


def _policy(*, may_be_framed: bool = False, **others: str) -> str:
    own = dict.fromkeys(("script", "style", "img", "font", "connect"), "'self'") | others
    sources = "; ".join(f"{kind}-src {allowed}" for kind, allowed in own.items())
    policy = f"default-src 'none'; {sources}; form-action 'self'; base-uri 'none'"
    return policy if may_be_framed else f"{policy}; frame-ancestors 'none'"


PUBLIC_POLICY = _policy()
# Some of the admin's widgets carry style attributes, and its styles hold data: images. No script is inline.
ADMIN_POLICY = _policy(style="'self' 'unsafe-inline'", img="'self' data:")
# With no script at all, not even a theme's own template can report on a client's visit.
CLIENT_POLICY = _policy(script="'none'", connect="'none'")
PERMISSIONS = "camera=(), geolocation=(), microphone=(), payment=()"


def analytics_for(request: HttpRequest) -> Analytics | None:
    """Returns the publisher's analytics script, if there is one and it may run at this URL."""
    if not settings.ANALYTICS or audience.private_industry():
        return None
    return None if request.path_info.startswith(tuple(map(reverse, UNTRACKED_ROUTES))) else settings.ANALYTICS


def _analytics_policy(analytics: Analytics) -> str:
    everywhere = " ".join(["'self'", *analytics.origins])
    return _policy(script=f"'self' {analytics.origins[0]}", connect=everywhere, img=everywhere)


def frameable(view: Callable[..., HttpResponse]) -> Callable[..., HttpResponse]:
    """Lets any site show the page in a frame. It must have no form, and it never runs analytics."""

    @wraps(view)
    def wrapped(request: HttpRequest, **parts: str) -> HttpResponse:
        response = view(request, **parts)
        response["Content-Security-Policy"] = _policy(may_be_framed=True, script="'none'")
        return response

    return xframe_options_exempt(wrapped)


def security_headers(
    get_response: Callable[[HttpRequest], HttpResponseBase],
) -> Callable[[HttpRequest], HttpResponseBase]:
    admin_path = reverse("admin:index")

    def middleware(request: HttpRequest) -> HttpResponseBase:
        response = get_response(request)
        if not (settings.DEBUG and response.status_code >= 400):  # Django's debug pages are all inline
            policy = ADMIN_POLICY if request.path_info.startswith(admin_path) else PUBLIC_POLICY
            if audience.private_industry():
                policy = CLIENT_POLICY
            elif response.status_code == 200 and (analytics := analytics_for(request)):
                policy = _analytics_policy(analytics)
            response.setdefault("Content-Security-Policy", policy)
        if response.status_code in (404, 500):  # the URL may be a secret link, or one with a typo
            response["Referrer-Policy"] = "no-referrer"
        response.setdefault("Permissions-Policy", PERMISSIONS)
        return response

    return middleware


def keep_private(response: Response) -> Response:
    """Keeps a response out of caches, search engines and Referer headers, since its URL is its only protection."""
    add_never_cache_headers(response)
    response["X-Robots-Tag"] = "noindex, nofollow, noarchive"
    response["Referrer-Policy"] = "no-referrer"
    return response


def private(view: Callable[..., HttpResponse]) -> Callable[..., HttpResponse]:
    @wraps(view)
    def guarded(request: HttpRequest, **arguments: str) -> HttpResponse:
        return keep_private(view(request, **arguments))

    return guarded
