"""The sitemap. To add a kind of page to it, yield its paths from `_pages`."""

from collections.abc import Callable, Iterator
from datetime import datetime
from functools import cached_property, partial
from typing import Any, NamedTuple

from django.conf import settings
from django.contrib.sitemaps import Sitemap
from django.contrib.sitemaps.views import SitemapIndexItem
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import render
from django.urls import reverse

from index.models import Brand, QuestionSetItem, RosterEntry, Window
from shortlist.site.data.base import open_data
from shortlist.site.links import question_url, window_url
from shortlist.site.page import absolute_url
from shortlist.site.publisher.pages import page_links
from shortlist.site.weekly.weeks import weeks_with_rankings

XML = "application/xml; charset=utf-8"


class SitemapPage(NamedTuple):
    path: str | Callable[[], str]  # a function for the many pages, since only one part's paths are needed
    changed: datetime | None = None


class PublicSitemap(Sitemap[SitemapPage]):
    """Lists every public page under SITE_URL, whichever host the request named."""

    @cached_property
    def pages(self) -> list[SitemapPage]:
        return list(_pages())

    def items(self) -> list[SitemapPage]:
        return self.pages

    def location(self, item: SitemapPage) -> str:
        return item.path() if callable(item.path) else item.path

    def lastmod(self, item: SitemapPage) -> datetime | None:
        return item.changed

    def get_protocol(self, protocol: str | None = None) -> str:
        return settings.SITE_URL.partition("://")[0]

    def get_domain(self, site: Any = None) -> str:
        return settings.SITE_URL.partition("://")[2]


@open_data
def sitemap(request: HttpRequest, part: str = "") -> HttpResponse:
    """Serves the sitemap, which becomes an index of numbered parts past the protocol's limit.

    Django's own views would number the parts as ?p=N, but /sitemap-N.xml is a released URL.
    """
    public = PublicSitemap()
    parts = [str(number) for number in public.paginator.page_range]
    if part and part not in parts:
        raise Http404
    if len(parts) > 1 and not part:
        index = [SitemapIndexItem(absolute_url("data:sitemap", number)) for number in parts]
        return render(request, "sitemap_index.xml", {"sitemaps": index}, XML)
    return render(request, "sitemap.xml", {"urlset": public.get_urls(page=part or 1)}, XML)


def _pages() -> Iterator[SitemapPage]:
    yield SitemapPage(reverse("home"))
    yield SitemapPage(reverse("methodology"))
    yield SitemapPage(reverse("data:page"))
    yield SitemapPage(reverse("findings"))
    yield SitemapPage(reverse("weekly"))
    for week in weeks_with_rankings():
        if week.has_ended:
            yield SitemapPage(week.get_absolute_url(), week.end)
            yield SitemapPage(reverse("findings", args=[week.key]), week.end)
    for _, path in page_links():
        yield SitemapPage(path)
    current = Window.objects.current()
    by_set = {window.question_set_id: window for window in current.select_related("industry").order_by("id")}
    for window in by_set.values():
        yield SitemapPage(window.industry.get_absolute_url(), window.published_at)
        yield SitemapPage(reverse("stability", args=[window.industry.slug]), window.published_at)
        yield SitemapPage(reverse("products", args=[window.industry.slug]), window.published_at)
        yield SitemapPage(window_url("questions", window), window.published_at)
    items = QuestionSetItem.objects.filter(question_set__in=by_set).order_by("id")
    for item in items.select_related("question"):
        window = by_set[item.question_set_id]
        yield SitemapPage(partial(question_url, window.industry, item.question), window.published_at)
    on_a_roster = RosterEntry.objects.filter(window__in=current).values("brand")
    brands = Brand.objects.filter(pk__in=on_a_roster, merged_into=None).order_by("id")
    for slug in brands.values_list("slug", flat=True):
        yield SitemapPage(partial(reverse, "brand", args=[slug]))
    published = Window.objects.public().order_by("id")
    for slug, key, published_at in published.values_list("industry__slug", "key", "published_at"):
        yield SitemapPage(partial(reverse, "ranking", args=[slug, key]), published_at)
