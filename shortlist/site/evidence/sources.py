"""The page of cited sites, and its CSV file."""

from typing import Any

from django.http import HttpRequest, HttpResponse
from django.utils.http import content_disposition_header
from django.views.decorators.http import require_safe

from index.models import RosterEntry, Window
from index.sources.exports import sources_csv
from index.sources.pooling import Pool
from index.sources.readings import readings
from index.sources.recent import ids_of
from index.text.domains import registrable
from shortlist.site.data.base import open_data
from shortlist.site.data.files import CSV
from shortlist.site.evidence.answer_grid import Evidence, cited, retrieved
from shortlist.site.links import canonical_url, window_url, with_query
from shortlist.site.page import Missing, parameter, public_window, show, window_context, window_page
from shortlist.site.query import reads
from shortlist.site.window_filters import WindowFilters

SHOWN = 20


@require_safe
@reads("brand")
def sources(request: HttpRequest, slug: str, key: str = "latest") -> HttpResponse:
    window = public_window(slug, key)
    filters = WindowFilters(request, window)
    if entry := filters.brand():
        return _without_brand(request, window, entry, filters.notices)
    evidence = Evidence(window)
    public = [cell for cell in evidence.answered if cell.is_public]
    columns = []
    for member in evidence.panel:
        own = [cell for cell in public if cell.member == member]
        found = cited(own)
        columns.append(
            {
                "member": member,
                "answers": len(own),
                "sources": found[:SHOWN],
                "domains": len(found),
                "retrieved": retrieved(own)[:SHOWN],
            }
        )
    page = window_page(
        window,
        f"{window.industry.name}: the sources that AI assistants cite",
        "The sites that each assistant cited most in its answers to shoppers’ questions.",
        canonical_url("sources", window, key),
    )
    return show(
        request,
        "sources.html",
        page,
        **window_context(window, "sources", len(evidence.questions)),
        filter_notices=filters.notices,
        columns=[column for column in columns if column["answers"]],
        withheld=[column["member"] for column in columns if not column["answers"]],
        **_pooled(window, None),
        public_count=len(public),
        leader=next(iter(cited(public)), None),
        has_retrieved=any(column["retrieved"] for column in columns),
        stores={registrable(entry.domain): entry for entry in evidence.roster.values() if entry.domain},
    )


@open_data
@reads("brand")
def sources_file(request: HttpRequest, slug: str, key: str = "latest") -> HttpResponse:
    window = public_window(slug, key)
    entry = WindowFilters(request, window).brand()
    if not entry and parameter(request, "brand"):  # a file cannot say that its filter is off
        raise Missing("This ranking has no such brand.")
    without = f"-without-{entry.slug}" if entry else ""
    name = f"{'simulated-' * window.simulated}{slug}-{window.key}-sources{without}.csv"
    headers = {"Content-Disposition": content_disposition_header(True, name)}
    return HttpResponse(sources_csv(_pool(window, entry)), CSV, headers=headers)


def _without_brand(
    request: HttpRequest, window: Window, entry: RosterEntry, notices: list[str]
) -> HttpResponse:
    page = window_page(
        window,
        f"{window.industry.name}: what AI assistants cite when they leave out {entry.name}",
        f"The pages cited in answers that name a rival and not {entry.name}.",
        "",
    )
    context = window_context(
        window,
        "sources",
        window.question_set.items.count(),
        lambda other: with_query(window_url("sources", other), brand=entry.slug),
    )
    pooled = _pooled(window, entry)
    read = readings(pooled["pool"], window.roster.only("window", "brand", "name"), ids_of(entry.brand))
    return show(
        request,
        "brand_sources.html",
        page,
        **context,
        **pooled,
        gaps=[reading for reading in read if reading.names_only_rivals],
        entry=entry,
        filter_notices=notices,
    )


def _pool(window: Window, entry: RosterEntry | None) -> Pool:
    return Pool.up_to(window, own=ids_of(entry.brand) if entry else ())


def _pooled(window: Window, entry: RosterEntry | None) -> dict[str, Any]:
    """Returns the context for parts/pooled_sources.html."""
    csv_url = with_query(window_url("sources_csv", window), brand=entry and entry.slug)
    return {"pool": _pool(window, entry), "csv_url": csv_url, "shown": SHOWN, "half": SHOWN // 2}
