"""A brand's monthly report. A client reads the same view under its secret prefix."""

import datetime
import re
from itertools import islice
from typing import Any

from django.http import HttpRequest, HttpResponse, HttpResponsePermanentRedirect
from django.views.decorators.http import require_safe

from index.method.questions import question_key
from index.models import Brand, Result, Window
from index.products.recent import of_brand, pooled, problems_in, sightings
from index.sources.recent import ids_of
from shortlist.site.brands.history import action_marks, labels_of
from shortlist.site.brands.next_steps import next_steps
from shortlist.site.brands.views import find_brand
from shortlist.site.changes import change_text
from shortlist.site.charts import LineChart, Point, Series, line_chart
from shortlist.site.links import report_url
from shortlist.site.page import Missing, PageMeta, parameter, show
from shortlist.site.query import reads
from shortlist.site.reports.action_text import judgments
from shortlist.site.reports.opening import caveats_of, earlier_name, opening, sources_of, title
from shortlist.site.reports.pages import within_reach
from shortlist.site.reports.steps import three_steps
from shortlist.site.window_labels import notice_text, too_few_to_test
from tracking.actions import outcomes
from tracking.models import Action
from tracking.months import BrandMonth, Month, Share, latest_results
from tracking.reputation.summary import reputation_at

CHART_WINDOWS, CHART_RIVALS = 14, 3
TABLE_RIVALS, SHOWN = 7, 5
# The pages that a month's last ranking cites are read soon after it, which may be in the next month.
READING_TIME = datetime.timedelta(days=1)


@require_safe
@reads("industry")
def report(request: HttpRequest, slug: str, month: str) -> HttpResponse:
    brand, start, wanted = find_brand(slug), _first_day(month), parameter(request, "industry")
    if brand.slug != slug:
        return HttpResponsePermanentRedirect(report_url(brand, start, wanted))
    own = ids_of(brand)
    results = latest_results(own, start)
    if not (result := results.get(wanted or next(iter(results), ""))):
        where = " of that industry" * bool(wanted)
        raise Missing(f"{brand.name} is in no ranking{where} from {start:%B %Y}, so there is no report.")
    figures = Month(result, own)
    summary = opening(figures)
    page = PageMeta(  # without a path, so that search engines leave it out
        title(figures),
        summary,
        simulated=any(window.simulated for window in (*figures.earlier, *figures.windows)),
    )
    judged, charted = outcomes(figures), _charted_windows(figures)
    return show(
        request,
        "report/page.html",
        page,
        brand=brand,
        month=figures,
        window=figures.last,
        opening=summary,
        earlier=earlier_name(figures),
        sources=sources_of(figures),
        caveats=caveats_of(figures),
        industries=[other.window.industry for other in results.values()],
        neighbors=_neighbors(
            brand, figures, wanted or (figures.last.industry.slug if brand.owner is None else "")
        ),
        chart=_chart(figures, charted, [outcome.action for outcome in judged]),
        judgments=judgments(judged),
        reputation=reputation_at(figures.last) if figures.is_client else [],
        **_competitors(figures, charted),
        **_gaps(figures),
    )


def _first_day(month: str) -> datetime.date:
    if not (found := re.fullmatch(r"([12]\d{3})-(0[1-9]|1[0-2])", month, re.ASCII)):
        raise Missing("A report’s URL ends with a year and a month, such as 2026-12.")
    return datetime.date(int(found[1]), int(found[2]), 1)


def _neighbors(brand: Brand, month: Month, industry: str) -> list[tuple[str, datetime.date, str]]:
    """The nearest earlier and later month that have a report, each with its link's `rel` and URL."""
    days = (
        month.last.industry.windows.public()
        .filter(roster__brand__in=month.own)
        .values_list("date", flat=True)
    )
    nearest = {
        "prev": days.filter(date__lt=month.start).order_by("-date").first(),
        "next": days.filter(date__gt=month.end).order_by("date").first(),
    }
    return [(rel, day, report_url(brand, day, industry)) for rel, day in nearest.items() if day]


def _rivals(month: Month) -> list[BrandMonth]:
    return [row for row in month.brands if not row.is_own]


def _charted_windows(month: Month) -> list[Window]:
    in_use = month.last.industry.windows.in_use().filter(date__lt=month.start).newest_first()
    return [*list(in_use[:CHART_WINDOWS])[::-1], *month.windows][-max(CHART_WINDOWS, len(month.windows)) :]


def _chart(month: Month, windows: list[Window], actions: list[Action]) -> LineChart | None:
    """The published share of answers in each recent window. A brand that has no score still has a share."""
    rows = [month.brand, *_rivals(month)[:CHART_RIVALS]]
    results = Result.objects.filter(
        window__in=windows, entry__brand__in=[row.result.entry.brand_id for row in rows]
    )
    named = {
        (brand, window): count
        for brand, window, count in results.values_list("entry__brand", "window", "mentions")
    }

    def point(row: BrandMonth, window: Window) -> Point:
        count = named.get((row.result.entry.brand_id, window.pk))
        return Point(None if count is None else Share(count, window.answer_count).percent)

    return line_chart(
        "Percent of answers that name each brand, in each ranking",
        labels_of(windows),
        [Series(row.name, [point(row, window) for window in windows]) for row in rows],
        height=180,
        marks=action_marks(windows, actions),
    )


def _competitors(month: Month, charted: list[Window]) -> dict[str, Any]:
    rivals = _rivals(month)
    rows = [row for row in month.brands if row.is_own or row in rivals[:TABLE_RIVALS]]
    if month.result.score is None:  # its place in the table would be a rank
        rows = [month.brand, *rivals[:TABLE_RIVALS]]
    is_testable = not too_few_to_test(len(month.comparison.questions))
    verdicts = change_text.VERDICTS | ({} if is_testable else {"noise": change_text.UNTESTED})
    shown = max(charted, [*month.earlier, *month.windows], key=len)  # both end with the month
    notices = [notice for window in shown[1:] for notice in window.notices]
    return {
        "rows": [(row, verdicts[row.difference.change] if row.difference else "") for row in rows],
        "more_rivals": len(rivals[TABLE_RIVALS:]),
        "is_compared": any(row.difference for row in rows),
        "notices": list(
            dict.fromkeys(notice_text(n) for n in notices if n["kind"] not in ("roster", "held"))
        ),
    }


def _gaps(month: Month) -> dict[str, Any]:
    """The questions, products and pages, and the steps that follow from them."""
    ended = datetime.datetime.combine(month.end, datetime.time.max, datetime.UTC)
    read_by = max(ended, min(month.last.published_at or ended, ended + READING_TIME) + READING_TIME)
    gaps = next_steps(month.last, month.roster, month.own, count=len(month.windows), read_by=read_by)
    by_key = {question_key(asked.text): asked for asked in month.questions}
    lost = [asked for gap in gaps.questions if (asked := by_key[question_key(gap.text)]).lead < 0]
    won = [asked for asked in month.questions if asked.share.named and asked.lead >= 0]
    seen = sightings(month.windows, of_brand(month.own))
    problems = problems_in(seen)
    pages = list(islice(within_reach(month, gaps.pages), SHOWN))
    return {
        "won": sorted(won, key=lambda asked: (-asked.share.percent, -asked.lead)),
        "lost": lost,
        "in_between": len(month.questions) - len(won) - len(lost),
        "products": pooled(seen)[:SHOWN],
        "problems": problems,
        "pages": pages,
        "steps": three_steps(month, gaps, problems, pages, lost),
    }
