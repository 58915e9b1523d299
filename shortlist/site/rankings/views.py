"""An industry's ranking page."""

from collections.abc import Collection, Sequence
from typing import Any

from django.conf import settings
from django.db.models.functions import Coalesce
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404
from django.views.decorators.http import require_safe

from index.method.names import fold
from index.models import Brand, Industry, PanelMember, Result, Verdict, Window
from index.text.phrases import count_of, listed
from scans.discovery import coverage
from shortlist.site.brands.history import score_chart
from shortlist.site.links import canonical_url, window_url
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
from shortlist.site.rankings.controls import EVERY_BRAND, RECOMMENDED, Choices
from shortlist.site.rankings.movement import movements, score_histories
from shortlist.site.rankings.opening import mentions_opening, ranking_opening
from shortlist.site.ties import tied_beyond
from shortlist.site.window_filters import WindowFilters
from shortlist.site.window_labels import dated, movement_notices
from stability.public_labels import LabelCounts, label_counts, labels_of

CHART_BRANDS = 5
CHART_WINDOWS = 13
HISTORY_FROM = 3  # windows; with fewer, a history line says no more than the movement
DOWNLOADS = {"data:json": "application/json", "data:csv": "text/csv"}


@require_safe
@reads("assistant", "q", "sort", "view")
def latest_ranking(request: HttpRequest, slug: str) -> HttpResponse:
    try:
        window = public_window(slug, "latest")
    except Missing:
        industry = get_object_or_404(Industry.objects.visible(), slug=slug)
        page = PageMeta(industry.name, f"{industry.name} has no ranking yet.", simulated=industry.simulated)
        return show(request, "unranked.html", page, industry=industry)
    return _ranking(request, window, window.industry.get_absolute_url())


@require_safe
@reads("assistant", "q", "sort", "view")
def ranking(request: HttpRequest, slug: str, key: str) -> HttpResponse:
    window = public_window(slug, key)
    return _ranking(request, window, canonical_url("ranking", window, key))


