"""Finds the products in an answer, and compares them with their stores. The rules are in docs/products.md."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import timedelta
from typing import Literal

from index.method.bundle_types import CardData
from index.method.matching import Matcher
from index.method.products.cards import card_line
from index.method.products.feed import Product
from index.method.products.passages import passages
from index.method.products.prices import Quote, quote_for
from index.method.products.shelf import Shelf
from index.method.products.terms import terms_of
from index.method.visible_text import blank_out
from index.text.domains import registrable, site_of

FRESH = timedelta(days=3)  # the most between an answer and the feed that it is compared with
TOLERANCE = 0.10
# The rest of a link from a product's name to a seller's page for it.
_STORE_LINK = re.compile(
    r"[^\[\]\n]{0,200}\]\((https?://[^/\s)]++)[^\s)]{0,500}?(?:/(?:products?|p|dp|ip|itm)/|variant=)"
)

Problem = Literal["", "price", "sold_out"]


@dataclass(frozen=True)
class Found:
    source: Literal["card", "text"]
    start: int  # in the answer's Markdown; past its end for a card that the text does not show
    title: str  # as shown
    brand: str  # its slug, or ""
    product: Product | None
    quote: Quote | None
    seller: str
    own_store: bool | None  # None if the seller or the brand is unknown


class ProductMatcher:
    """`domains` and `shelves` are by the brand's slug. `retailers` are the brands known to sell others' goods.

    `cards` are those of the whole window, which show who else does.
    """

    def __init__(
        self,
        matcher: Matcher,
        domains: Mapping[str, str],
        shelves: Mapping[str, Shelf],
        retailers: frozenset[str] = frozenset(),
        cards: Iterable[CardData] = (),
    ) -> None:
        self._matcher, self._shelves, self._retailers = matcher, shelves, retailers
        self._sites = {slug: registrable(domain) for slug, domain in domains.items() if domain}
        self._owners: dict[str, list[str]] = {}
        for slug, site in self._sites.items():
            self._owners.setdefault(site, []).append(slug)
        self._resellers = set(filter(None, map(self._reseller, cards)))

    def _reseller(self, card: CardData) -> str:
        """The brand that sells this card, if its title opens with another brand."""
        linked = self._owners.get(registrable(site_of(card["url"])), []) if card["url"] else []
        stores = linked or [self._seller_brand(card["seller"] or "")]
        named = self._matcher.mentions(card["title"]) if stores[0] else []
        is_anothers = named and not named[0].start and all(match.brand not in stores for match in named)
        return stores[0] if is_anothers else ""

    def products(self, text: str, cards: Sequence[CardData] = ()) -> list[Found]:
        """Return every card, and each other product that the text names, in the order shown."""
        found, lines, done = [], [], 0
        for number, card in enumerate(cards):
            line = card_line(card)
            if (start := text.find(line, done)) >= 0:
                done = start + len(line)
                lines.append((start, done))
            found.append(self._card(card, start if start >= 0 else len(text) + number))
        on_cards = {(card.brand, card.product["title"]) for card in found if card.product}
        in_text: dict[tuple[str, str], Found] = {}
        for key, named in self._in_text(blank_out(text, lines, "#")):
            first = in_text.setdefault(key, named)
            if named.quote and not first.quote:
                in_text[key] = replace(named, start=first.start, title=first.title)
        found += [named for key, named in in_text.items() if key not in on_cards]
        return sorted(found, key=lambda named: named.start)

    def _in_text(self, text: str) -> Iterator[tuple[tuple[str, str], Found]]:
        brands = self._matcher.occurrences(text) if self._shelves else []
        named = list(passages(text, brands, self._shelves, self._matcher.version))
        for passage in named:
            others = [(other.start, other.end) for other in named if other is not passage]
            others += [(match.start, match.end) for match in brands if match.brand != passage.brand]
            quote = quote_for(text, (passage.start, passage.end), others)
            link = _STORE_LINK.match(text, passage.end)
            site = _shown(registrable(site_of(link[1]))) if link else ""
            seller = (quote.seller if quote else "") or site
            own_store = self._is_own(passage.brand, seller, site if seller == site else "")
            yield (
                (passage.brand, passage.product["title"]),
                Found(
                    "text",
                    passage.start,
                    passage.title,
                    passage.brand,
                    passage.product,
                    quote,
                    seller,
                    own_store,
                ),
            )

    def _card(self, card: CardData, start: int) -> Found:
        seller, url = card["seller"] or "", card["url"] or ""
        site = registrable(host) if (host := site_of(url)) else ""
        brand = self._owner(card["title"], seller, site, url)
        product = None
        if shelf := self._shelves.get(brand):
            product = shelf.by_link(url) if site and site == self._sites.get(brand) else None
            product = product or shelf.by_name(terms_of(card["title"]))
        price = card["price"]
        quote = None if price is None else Quote(price, price, card["currency"] or "")
        own_store = self._is_own(brand, seller, site) if brand else None
        return Found("card", start, card["title"], brand, product, quote, seller or _shown(site), own_store)

    def _owner(self, title: str, seller: str, site: str, url: str) -> str:
        """The brand whose store the card links to, or else the one in its title, or else its seller."""
        linked = self._owners.get(site, [])
        in_title = self._matcher.mentions(title)
        # A title that opens with another brand shows that the store is only selling it.
        makers = [match.brand for match in in_title if not title[: match.start].strip() or not linked]
        if makers or len(linked) > 1:
            return next(iter(makers), "")
        store = next(iter(linked), "") or self._seller_brand(seller)
        shelf = self._shelves.get(store)
        listed = shelf.by_link(url) if shelf and linked else None
        vendors = [match.brand for match in self._matcher.mentions(listed["vendor"])] if listed else []
        if vendors and store not in vendors:
            return vendors[0]
        if store in self._retailers or (shelf and listed and shelf.is_resold(listed)):
            return ""
        is_own = listed or (shelf and shelf.by_name(terms_of(title))) or store in {m.brand for m in in_title}
        return store if is_own or store not in self._resellers else ""

    def _seller_brand(self, seller: str) -> str:
        """The brand that a seller is, as in "Fernly" or "Fernly: Made for the road", but not "eBay - Fernly"."""
        if owners := self._owners.get(seller.lower().removeprefix("www.")):
            return owners[0]
        first = next(iter(self._matcher.mentions(seller)), None)
        if first is None or first.start:
            return ""
        rest = seller[first.end :].strip("®™ ").lower()
        is_whole = not rest[:1].isalnum() or rest in (
            "store",
            "official",
            "official store",
            "us",
            "usa",
            "inc",
        )
        return first.brand if is_whole else ""

    def _is_own(self, brand: str, seller: str, site: str) -> bool | None:
        if _shown(site) and brand in self._sites:
            return site == self._sites[brand]
        return self._seller_brand(seller) == brand if seller else None

    def compare(self, found: Found, age: timedelta) -> tuple[float | None, Problem]:
        """Return the store's nearest price, and what is wrong. `age` is the time between the answer and the feed."""
        if not found.product:
            return None, ""
        shelf, quote = self._shelves[found.brand], found.quote
        prices = found.product["prices"]
        nearest = min(prices, key=lambda price: abs(price - quote.price)) if quote else prices[0]
        if abs(age) > FRESH or not shelf.complete:
            return nearest, ""
        relatives = shelf.relatives(found.product)
        if all(product["sold_out"] for product in relatives):
            return nearest, "sold_out"
        if not quote or found.own_store is False or not quote.currency or quote.currency != shelf.currency:
            return nearest, ""
        gaps = (
            max(quote.price - price, price - quote.high) / price
            for product in relatives
            for price in product["prices"]
        )
        return nearest, "price" if round(min(gaps), 6) > TOLERANCE else ""


def _shown(site: str) -> str:
    """Google's cards all link to Google, which says nothing of the seller."""
    return "" if site == "google.com" else site
