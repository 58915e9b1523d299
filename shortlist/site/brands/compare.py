"""The page that compares brands side by side."""

from typing import Any

from django.http import HttpRequest, HttpResponse
from django.urls import reverse
from django.views.decorators.http import require_safe

from index.models import Industry, Result
from index.text.phrases import listed
from shortlist.site.brands.history import score_chart
from shortlist.site.brands.views import CHART_WINDOWS, find_brand
from shortlist.site.evidence.answer_grid import Evidence
from shortlist.site.links import with_query
from shortlist.site.page import BadParameter, PageMeta, checked, choice, published_in, show
from shortlist.site.query import reads
from shortlist.site.rankings.movement import movements
from shortlist.site.rankings.table import rows_of
from shortlist.site.search import standings_now
from shortlist.site.window_labels import caveats, movement_notices

MIN_BRANDS, MAX_BRANDS = 2, 4
HOW = "A comparison takes two to four different brands. Start one from any brand’s page."


@require_safe
@reads("brands", "industry")
def compare(request: HttpRequest) -> HttpResponse:
    # A link has one list with commas, and a form sends the parameter once for each brand.
    given = checked("brands", ",".join(request.GET.getlist("brands"))).split(",")
    slugs = list(dict.fromkeys(slug.strip() for slug in given if slug.strip()))
    if len(slugs) > MAX_BRANDS:
        raise BadParameter(HOW)
    brands = list(dict.fromkeys(find_brand(slug) for slug in slugs))
    if len(brands) < MIN_BRANDS:
        raise BadParameter(HOW)

    places = standings_now(brands)
    results: dict[Industry, list[Result]] = {}
    for standing in (standing for brand in brands for standing in places[brand]):
        if standing.result:
            results.setdefault(standing.industry, []).append(standing.result)
    shared = {industry.slug: industry for industry, found in results.items() if len(found) == len(brands)}
    industry = shared.get(choice(request, "industry", shared) or next(iter(shared), ""))
    names = listed([brand.name for brand in brands])
    page = PageMeta(
        f"{names} compared",
        f"How often AI assistants name {names}, question by question.",
        with_query(reverse("compare"), brands=",".join(sorted(brand.slug for brand in brands))),
        simulated=any(found[0].window.simulated for found in results.values()),
    )
    return show(
        request,
        "compare.html",
        page,
        names=names,
        slugs=[brand.slug for brand in brands],
        found=list(places.items()),
        industries=list(shared.values()),
        **(_side_by_side(results[industry]) if industry else {}),
    )


def _side_by_side(results: list[Result]) -> dict[str, Any]:
    window = results[0].window
    evidence = Evidence(window)
    return {
        "window": window,
        "panel": evidence.panel,
        "rows": rows_of(results, evidence.panel, "", movements(window, results, ""), {}),
        "caveats": caveats(window, len(evidence.questions)),
        "notices": movement_notices(window),
        "grid": [
            (
                asked,
                [
                    (each, sum(bool(cell.mention_of(each.entry.slug)) for cell in asked.cells))
                    for each in results
                ],
            )
            for asked in evidence.questions
        ],
        "roster": sorted(evidence.roster.values(), key=lambda entry: entry.name.casefold()),
        "chart": score_chart("Visibility Score", published_in(window)[-CHART_WINDOWS:], results),
    }
