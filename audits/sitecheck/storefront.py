"""The checks on a store as a whole: its catalog, its policies and what it offers to shopping agents."""

import re
from collections.abc import Callable
from typing import Any

from audits.sitecheck import store_pages
from audits.sitecheck.crawling import TEXT_BYTES
from audits.sitecheck.documents import Document, json_object
from audits.sitecheck.reports import Grade, SkipError
from audits.sitecheck.visits import Visit, first, needs_account, require_whole
from index.text.phrases import count_of, listed

DESCRIPTION_WORDS = 20
GOOD_SHARE, POOR_SHARE = 0.8, 0.5
POLICY_WORDS = 20  # different words that the homepage lacks
GUIDE_WORDS = 60

# Each policy's path on Shopify, and the words that name it.
_POLICIES = {
    "shipping": ("/policies/shipping-policy", re.compile(r"\b(shipping|delivery)")),
    "returns": ("/policies/refund-policy", re.compile(r"\b(return|refund)")),
}
_UCP_FIELDS = ("version", "services", "payment_handlers")
# Shopify's default guide is all about its own protocols and checkout.
_PLATFORM_TEXT = re.compile(
    r"\b(ucp|(web)?mcp|shopify|shop pay|shop skill|skill\.md|checkout|web bot auth|rate.limit\w*|(get|post) (/|http))"
)


def catalog(visit: Visit) -> Grade:
    if not (feed := store_pages.feed(visit)):
        visit.home()
        raise SkipError(f"There is no product feed at {visit.url_of('/products.json')}.")
    if not feed.products:
        return Grade("fail", f"{feed.url} lists no products.", "Publish products to the online store.")
    total, counts, fixes = len(feed.products), {}, []
    for quality, fix, test in _QUALITIES:
        results = [test(product) for product in feed.products]
        if any(result is not None for result in results):
            counts[quality] = sum(result is not False for result in results)
            if counts[quality] < GOOD_SHARE * total:
                lacking = feed.products[results.index(False)]
                fixes.append(f"{fix} Start with {store_pages.product_page(feed.url, lacking).url}.")
    shares = listed([f"{count} with {quality}" for quality, count in counts.items()])
    seen = f"Of the {'' if feed.is_whole else 'first '}{count_of(total, 'product')} in {feed.url}, we found {shares}."
    if not fixes:
        return Grade("pass", seen)
    is_poor = counts[_QUALITIES[0][0]] < POOR_SHARE * total or counts.get("stock") == 0
    return Grade("fail" if is_poor else "weak", seen, " ".join(fixes))


def _any_of(entries: object, key: str) -> bool | None:
    """Whether any entry has a value for the key, or None if the feed does not give that key."""
    given = (
        [entry[key] for entry in entries if isinstance(entry, dict) and key in entry]
        if isinstance(entries, list)
        else []
    )
    return any(given) if given else None


_QUALITIES: tuple[tuple[str, str, Callable[[dict[str, Any]], bool | None]], ...] = (
    (
        f"a description of {DESCRIPTION_WORDS} words or more",
        "Describe each product in plain text: what it is, whom it suits and how it differs.",
        lambda product: len(store_pages.text_of(product.get("body_html")).split()) >= DESCRIPTION_WORDS,
    ),
    ("a product type", "Give each product a type.", lambda product: bool(product.get("product_type"))),
    ("an image", "Give each product an image.", lambda product: bool(product.get("images"))),
    ("alt text", "Write alt text for the images.", lambda product: _any_of(product.get("images"), "alt")),
    (
        "stock",
        "Restock or unpublish what is sold out.",
        lambda product: _any_of(product["variants"], "available"),
    ),
)


def policies(visit: Visit) -> Grade:
    found = {name: _policy(visit, path, topic) for name, (path, topic) in _POLICIES.items()}
    seen = [f"The {name} policy is readable at {page.url}." for name, page in found.items() if page]
    if not (missing := [name for name, page in found.items() if not page]):
        return Grade("pass", " ".join(seen))
    paths = listed([_POLICIES[name][0] for name in missing])
    seen.append(
        f"No {listed(missing, joint='or')} policy is readable at {paths}, or from the homepage’s links."
    )
    fix = (
        f"Publish your terms for {listed(missing)} as text, with costs and deadlines, linked from the footer."
    )
    return Grade("weak" if any(found.values()) else "fail", " ".join(seen), fix)


def _policy(visit: Visit, path: str, topic: re.Pattern[str]) -> Document | None:
    home = visit.home()
    usual = set(home.markup.text.split())

    def read(url: str) -> Document | None:
        if not (page := visit.web_page(url)) or needs_account(page):
            return None
        if topic.search(page.markup.text) and len(set(page.markup.text.split()) - usual) >= POLICY_WORDS:
            return page
        require_whole(page)
        return None

    linked = {
        link.url: None
        for link in home.links
        if topic.search(f"{link.text} {link.path.lower()}")
        and visit.owns(link.url)
        and {"products", "product", "collections"}.isdisjoint(link.segments)
    }
    return first(read, [visit.url_of(path), *list(linked)[:2]])


def agent_commerce(visit: Visit) -> Grade:
    url = visit.url_of("/.well-known/ucp")
    found = visit.get(url, TEXT_BYTES)
    profile = ((json_object(found.page) if found else None) or {}).get("ucp")
    fix = (
        "Serve a Universal Commerce Protocol profile at /.well-known/ucp, with no redirect. Ask your store’s platform"
        " whether it offers one. Shopify does, but a headless storefront has to pass the request on to it."
    )
    if not found or not isinstance(profile, dict):
        visit.home()
        return Grade("fail", f"{url} {'is not a UCP profile' if found else 'was not found'}.", fix)
    # A store may take no payment through agents, so an empty list of handlers is valid.
    missing = [
        key
        for key in _UCP_FIELDS
        if not profile.get(key) and not (key == "payment_handlers" and key in profile)
    ]
    if missing:
        return Grade("weak", f"The profile at {url} lacks {listed(missing)}.", fix)
    if found.page.redirects:
        return Grade("weak", f"{url} redirects to its profile, and agents may not follow.", fix)
    return Grade(
        "pass", f"{url} gives a version, services and payment handlers. Shopify provides this for its stores."
    )


def agent_guide(visit: Visit) -> Grade:
    """The guide may hold instructions for agents, so its words are counted and never quoted."""
    url = visit.url_of("/agents.md")
    found = visit.get(url, TEXT_BYTES)
    fix = (
        f"Say in /agents.md what {visit.name} sells, whom each product suits, and its shipping and return terms."
        " On Shopify, add templates/agents.md.liquid to the theme."
    )
    text = found.page.text.strip().lower() if found and not found.is_html else ""
    if len(text.split()) < 5 or text.startswith(("{", "<")):
        visit.home()
        return Grade("fail", f"{url} {'is not a guide in Markdown' if found else 'was not found'}.", fix)
    own = [
        paragraph
        for paragraph in re.split(r"\n[ \t\r]*\n|\n(?=#)", text)
        if not _PLATFORM_TEXT.search(paragraph)
    ]
    prose = [line for paragraph in own for line in paragraph.splitlines() if not line.startswith("#")]
    words = sum(word[0].isalpha() and "://" not in word for line in prose for word in line.split())
    if words >= GUIDE_WORDS:
        return Grade("pass", f"{url} has {count_of(words, 'word')} beyond the platform’s instructions.")
    if _PLATFORM_TEXT.search(text):
        return Grade(
            "weak", f"{url} has the platform’s instructions, and little or nothing about the store.", fix
        )
    return Grade("weak", f"{url} has only {count_of(words, 'word')} about the store.", fix)
