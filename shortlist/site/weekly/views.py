"""The weekly edition as a page, as Markdown and as a feed."""

from contextlib import suppress

from django.conf import settings
from django.http import HttpRequest, HttpResponse
from django.template.loader import render_to_string
from django.urls import reverse
from django.utils import timezone
from django.views.decorators.http import require_safe

from shortlist.site.data.base import SIMULATED, in_turn, open_data
from shortlist.site.data.feeds import Channel, ChannelFeed, Entry
from shortlist.site.page import Missing, PageMeta, absolute, absolute_url, show
from shortlist.site.weekly.edition import Edition, editions
from shortlist.site.weekly.weeks import Week, weeks_with_rankings

FEED_EDITIONS = 12
MARKDOWN = "text/markdown; charset=utf-8"


def _requested_week(key: str, published: list[Week]) -> Week:
    """Returns the week with this key. Without a key, the latest that has a ranking, even if it has not ended."""
    if not key:
        return published[0] if published else Week.of(timezone.now())
    with suppress(ValueError):
        week = Week.from_key(key)
        if week.has_ended and published and week >= published[-1]:
            return week
    raise Missing("There is no edition at this URL. A week gets its own page once it has ended.")


@require_safe
def edition_page(request: HttpRequest, key: str = "") -> HttpResponse:
    published = weeks_with_rankings()
    week = _requested_week(key, published)
    [edition] = editions([week])
    path = week.get_absolute_url() if key else reverse("weekly")
    title = edition.title if key else "The weekly edition"
    return show(
        request,
        "weekly/page.html",
        PageMeta(title, edition.summary, path, simulated=edition.simulated),
        edition=edition,
        markdown_url=reverse("edition_markdown", args=[week.key] if week.has_ended else []),
        archive=[] if key else [published_week for published_week in published if published_week.has_ended],
        earlier=max((published_week for published_week in published if published_week < week), default=None),
        later=min((published_week for published_week in published if published_week > week), default=None),
    )


@open_data
def edition_markdown(request: HttpRequest, key: str = "") -> HttpResponse:
    [edition] = editions([_requested_week(key, weeks_with_rankings())])
    return HttpResponse(_for_elsewhere("weekly/edition.md", edition), MARKDOWN)


@open_data
@in_turn
def edition_feed(request: HttpRequest) -> HttpResponse:
    """Holds only weeks that have ended, because a newsletter tool mails an entry as soon as it appears."""
    ended = editions([week for week in weeks_with_rankings() if week.has_ended][:FEED_EDITIONS])
    channel = Channel(
        title=f"{settings.SITE_NAME}: the weekly edition",
        simulated=settings.SIMULATED or (bool(ended) and all(edition.simulated for edition in ended)),
        url=absolute_url("edition_feed"),
        page_url=absolute_url("weekly"),
        entries=[_entry(edition) for edition in ended],
    )
    return ChannelFeed()(request, channel)


def _entry(edition: Edition) -> Entry:
    return Entry(
        title=edition.title + " (simulated)" * edition.simulated,
        url=absolute(edition.week.get_absolute_url()),
        published=edition.week.end,
        summary=f"{SIMULATED} " * edition.simulated + edition.summary,
        html=_for_elsewhere("weekly/entry.html", edition),
    )


def _for_elsewhere(template: str, edition: Edition) -> str:
    """Renders a copy that is read away from the site, so its links are absolute and it carries its own labels."""
    context = {"edition": edition, "origin": settings.SITE_URL, "simulated": SIMULATED * edition.simulated}
    return render_to_string(template, context)