def _ranking(request: HttpRequest, window: Window, path: str) -> HttpResponse:
    panel = list(window.panel.all())
    filters = WindowFilters(request, window)
    member = filters.assistant(panel)
    assistant, assistant_name = (member.slug, member.name) if member else ("", "")
    orders = table.orders(panel)
    wanted = Choices(
        assistant,
        choice(request, "view", [EVERY_BRAND, RECOMMENDED]),
        _sort(request, window, orders),
        parameter(request, "q"),
    )

    results = list(window.results.select_related("entry"))
    context = window_context(window, "ranking", window.question_set.items.count(), wanted.url)
    at = context["windows"].index(window)
    charted = context["windows"][: at + 1][-CHART_WINDOWS:]
    histories = score_histories(charted, assistant)
    everyone = table.rows_of(results, panel, assistant, movements(window, results, assistant), histories)
    optional_columns = {
        "movement": bool(window.previous) and (not member or any(row.move.previous_rank for row in everyone)),
        "trend": len(charted) >= HISTORY_FROM,
    }
    choices = wanted.shown_by([key for key in orders if optional_columns.get(key, True)])
    rows = table.matching(everyone, choices.q)
    order = choices.sort or "rank"
    ranked = sorted((row for row in rows if row.rank), key=orders[order.lstrip("-")], reverse=order[0] == "-")
    unscored = [row for row in rows if row.mentions and row.result.score is None]
    leaders = [row for row in everyone if row.rank]
    headings = {key: choices.heading(window, key) for key in orders}

    answer_count = (member or window).answer_count
    opening = (mentions_opening if choices.view else ranking_opening)(everyone, answer_count, assistant_name)
    asked = listed([member.name for member in panel if member.answer_count])
    # The metadata describes the canonical page, whatever the reader has chosen.
    description = (
        f"{table.headline(results, window.answer_count)}. How often {asked} named each brand in answers to"
        f" {count_of(context['question_count'], 'shopping question')} on {dated(window)}."
    )
    title = f"{window.industry.name}: the brands that AI assistants name"
    is_cited_page = path == window.get_absolute_url() and not any(vars(choices).values())
    return show(
        request,
        "ranking.html",
        window_page(window, title, description, path, _dataset(window, description, results)),
        **context,
        filter_notices=filters.notices,
        opening=opening,
        asked=assistant_name or asked,
        panel=panel,
        member=member,
        answer_count=answer_count,
        choices=choices,
        tabs=[
            (member, choices.url(window, assistant=member.slug if member else ""))
            for member in (None, *panel)
        ],
        ranked_url=choices.url(window, view=""),
        every_brand_url=choices.url(window, view=EVERY_BRAND),
        recommended_url=choices.url(window, view=RECOMMENDED),
        roster_share=coverage.describe(window),
        has_labels=labels_of(window).exists(),
        recommended=_recommended(window, rows, assistant) if choices.view == RECOMMENDED else [],
        headings=headings,
        assistant_headings=[(member, headings[f"score-{member.slug}"]) for member in panel],
        previous=window.previous,
        shows_movement=optional_columns["movement"],
        history_length=len(charted) if optional_columns["trend"] else 0,
        has_trends=any(row.move.trend for row in ranked),
        has_incomparable=any(row.move.movement and not row.move.change for row in ranked),
        notices=movement_notices(window, assistant_name),
        ranked=ranked,
        named=table.by_mentions(rows),
        unnamed=[row for row in rows if row.score is not None and not row.mentions],
        not_shopify=[row for row in unscored if row.result.entry.verdict == Verdict.NOT_SHOPIFY],
        awaiting=[row for row in unscored if row.result.entry.verdict != Verdict.NOT_SHOPIFY],
        joining=_joining(window, choices.q) if window == context["windows"][-1] and not is_cited_page else [],
        new=[result for result in results if result.rank and not result.previous_rank],
        chart=score_chart(
            f"Visibility Score of the leaders{f' on {member.name}' if member else ''}",
            charted,
            [row.result for row in leaders[:CHART_BRANDS]],
            assistant,
        ),
        tied_off_chart=tied_beyond([row.rank for row in leaders], CHART_BRANDS),
    )


def _recommended(
    window: Window, rows: Sequence[table.Row], assistant: str
) -> list[tuple[table.Row, LabelCounts]]:
    """Returns every named brand with its labels, the most often shortlisted first."""
    counts = label_counts(window, assistant)
    named = [(row, counts.get(row.result.entry.slug, LabelCounts())) for row in table.by_mentions(rows)]
    return sorted(named, key=lambda pair: (-pair[1].shortlisted, -pair[1].top_choice))


def _sort(request: HttpRequest, window: Window, orders: Collection[str]) -> str:
    """Reads the sort. The date picker may bring one by an assistant that only other windows asked."""
    sort = parameter(request, "sort")
    column = sort.removeprefix("-")
    if sort and column not in orders:
        ever = PanelMember.objects.filter(window__in=window.industry.windows.public())
        if column not in {f"score-{slug}" for slug in ever.values_list("slug", flat=True).distinct()}:
            raise BadParameter(f"The table can be sorted by {listed(list(orders), most=len(orders))}.")
    return sort


def _joining(window: Window, text: str) -> list[Brand]:
    """Returns the brands listed since the window began. The page that people cite omits them, so as not to change."""
    # From the window's own roster, so that the cost does not grow with every other window.
    on_roster = window.roster.values(survivor=Coalesce("brand__merged_into", "brand"))
    brands = Brand.objects.listed_in(window.industry).exclude(pk__in=on_roster)
    return list(brands.filter(folded_name__contains=fold(text)))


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
                {"@type": "ListItem", "position": result.rank, "name": result.entry.name}
                for result in results[:10]
                if result.rank
            ],
        },
    }
