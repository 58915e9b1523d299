"""Finds products by their names, among those in each industry's latest window."""

import heapq
import threading
from collections import defaultdict
from dataclasses import dataclass, field
from datetime import datetime
from functools import lru_cache

from cachetools import LRUCache, cached
from django.db.models import Q
from django.db.models.functions import Coalesce

from index.method.products.terms import CONNECTORS, terms_of
from index.models import Assistant, NamedProduct, Window
from index.products.recent import PooledProduct, pooled, sightings

SHOWN = 10


@dataclass(eq=False)
class _Indexed:
    name: str
    rows: set[int] = field(default_factory=set)
    answers: set[int] = field(default_factory=set)
    windows: set[int] = field(default_factory=set)


def find_products(text: str) -> list[PooledProduct]:
    """Return the products whose title and brand have every word, most often named first."""
    if not (wanted := _words(text) - CONNECTORS):
        return []
    by_word = _index(
        tuple(Window.objects.current().order_by("pk").values_list("pk", "extraction__done_at")),
        tuple(Assistant.objects.filter(public=True).values_list("pk", flat=True)),
    )
    rarest, *others = sorted((by_word.get(word, set()) for word in wanted), key=len)
    best = heapq.nsmallest(SHOWN, rarest.intersection(*others), key=lambda p: (-len(p.answers), p.name))
    if not best:
        return []
    # What is shown is read anew, so a purged or withheld product never shows.
    windows = Window.objects.filter(pk__in={pk for product in best for pk in product.windows})
    rows = Q(pk__in={pk for product in best for pk in product.rows})
    return pooled(sightings(windows.select_related("industry"), rows))


@cached(LRUCache(1), condition=threading.Condition())
def _index(
    extractions: tuple[tuple[int, datetime | None], ...], public: tuple[int, ...]
) -> dict[str, set[_Indexed]]:
    """Read every product's name. A process does this again only when one of the arguments has changed."""
    rows = NamedProduct.objects.public().filter(window__in=[window for window, _ in extractions]).order_by()
    brand_name = Coalesce("entry__brand__merged_into__name", "entry__brand__name")
    products: dict[tuple[str | None, str], _Indexed] = {}
    by_word = defaultdict(set)
    for pk, answer, window, in_feed, title, brand in rows.values_list(
        "pk", "answer", "window", "product", "title", brand_name
    ):
        name = in_feed or title
        if not (product := products.get((brand, name.casefold()))):
            product = products[brand, name.casefold()] = _Indexed(name)
            for word in _words(f"{name} {brand or ''}"):
                by_word[word].add(product)
        product.rows.add(pk)
        product.answers.add(answer)
        product.windows.add(window)
    return dict(by_word)


@lru_cache(maxsize=50_000)
def _words(text: str) -> frozenset[str]:
    return frozenset(term.key for term in terms_of(text))
