"""A brand's feed, with an entry for its result in each published window."""

from collections.abc import Iterator

from django.conf import settings
from django.db.models import Exists, OuterRef
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect

from index.catalog.lookup import survivor
from index.models import Brand, Result, Verdict, Window
from index.sources.recent import ids_of
from index.text.phrases import count_of
from shortlist.site.changes.change_text import VERDICTS
from shortlist.site.changes.trend import leading_trend
from shortlist.site.data.base import SIMULATED, open_data
from shortlist.site.data.feeds import ENTRIES, Channel, ChannelFeed, Entry
from shortlist.site.links import answers_url, window_url
from shortlist.site.page import absolute, absolute_url
from shortlist.site.window_labels import dated, movement_notices

NEWEST_FIRST = ("-window__published_at", "-window_id", "order")


@open_data
def brand_feed(request: HttpRequest, slug: str) -> HttpResponse:
    brand = survivor(get_object_or_404(Brand.objects, slug=slug))
    if brand.slug != slug:
        return redirect("data:brand_feed", brand.slug, permanent=True)
    is_public = Exists(Window.objects.public().filter(pk=OuterRef("window")))
    newest = Result.objects.filter(is_public, entry__brand__in=ids_of(brand)).order_by(*NEWEST_FIRST)
    same_rank = Result.objects.filter(window=OuterRef("window"), rank=OuterRef("rank"))
    results = list(
        Result.objects.filter(pk__in=newest.values("pk")[:ENTRIES])
        .annotate(tied=Exists(same_rank.exclude(pk=OuterRef("pk"))))
        .select_related("entry", "window__industry")
        .order_by(*NEWEST_FIRST)
    )
    channel = Channel(
        title=f"{settings.SITE_NAME}: {brand.name}",
        simulated=settings.SIMULATED
        or (bool(results) and all(result.window.simulated for result in results)),
        url=absolute_url("data:brand_feed", slug),
        page_url=absolute(brand.get_absolute_url()),
        entries=[_entry(result, result.tied) for result in results],
    )
    return ChannelFeed()(request, channel)


def _entry(result: Result, is_tied: bool) -> Entry:
    window = result.window
    standing = f"{'tied for ' * is_tied}No. {result.rank}" if result.rank else "not ranked"
    title = f"{result.entry.name} is {standing} in {window.industry.name}, {dated(window)}"
    return Entry(
        title=title + " (simulated)" * window.simulated,
        url=absolute(answers_url(window, brand=result.entry.slug)),
        published=window.published_at,
        summary=" ".join(_sentences(result)),
        json_url=absolute(window_url("data:json", window)),
    )


def _sentences(result: Result) -> Iterator[str]:
    window = result.window
    if window.simulated:
        yield SIMULATED
    named = f"Named in {result.mentions} of {count_of(window.answer_count, 'answer')}"
    if result.score is not None:
        yield f"{named}, for a score of {result.score}."
    elif result.entry.verdict == Verdict.NOT_SHOPIFY:
        yield f"{named}. It has no score, because its store is not on Shopify."
    else:
        yield f"{named}. It has no score, because we could not confirm that its store is on Shopify."
    if result.previous_rank:
        yield f"It was No. {result.previous_rank} in the previous ranking."
    if result.change:
        yield f"Change in score since the previous ranking: {VERDICTS[result.change].lower()}."
    trend = leading_trend(window, result.trend, result.long_trend)
    if trend:
        yield f"{trend.sentence}."
    if result.change in ("up", "down") and (notices := movement_notices(window)):
        yield f"This may explain it: {' '.join(notices)}"
