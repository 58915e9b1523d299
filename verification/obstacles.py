"""Recognizes pages that appear instead of a site: closed stores, bot walls, parked domains and errors."""

import re

from verification.markup import Markup
from verification.replies import FetchedPage

# Full pages carry captcha scripts and stray phrases too, so most traces count only on a page this short.
FEW_WORDS = 80
PARKED_WORDS = 300

_CLOSED_TITLE = re.compile(r"(this )?(store|shop) (is )?(currently )?unavailable\W*", re.IGNORECASE)
_WALL_HEADERS = ("cf-mitigated", "x-vercel-mitigated", "x-amzn-waf-action")
_WALL_TITLE = re.compile(
    r"(just a moment|access denied|attention required! \| cloudflare|vercel security checkpoint"
    r"|pardon our interruption|access to this page has been denied)\W*",
    re.IGNORECASE,
)
_WALL_TRACES = ("px-captcha", "captcha-delivery.com", "_incapsula_resource?cwudnsai")
_WALL_WORDS = re.compile(r"verify(ing)? (that )?you are (a )?human|checking your browser")
_PARKED_WORDS = re.compile(
    r"\bdomain( name)?( \S{1,80})? (is|may be|might be) (for sale|parked|available for)"
    r"|\bbuy this domain\b|\bdomain (name )?has expired|\bparked (free|domain)\b|\.[a-z]{2,9} is for sale\b"
)
_PARKED_TRACES = re.compile(r"sedoparking\.com|parkingcrew\.net|bodis\.com|/parking-lander/|[\"']/lander\b")


def closed(page: FetchedPage, markup: Markup) -> str:
    """Return why the store is closed, or ""."""
    if page.status == 402:
        return "The store is frozen (HTTP 402)."
    if page.status == 423:
        return "The store is locked (HTTP 423)."
    if _CLOSED_TITLE.fullmatch(markup.title):
        return "The site says that the store is unavailable."
    return ""


def unreadable(page: FetchedPage, markup: Markup) -> str:
    """Return why this reply shows nothing of the site itself, or ""."""
    if is_bot_wall(page, markup):
        return "The homepage is behind a check that turns robots away."
    if not page.ok:
        return f"The homepage answered with HTTP {page.status}."
    if _is_parked(markup):
        return "The domain is parked or for sale."
    if not markup.tags:
        return "The homepage is not a web page."
    if markup.refreshes and markup.words < FEW_WORDS:
        return "The homepage only sends browsers on to another page."
    if not (markup.words or markup.title or markup.source.strip()):
        return "The homepage is empty."
    return ""


def is_bot_wall(page: FetchedPage, markup: Markup) -> bool:
    """Return whether the page is a bot check, whatever its status. Some arrive as HTTP 200."""
    if any(name in page.headers for name in _WALL_HEADERS):
        return True
    if "_cf_chl_opt" in markup.scripts or "sec-if-cpt-container" in markup.names:
        return True
    return markup.words < FEW_WORDS and bool(
        _WALL_TITLE.fullmatch(markup.title)
        or _WALL_WORDS.search(markup.text)
        or any(trace in markup.source for trace in _WALL_TRACES)
    )


def _is_parked(markup: Markup) -> bool:
    return markup.words < PARKED_WORDS and bool(
        _PARKED_WORDS.search(f"{markup.title.lower()} {markup.text}") or _PARKED_TRACES.search(markup.source)
    )
