"""Atom feeds, with an entry for each published window."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any

from django.conf import settings
from django.contrib.syndication.views import Feed
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404
from django.utils.feedgenerator import Atom1Feed
from django.utils.xmlutils import SimplerXMLGenerator

from index.models import Industry, Result, Window
from index.text.phrases import listed
from shortlist.site.data.base import SIMULATED, TAGLINE, license_line, notable, open_data, xml_safe
from shortlist.site.links import window_url
from shortlist.site.page import absolute, absolute_url
from shortlist.site.rankings.table import headline
from shortlist.site.window_labels import dated, notice_text

ENTRIES = 50
EPOCH = datetime.fromtimestamp(0, UTC)


@dataclass(frozen=True)
class Entry:
    title: str
    url: str  # also the entry's permanent id
    published: datetime | None
    summary: str
    json_url: str = ""
    html: str = ""  # the full text


@dataclass(frozen=True)
class Channel:
    """What one feed contains. All text is plain text, except for an entry's `html`."""

    title: str
    simulated: bool
    url: str  # also the feed's permanent id
    page_url: str
    entries: list[Entry]


class PlainTextAtom(Atom1Feed):
    """Writes summaries as plain text. Django declares them HTML, which would make a brand's name markup."""

    def add_item_elements(self, handler: SimplerXMLGenerator, item: dict[str, Any]) -> None:
        super().add_item_elements(handler, item | {"description": None})
        handler.addQuickElement("summary", item["description"])
        if item["html"]:
            handler.addQuickElement("content", item["html"], {"type": "html"})
        if item["json_url"]:
            link = {"rel": "alternate", "type": "application/json", "href": item["json_url"]}
            handler.addQuickElement("link", "", link)

    def latest_post_date(self) -> datetime:
        """Gives an empty feed a fixed date, so that it does not seem to change on every request."""
        return super().latest_post_date() if self.items else EPOCH


class ChannelFeed(Feed):  # type: ignore[type-arg]
    """Serves any channel: `ChannelFeed()(request, channel)`."""

    feed_type = PlainTextAtom
    language = "en"

    def get_object(self, request: HttpRequest, *args: Any, **kwargs: Any) -> Channel:
        channel: Channel = args[0]
        return channel

    def title(self, channel: Channel) -> str:
        return xml_safe(channel.title + (" (simulated)" if channel.simulated else ""))

    def subtitle(self, channel: Channel) -> str:
        return SIMULATED if channel.simulated else TAGLINE

    def link(self, channel: Channel) -> str:
        return channel.page_url

    def feed_url(self, channel: Channel) -> str:
        return channel.url

    feed_guid = feed_url

    def author_name(self) -> str:
        return xml_safe(settings.PUBLISHER or settings.SITE_NAME)

    def author_link(self) -> str:
        return settings.PUBLISHER_URL

    def feed_copyright(self) -> str:
        return xml_safe(license_line())

    def items(self, channel: Channel) -> list[Entry]:
        return channel.entries

    def item_title(self, item: Entry) -> str:
        return xml_safe(item.title)

    def item_description(self, item: Entry) -> str:
        return xml_safe(item.summary)

    def item_link(self, item: Entry) -> str:
        return item.url

    def item_pubdate(self, item: Entry) -> datetime | None:
        return item.published

    item_updateddate = item_pubdate

    def item_extra_kwargs(self, item: Entry) -> dict[str, str]:
        return {"json_url": item.json_url, "html": xml_safe(item.html)}


@open_data
def feed(request: HttpRequest, industry: str = "") -> HttpResponse:
    """The feed of one industry, or of the whole site."""
    own = get_object_or_404(Industry.objects.visible(), slug=industry) if industry else None
    published = (own.windows.public() if own else Window.objects.public()).select_related("industry")
    windows = list(published.order_by("-published_at", "-id")[:ENTRIES])
    results = notable(windows)
    channel = Channel(
        title=f"{settings.SITE_NAME}: {own.name}" if own else settings.SITE_NAME,
        simulated=settings.SIMULATED or bool(own and own.simulated),
        url=absolute(request.path),
        page_url=absolute(own.get_absolute_url()) if own else absolute_url("home"),
        entries=[_entry(window, results[window.pk]) for window in windows],
    )
    return ChannelFeed()(request, channel)


def _entry(window: Window, results: list[Result]) -> Entry:
    return Entry(
        title=f"{window.industry.name}, {dated(window)}{' (simulated)' if window.simulated else ''}",
        url=absolute(window.get_absolute_url()),
        published=window.published_at,
        summary=" ".join(_sentences(window, results)),
        json_url=absolute(window_url("data:json", window)),
    )


def _sentences(window: Window, results: list[Result]) -> Iterator[str]:
    if window.simulated:
        yield SIMULATED
    yield f"{headline(results, window.answer_count)}."
    for change in ("up", "down"):
        if names := [result.entry.name for result in results if result.change == change]:
            yield f"{change.title()} by more than chance explains: {listed(names)}."
    yield from (notice_text(notice) for notice in window.notices)
