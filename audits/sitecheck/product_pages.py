"""The checks that read a few of a store's product pages, as a crawler that runs no scripts would."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any
from urllib.parse import urlsplit

from audits.sitecheck import store_pages
from audits.sitecheck.documents import Document, types_of
from audits.sitecheck.reports import Grade, SkipError, StorePage, UnavailableError
from audits.sitecheck.visits import Visit, needs_account, require_whole
from index.text.phrases import count_of, listed

SAMPLE = 3
SIMILAR = "Then check your other product pages."
OWN_WORDS = 40  # different words that the homepage lacks, which is taken for a description

_NUMBER = r"\d{1,3}(?:,\d{3}){1,3}(?:\.\d\d)?|\d{1,9}(?:[.,]\d\d)?"
_SIGN, _CODE, _WITH_CENTS = "[$€£¥₹]", r"\b(?:usd|cad|aud|nzd|eur|gbp)\b", r"\d[\d,]{0,9}[.,]\d\d\b"
# Beside a currency's code, only an amount with cents counts, or a footer's "USD 2026" would.
_PRICE = re.compile(
    rf"{_SIGN} ?(?:{_NUMBER})|{_CODE} ?{_WITH_CENTS}|\b(?:{_NUMBER}) ?€|\b{_WITH_CENTS} ?{_CODE}"
)
_OFFER_BEFORE = re.compile(r"\b(over|above|under|save|spend|shipping|orders( of)?)\W{0,3}\w{0,3}$")
_OFFER_AFTER = re.compile(r" ?(\+|off\b|or more\b)")
_RATING = re.compile(
    r"\b[1-5](\.\d\d?)? ?(out of|/) ?5(\.0)? stars?\b|\b[1-5]\.\d\d? ?(out of|/) ?5\b|\brated [1-5]\b"
    r"|(?<![\d,.])[1-9][\d,]{0,8}\+? (customer |verified )?(reviews?|ratings?)\b"
)
_WIDGETS = {
    "Judge.me": "jdgm",
    "Yotpo": "yotpo",
    "Okendo": "okendo",
    "Stamped": "stamped.io",
    "Loox": "loox.io",
    "Junip": "junip.co",
    "Bazaarvoice": "bazaarvoice",
}
_FIELDS = {
    "price": ("price", "lowPrice"),
    "priceCurrency": ("priceCurrency",),
    "availability": ("availability",),
    "brand": ("brand",),
    "sku or gtin": ("sku", "gtin", "gtin8", "gtin12", "gtin13", "gtin14"),
}


@dataclass(frozen=True)
class Opened:
    listed: StorePage
    document: Document

    @property
    def path(self) -> str:
        return urlsplit(self.listed.url).path

    @property
    def products(self) -> list[dict[str, Any]]:
        entities = self.document.structured[0]
        return [entity for entity in entities if {"Product", "ProductGroup"}.intersection(types_of(entity))][
            :50
        ]


def _sample(visit: Visit) -> list[Opened]:
    """Open the first, middle and last of the products found. Raises SkipError if none can be read."""
    failures: list[UnavailableError] = []
    opened = []
    for page in _chosen(visit):
        try:
            found = visit.get(page.url)
        except UnavailableError as error:
            failures.append(error)
            continue
        if found and found.is_html and not needs_account(found):
            opened.append(Opened(page, found))
        else:
            failures.append(UnavailableError(f"{page.url} is listed, but is not a public web page."))
    if not opened:
        raise failures[0]
    return opened


def _chosen(visit: Visit) -> list[StorePage]:
    failure: SkipError = SkipError(
        "No feed, sitemap or link on the homepage led to a product page.",
        "List product pages in the sitemap.",
    )
    try:
        feed = store_pages.feed(visit)
    except UnavailableError as error:
        feed, failure = None, error
    if feed and feed.products:
        return [
            store_pages.product_page(feed.url, feed.products[position])
            for position in _spread(len(feed.products))
        ]
    if feed:
        raise SkipError(f"{feed.url} lists no products.", "Publish products to the online store.")
    if not (pages := [page for page in store_pages.linked_pages(visit).pages if page.kind == "product"]):
        raise failure
    return [pages[position] for position in _spread(len(pages))]


def _spread(count: int) -> list[int]:
    return sorted({step * (count - 1) // (SAMPLE - 1) for step in range(SAMPLE)})


def _gaps(sample: list[Opened], missing_from: Callable[[Opened], list[str]]) -> dict[str, list[str]]:
    """Return what each page lacks, by path. A page that was cut short cannot be said to lack anything."""
    gaps = {}
    for page in sample:
        if missing := missing_from(page):
            require_whole(page.document)
            gaps[page.path] = missing
    return gaps


def _describe(gaps: dict[str, list[str]]) -> str:
    paths: dict[str, list[str]] = {}
    for path, missing in gaps.items():
        paths.setdefault(listed(missing), []).append(path)
    return " ".join(f"{listed(own)} {'lack' if own[1:] else 'lacks'} {what}." for what, own in paths.items())


def _all_missing(gaps: dict[str, list[str]]) -> list[str]:
    return list(dict.fromkeys(what for missing in gaps.values() for what in missing))


def _opened(sample: list[Opened]) -> str:
    return f"We opened {count_of(len(sample), 'product page')}."


def product_page(visit: Visit) -> Grade:
    sample = _sample(visit)
    usual = set() if visit.obstacle else _words(visit.home().markup.text)
    gaps = _gaps(sample, lambda page: _missing_text(page, usual))
    if not gaps:
        paths = listed([page.path for page in sample])
        return Grade("pass", f"The name, price and description show before any script runs on {paths}.")
    fix = f"Put {listed(_all_missing(gaps))} in the HTML of {listed(list(gaps))}, not in a script or an image. {SIMILAR}"
    is_blank = sum(len(missing) > 1 for missing in gaps.values()) == len(sample)
    return Grade(
        "fail" if is_blank else "weak", f"{_opened(sample)} Read without scripts, {_describe(gaps)}", fix
    )


def _missing_text(page: Opened, usual: set[str]) -> list[str]:
    text = page.document.markup.text
    words = _words(text)
    names = [page.listed.title, *(str(product.get("name", "")) for product in page.products[:1])]
    descriptions = [
        page.listed.description,
        *(store_pages.text_of(e.get("description")) for e in page.products[:1]),
    ]
    found = {
        "the name": any(_shows(words, name, least=1) for name in names),
        "a price": _has_price(page, text),
        "a description": any(_shows(words, description, least=10) for description in descriptions)
        or len(words - usual) >= OWN_WORDS,
    }
    return [what for what, seen in found.items() if not seen]


def _words(text: str) -> set[str]:
    return set(re.findall(r"\w+", text.lower()))


def _shows(words: set[str], text: str, *, least: int) -> bool:
    """Whether a page's words include most of a text that has at least so many words."""
    wanted = _words(text)
    return len(wanted) >= least and len(wanted & words) > len(wanted) / 2


