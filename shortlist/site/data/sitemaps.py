"""The sitemap. To add a kind of page to it, give it a section in `_sections`."""

import math
from collections.abc import Callable, Iterator
from datetime import datetime
from typing import Any, NamedTuple
from xml.sax.saxutils import escape

from django.conf import settings
from django.db.models import QuerySet
from django.http import Http404, HttpRequest, HttpResponse
from django.urls import reverse

from index.models import Brand, QuestionSetItem, RosterEntry, Window
from shortlist.site.data.base import in_turn, open_data
from shortlist.site.links import question_url, url_maker, window_url
from shortlist.site.page import absolute_url
from shortlist.site.publisher.pages import page_links
from shortlist.site.weekly.weeks import weeks_with_rankings

XML = "application/xml; charset=utf-8"
LIMIT = 50_000  # pages in one file, as the protocol says

Page = tuple[str, datetime | None]  # its path, and when it last changed


class Section(NamedTuple):
    """Pages of one kind. Only the rows in the part that was asked for are loaded."""

    rows: QuerySet[Any, Any] | list[Any]
    page_of: Callable[[Any], Page]

    @property
    def size(self) -> int:
        return len(self.rows) if isinstance(self.rows, list) else self.rows.count()


@open_data
@in_turn
def sitemap(request: HttpRequest, part: str = "") -> HttpResponse:
    """Lists every public page under SITE_URL. Past the limit, it becomes an index of numbered parts."""
    sections = [(section, section.size) for section in _sections()]
    count = math.ceil(sum(size for _, size in sections) / LIMIT)
    parts = [str(number) for number in range(1, count + 1)]
    if part and part not in parts:
        raise Http404
    if len(parts) > 1 and not part:
        urls = (escape(absolute_url("data:sitemap", number)) for number in parts)
        return _document("sitemapindex", [f"<sitemap><loc>{url}</loc></sitemap>" for url in urls])
    entries, start = [], LIMIT * (int(part or 1) - 1)
    for section, size in sections:
        rows = section.rows[max(start, 0) : max(min(start + LIMIT, size), start, 0)]
        entries += [_entry(*section.page_of(row)) for row in rows]
        start -= size
    return _document("urlset", entries)


def _entry(path: str, changed: datetime | None) -> str:
    lastmod = f"<lastmod>{changed.date()}</lastmod>" if changed else ""
    return f"<url><loc>{escape(settings.SITE_URL + path)}</loc>{lastmod}</url>"


def _document(root: str, entries: list[str]) -> HttpResponse:
    """Written without a template, which took seconds for a full part."""
    head = f'<?xml version="1.0" encoding="UTF-8"?>\n<{root} xmlns="http://www.sitemaps.org/schemas/sitemap/0.9">'
    return HttpResponse("\n".join([head, *entries, f"</{root}>\n"]), XML)


def _sections() -> Iterator[Section]:
    yield Section([*_site_pages()], lambda page: page)
    current = Window.objects.current().select_related("industry").order_by("id")
    shown = current.only("key", "published_at", "question_set", "industry__slug")
    by_set = {window.question_set_id: window for window in shown}
    yield Section(
        [(window, route) for window in by_set.values() for route in ("ranking", "stability", "products")],
        lambda row: (reverse(row[1], args=[row[0].industry.slug]), row[0].published_at),
    )
    yield Section([*by_set.values()], lambda window: (window_url("questions", window), window.published_at))

    def question_page(item: QuestionSetItem) -> Page:
        window = by_set[item.question_set_id]
        return question_url(window.industry, item.question), window.published_at

    items = QuestionSetItem.objects.filter(question_set__in=by_set).select_related("question")
    yield Section(items.order_by("id"), question_page)
    on_a_roster = RosterEntry.objects.filter(window__in=by_set.values()).values("brand")
    brands = Brand.objects.filter(pk__in=on_a_roster, merged_into=None).order_by("id")
    brand_url, ranking_url = url_maker("brand", 1), url_maker("ranking", 2)
    yield Section(brands.values_list("slug", flat=True), lambda slug: (brand_url(slug), None))
    published = Window.objects.public().order_by("id").values_list("industry__slug", "key", "published_at")
    yield Section(published, lambda row: (ranking_url(row[0], row[1]), row[2]))


def _site_pages() -> Iterator[Page]:
    for route in ("home", "methodology", "data:page", "findings", "weekly"):
        yield reverse(route), None
    for week in weeks_with_rankings():
        if week.has_ended:
            yield week.get_absolute_url(), week.end
            yield reverse("findings", args=[week.key]), week.end
    for _, path in page_links():
        yield path, None
