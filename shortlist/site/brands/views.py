"""A brand's page."""

from collections import defaultdict
from typing import Any

from django.contrib.humanize.templatetags.humanize import ordinal
from django.db.models import prefetch_related_objects
from django.http import HttpRequest, HttpResponse, HttpResponsePermanentRedirect
from django.urls import reverse
from django.views.decorators.http import require_safe

from index.catalog.lookup import survivor
from index.models import Brand, Result, Window
from index.sources.recent import absorbed_by
from index.text.phrases import listed
from shortlist.site.brands.history import action_marks, labels_of, series
from shortlist.site.brands.movement import movement_context
from shortlist.site.brands.next_steps import next_steps
from shortlist.site.brands.standing import standings
from shortlist.site.charts import line_chart
from shortlist.site.evidence.answer_grid import Evidence
from shortlist.site.links import with_query
from shortlist.site.page import Missing, PageMeta, absolute, choice, parameter, published_in, show
from shortlist.site.query import reads
from shortlist.site.window_labels import caveats, dated, movement_notices
from verification.stores import standing_checks
from verification.verdicts import doubtful_domains

CHART_WINDOWS = 52


def find_brand(slug: str) -> Brand:
    if found := Brand.objects.filter(slug=slug).first():
        return survivor(found)
    raise Missing("There is no brand at this URL.")


@require_safe
@reads("industry")
def brand(request: HttpRequest, slug: str) -> HttpResponse:
    brand = find_brand(slug)
    if brand.slug != slug:
        return HttpResponsePermanentRedirect(
            with_query(brand.get_absolute_url(), industry=parameter(request, "industry"))
        )
    check = standing_checks([brand.domain]).get(brand.domain)
    places = standings([brand], {brand.domain: check.verdict} if check else {})[brand]
    absorbed = absorbed_by(brand)
    history = _history([brand, *absorbed])
    # The industries that it is in, best first, then those that it has left.
    known = list(dict.fromkeys([*(place.industry.slug for place in places), *history]))
    slugs = [industry for industry in known if industry in history]
    listed_in = {place.industry.slug for place in places if place.is_listed}
    wanted = choice(request, "industry", known)
    chosen = wanted if wanted in slugs else next(iter(slugs), "")

    context = _in_industry(brand, absorbed, history[chosen]) if chosen else {}
    is_linked = brand.domain and not doubtful_domains().filter(domain=brand.domain).exists()
    data = {"@type": "Brand", "name": brand.name, "url": absolute(brand.get_absolute_url())}
    page = PageMeta(
        f"{brand.name}: how often AI assistants name it",
        _description(brand, context.get("result")),
        brand.get_absolute_url(),
        image=_share_image(brand, context.get("result")),
        simulated=any(results[-1].window.simulated for results in history.values()),
        data=data | ({"sameAs": f"https://{brand.domain}/"} if is_linked else {}),
    )
    return show(
        request,
        "brand.html",
        page,
        **context,
        brand=brand,
        standings=sorted(places, key=lambda place: place.industry.slug != chosen),
        industries=[history[slug][-1].window.industry for slug in slugs],
        absorbed=absorbed,
        merged_names=listed([merged.name for merged in absorbed]),
        check=check,
        removed_from=[history[slug][-1].window.industry for slug in slugs if slug not in listed_in],
        only_open=bool(places) and all(place.industry.open for place in places),
    )


def _history(brands: list[Brand]) -> dict[str, list[Result]]:
    """Returns the brands' public results by industry, oldest first."""
    windows = Window.objects.public().filter(roster__brand__in=brands)
    results = Result.objects.filter(entry__brand__in=brands, window__in=windows)
    history = defaultdict(list)
    for result in results.select_related("entry", "window__industry").order_by(
        "window__date", "window__sequence"
    ):
        history[result.window.industry.slug].append(result)
    return dict(history)


def _share_image(brand: Brand, result: Result | None) -> str:
    """Return the image's URL. It names the window, since social networks keep an image for as long as its URL."""
    if not result:
        return reverse("data:share")
    path = reverse("data:brand_image", args=[result.entry.slug])
    return with_query(path, industry=result.window.industry.slug, window=result.window.key)


