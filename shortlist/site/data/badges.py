"""A dated badge that a brand can put on its own site."""

import re
import unicodedata

from django.conf import settings
from django.db.models import F
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404
from django.template.loader import render_to_string

from index.models import Brand, Industry, Result, Window
from index.text.phrases import count_of
from shortlist.site.data import image_style
from shortlist.site.data.base import PLAIN, open_data, xml_safe
from shortlist.site.query import reads
from shortlist.site.window_labels import dated

SCORE_WIDTH, MARGIN = 76, 14
MIN_WIDTH, MAX_WIDTH = 170, 300  # of the words
SLACK = 1.04  # the reader's fonts are not the ones measured


@open_data
@reads("industry", "window")
def badge(request: HttpRequest, slug: str) -> HttpResponse:
    if error := bad_parameter(request):
        return error
    result = requested_result(request, slug)
    window = result.window
    name, industry = image_style.one_line(result.entry.name), image_style.one_line(window.industry.name)
    standing = standing_of(result)
    site_name = image_style.shorten(image_style.one_line(settings.SITE_NAME), image_style.SANS, 11, 130)
    source = f"{site_name} · {dated(window)}"
    named = f"Named in {result.mentions} of {count_of(window.answer_count, 'AI answer')}"
    lines = {
        "name": _fitted(name, image_style.BOLD, 17),
        "standing": _fitted(f"{standing} in {industry}", image_style.BOLD, 12),
        "named": _fitted(named, image_style.SANS, 12),
        "source": _fitted(source, image_style.SANS, 11),
    }
    width = SCORE_WIDTH + 2 * MARGIN + round(max(MIN_WIDTH, *(width for _, width in lines.values())))
    context = {
        **{key: text for key, (text, _) in lines.items()},
        "label": f"{'Simulated. ' * window.simulated}{name}: {standing} in {industry}. {named}. {source}",
        "score": "–" if result.score is None else f"{result.score:.1f}",
        "simulated": window.simulated,
        "width": width,
        "height": 112 if window.simulated else 92,
        "look": {name.upper(): color for name, color in image_style.colors().items()},
    }
    return HttpResponse(xml_safe(render_to_string("data/badge.svg", context)), "image/svg+xml; charset=utf-8")


def bad_parameter(request: HttpRequest) -> HttpResponse | None:
    for name in ("industry", "window"):
        if not re.fullmatch(r"[-\w]*", request.GET.get(name, ""), re.ASCII):
            return HttpResponse(f"The {name} must be letters, digits and hyphens.\n", PLAIN, status=400)
    return None


def requested_result(request: HttpRequest, slug: str) -> Result:
    brand = get_object_or_404(Brand.objects, slug=slug)
    return _result(brand, request.GET.get("industry", ""), request.GET.get("window") or "latest")


def standing_of(result: Result) -> str:
    if not result.rank:
        return "Not ranked"
    return f"Tied for No. {result.rank}" if result.is_tied else f"No. {result.rank}"


def _result(brand: Brand, industry: str, key: str) -> Result:
    """Returns the brand's best-ranked result. A merged brand falls back to the brand it was merged into."""
    latest = Window.objects.latest_of_each(Industry.objects.visible())  # a badge outlasts a retired industry
    windows = latest if key == "latest" else Window.objects.public().filter(key=key)
    if industry:
        windows = windows.filter(industry__slug=industry)
    results = Result.objects.filter(window__in=windows).select_related("entry", "window__industry")
    best_first = results.order_by(
        F("window__industry__retired_on").desc(nulls_first=True),
        F("rank").asc(nulls_last=True),
        "-mentions",
        "window__industry__slug",
    )
    for brand_id in filter(None, (brand.pk, brand.merged_into_id)):
        if result := best_first.filter(entry__brand=brand_id).first():
            return result
    raise Http404


def _fitted(text: str, face: str, size: int) -> tuple[str, float]:
    def width(text: str) -> float:
        wide = sum(unicodedata.east_asian_width(character) in "WF" for character in text)
        return SLACK * image_style.font(face, size).getlength(text) + wide * size / 2

    while width(text) > MAX_WIDTH:
        text = f"{text[:-2].rstrip()}…"
    return text, width(text)