def _has_price(page: Opened, text: str) -> bool:
    """Whether the text has one of the product's prices, or any amount that is not part of a promotion."""
    known = set(map(_amount, page.listed.prices))
    for match in _PRICE.finditer(text):
        amount = _amount(match[0])
        before = text[max(0, match.start() - 20) : match.start()]
        is_promotion = _OFFER_BEFORE.search(before) or _OFFER_AFTER.match(text, match.end())
        if amount and (amount in known or not is_promotion):
            return True
    return False


def _amount(text: str) -> str:
    """Return an amount's digits in cents, without leading zeros, so that $1,200 equals 1200.00."""
    digits = re.sub(r"\D", "", text)
    return (digits if re.search(r"[.,]\d\d\b", text) else f"{digits}00").lstrip("0")


def product_data(visit: Visit) -> Grade:
    sample = _sample(visit)
    absent = ["Product JSON-LD"]
    gaps = _gaps(sample, lambda page: min(map(_missing_fields, page.products), key=len, default=absent))
    if not gaps:
        return Grade("pass", f"{_opened(sample)} Each has Product JSON-LD with {listed(list(_FIELDS))}.")
    if absent in gaps.values():
        fix = (
            f"Have the theme write a schema.org Product into the HTML of {listed(list(gaps))}, with its brand, a sku"
            " or gtin, and offers that give price, priceCurrency and availability. Most crawlers miss markup that a"
            " script adds."
        )
    else:
        fix = f"In the Product JSON-LD on {listed(list(gaps))}, add these fields: {', '.join(_all_missing(gaps))}."
    lacks_sku = any(missing == absent or "sku or gtin" in missing for missing in gaps.values())
    if lacks_sku and visit.is_shopify:
        fix += (
            " Shopify’s structured_data filter can leave out the SKU, so give each variant a SKU or barcode and"
            " check that it appears in the page’s source."
        )
    fix += f" {SIMILAR}"
    seen = f"{_opened(sample)} {_describe(gaps)}"
    if broken := sum(page.document.structured[1] for page in sample):
        seen += f" {count_of(broken, 'block')} could not be read as JSON."
    return Grade("weak" if any(page.products for page in sample) else "fail", seen, fix)


def _missing_fields(product: dict[str, Any]) -> list[str]:
    given = {
        key for part in _parts(product) for key, value in part.items() if value not in (None, "", [], {})
    }
    return [field for field, keys in _FIELDS.items() if given.isdisjoint(keys)]


def _parts(product: dict[str, Any]) -> Iterator[dict[str, Any]]:
    """Yield the product with its variants and offers, but not the other products that it refers to."""
    waiting: list[object] = [product]
    for value in waiting:  # grows as it is walked
        if isinstance(value, list):
            waiting.extend(value)
        elif isinstance(value, dict):
            yield value
            waiting.extend(value.get(key) for key in ("hasVariant", "offers", "priceSpecification"))


def reviews(visit: Visit) -> Grade:
    sample = _sample(visit)
    gaps = _gaps(sample, lambda page: [] if _has_reviews(page.document) else ["a rating"])
    rated = len(sample) - len(gaps)
    seen = f"{_opened(sample)} A rating or review shows on {rated or 'none'} before any script runs."
    if rated > len(gaps):  # a new product may have no reviews yet
        return Grade("pass", seen)
    source = "\n".join(page.document.markup.source for page in sample if page.path in gaps)
    widget = next((name for name, trace in _WIDGETS.items() if trace in source), "")
    if widget:
        seen += f" The store has {widget}’s code, so its reviews may load by script."
    start = f"Set up {widget} to write" if widget else "Collect reviews, and write"
    fix = (
        f"{start} each product’s rating and a few reviews into its HTML, with aggregateRating in its JSON-LD."
        f" Start with {listed(list(gaps))}."
    )
    return Grade("weak" if rated else "fail", seen, fix)


def _has_reviews(document: Document) -> bool:
    for entity in document.structured[0]:
        for part in (entity, entity.get("aggregateRating")):
            if isinstance(part, dict) and (
                part.get("reviewBody") or re.match("[1-9]", str(part.get("ratingValue")))
            ):
                return True
    return bool(_RATING.search(document.markup.text))
