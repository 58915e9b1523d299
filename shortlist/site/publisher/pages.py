"""The publisher's Markdown pages, and the Privacy page that stands in until they write their own."""

import re
from functools import cache
from typing import Any, NamedTuple

import pyromark
from django.conf import settings
from django.http import HttpRequest, HttpResponse
from django.urls import reverse
from django.urls.converters import SlugConverter
from django.utils.safestring import SafeString, mark_safe
from django.utils.text import Truncator, slugify
from django.views.decorators.http import require_safe

from shortlist.site.page import PageMeta, show

PRIVACY = "privacy"
PRIVACY_DESCRIPTION = "What this site collects, who sees it, and how long it is kept."
DESCRIPTION_LENGTH = 160
_OPTIONS = (
    pyromark.Options.ENABLE_TABLES
    | pyromark.Options.ENABLE_STRIKETHROUGH
    | pyromark.Options.ENABLE_YAML_STYLE_METADATA_BLOCKS  # so that an editor's front matter does not show
)
_TABLE = re.compile(r"<table\b.*?</table>", re.DOTALL)  # one that is wider than a phone scrolls by itself


class MarkdownPage(NamedTuple):
    title: str
    description: str
    html: SafeString
    has_heading: bool


class PageConverter(SlugConverter):
    """Matches only the pages that exist, so that any other URL is not found in the usual way."""

    def to_python(self, value: str) -> str:
        if value not in page_slugs():
            raise ValueError(value)
        return value


def page_slugs() -> list[str]:
    return sorted({*settings.THEME.pages, PRIVACY})


def page_links() -> list[tuple[str, str]]:
    """Returns each page's label and URL, for the footer. The label is the file's name, which is short."""
    return [(_link_text(slug), reverse("page", args=[slug])) for slug in page_slugs()]


def _link_text(slug: str) -> str:
    """Takes the capitals from a title with the same words, as in "FAQ"."""
    title = _rendered(slug, settings.THEME.pages.get(slug, "")).title
    return title if slugify(title) == slug else _label(slug)


def _label(slug: str) -> str:
    return slug.replace("-", " ").capitalize()


@require_safe
def publisher_page(request: HttpRequest, slug: str) -> HttpResponse:
    path = reverse("page", args=[slug])
    if slug not in settings.THEME.pages:
        return show(
            request,
            "publisher/privacy.html",
            PageMeta("Privacy", PRIVACY_DESCRIPTION, path),
            analytics=settings.ANALYTICS,
            sends_mail=settings.SENDS_MAIL,
            has_webhook=bool(settings.ALERT_WEBHOOK),
        )
    content = _rendered(slug, settings.THEME.pages[slug])
    meta = PageMeta(content.title, content.description, path)
    return show(request, "publisher/page.html", meta, content=content)


@cache
def _rendered(slug: str, markdown: str) -> MarkdownPage:
    """HTML in the file is kept: the publisher wrote it, and could as well have put it in a template."""
    heading = _first_text(markdown, "Heading", "H1")
    title = heading or _label(slug)
    description = Truncator(_first_text(markdown, "Paragraph") or title).chars(DESCRIPTION_LENGTH)
    html = _TABLE.sub(
        r'<div class="scroll" tabindex="0">\g<0></div>', pyromark.html(markdown, options=_OPTIONS)
    )
    return MarkdownPage(title, description, mark_safe(html), bool(heading))


def _first_text(markdown: str, block: str, level: str = "") -> str:
    """Returns the plain text of the first block of this kind that has any."""
    end = {"End": {block: level} if level else block}
    words: list[str] = []
    event: Any
    for event in pyromark.events(markdown, options=_OPTIONS):
        if event == end and "".join(words).strip():
            return " ".join("".join(words).split())
        if isinstance(event, str):  # a line break
            words.append(" ")
        elif "Text" in event or "Code" in event:
            words += event.values()
        elif "Start" in event and block in event["Start"]:
            words.clear()
    return ""
