"""Finds a store's products and collections: in its feed, or else in its sitemap or its homepage's links."""

import re
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from typing import Any
from urllib.parse import quote, unquote, urljoin, urlsplit

from audits.sitecheck import crawling
from audits.sitecheck.documents import json_object
from audits.sitecheck.reports import PageList, SkipError, StorePage, UnavailableError
from audits.sitecheck.visits import Visit
from verification import signs
from verification.markup import read_markup

FEED_PAGE = 250  # the most that Shopify sends at once
SHORT_FEED_PAGE = 25  # asked for when a whole page is too large
FEED_BYTES = 10_000_000
MOST_PRODUCTS = 1000
DESCRIPTION_CHARACTERS = 20_000  # of HTML

_PRODUCT_PATH = re.compile(r"/products?/([^/]+)/?$")
_COLLECTION_PATH = re.compile(r"/(?:collections|product-category)/([^/]+)/?$")


@dataclass(frozen=True)
class Feed:
    """The first page of a store's /products.json."""

    url: str
    products: list[dict[str, Any]]
    is_whole: bool  # no more products follow


def feed(visit: Visit) -> Feed | None:
    """Return the feed of the store or of its shop. host, or None if it has none."""
    own = visit.url_of("/products.json")
    hosts = [] if visit.obstacle else signs.shop_hosts(visit.home().markup, visit.site.domain)[:2]
    found = _feed_at(visit, own)
    for host in hosts:
        with suppress(UnavailableError):  # such a host may be a checkout and nothing more
            found = found or _feed_at(visit, f"https://{host}/products.json")
    return found


def _feed_at(visit: Visit, url: str) -> Feed | None:
    for limit in (FEED_PAGE, SHORT_FEED_PAGE):
        if not (found := visit.get(f"{url}?limit={limit}", FEED_BYTES)):
            return None
        if not found.page.truncated:
            products = signs.feed_products(found.page)
            return None if products is None else Feed(url, products[:limit], len(products) < limit)
    raise UnavailableError(f"{url} had not ended after {FEED_BYTES / 1e6:g} MB.")


def text_of(html: object) -> str:
    """Return the visible text, in lowercase, of a feed's field. Anything but a string has none."""
    return read_markup(html[:DESCRIPTION_CHARACTERS]).text if isinstance(html, str) else ""


def product_page(feed_url: str, product: dict[str, Any]) -> StorePage:
    tags = product.get("tags")
    labels = [product.get("product_type"), *(tags if isinstance(tags, list) else [tags])[:50]]
    return StorePage(
        kind="product",
        url=urljoin(feed_url, f"/products/{quote(product['handle'][:255], safe='', errors='replace')}"),
        title=_title(product),
        labels=" ".join(label[:100] for label in labels if isinstance(label, str)),
        description=text_of(product.get("body_html")),
        prices=tuple(
            str(variant.get("price")) for variant in product["variants"][:100] if isinstance(variant, dict)
        ),
    )


def _title(entry: dict[str, Any]) -> str:
    title = entry.get("title")
    return " ".join(title[:255].split()) if isinstance(title, str) else ""


def linked_pages(visit: Visit) -> PageList:
    """Return the pages that the sitemap lists or, failing that, that the homepage links to."""
    failure = None
    try:
        urls, is_whole = crawling.sitemap_urls(visit)
    except UnavailableError as error:
        urls, is_whole, failure = [], False, error
    pages = _pages_among(visit, urls)
    if not any(page.kind == "product" for page in pages):
        pages, is_whole = _pages_among(visit, (link.url for link in visit.home().links)), False
    if failure and not pages:
        raise failure
    return PageList(tuple(pages[:MOST_PRODUCTS]), is_whole and len(pages) <= MOST_PRODUCTS)


def _pages_among(visit: Visit, urls: Iterable[str]) -> list[StorePage]:
    """Return the product and collection pages, each titled from its URL. It stops soon after the limit."""
    pages: dict[str, StorePage] = {}
    for url in urls:
        url = url.partition("?")[0]
        if len(pages) > MOST_PRODUCTS:
            break
        if ("/product" in url or "/collections/" in url) and visit.owns(url):
            path = urlsplit(url).path
            if match := _PRODUCT_PATH.search(path) or _COLLECTION_PATH.search(path):
                title = " ".join(re.split(r"[-_\s]+", unquote(match[1])[:255])).capitalize()
                pages[url] = StorePage("product" if match.re is _PRODUCT_PATH else "collection", url, title)
    return list(pages.values())


def list_pages(visit: Visit) -> PageList:
    """List up to MOST_PRODUCTS products, and the collections. Raises SkipError if none can be found."""
    found = None
    with suppress(UnavailableError):  # headless stores may refuse this one URL
        found = feed(visit)
    if not found:
        if not (linked := linked_pages(visit)).pages:
            raise SkipError("No feed, sitemap or link on the homepage led to a product page.")
        return linked
    products, is_whole = _later_pages(visit, found)
    collections: list[StorePage] = []
    try:
        collections = _collections(visit, found.url)
    except UnavailableError:
        is_whole = False
    pages = [*collections, *(product_page(found.url, product) for product in products)]
    return PageList(tuple(pages), is_whole and len(collections) < FEED_PAGE)


def _later_pages(visit: Visit, first: Feed) -> tuple[list[dict[str, Any]], bool]:
    """Return the products of the first page and those after it, and whether that is all of them."""
    products = list(first.products)
    if len(products) < FEED_PAGE:
        return products, first.is_whole
    with suppress(UnavailableError):
        for number in range(2, MOST_PRODUCTS // FEED_PAGE + 1):
            found = visit.get(f"{first.url}?limit={FEED_PAGE}&page={number}", FEED_BYTES)
            if not found or (more := signs.feed_products(found.page)) is None:
                break
            products += more[:FEED_PAGE]
            if len(more) < FEED_PAGE:
                return products, True
    return products, False


def _collections(visit: Visit, feed_url: str) -> list[StorePage]:
    found = visit.get(urljoin(feed_url, f"/collections.json?limit={FEED_PAGE}"))
    listed = ((json_object(found.page) if found else None) or {}).get("collections")
    pages = []
    for entry in listed[:FEED_PAGE] if isinstance(listed, list) else ():
        if (
            isinstance(entry, dict)
            and isinstance(entry.get("handle"), str)
            and entry.get("products_count") != 0
        ):
            url = urljoin(feed_url, f"/collections/{quote(entry['handle'][:255], safe='', errors='replace')}")
            pages.append(
                StorePage("collection", url, _title(entry), description=text_of(entry.get("description")))
            )
    return pages
