"""Reads the product cards of an app's reply, and shows each one once in the answer's text."""

import re
from collections.abc import Sequence

from index.method.bundle_types import CardData
from index.method.products.cards import MAX_CARDS, card_line, card_of

from .reply_json import Json, at, objects, string

CHATGPT_CARDS = "chat_gpt_products"
AI_MODE_CARDS = "ai_overview_shopping"

_LINK = re.compile(r"(!?)\[([^\[\]\n]{0,500})\]\((https?://(?:[^()\s]|\([^()\s]*\)){1,2000})\)")
_PER = re.compile(r"/|\b(?:per|mo|months?|monthly)\b", re.IGNORECASE)
_PRICE_OR_RULE = re.compile(r"[A-Z]{0,3}[$€£]? ?[0-9][0-9.,]*\+?|-{3,}")


def cards_in(item: Json) -> list[CardData]:
    """Return the cards of one part of a reply. An ad is another type of part, so it has none."""
    listed = objects(item.get("items"))[:MAX_CARDS]
    if item.get("type") == CHATGPT_CARDS:
        fields = ("title", "merchants", "price", "currency", "url")
        cards = [card_of(*map(card.get, fields)) for card in listed]
    elif item.get("type") == AI_MODE_CARDS:
        cards = [
            card_of(
                card.get("title"),
                card.get("seller"),
                _full_price(card),
                at(card, "price", "currency"),
                card.get("url"),
            )
            for card in listed
        ]
    else:
        return []
    return list(filter(None, cards))


def _full_price(card: Json) -> object:
    """A card that shows a monthly payment or a price per unit does not give the product's price."""
    is_partial = _PER.search(string(at(card, "price", "displayed_price")))
    return None if is_partial else at(card, "price", "current")


def all_cards(items: Sequence[Json]) -> list[CardData]:
    distinct = {tuple(card.values()): card for item in items for card in cards_in(item)}
    return list(distinct.values())[:MAX_CARDS]


def is_card_link(source: Json, cards: Sequence[CardData]) -> bool:
    url = string(source.get("url"))
    is_shop_button = string(source.get("title")).startswith("Shop ") and "utm_medium=feed" in url
    return is_shop_button or any(url == card["url"] for card in cards)


def answer_text(parts: Sequence[Json], cards: Sequence[CardData]) -> str:
    """Join the parts of a reply, with one line for each card: where the text draws it, or else in its part."""
    left = list(cards)
    texts = [
        "" if cards_in(part) else _with_lines(string(part.get("markdown") or part.get("text")), cards, left)
        for part in parts
    ]
    for number, part in enumerate(parts):
        if own := cards_in(part):
            texts[number] = "\n".join(card_line(card) for card in left if card in own)
            left = [card for card in left if card not in own]
    return "\n\n".join(text for text in texts if text.strip())


def _with_lines(markdown: str, cards: Sequence[CardData], left: list[CardData]) -> str:
    """Put a line in place of each card's title, price, seller and button, and take that card from `left`."""

    def unlinked(link: re.Match[str]) -> str:
        if not is_card_link({"url": link[3], "title": link[2]}, cards):
            return link[0]
        return "" if link[1] or link[2].startswith("Shop ") else link[2]

    if not cards:
        return markdown
    kept: list[str] = []
    current: CardData | None = None
    for paragraph in _LINK.sub(unlinked, markdown).split("\n\n"):
        words = _words(paragraph)
        if card := next((card for card in left if _words(card["title"]) == words), None):
            left.remove(current := card)
            kept.append(card_line(card))
        elif current and (_PRICE_OR_RULE.fullmatch(words) or words == _words(current["seller"] or "")):
            current = None if words.startswith("---") else current
        elif words:
            kept.append(paragraph)
    return "\n\n".join(kept)


def _words(markdown: str) -> str:
    return " ".join(re.sub(r"[*_#\\]", "", markdown).split())
