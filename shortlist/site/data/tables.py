"""The data page, and the tables and data package that it offers."""

from typing import Any

from django.conf import settings
from django.db.models import Count, Max, Min, Q, Sum
from django.http import Http404, HttpRequest, HttpResponse, StreamingHttpResponse
from django.http.response import HttpResponseBase
from django.urls import reverse
from django.utils.http import content_disposition_header
from django.views.decorators.gzip import gzip_page
from django.views.decorators.http import require_safe

from index.models import Industry, Window
from index.opendata.package import ABOUT, descriptor
from index.opendata.tables import TABLES, public_window_ids
from shortlist.site.cache import PUBLIC
from shortlist.site.data.base import JSON, open_data
from shortlist.site.data.files import CSV
from shortlist.site.page import PageMeta, absolute_url, parameter, show
from shortlist.site.query import reads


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
    latest = Window.objects.latest_of_each(Industry.objects.visible()).order_by("-date", "industry_id")
    example = latest.values_list("industry__slug", flat=True).first()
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
    disposition = content_disposition_header(
        True, f"{industry}-{found.filename}" if industry else found.filename
    )
    return StreamingHttpResponse(
        found.csv(window_ids) if request.method == "GET" else (),
        CSV,
        headers={"Content-Disposition": disposition, "Cache-Control": PUBLIC},
    )
