"""Machine-readable listings of the site: robots.txt, industries.json and llms.txt."""

from collections.abc import Callable
from functools import cache, partial
from itertools import groupby
from typing import Any

import msgspec
from django.conf import settings
from django.http import HttpRequest, HttpResponse
from django.template.loader import render_to_string
from django.urls import get_resolver, reverse

from index.method.verify_format import FORMAT
from index.models import Industry, Window
from shortlist.site.data.base import (
    JSON,
    PLAIN,
    SIMULATED,
    TAGLINE,
    in_turn,
    license_line,
    notable,
    open_data,
)
from shortlist.site.data.files import KINDS
from shortlist.site.links import url_maker, window_url
from shortlist.site.markdown import escape_markdown
from shortlist.site.page import absolute, absolute_url
from shortlist.site.query import declared_under
from shortlist.site.rankings.table import headline
from shortlist.site.window_labels import dated


def robots(request: HttpRequest) -> HttpResponse:
    """Serves robots.txt. It is never cached, so benchmarks use it as the baseline for the page cache."""
    lines = [
        "User-agent: *",
        *(f"Disallow: {reverse(name)}" for name in ("admin:index", "search", "compare")),
        f"Disallow: {reverse('brand', args=['SLUG']).replace('SLUG', '*')}report/",  # every brand's every month
        *_query_rules(),
        f"\nSitemap: {absolute_url('data:sitemap')}\n",
    ]
    return HttpResponse("\n".join(lines), PLAIN)


@cache
def _query_rules() -> list[str]:
    """Closes every filtered or sorted view to crawlers.

    The rules name each parameter, so that a shared link with `?utm_source=` still gets its preview. `industry`
    stays open because links to brands carry it, and so do a brand's images, which other sites show.
    """
    names = sorted(set(declared_under(get_resolver())) - {"industry"})
    images = [reverse(route, args=["SLUG"]) for route in ("data:brand_image", "data:badge")]
    return [
        *(f"Allow: {path.replace('SLUG', '*')}?" for path in images),
        *(f"Disallow: /*{mark}{name}=" for name in names for mark in "?&"),
    ]


@open_data
@in_turn
def industries(request: HttpRequest) -> HttpResponse:
    windows = Window.objects.public().order_by("industry__slug", "-date", "-sequence")
    columns = ("industry_id", "key", "date", "kind", "simulated", "open", "answer_count")
    rows: Any = windows.values_list(*columns, named=True)
    shown = list(rows)
    by_id = Industry.objects.visible().in_bulk()
    found = []
    for pk, group in groupby(shown, lambda window: window.industry_id):
        industry = by_id[pk]
        urls = _window_urls(industry)
        own = [_window(window, urls) for window in group]
        found.append(
            {
                "slug": industry.slug,
                "name": industry.name,
                "description": industry.description,
                "url": absolute(industry.get_absolute_url()),
                "feed": absolute_url("data:feed", industry.slug),
                "latest": own[0]["window"],
                "retired_on": industry.retired_on and industry.retired_on.isoformat(),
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
    # The standard library indents in pure Python, which took half of the time.
    return HttpResponse(msgspec.json.format(msgspec.json.encode(data), indent=2) + b"\n", JSON)


def _window_urls(industry: Industry) -> dict[str, Callable[[str], str]]:
    routes = {"url": "ranking", **{name: f"data:{name}" for name in KINDS}}
    return {name: partial(url_maker(route, 2), industry.slug) for name, route in routes.items()}


def _window(window: Any, urls: dict[str, Callable[[str], str]]) -> dict[str, Any]:
    return {
        "window": window.key,
        "date": window.date.isoformat(),
        "kind": window.kind,
        "simulated": window.simulated,
        "open": window.open,
        "answers": window.answer_count,
        **{name: absolute(path_of(window.key)) for name, path_of in urls.items()},
    }


@open_data
def llms(request: HttpRequest) -> HttpResponse:
    windows = list(Window.objects.current().select_related("industry").order_by("industry__slug"))
    results = notable(windows)
    context = {
        "name": escape_markdown(settings.SITE_NAME),
        "tagline": TAGLINE,
        "site": settings.SITE_URL,
        "simulated": SIMULATED if settings.SIMULATED else "",
        "disclosure": escape_markdown(settings.DISCLOSURE),
        "licence": license_line(),
        "industries": [
            {
                "name": escape_markdown(window.industry.name),
                "page": absolute(window.get_absolute_url()),
                "json": absolute(window_url("data:json", window)),
                "summary": f"{dated(window)}{' (simulated)' * window.simulated}."
                f" {escape_markdown(headline(results[window.pk], window.answer_count))}.",
            }
            for window in windows
        ],
    }
    return HttpResponse(render_to_string("data/llms.txt", context), PLAIN)
