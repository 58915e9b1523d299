"""Security headers. If untrusted text ever became markup, it still could not run or load anything."""

from collections.abc import Callable

from django.conf import settings
from django.http import HttpRequest
from django.http.response import HttpResponseBase
from django.urls import reverse


def _policy(**others: str) -> str:
    own = dict.fromkeys(("script", "style", "img", "font", "connect"), "'self'") | others
    sources = "; ".join(f"{kind}-src {allowed}" for kind, allowed in own.items())
    return f"default-src 'none'; {sources}; form-action 'self'; base-uri 'none'; frame-ancestors 'none'"


PUBLIC_POLICY = _policy()
# Some of the admin's widgets carry style attributes, and its styles hold data: images. No script is inline.
ADMIN_POLICY = _policy(style="'self' 'unsafe-inline'", img="'self' data:")
PERMISSIONS = "camera=(), geolocation=(), microphone=(), payment=()"


def security_headers(
    get_response: Callable[[HttpRequest], HttpResponseBase],
) -> Callable[[HttpRequest], HttpResponseBase]:
    admin_path = reverse("admin:index")

    def middleware(request: HttpRequest) -> HttpResponseBase:
        response = get_response(request)
        if not (settings.DEBUG and response.status_code >= 400):  # Django's debug pages are all inline
            is_admin = request.path_info.startswith(admin_path)
            response.setdefault("Content-Security-Policy", ADMIN_POLICY if is_admin else PUBLIC_POLICY)
        response.setdefault("Permissions-Policy", PERMISSIONS)
        return response

    return middleware
