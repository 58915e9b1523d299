"""A ranking's top ten, as a small page that other sites can put in a frame."""

from django.http import HttpRequest, HttpResponse
from django.views.decorators.http import require_safe

from shortlist.site.page import public_window, show, window_page
from shortlist.site.rankings.table import headline
from shortlist.site.security import frameable
from shortlist.site.ties import tied_beyond

ROWS = 10


@frameable
@require_safe
def embed(request: HttpRequest, slug: str, key: str = "latest") -> HttpResponse:
    window = public_window(slug, key)
    ranked = list(window.results.filter(rank__isnull=False).select_related("entry"))
    shown = ranked[:ROWS]
    return show(
        request,
        "publisher/embed.html",
        window_page(window, window.industry.name, f"{headline(ranked, window.answer_count)}.", path=""),
        window=window,
        results=shown,
        also_tied=tied_beyond([result.rank for result in ranked], ROWS),
    )
