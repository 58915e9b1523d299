"""Atom: an entry for each window as it is published."""

from collections.abc import Iterator
from datetime import UTC, datetime

from django.conf import settings
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404

from index.models import Industry, Result, Window
from index.text.phrases import listed
from shortlist.site.data.base import SIMULATED, TAGLINE, license_line, notable, open_data, xml
from shortlist.site.page import absolute
from shortlist.site.rankings.table import headline
from shortlist.site.window_labels import dated

ENTRIES = 50
NEVER = datetime.fromtimestamp(0, UTC)  # Atom needs a date even when there is no entry


@open_data
def feed(request: HttpRequest, industry: str = "") -> HttpResponse:
    own = get_object_or_404(Industry, slug=industry) if industry else None
    published = (own.windows if own else Window.objects).public().select_related("industry")
    windows = list(published.order_by("-published_at", "-id")[:ENTRIES])
    results = notable(windows)
    simulated = settings.SIMULATED or bool(own and own.simulated)
    context = {
        "title": f"{settings.SITE_NAME}{f': {own.name}' if own else ''}{' (simulated)' * simulated}",
        "subtitle": SIMULATED if simulated else TAGLINE,
        "address": absolute(request.path),
        "page": absolute(own.get_absolute_url() if own else "/"),
        "updated": windows[0].published_at if windows else NEVER,
        "author": settings.PUBLISHER or settings.SITE_NAME,
        "rights": license_line(),
        "entries": [
            {
                "title": f"{window.industry.name}, {dated(window)}{' (simulated)' * window.simulated}",
                "page": absolute(window.get_absolute_url()),
                "published": window.published_at,
                "summary": " ".join(_sentences(window, results[window.pk])),
            }
            for window in windows
        ],
    }
    return xml("feed.xml", context, "application/atom+xml")


def _sentences(window: Window, results: list[Result]) -> Iterator[str]:
    if window.simulated:
        yield SIMULATED
    yield f"{headline(results, window.answer_count)}."
    for change in ("up", "down"):
        if names := [result.entry.name for result in results if result.change == change]:
            yield f"{change.title()} by more than chance explains: {listed(names)}."
    yield from (notice["text"] for notice in window.notices)
