"""The front page: the home page for the public, and an overview for a client."""

from datetime import date

from django.http import HttpRequest, HttpResponse
from django.views.decorators.http import require_safe

from index.catalog.lookup import survivor
from index.models import Brand, Industry, Result, Window, audience
from index.sources.recent import ids_of
from shortlist.site.changes.trend import Trend, leading_trend
from shortlist.site.home import home
from shortlist.site.links import report_url
from shortlist.site.page import PageMeta, published_in, show
from shortlist.site.window_labels import caveats
from tracking.models import this_month

LEADERS = 5


@require_safe
def front_page(request: HttpRequest) -> HttpResponse:
    industry = audience.private_industry()
    return _overview(request, industry) if industry else home(request)


def _trend(result: Result) -> Trend | None:
    """None if it pooled a window that was later withdrawn."""
    trend = leading_trend(result.window, result.trend, result.long_trend)
    return (
        trend if trend and {window.key for window in published_in(result.window)} >= set(trend.keys) else None
    )


def _reports(client: Brand) -> list[tuple[date, str]]:
    """Each month that has a report, newest first, with its URL."""
    windows = Window.objects.public().filter(roster__brand__in=ids_of(client))
    return [(month, report_url(client, month)) for month in windows.dates("date", "month", "DESC")]


def _overview(request: HttpRequest, industry: Industry) -> HttpResponse:
    client = survivor(industry.client) if industry.client else None
    window = Window.objects.public().select_related("industry").newest_first().first()
    results = list(window.results.select_related("entry")) if window else []
    own = next((result for result in results if client and result.entry.brand_id == client.pk), None)
    leaders = [result for result in results[:LEADERS] if result.rank]
    page = PageMeta(
        client.name if client else industry.name,
        "How often AI assistants name your brand.",
        simulated=(window or industry).simulated,
    )
    return show(
        request,
        "overview.html",
        page,
        industry=industry,
        client=client,
        window=window,
        result=own,
        trend=_trend(own) if own else None,
        caveats=caveats(window) if window else [],
        leaders=[*leaders, own] if own and own not in leaders else leaders,
        reports=_reports(client) if client else [],
        this_month=this_month(),
        questions=[] if window else industry.all_questions(),
    )