def _description(brand: Brand, result: Result | None) -> str:
    if not result:
        return f"{brand.name} is not in a published ranking yet."
    window = result.window
    rank = f", and ranks {ordinal(result.rank)}" if result.rank else ""
    return (
        f"{result.entry.name} was named in {result.mentions} of {window.answer_count} AI answers"
        f" in {window.industry.name} on {dated(window)}{rank}."
    )


def _in_industry(brand: Brand, absorbed: list[Brand], history: list[Result]) -> dict[str, Any]:
    """Returns the page's context for the brand's latest window in one industry. `history` is oldest first."""
    last = [standing for standing in history if standing.window_id == history[-1].window_id]
    result = next((standing for standing in last if standing.entry.brand_id == brand.pk), last[0])
    window, slug = result.window, result.entry.slug
    evidence = Evidence(window, current_names=True)
    grid = [(asked, [(cell, cell.mention_of(slug)) for cell in asked.cells]) for asked in evidence.questions]
    badge = with_query(
        reverse("data:badge", args=[brand.slug]), industry=window.industry.slug, window=window.key
    )
    windows = published_in(window)
    windows = windows[: windows.index(window) + 1]
    earlier = [
        standing
        for standing in history
        if standing.window_id == window.previous_id and standing.entry.slug == slug
    ]
    return {
        **movement_context(result, next(iter(earlier), None), windows),
        "result": result,
        "window": window,
        "caveats": caveats(window, len(grid)),
        "notices": movement_notices(window),
        "by_assistant": [(member, result.by_assistant[member.slug]) for member in evidence.panel],
        "panel": evidence.panel,
        "grid": grid,
        "steps": next_steps(window, evidence.roster.values(), {member.pk for member in (brand, *absorbed)}),
        "rivals": _rivals(brand, result),
        "badge": badge if result.rank and result.entry.brand_id == brand.pk else "",
        "badge_text": f"{result.entry.name}: rank {result.rank} in {window.industry.name}, {dated(window)}"
        + (" (simulated)" if window.simulated else ""),
        **_charts(result, history, windows, [(member.slug, member.name) for member in evidence.panel]),
    }


def _rivals(brand: Brand, result: Result) -> list[tuple[str, str]]:
    """Returns the brands it can be compared with, or none if it is not in the industry's latest window."""
    latest = Window.objects.current().filter(pk=result.window_id, roster__brand=brand)
    # Start from the window's own rows, or SQLite scans every roster.
    others = result.window.results.filter(window__in=latest, mentions__gt=0, entry__brand__merged_into=None)
    return list(others.exclude(pk=result.pk).values_list("entry__slug", "entry__brand__name"))


def _charts(
    result: Result, history: list[Result], windows: list[Window], assistants: list[tuple[str, str]]
) -> dict[str, Any]:
    windows = windows[windows.index(history[0].window) :][-CHART_WINDOWS:]
    by_brand: dict[int, dict[int, Result]] = defaultdict(dict)
    for standing in history:
        by_brand[standing.entry.brand_id][standing.window_id] = standing
    own, marks = by_brand.pop(result.entry.brand_id), action_marks(windows)

    def chart(title: str, figure: str) -> Any:
        lines = [series("Overall", windows, own, figure)]
        lines += [series(name, windows, own, figure, slug) for slug, name in assistants]
        lines += [
            series(f"As {list(merged.values())[-1].entry.name}", windows, merged, figure)
            for merged in by_brand.values()
        ]
        return line_chart(
            title,
            labels_of(windows),
            lines,
            ranks=figure == "rank",
            height=200,
            marks=[mark._replace(text="") for mark in marks] if figure == "rank" else marks,
        )

    if result.score is None:
        charted = [standing.window for standing in history if standing.window in windows]
        prefetch_related_objects(charted, "panel")
        return {"score_chart": chart("Answers that name it, in percent", "named")}
    return {"score_chart": chart("Visibility Score", "score"), "rank_chart": chart("Rank", "rank")}
