"""The search page."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from django.http import HttpRequest, HttpResponse
from django.urls import reverse
from django.views.decorators.http import require_safe

from index.catalog.search import SHOWN, find_brands
from index.method.names import fold
from index.models import Brand
from index.products.search import find_products
from index.search.topics import Topics, find_topics
from index.text.search_words import words_in
from shortlist.site.brands.standing import Standing, standings
from shortlist.site.page import PageMeta, parameter, show
from shortlist.site.query import reads
from verification.stores import standing_checks

BRAND_QUERY_WORDS = 3
_DOMAIN = re.compile(r"\S+\.[a-z]{2,}(/\S*)?", re.IGNORECASE)


def standings_now(brands: Sequence[Brand]) -> dict[Brand, list[Standing]]:
    checks = standing_checks(brand.domain for brand in brands)
    return standings(brands, {domain: check.verdict for domain, check in checks.items()})


@dataclass(frozen=True)
class Found:
    topics: Topics
    brands: list[Brand]
    guessed: bool  # the brands are only spelled like the text
    brands_first: bool


def find(text: str) -> Found:
    """Returns the industries, questions and brands for what a reader typed."""
    is_domain = bool(_DOMAIN.fullmatch(text))
    topics = Topics() if is_domain else find_topics(text)
    # "Purple shampoo" is a product, whatever brand is called Purple.
    brands, guessed = find_brands(text, loosely=not topics.is_complete)
    if not topics.is_match:
        return Found(Topics() if brands else topics, brands, guessed, brands_first=True)
    if guessed:
        is_first = any(
            fold(meant) == brand.folded_name for meant in topics.corrected.values() for brand in brands
        )
    elif any(brand.folded_name == fold(text) for brand in brands):
        is_first = True
    else:  # in a longer sentence, a word that is a brand's name is often just a word
        is_first = not topics.is_complete and len(words_in(text)) <= BRAND_QUERY_WORDS
    return Found(topics, brands, guessed, is_first)


@require_safe
@reads("q")
def search(request: HttpRequest) -> HttpResponse:
    text = parameter(request, "q")
    found = find(text)
    page = PageMeta(
        f"Search for “{text}”" if text else "Find a product or a brand",
        "See which brands AI assistants name for a product, or look up a brand by name or domain.",
        "" if text else reverse("search"),
    )
    return show(
        request,
        "search.html",
        page,
        text=text,
        found=[
            (brand, sorted(own, key=lambda listing: listing.industry not in found.topics.industries))
            for brand, own in standings_now(found.brands).items()
        ],
        meant_industries=found.topics.industries,
        guessed=found.guessed,
        full=len(found.brands) == SHOWN,
        brands_first=found.brands_first,
        topics=found.topics,
        products=find_products(text),
    )
