"""An industry's ranking page."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from django.conf import settings
from django.db.models import Exists, OuterRef
from django.db.models.functions import Coalesce
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404
from django.views.decorators.http import require_safe

from index.method.names import fold
from index.models import Brand, Industry, Listing, PanelMember, Result, Verdict, Window
from index.text.phrases import count_of, listed
from shortlist.site.brands.history import score_chart
from shortlist.site.links import canonical_url, window_url, with_query
from shortlist.site.page import (
    BadParameter,
    Missing,
    PageMeta,
    absolute,
    choice,
    parameter,
    public_window,
    show,
    window_context,
    window_page,
)
from shortlist.site.query import reads
from shortlist.site.rankings import table
from shortlist.site.rankings.movement import movements, score_histories
from shortlist.site.window_labels import dated, movement_notices

CHART_BRANDS = 5
CHART_WINDOWS = 13
HISTORY_FROM = 3  # windows; with fewer, a history line says no more than the movement
DOWNLOADS = {"data:json": "application/json", "data:csv": "text/csv"}


@dataclass(frozen=True)
class Heading:
    """A column's heading, as a link that sorts by it."""

    key: str
    url: str
    direction: str  # for aria-sort; empty unless the table is sorted by it


@require_safe
@reads("assistant", "q", "sort")
def latest_ranking(request: HttpRequest, slug: str) -> HttpResponse:
    try:
        window = public_window(slug, "latest")
    except Missing:
        industry = get_object_or_404(Industry, slug=slug)
        page = PageMeta(industry.name, f"{industry.name} has no ranking yet.", simulated=industry.simulated)
        return show(request, "unranked.html", page, industry=industry)
    return _ranking(request, window, window.industry.get_absolute_url())


@require_safe
@reads("assistant", "q", "sort")
def ranking(request: HttpRequest, slug: str, key: str) -> HttpResponse:
    window = public_window(slug, key)
    return _ranking(request, window, canonical_url("ranking", window, key))


def _ranking(request: HttpRequest, window: Window, path: str) -> HttpResponse:
    panel = list(window.panel.all())
    assistant = choice(request, "assistant", [member.slug for member in panel])
    member = next((each for each in panel if each.slug == assistant), None)
    text, sort, orders = parameter(request, "q"), parameter(request, "sort"), table.orders(panel)
    if sort and sort.removeprefix("-") not in orders:
        raise BadParameter(f"The table can be sorted by {listed(list(orders), most=len(orders))}.")

    # The page of a brand in several industries has to be told which one the reader came from.
    elsewhere = Listing.objects.filter(brand=OuterRef("entry__brand")).exclude(industry=window.industry)
    results = list(window.results.select_related("entry").annotate(listed_elsewhere=Exists(elsewhere)))
    context = window_context(window, "ranking", window.question_set.items.count())
    at = context["windows"].index(window)
    charted = context["windows"][: at + 1][-CHART_WINDOWS:]
    histories = score_histories(charted, assistant)
    everyone = table.rows_of(results, panel, assistant, movements(window, results, assistant), histories)
    rows = table.matching(everyone, text)
    order = sort or "rank"
    ranked = sorted((row for row in rows if row.rank), key=orders[order.lstrip("-")], reverse=order[0] == "-")
    unscored = [row for row in rows if row.mentions and row.result.score is None]
    leaders = [row.result for row in everyone if row.rank][:CHART_BRANDS]
    headings = {key: _heading(key, order, path, assistant=assistant, q=text) for key in orders}

    headline = table.headline(results, window.answer_count)
    asked = listed([each.name for each in panel if each.answer_count])
    description = (
        f"{headline}. How often {asked} named each brand in answers to"
        f" {count_of(context['question_count'], 'shopping question')} on {dated(window)}."
    )
    title = f"{window.industry.name}: the brands that AI assistants name"
    return show(
        request,
        "ranking.html",
        window_page(window, title, description, path, _dataset(window, description, results)),
        **context,
        headline=headline,
        asked=asked,
        close_behind=_close_behind(results),
        unranked_ahead=_unranked_ahead(results),
        panel=panel,
        member=member,
        answer_count=(member or window).answer_count,
        tabs=_tabs(panel, path, sort=sort, q=text),
        text=text,
        sort=sort,
        headings=headings,
        assistant_headings=[(each, headings[f"score-{each.slug}"]) for each in panel],
        previous=context["windows"][at - 1] if at else None,
        shows_movement=bool(at) and (not member or any(row.move.previous_rank for row in everyone)),
        history_length=len(charted) if len(charted) >= HISTORY_FROM else 0,
        has_trends=any(row.move.trend for row in ranked),
        has_incomparable=any(row.move.movement and not row.move.change for row in ranked),
        notices=movement_notices(window, member.name if member else ""),
        ranked=ranked,
        unnamed=[row for row in rows if row.score is not None and not row.mentions],
        not_shopify=[row for row in unscored if row.result.entry.verdict == Verdict.NOT_SHOPIFY],
        awaiting=[row for row in unscored if row.result.entry.verdict != Verdict.NOT_SHOPIFY],
        joining=_joining(window, text) if path == window.industry.get_absolute_url() else [],
        new=[result for result in results if result.rank and not result.previous_rank],
        chart=score_chart(
            f"Visibility Score of the leaders{f' on {member.name}' if member else ''}",
            charted,
            leaders,
            assistant,
        ),
    )


