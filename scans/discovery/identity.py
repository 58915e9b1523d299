"""Checks whether a site presents itself as a brand. A shop that only sells the brand does not."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from index.catalog.name_forms import TRADE_WORDS, core_words
from index.method.names import parse
from index.text.domains import registrable, site_of
from scans.discovery.names import key_of, resembles
from verification import destinations, obstacles
from verification.fetcher import FetchedPage, Fetcher, FetchError
from verification.markup import Markup, read_markup

_PARTS = re.compile(r"[|–—:·•»]|\s-\s|,\s")
_GREETING = re.compile(r"^(?:welcome to|shop|official)\s", re.IGNORECASE)
_OWNERS = frozenset({"organization", "corporation", "onlinestore", "onlinebusiness", "store", "website"})
_PUBLISHERS = frozenset({"newsmediaorganization", "periodical"})


@dataclass(frozen=True)
class Identity:
    confirmed: bool
    domain: str  # where the homepage led
    reason: str  # a sentence, with no text from the site but host names


def identify(domain: str, name: str, fetcher: Fetcher, *, industry: str = "") -> Identity:
    """Check the domain's homepage. The site may add words of the industry's name to the brand's: Fernly Tea."""
    try:
        page = _homepage(domain, fetcher)
    except FetchError as error:
        return Identity(False, domain, f"{domain}: {error.cause}")
    markup, site = read_markup(page.text), registrable(site_of(page.url))
    if obstacle := obstacles.closed(page, markup) or obstacles.unreadable(page, markup):
        return Identity(False, domain, f"{domain}: {obstacle}")
    stays = destinations.same_owner(domain, site) or destinations.is_rebrand(domain, name, page.url, markup)
    if destinations.is_marketplace(site) or not stays:
        return Identity(False, domain, f"{domain} leads to {site}, which is someone else’s site.")
    if where := presents_itself(markup, site, name, industry):
        return Identity(True, site, f"{site} gives this name in its {where}.")
    return Identity(False, domain, f"{domain} does not present itself as this brand.")


def presents_itself(markup: Markup, site: str, name: str, industry: str = "") -> str:
    """Return where the page says that the site is this brand's, or ""."""
    things = list(_structured_data(markup))
    if any(_types(thing) & _PUBLISHERS for thing in things):
        return ""
    owners = [str(thing.get("name", ""))[:200] for thing in things if _types(thing) & _OWNERS]
    declared = {"site name": [markup.site_name[:200]], "structured data": owners}
    if resembles(site, name):
        spare = TRADE_WORDS | {form for word in parse(industry).words for form in (word, word.rstrip("s"))}
        for where, texts in (declared | {"title": [markup.title]}).items():
            parts = (part for text in texts for part in _PARTS.split(text))
            if any(_same_brand(_GREETING.sub("", part.strip()), name, spare) for part in parts):
                return where
        return ""
    # Part of a title counts only on a domain named after the brand, since retailers put brands in titles.
    claims = {where: texts for where, texts in declared.items() if any(texts)} or {"title": [markup.title]}
    return next((where for where, texts in claims.items() if key_of(name) in map(key_of, texts)), "")


def _same_brand(said: str, name: str, spare: frozenset[str]) -> bool:
    """Whether the names are the same, apart from trailing trade words such as "Tea" or "Shop"."""
    return any(
        key_of(" ".join(words[:count])) == key_of(other).rstrip("+")
        for words, other in ((core_words(said), name), (core_words(name), said))
        for count in range(1, len(words) + 1)
        if spare.issuperset(words[count:])
    )


def _homepage(domain: str, fetcher: Fetcher) -> FetchedPage:
    try:
        return fetcher.get(f"https://{domain}/")
    except FetchError as error:
        if error.kind not in ("dns", "connection", "tls"):
            raise
        return fetcher.get(f"https://www.{domain}/")


def _structured_data(markup: Markup) -> Iterator[dict[str, Any]]:
    """Yield the page's top-level JSON-LD objects. Nested ones, such as a product's brand, are left out."""
    for script in markup.data:
        try:
            data = json.loads(script, strict=False) if "schema.org" in script else []
        except (ValueError, RecursionError):
            continue
        for thing in _each(data):
            if isinstance(thing, dict):
                yield from (node for node in _each(thing.get("@graph", thing)) if isinstance(node, dict))


def _each(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]


def _types(thing: dict[str, Any]) -> set[str]:
    return {kind for kind in _each(thing.get("@type")) if isinstance(kind, str)}
