"""The products named in the public answers of an industry's recent windows."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from datetime import UTC, date
from functools import cached_property
from typing import NamedTuple

from django.db.models import Q
from django.db.models.functions import Coalesce

from index.method.products.cards import money
from index.models import Brand, NamedProduct, Window
from index.models.catalog import lasting_id_of
from index.sources.recent import RECENT, ids_of, recent_windows
from index.text.phrases import long_date


class Sighting(NamedTuple):
    """A NamedProduct, with what pages say of its answer and its brand. A merged brand is the one it joined."""

    window: Window
    answer_id: int
    question_id: int
    lasting_id: int
    question: str
    assistant: str  # its slug
    assistant_name: str
    brand_id: int | None
    slug_then: str | None  # in the window's roster
    slug: str | None
    brand: str | None
    source: str
    title: str
    product: str
    price: float | None
    currency: str
    seller: str
    own_store: bool | None
    store_url: str
    store_price: float | None
    store_currency: str
    problem: str
    asked_on: date
    feed_read_on: date | None

    @property
    def name(self) -> str:
        return self.product or self.title

    @property
    def price_text(self) -> str:
        return "" if self.price is None else money(self.price, self.currency)

    @property
    def store_price_text(self) -> str:
        return "" if self.store_price is None else money(self.store_price, self.store_currency)

    @property
    def problem_text(self) -> str:
        """The problem as a sentence with both dates, or ""."""
        if not self.feed_read_on or not self.problem:
            return ""
        said, read = long_date(self.asked_on), long_date(self.feed_read_on)
        if self.problem == NamedProduct.Problem.SOLD_OUT:
            return f"{self.assistant_name} named {self.product} on {said}. It was sold out at the store on {read}."
        return (
            f"{self.assistant_name} quoted {self.price_text} for {self.product} on {said}."
            f" The store’s nearest price on {read} was {self.store_price_text}."
        )


@dataclass
class PooledProduct:
    sightings: list[Sighting]  # newest first

    @property
    def latest(self) -> Sighting:
        return self.sightings[0]

    @cached_property
    def answers(self) -> int:
        return len({sighting.answer_id for sighting in self.sightings})

    @property
    def quoted(self) -> str:
        """The range of the prices quoted, in the latest quote's currency."""
        quotes = [(seen.currency, seen.price) for seen in self.sightings if seen.price is not None]
        prices = sorted({price for currency, price in quotes if currency == quotes[0][0]})
        ends = [money(price, quotes[0][0]) for price in (*prices[:1], *prices[1:][-1:])]
        return " to ".join(ends)

    @property
    def sellers(self) -> list[tuple[str, int]]:
        """Who its cards and quotes lead to, most often first."""
        names = ("Own store" if seen.own_store else seen.seller for seen in self.sightings)
        return Counter(filter(None, names)).most_common()


def sightings(windows: Iterable[Window], *conditions: Q) -> list[Sighting]:
    """Return the products in the windows' public answers, newest window first, in one query."""
    by_id = {window.pk: window for window in windows}
    rows = (
        NamedProduct.objects.public()
        .filter(*conditions, window__in=list(by_id))
        .order_by("-window__date", "-window__sequence", "answer__question", "answer__member", "start")
        .values_list(
            *("window", "answer__asked_at", "feed_read_at", "answer", "answer__question"),
            lasting_id_of("answer__question"),
            *("answer__question__text", "answer__member__slug", "answer__member__name"),
            *("entry__brand", "entry__slug"),
            *(Coalesce(f"entry__brand__merged_into__{f}", f"entry__brand__{f}") for f in ("slug", "name")),
            *Sighting._fields[Sighting._fields.index("source") : -2],
        )
    )
    return [
        Sighting._make(
            (
                by_id[window],
                *fields,
                asked_at.astimezone(UTC).date() if asked_at else by_id[window].date,
                read_at and read_at.astimezone(UTC).date(),
            )
        )
        for window, asked_at, read_at, *fields in rows
    ]


def of_brand(own: Collection[int]) -> Q:
    return Q(entry__brand__in=own)


def pooled(seen: Sequence[Sighting]) -> list[PooledProduct]:
    """Group the sightings by product, most often named first. A card that no feed has is known by its title."""
    grouped = defaultdict(list)
    for sighting in seen:
        grouped[sighting.slug, sighting.name.casefold()].append(sighting)
    products = map(PooledProduct, grouped.values())
    return sorted(
        products, key=lambda product: (-product.answers, product.latest.name, product.latest.slug or "")
    )


def problems_in(seen: Sequence[Sighting]) -> list[Sighting]:
    """Return the latest sighting of each problem that an assistant has with a product."""
    latest: dict[tuple[str | None, str, str, str], Sighting] = {}
    for sighting in seen:
        if sighting.problem:
            latest.setdefault(
                (sighting.slug, sighting.product, sighting.problem, sighting.assistant), sighting
            )
    return list(latest.values())


def brand_problems(brand: Brand, last: Window, *, count: int = RECENT) -> list[Sighting]:
    """Return a brand's wrong prices and sold-out products in the `count` windows up to `last`, newest first."""
    return problems_in(sightings(recent_windows(last, count=count), of_brand(ids_of(brand)), ~Q(problem="")))
