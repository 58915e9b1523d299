"""The findings, today and as they stood at the end of each week, and each finding's data."""

from contextlib import suppress
from datetime import date, timedelta

from django.http import Http404, HttpRequest, HttpResponse
from django.urls import reverse
from django.utils import timezone
from django.utils.http import content_disposition_header
from django.views.decorators.http import require_safe

from index.models import Window
from index.windows.exports import to_csv
from shortlist.site.data.base import open_data
from shortlist.site.data.files import CSV
from shortlist.site.findings.report import FINDINGS, Findings
from shortlist.site.page import Missing, PageMeta, show
from shortlist.site.weekly.weeks import Week

DESCRIPTION = (
    "How much the top brands take, where AI assistants disagree, which sites they cite, and Shopify stores’"
    " share of mentions."
)
WEEK = timedelta(weeks=1)


def _has_page(week: Week) -> bool:
    return week.has_ended and Window.objects.public().filter(published_at__lt=week.end).exists()


def _requested_week(key: str) -> Week | None:
    if not key:
        return None
    with suppress(ValueError):
        if _has_page(week := Week.from_key(key)):
            return week
    raise Missing("There are no findings at this URL. A week gets its own page once it has ended.")


@require_safe
def findings(request: HttpRequest, key: str = "") -> HttpResponse:
    week = _requested_week(key)
    found = Findings(week)
    shown = week or Week.of(timezone.now())
    earlier, later = Week(shown.monday - WEEK), Week(shown.monday + WEEK)
    title = f"Findings across industries, {week.dates}" if week else "Findings across industries"
    week_key = [key] if week else []
    pools = found.pools.values()
    return show(
        request,
        "findings/page.html",
        PageMeta(title, DESCRIPTION, reverse("findings", args=week_key), simulated=found.simulated),
        findings=[
            (name, find(found), reverse("finding_csv", args=[*week_key, name]))
            for name, find in FINDINGS.items()
            if pools
        ],
        pools=found.pools.items(),
        left_out=found.left_out,
        answer_count=sum(pool["answers"] for pool in pools),
        window_count=sum(pool["windows"] for pool in pools),
        oldest=min((date.fromisoformat(pool["first_date"]) for pool in pools), default=None),
        newest=max((window.date for window in found.pools), default=None),
        has_imports=any(pool.get("has_imports") for pool in pools),
        week=week,
        earlier=earlier if _has_page(earlier) else None,
        later=later if later.has_ended else None,
    )


@open_data
def finding_file(request: HttpRequest, name: str, key: str = "") -> HttpResponse:
    if name not in FINDINGS:
        raise Http404
    found = Findings(_requested_week(key), every_site=True)
    finding = FINDINGS[name](found)
    filename = "-".join(filter(None, ["simulated" * found.simulated, name, key]))
    disposition = content_disposition_header(True, f"{filename}.csv")
    return HttpResponse(
        to_csv(finding.columns, finding.rows), CSV, headers={"Content-Disposition": disposition}
    )