def _joining(window: Window, text: str) -> list[Brand]:
    """Returns the brands listed since the window began. Permanent pages omit them, so as not to change."""
    # From the window's own roster, so that the cost does not grow with every other window.
    on_roster = window.roster.values(survivor=Coalesce("brand__merged_into", "brand"))
    brands = Brand.objects.listed_in(window.industry).exclude(pk__in=on_roster)
    return list(brands.filter(folded_name__contains=fold(text)))


def _tabs(panel: Sequence[PanelMember], path: str, **kept: str) -> list[tuple[PanelMember | None, str]]:
    return [(each, with_query(path, assistant=each and each.slug, **kept)) for each in (None, *panel)]


def _heading(key: str, order: str, path: str, **kept: str) -> Heading:
    url = with_query(path, sort=f"-{key}" if order == key else key, **kept)
    if order.lstrip("-") != key:
        return Heading(key, url, "")
    lowest_first = key in ("rank", "brand", "position")
    return Heading(key, url, "ascending" if lowest_first == (order == key) else "descending")


def _close_behind(results: Sequence[Result]) -> str:
    """The brands behind the leader whose rank interval reaches first place."""
    close = [each for each in results if each.rank_interval and each.rank_interval[0] == 1 and each.rank != 1]
    return listed([each.entry.name for each in close], most=3, joint="or")


def _unranked_ahead(results: Sequence[Result]) -> str:
    """The brands that get no rank although more answers named them than the leader."""
    lead = next((each.mentions for each in results if each.rank == 1), None)
    return listed([each.entry.name for each in results if lead and each.mentions > lead], most=3)


def _dataset(window: Window, description: str, results: Sequence[Result]) -> dict[str, Any]:
    url = absolute(window.get_absolute_url())
    simulated = " (simulated)" if window.simulated else ""
    return {
        "@type": "Dataset",
        "name": f"{settings.SITE_NAME}: {window.industry.name}, {dated(window)}{simulated}",
        "description": description,
        "url": url,
        "temporalCoverage": window.date.isoformat(),
        "license": settings.DATA_LICENCE_URL,
        "creator": {"@type": "Organization", "name": settings.PUBLISHER or settings.SITE_NAME},
        "distribution": [
            {
                "@type": "DataDownload",
                "encodingFormat": kind,
                "contentUrl": absolute(window_url(route, window)),
            }
            for route, kind in DOWNLOADS.items()
        ],
        "mainEntity": {
            "@type": "ItemList",
            "itemListElement": [
                {"@type": "ListItem", "position": each.rank, "name": each.entry.name}
                for each in results[:10]
                if each.rank
            ],
        },
    }
