"""The words by which a product is known, spelled as the brand matcher spells them. The lists are model-written."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from index.method.english import word_set
from index.method.spelling import POSSESSIVE, SKIP, plain
from index.method.words_in_text import Words

CONNECTORS = word_set("the a an and with for of in by")
COLORS = word_set("""
    black white gray grey navy blue green red pink purple yellow orange brown tan beige cream ivory olive sage
    sand charcoal silver gold bronze teal burgundy maroon khaki taupe coral lavender lilac blush slate indigo
    graphite onyx camel mauve turquoise aqua rust terracotta heather stone
""")
AUDIENCES = word_set("men women unisex")
# What kind of thing a product is. Writers add these to a title, or leave them out.
CATEGORIES = word_set("""
    bag luggage suitcase spinner carry on pack backpack shoe sneaker trainer running trail boot legging pant short
    shirt tee bra jacket mattress sheet pillow comforter duvet pan skillet pot cookware coffee bean blend roast
    tea serum cream moisturizer cleanser lotion sunscreen shampoo conditioner deodorant razor food dog cat
    supplement powder capsule formula
""")
# What makes it something sold beside the product.
PARTS = word_set("""
    bundle kit set duo trio refill replacement spare part wheel lid cover case strap insole tag sample gift card
    protector topper filter accessory subscription
""")
# What makes it another model.
EDITIONS = word_set("""
    pro plus max mini lite ultra flex xl large medium small big bigger hybrid luxe premium elite kid junior travel
    edition ii iii iv v
""")

_UNITS = word_set("l liter oz ounce fl ml g kg lb qt quart inch cm mm ct count piece pc")
_MEASURE = re.compile(rf"([0-9.]+)({'|'.join(sorted(_UNITS))})")
_INCHES = ('"', "”", "''")


class Term(NamedTuple):
    key: str  # of a measure, its number
    is_measure: bool  # a size, such as 21" or 35L, and not a model's number
    first: int  # words[first:stop] spell it
    stop: int


def terms_of(title: str) -> list[Term]:
    return list(terms_from(Words(plain(title).text(), by_script=True), 0))


def terms_from(words: Words, at: int) -> Iterator[Term]:
    """Yield the terms from word `at` on. A plural is its singular, and 2.0 and "12 fl oz" are one term each."""
    while at < len(words.keys):
        first, key, is_measure = at, singular(words.keys[at]), False
        at += 1
        if words.written[first] in POSSESSIVE:
            continue
        if key[-1:].isdigit() and words.gaps[at] == "." and words.key(at)[:1].isdigit():
            key, at = f"{key}.{words.keys[at]}".removesuffix(".0"), at + 1
        if measure := _MEASURE.fullmatch(key):
            key, is_measure = measure[1], True
        elif key[:1].isdigit():
            is_measure = words.gaps[at].startswith(_INCHES)
            while words.gaps[at].strip(f" -.{SKIP}") == "" and singular(words.key(at)) in _UNITS:
                at, is_measure = at + 1, True
        yield Term(key, is_measure, first, at)


def singular(key: str) -> str:
    if key.endswith(("sses", "ches", "shes")):
        return key[:-2]
    return key[:-1] if len(key) > 3 and key.endswith("s") and not key.endswith(("ss", "us")) else key
