"""The sections on products and cited pages that other pages include."""

from collections.abc import Sequence
from typing import Any

from django import template
from django.db.models import Q

from index.models import Answer, Brand, Question, Window
from index.products.recent import Sighting, of_brand, pooled, problems_in, sightings
from index.sources.readings import own_shares
from shortlist.site.links import window_url

register = template.Library()
SHOWN = 10


@register.simple_tag
def sighting_url(sighting: Sighting) -> str:
    return window_url("answer", sighting.window, sighting.question_id, sighting.assistant)


@register.inclusion_tag("products/of_answer.html")
def answer_products(window: Window, answer: Answer) -> dict[str, Any]:
    return {"sightings": sightings([window], Q(answer=answer))}


@register.inclusion_tag("products/of_question.html")
def question_products(windows: Sequence[Window], question: Question) -> dict[str, Any]:
    found = pooled(sightings(windows, Q(answer__question__in=question.spellings())))
    return {"products": found[:SHOWN], "window": windows[-1]}


@register.inclusion_tag("products/of_brand.html")
def brand_products(brand: Brand, absorbed: Sequence[Brand], windows: Sequence[Window]) -> dict[str, Any]:
    own, window = {member.pk for member in (brand, *absorbed)}, windows[-1]
    seen = sightings(windows, of_brand(own))
    shares = own_shares(window, own)
    return {
        "brand": brand,
        "window": window,
        "pool": {"windows": windows},
        "products": pooled(seen)[: 2 * SHOWN],
        "problems": problems_in(seen),
        "shares": shares,
        "cited": sum(share.cited for share in shares),
        "answers": sum(share.answers for share in shares),
    }
