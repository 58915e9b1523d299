"""Finds brands on product cards. A card whose title starts with the name of the site that it links to needs no model."""

from collections.abc import Iterable

from index.method.bundle_types import CardData
from index.method.english import is_ordinary
from index.method.names import parse
from index.text.domains import site_of
from scans.discovery.links import own_domain
from scans.discovery.names import host_label, is_outlet, resembles

MAX_NAME_WORDS = 4


def brands_on(cards: Iterable[CardData]) -> set[str]:
    """Return the names that lead a card's title and are also those of the store that it links to."""
    return {name for card in cards if (name := _maker(card)) and not is_outlet(name)}


def _maker(card: CardData) -> str:
    if not (domain := own_domain(site_of(card["url"] or ""))):
        return ""
    words = card["title"].split()
    seller = parse(card["seller"] or "").letters
    for count in range(min(len(words), MAX_NAME_WORDS), 0, -1):
        name = " ".join(words[:count]).rstrip(",:-–| ")
        letters = parse(name).letters
        # "Green Tea Sampler" at greentea.example starts with what it is, not with who makes it.
        if all(is_ordinary(word.lower()) for word in name.split()):
            continue
        if letters and (letters == host_label(domain) or (letters == seller and resembles(domain, name))):
            return name
    return ""
