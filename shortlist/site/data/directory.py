"""What the site holds, listed for programs."""

import re
from collections.abc import Iterator
from itertools import groupby
from typing import Any

from django.conf import settings
from django.http import Http404, HttpRequest, HttpResponse
from django.template.loader import render_to_string
from django.urls import reverse

from index.method.verify_format import FORMAT
from index.models import Brand, QuestionSetItem, RosterEntry, Window
from index.windows.exports import to_json
from shortlist.site.data.base import JSON, PLAIN, SIMULATED, TAGLINE, license_line, notable, open_data, xml
from shortlist.site.data.files import KINDS
from shortlist.site.links import window_url
from shortlist.site.page import absolute, absolute_url
from shortlist.site.rankings.table import headline
from shortlist.site.window_labels import dated

SITEMAP_LIMIT = 50_000


def robots(request: HttpRequest) -> HttpResponse:
    """Bare and never cached: it is the yardstick of the page cache."""
    rules = "".join(f"Disallow: {reverse(name)}\n" for name in ("admin:index", "search", "compare"))
    return HttpResponse(f"User-agent: *\n{rules}\nSitemap: {absolute_url('data:sitemap')}\n", PLAIN)


@open_data
def industries(request: HttpRequest) -> HttpResponse:
    windows = Window.objects.public().select_related("industry").defer("notices", "dropped")
    found = []
    for industry, group in groupby(
        windows.order_by("industry__slug", "-date", "-sequence"), lambda window: window.industry
    ):
        own = [_window(window) for window in group]
        found.append(
            {
                "slug": industry.slug,
                "name": industry.name,
                "description": industry.description,
                "url": absolute(industry.get_absolute_url()),
                "feed": absolute_url("data:feed", industry.slug),
                "latest": own[0]["window"],
                "windows": own,
            }
        )
    data = {
        "format": FORMAT,
        "site": settings.SITE_NAME,
        "publisher": settings.PUBLISHER or None,
        "licence": {"name": settings.DATA_LICENCE, "url": settings.DATA_LICENCE_URL, "note": license_line()},
        "industries": found,
    }
    return HttpResponse(to_json(data), JSON)


def _window(window: Window) -> dict[str, Any]:
    return {
        "window": window.key,
        "date": window.date.isoformat(),
        "kind": window.kind,
        "simulated": window.simulated,
        "open": window.open,
        "answers": window.answer_count,
        "url": absolute(window.get_absolute_url()),
        **{name: absolute(window_url(f"data:{name}", window)) for name in KINDS},
    }


@open_data
def llms(request: HttpRequest) -> HttpResponse:
    windows = list(Window.objects.current().select_related("industry").order_by("industry__slug"))
    results = notable(windows)
    context = {
        "name": _inert(settings.SITE_NAME),
        "tagline": TAGLINE,
        "site": settings.SITE_URL,
        "simulated": SIMULATED if settings.SIMULATED else "",
        "disclosure": _inert(settings.DISCLOSURE),
        "licence": license_line(),
        "industries": [
            {
                "name": _inert(window.industry.name),
                "page": absolute(window.get_absolute_url()),
                "json": absolute(window_url("data:json", window)),
                "summary": f"{dated(window)}{' (simulated)' * window.simulated}."
                f" {_inert(headline(results[window.pk], window.answer_count))}.",
            }
            for window in windows
        ],
    }
    return HttpResponse(render_to_string("data/llms.txt", context), PLAIN)


def _inert(text: str) -> str:
    """One line that Markdown reads as plain words."""
    line = " ".join("".join(each if each.isprintable() else " " for each in text).split())
    return re.sub(r"[\\`*_\[\]<>#|~]|&(?=#?\w+;)", r"\\\g<0>", line)


@open_data
def sitemap(request: HttpRequest, part: str = "") -> HttpResponse:
    """Beyond the protocol's limit, /sitemap.xml becomes an index of numbered parts."""
    pages = list(_pages())
    parts = {
        str(number): pages[start : start + SITEMAP_LIMIT]
        for number, start in enumerate(range(0, len(pages), SITEMAP_LIMIT), 1)
    }
    if part and part not in parts:
        raise Http404
    content = {"parts": list(parts)} if len(parts) > 1 and not part else {"pages": parts[part or "1"]}
    return xml("sitemap.xml", {"site": settings.SITE_URL, **content}, "application/xml")


def _pages() -> Iterator[tuple[str, str]]:
    """Paths, with the day of their last change where that is known."""
    yield from (("/", ""), ("/methodology/", ""))
    current = Window.objects.current()
    by_set = {window.question_set_id: window for window in current.select_related("industry").order_by("id")}
    for window in by_set.values():
        yield window.industry.get_absolute_url(), _published(window)
        yield f"{window.industry.get_absolute_url()}stability/", _published(window)
        yield f"{window.get_absolute_url()}questions/", _published(window)
    items = QuestionSetItem.objects.filter(question_set__in=by_set).order_by("id")
    for question_set, question in items.values_list("question_set", "question"):
        window = by_set[question_set]
        yield f"{window.get_absolute_url()}questions/{question}/", _published(window)
    on_a_roster = RosterEntry.objects.filter(window__in=current).values("brand")
    for brand in Brand.objects.filter(pk__in=on_a_roster, merged_into=None).only("slug"):
        yield brand.get_absolute_url(), ""
    for window in (
        Window.objects.public().select_related("industry").defer("notices", "dropped").order_by("id")
    ):
        yield window.get_absolute_url(), _published(window)


def _published(window: Window) -> str:
    return f"{window.published_at:%Y-%m-%d}"
