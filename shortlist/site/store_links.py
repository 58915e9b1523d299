"""Takes out every link to a store that may no longer be its brand's, wherever on a page the link came from."""

import html
import re
from collections.abc import Callable

from django.http import HttpRequest, HttpResponse
from django.http.response import HttpResponseBase
from django.urls import reverse

from index.text.domains import site_of
from verification.verdicts import doubtful_domains

# All of a page's tags are ours, and its text is escaped. Every link to a store or a source is `nofollow`.
_LINK = re.compile(r'<a\s[^>]*?href="(https?://[^"]*)"[^>]*>(.*?)</a>', re.DOTALL | re.IGNORECASE)
_OUTSIDE = b'rel="nofollow noopener'


def remove_doubtful_links(
    get_response: Callable[[HttpRequest], HttpResponseBase],
) -> Callable[[HttpRequest], HttpResponseBase]:
    admin_path = reverse("admin:index")  # staff must be able to look at the site

    def middleware(request: HttpRequest) -> HttpResponseBase:
        response = get_response(request)
        if (
            isinstance(response, HttpResponse)
            and response.get("Content-Type", "").startswith("text/html")
            and not request.path_info.startswith(admin_path)
            and _OUTSIDE in response.content
            and (domains := tuple(f".{domain}" for domain in doubtful_domains()))
        ):
            response.content = _LINK.sub(lambda link: _unlinked(link, domains), response.content.decode())
        return response

    return middleware


def _unlinked(link: re.Match[str], domains: tuple[str, ...]) -> str:
    if not f".{site_of(html.unescape(link[1]))}".endswith(domains):
        return link[0]
    is_invitation = 'class="visit"' in link[0].partition(">")[0]
    return '<span class="quiet">Site under review</span>' if is_invitation else f"<span>{link[2]}</span>"
