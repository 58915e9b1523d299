from collections.abc import Sequence

from django.http import HttpRequest, HttpResponse
from django.urls import reverse
from django.views.decorators.http import require_safe

from index.brands.search import SHOWN, find_brands
from index.models import Brand, Industry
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
    brands, guessed = find_brands(text)
    industries = list(Industry.objects.filter(name__icontains=text)[:SHOWN]) if text else []
    page = PageMeta(
        f"Search for “{text}”" if text else "Find a brand",
        "Look up a brand by name, alias or domain, and see where it ranks or why it is missing.",
        "" if text else reverse("search"),
    )
    return show(
        request,
        "search.html",
        page,
        text=text,
        found=list(standings_now(brands).items()),
        guessed=guessed,
        full=len(brands) == SHOWN,
        industries=industries,
    )
