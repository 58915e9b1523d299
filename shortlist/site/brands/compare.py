"""The page that compares brands side by side."""

from typing import Any

from django.http import HttpRequest, HttpResponse
from django.urls import reverse
from django.views.decorators.http import require_safe

from index.catalog.lookup import survivor
from index.models import Brand, Industry, Result
from index.text.phrases import listed
from shortlist.site.brands.history import score_chart
from shortlist.site.brands.standing import Standing
from shortlist.site.brands.views import CHART_WINDOWS
from shortlist.site.evidence.answer_grid import Evidence
from shortlist.site.links import with_query
from shortlist.site.page import BadParameter, Missing, PageMeta, checked, choice, published_in, show
from shortlist.site.query import reads
from shortlist.site.rankings.movement import movements
from shortlist.site.rankings.table import rows_of
from shortlist.site.search import standings_now
from shortlist.site.window_labels import caveats, movement_notices

MIN_BRANDS, MAX_BRANDS = 2, 4
HOW = "A comparison takes two to four different brands."


@require_safe
@reads("brands", "industry")
def compare(request: HttpRequest) -> HttpResponse:
    # A link has one list with commas, and a form sends the parameter once for each brand.
    given = ",".join(checked("brands", value) for value in request.GET.getlist("brands")).split(",")
    requested = _brands_called(list(dict.fromkeys(slug.strip() for slug in given if slug.strip())))
    chosen = list(dict.fromkeys(map(survivor, requested)))
    brands = chosen[:MAX_BRANDS]

    places = standings_now(brands)
    results = results_by_industry(places)
    shared = {industry.slug: industry for industry, found in results.items() if len(found) == len(brands)}
    industry = shared.get(choice(request, "industry", shared) or next(iter(shared), ""))
    names = listed([brand.name for brand in brands])
    page = PageMeta(
        f"{names} compared",
        f"How often AI assistants name {names}, question by question.",
        with_query(reverse("compare"), brands=",".join(sorted(brand.slug for brand in brands))),
        simulated=any(found[0].window.simulated for found in results.values()),
    )
    response = show(
        request,
        "compare.html",
        page,
        choice_notices=_choice_notices(requested, chosen),
        chosen=[brand.slug for brand in chosen],
        names=names,
        slugs=[brand.slug for brand in brands],
        found=list(places.items()),
        industries=list(shared.values()),
        **(_side_by_side(results[industry]) if industry else {}),
    )
    response.status_code = 200 if len(brands) >= MIN_BRANDS else 400
    return response


def results_by_industry(places: dict[Brand, list[Standing]]) -> dict[Industry, list[Result]]:
    results: dict[Industry, list[Result]] = {}
    for standing in (standing for own in places.values() for standing in own):
        if standing.result:
            results.setdefault(standing.industry, []).append(standing.result)
    return results


def _brands_called(slugs: list[str]) -> list[Brand]:
    if not slugs:
        raise BadParameter(f"{HOW} Start one from any brand’s page.")
    found = {
        brand.slug: brand for brand in Brand.objects.filter(slug__in=slugs).select_related("merged_into")
    }
    if len(found) < len(slugs):
        raise Missing("There is no brand at this URL.")
    return [found[slug] for slug in slugs]


def _choice_notices(requested: list[Brand], chosen: list[Brand]) -> list[str]:
    """Says why the page does not compare exactly the brands that were asked for."""
    notices = [
        f"{brand.name} was merged into {survivor(brand).name}." for brand in requested if brand.merged_into
    ]
    if extra := chosen[MAX_BRANDS:]:
        left_out = listed([brand.name for brand in extra])
        notices.append(f"{HOW} This one leaves out {left_out}. You can change your choice below.")
    elif len(chosen) < MIN_BRANDS:
        notices.append(f"{HOW} Choose at least one more.")
    return notices


def _side_by_side(results: list[Result]) -> dict[str, Any]:
    window = results[0].window
    evidence = Evidence(window, current_names=True)
    for result in results:
        result.entry.name = evidence.roster[result.entry.slug].name
    unmerged = [entry for entry in evidence.roster.values() if not entry.brand.merged_into_id]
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
                    (result, sum(bool(cell.mention_of(result.entry.slug)) for cell in asked.cells))
                    for result in results
                ],
            )
            for asked in evidence.questions
        ],
        "roster": sorted(unmerged, key=lambda entry: entry.name.casefold()),
        "chart": score_chart("Visibility Score", published_in(window)[-CHART_WINDOWS:], results),
    }
