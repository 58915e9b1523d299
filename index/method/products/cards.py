"""A card is a product that an app shows with its answer. It is stored as data, and as one line of the text."""

import re
from collections.abc import Iterable

from index.method.bundle_types import CardData
from index.text.domains import site_of

MAX_CARDS = 200  # in one answer
MAX_TEXT = 300
MAX_URL = 2000
MAX_PRICE = 10_000_000

_MARKDOWN = re.compile(r"[\\\[\]<*_`]")


def card_of(title: object, seller: object, price: object, currency: object, url: object) -> CardData | None:
    """Return the card, without any part that is malformed. There is none without a title."""
    if not (name := one_line(title)):
        return None
    amount = price if isinstance(price, int | float) and not isinstance(price, bool) else 0
    return CardData(
        title=name,
        seller=one_line(seller) or None,
        price=float(amount) if 0 < amount < MAX_PRICE else None,
        currency=code if re.fullmatch("[A-Z]{3}", code := one_line(currency).upper()) else None,
        url=url
        if isinstance(url, str) and len(url) <= MAX_URL and url.isprintable() and site_of(url)
        else None,
    )


def card_line(card: CardData) -> str:
    """Return a card as a line of its answer's Markdown."""
    price = "" if card["price"] is None else money(card["price"], card["currency"] or "")
    return "- " + _MARKDOWN.sub(r"\\\g<0>", " · ".join(filter(None, [card["title"], price, card["seller"]])))


def with_cards(text: str, cards: Iterable[CardData]) -> str:
    """Add a line for each card whose title the text does not show."""
    lines = [card_line(card) for card in cards if card["title"] not in text and card_line(card) not in text]
    return "\n\n".join(filter(None, [text, "\n".join(lines)]))


def money(amount: float, currency: str) -> str:
    number = f"{amount:,.2f}".removesuffix(".00")
    return f"${number}" if currency == "USD" else f"{number} {currency}".strip()


def one_line(value: object) -> str:
    words = value[:MAX_TEXT].split() if isinstance(value, str) else []
    return "".join(filter(str.isprintable, " ".join(words)))
