from collections.abc import Sequence

from django.http import HttpRequest, HttpResponse
from django.urls import reverse
from django.views.decorators.http import require_safe

from index.catalog.search import SHOWN, find_brands
from index.method.names import fold
from index.models import Brand
from index.topics import find_topics
from shortlist.site.brands.standing import Standing, standings
from shortlist.site.page import PageMeta, parameter, show
from shortlist.site.query import reads
from verification.stores import standing_checks


def standings_now(brands: Sequence[Brand]) -> dict[Brand, list[Standing]]:
    checks = standing_checks(brand.domain for brand in brands)
    return standings(brands, {domain: check.verdict for domain, check in checks.items()})


@require_safe
@reads("q")
def search(request: HttpRequest) -> HttpResponse:
    text = parameter(request, "q")
    topics = find_topics(text)
    # "Purple shampoo" is a product, whatever brand is called Purple.
    brands, guessed = find_brands(text, loosely=not topics.is_complete)
    shows_topics = topics.is_complete or guessed or not brands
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
            (brand, sorted(own, key=lambda listing: listing.industry not in topics.industries))
            for brand, own in standings_now(brands).items()
        ],
        meant_industries=topics.industries,
        guessed=guessed,
        full=len(brands) == SHOWN,
        brands_first=not topics.is_complete or any(brand.folded_name == fold(text) for brand in brands),
        is_complete=topics.is_complete,
        industries=topics.industries[:SHOWN] if shows_topics else [],
        questions=topics.questions[:SHOWN] if shows_topics else [],
        question_count=len(topics.questions),
    )
