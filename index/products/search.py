"""Finds products by their names, among those in each industry's latest window."""

from functools import lru_cache

from django.db.models import Q

from index.method.products.terms import CONNECTORS, terms_of
from index.models import NamedProduct, Window
from index.products.recent import PooledProduct, pooled, sightings

SHOWN = 10


def find_products(text: str) -> list[PooledProduct]:
    """Return the products whose title and brand have every word, most often named first."""
    if not (wanted := _words(text) - CONNECTORS):
        return []
    current = Window.objects.current()
    rows = NamedProduct.objects.public().filter(window__in=current).order_by()
    names = rows.values_list("product", "title", "entry__brand__name", "window").distinct()
    found = [row for row in names if wanted <= _words(f"{row[0] or row[1]} {row[2] or ''}")]
    if not found:
        return []
    windows = Window.objects.filter(pk__in={row[3] for row in found}).select_related("industry")
    titles = Q(product__in={row[0] for row in found} - {""}) | Q(title__in={row[1] for row in found})
    products = pooled(sightings(windows, titles))
    return [p for p in products if wanted <= _words(f"{p.latest.name} {p.latest.brand or ''}")][:SHOWN]


@lru_cache(maxsize=20_000)
def _words(text: str) -> frozenset[str]:
    return frozenset(term.key for term in terms_of(text))
