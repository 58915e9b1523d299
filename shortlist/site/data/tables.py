"""The data page, and the tables and data package that it offers."""

import threading
from collections.abc import Iterator
from typing import Any
from weakref import WeakSet

from django.conf import settings
from django.db.models import Count, Max, Min, Q, Sum
from django.http import Http404, HttpRequest, HttpResponse, StreamingHttpResponse
from django.http.response import HttpResponseBase
from django.urls import reverse
from django.utils.http import content_disposition_header
from django.views.decorators.gzip import gzip_page
from django.views.decorators.http import require_safe

from index.models import Window
from index.opendata.package import ABOUT, descriptor
from index.opendata.tables import TABLES, Table, public_window_ids
from shortlist.site.cache import PUBLIC
from shortlist.site.data.base import JSON, PLAIN, open_data
from shortlist.site.data.files import CSV
from shortlist.site.page import PageMeta, absolute_url, parameter, show
from shortlist.site.query import reads
from shortlist.site.ratelimit import client_network

MAX_DOWNLOADS = 12  # each holds one of shortlist.web's threads, even while its reader has paused it
MAX_PER_READER = 3  # so that one reader's paused downloads do not block the others
BUSY = "Too many tables are being downloaded. Please try again in a few seconds.\n"


class Download:
    """A table on its way to a reader. Downloads take turns to compute, or together they would slow every page."""

    _running: "WeakSet[Download]" = WeakSet()  # weak, so that one that is never closed still ends
    _starting, _computing = threading.Lock(), threading.Lock()

    def __init__(self, parts: Iterator[str], reader: str) -> None:
        self._parts, self.reader = parts, reader

    @classmethod
    def start(cls, table: Table, window_ids: list[int], reader: str) -> "Download | None":
        """Returns None if too many are running."""
        with cls._starting:
            readers = [download.reader for download in cls._running]
            if len(readers) >= MAX_DOWNLOADS or readers.count(reader) >= MAX_PER_READER:
                return None
            cls._running.add(download := cls(table.csv(window_ids), reader))
            return download

    def __iter__(self) -> "Download":
        return self

    def __next__(self) -> str:
        with self._computing:
            return next(self._parts)

    def close(self) -> None:
        with self._starting:
            self._running.discard(self)


@require_safe
def data_page(request: HttpRequest) -> HttpResponse:
    windows = Window.objects.on_record()
    totals = windows.aggregate(
        rankings=Count("pk"),
        industries=Count("industry", distinct=True),
        answers=Sum("answer_count"),
        first=Min("date"),
        last=Max("date"),
        invented=Count("pk", filter=Q(simulated=True)),
        imported=Count("pk", filter=Q(kind=Window.Kind.IMPORT)),
    )
    page = PageMeta(
        "Download the data",
        "Every published ranking as CSV tables of scores, answers, mentions and cited sources.",
        reverse("data:page"),
        simulated=0 < totals["invented"] == totals["rankings"],
        data=_dataset(totals) if totals["rankings"] else None,
    )
    example = windows.order_by("-date", "industry_id").values_list("industry__slug", flat=True).first()
    return show(request, "data/page.html", page, totals=totals, tables=TABLES.values(), example=example)


def _dataset(totals: dict[str, Any]) -> dict[str, Any]:
    return {
        "@type": "Dataset",
        "name": f"{settings.SITE_NAME}: every published ranking{' (simulated)' if totals['invented'] else ''}",
        "description": ABOUT,
        "url": absolute_url("data:page"),
        "temporalCoverage": f"{totals['first']}/{totals['last']}",
        "license": settings.DATA_LICENCE_URL,
        "creator": {"@type": "Organization", "name": settings.PUBLISHER or settings.SITE_NAME},
        "distribution": [
            {
                "@type": "DataDownload",
                "name": name,
                "encodingFormat": "text/csv",
                "contentUrl": absolute_url("data:table", name),
            }
            for name in TABLES
        ],
    }


@open_data
def package(request: HttpRequest) -> HttpResponse:
    return HttpResponse(descriptor(), JSON)


@reads("industry")
@gzip_page
@open_data
def table(request: HttpRequest, name: str) -> HttpResponseBase:
    if not (found := TABLES.get(name)):
        raise Http404
    industry = parameter(request, "industry")
    window_ids = public_window_ids(industry)
    if industry and not window_ids:
        raise Http404
    parts = Download.start(found, window_ids, client_network(request)) if request.method == "GET" else ()
    if parts is None:
        return HttpResponse(BUSY, PLAIN, status=429, headers={"Retry-After": "10"})
    disposition = content_disposition_header(
        True, f"{industry}-{found.filename}" if industry else found.filename
    )
    return StreamingHttpResponse(
        parts,
        CSV,
        headers={"Content-Disposition": disposition, "Cache-Control": PUBLIC},
    )
