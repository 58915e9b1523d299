"""Reduces a Shopify feed to its products. A model's colors are one product, however the store lists them."""

import html
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from typing import Any, TypedDict

from index.method.products.cards import one_line
from index.method.products.terms import COLORS, PARTS, terms_of

_SEPARATOR = re.compile(r" in | [-–—|/] |, | (?=\()")
_NOT_BEFORE_A_COLOR = re.compile(r"\b(leave|all|built|plug|made|one)$", re.IGNORECASE)  # Leave in Cream
_TAG = re.compile(r"</?[a-zA-Z][^<>]*>")
_PRICE = re.compile(r"[0-9]{1,7}(\.[0-9]{1,3})?")


class Product(TypedDict):
    """All that is kept of a product."""

    title: str  # without its color
    vendor: str
    handles: list[str]  # one for each color, with those in stock first
    variants: list[int]
    prices: list[float]  # of its variants, lowest first
    sold_out: bool


def listing_of(item: Mapping[str, Any]) -> Product | None:
    """Reduce one item of a feed. Returns None for one that has no title or price."""
    variants = [variant for variant in item["variants"] if isinstance(variant, dict)]
    prices = {float(v["price"]) for v in variants if _PRICE.fullmatch(str(v.get("price")))} - {0}
    title = one_line(html.unescape(_TAG.sub(" ", one_line(item.get("title")))))  # themes show a title as HTML
    if not (prices and title):
        return None
    return Product(
        title=_without_color_option(title, item.get("options")),
        vendor=one_line(item.get("vendor")),
        handles=[one_line(item["handle"])],
        variants=[variant["id"] for variant in variants if type(variant.get("id")) is int],
        prices=sorted(prices),
        sold_out=all(variant.get("available") is False for variant in variants),
    )


def merge_colors(listings: Iterable[Product]) -> list[Product]:
    """Make one product of the listings that differ only in color."""
    by_title: dict[str, list[Product]] = defaultdict(list)
    plain = []
    for listing in listings:
        stem = next((stem for stem, ending in _splits(listing["title"]) if _is_color(ending)), "")
        if stem:
            by_title[stem.casefold()].append(listing | {"title": stem})
        else:
            plain.append(listing)
    colored = {title: group[0] for title, group in by_title.items()}
    for listing in plain:
        # A color with a name of the store's own, such as Coast, is known by its siblings.
        for stem, ending in _splits(listing["title"]):
            sibling = colored.get(stem.casefold())
            if sibling and sibling["prices"] == listing["prices"] and _may_be_color(ending):
                listing = listing | {"title": stem}
                break
        by_title[listing["title"].casefold()].append(listing)
    return [_merged(group) for group in by_title.values()]


def stem_of(title: str) -> str:
    """Return a title up to what may be a color, a flavor or a size."""
    return next((stem for stem, _ in _splits(title)), title).casefold()


def _merged(group: list[Product]) -> Product:
    group = sorted(group, key=lambda listing: listing["sold_out"])
    return group[0] | {
        "handles": [handle for listing in group for handle in listing["handles"]],
        "variants": [variant for listing in group for variant in listing["variants"]],
        "prices": sorted({price for listing in group for price in listing["prices"]}),
    }


def _splits(title: str) -> Iterator[tuple[str, str]]:
    for separator in _SEPARATOR.finditer(title):
        stem = title[: separator.start()]
        if stem and not (separator[0] == " in " and _NOT_BEFORE_A_COLOR.search(stem)):
            yield stem, title[separator.end() :]


def _is_color(ending: str) -> bool:
    """Whether it ends in a color, as do "Jet Black" and "Gray (White Sole)", but not "Black Tea"."""
    name = ending.removeprefix("(").partition("(")[0]
    terms = terms_of(name)
    return _may_be_color(name) and terms[-1].key in COLORS and not _SEPARATOR.search(name.strip())


def _may_be_color(ending: str) -> bool:
    terms = terms_of(ending)
    return 0 < len(terms) <= 4 and all(term.key.isalpha() and term.key not in PARTS for term in terms)


def _without_color_option(title: str, options: object) -> str:
    """Take out the color that the item's own Color option gives."""
    for option in options if isinstance(options, list) else ():
        match option:
            case {"name": str(name), "values": [str(color)]} if name.lower() in ("color", "colour"):
                for stem, ending in _splits(title):
                    if ending.strip("()").casefold() == color.casefold():
                        return stem
    return title
