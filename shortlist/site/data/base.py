"""Helpers shared by the machine-readable routes."""

import re
import threading
from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import wraps

from django.conf import settings
from django.db.models import Q
from django.http import Http404, HttpRequest, HttpResponse, HttpResponseNotAllowed
from django.http.response import HttpResponseBase
from django.utils.encoding import iri_to_uri
from django.views.decorators.http import require_safe

from index.models import Result, Window, audience
from index.models.windows import REAL
from shortlist.site.page import absolute_url

View = Callable[..., HttpResponseBase]
PLAIN = "text/plain; charset=utf-8"
JSON = "application/json"
METHODS = ("GET", "HEAD", "OPTIONS")
TAGLINE = "Which Shopify brands AI assistants name when shoppers ask what to buy"
SIMULATED = "Simulated data: the brands and the answers are invented."
_building = threading.Lock()
_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


def open_data(view: View) -> View:
    """Allows cross-origin reads of the response, including errors, and links to the data license.

    A client's files are not open, and get neither.
    """

    @wraps(view)
    def wrapped(request: HttpRequest, **parts: str) -> HttpResponseBase:
        if audience.private_industry():
            return require_safe(view)(request, **parts)
        if request.method not in METHODS:
            response: HttpResponseBase = HttpResponseNotAllowed(METHODS)
        elif request.method == "OPTIONS":
            response = HttpResponse(status=204, headers={"Access-Control-Allow-Headers": "*"})
        else:
            try:
                response = view(request, **parts)
            except Http404:
                hint = f"Not found. {absolute_url('data:industries')} lists what is published.\n"
                response = HttpResponse(hint, PLAIN, status=404)
        response["Access-Control-Allow-Origin"] = "*"
        response["Access-Control-Expose-Headers"] = "Content-Disposition, ETag, Link"
        response["Link"] = f'<{iri_to_uri(settings.DATA_LICENCE_URL)}>; rel="license"'
        return response

    wrapped.csrf_exempt = True  # type: ignore[attr-defined]  # it changes nothing, so a POST is told 405
    return wrapped


def in_turn(view: View) -> View:
    """For a file that grows with the whole site. A process builds only one of those at a time.

    Threads share one interpreter, so together they finish no sooner, and every other page waits behind each.
    """

    @wraps(view)
    def wrapped(request: HttpRequest, **parts: str) -> HttpResponseBase:
        with _building:
            return view(request, **parts)

    return wrapped


def license_line() -> str:
    return (
        f"The figures are under {settings.DATA_LICENCE} ({settings.DATA_LICENCE_URL})."
        " That does not cover the assistants’ own text."
    )


def notable(windows: Sequence[Window]) -> dict[int, list[Result]]:
    """Returns each window's leaders and the brands with a real gain or loss, in table order."""
    found = defaultdict(list)
    results = Result.objects.filter(Q(rank=1) | Q(change__in=REAL), window__in=windows, notable=True)
    for result in results.select_related("entry").order_by("window", "order"):
        found[result.window_id].append(result)
    return found


def xml_safe(text: str) -> str:
    """Replaces the characters that XML cannot hold, even when they are escaped."""
    return _NOT_XML.sub("\ufffd", text)
