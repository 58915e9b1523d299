"""An industry's Products page."""

from django.http import HttpRequest, HttpResponse
from django.views.decorators.http import require_safe

from index.products.recent import pooled, problems_in, sightings
from index.sources.recent import recent_windows
from shortlist.site.links import canonical_url
from shortlist.site.page import public_window, show, window_context, window_page

SHOWN = 50
PROBLEMS_SHOWN = 20


@require_safe
def products(request: HttpRequest, slug: str, key: str = "latest") -> HttpResponse:
    window = public_window(slug, key)
    windows = list(recent_windows(window))
    seen = sightings(windows)
    found, problems = pooled(seen), problems_in(seen)
    cards = [card for card in seen if card.source == "card" and card.own_store is not None]
    page = window_page(
        window,
        f"{window.industry.name}: the products that AI assistants name",
        "The products named most in answers to shoppers’ questions, with their prices and sellers.",
        canonical_url("products", window, key),
    )
    return show(
        request,
        "products/page.html",
        page,
        **window_context(window, "products", window.question_set.items.count(), covers=windows),
        pool={"windows": windows},
        products=found[:SHOWN],
        product_count=len(found),
        is_tied=len(found) > 1 and found[0].answers == found[1].answers,
        problems=problems[:PROBLEMS_SHOWN],
        problem_count=len(problems),
        cards=len(cards),
        own_cards=sum(bool(card.own_store) for card in cards),
    )
