"""Reduces what a shopper types, and the text that it is looked for in, to comparable words."""

import re
from itertools import pairwise

from index.method.english import SMALL_WORDS, word_set
from index.method.names import parse

# Words that say nothing about the product.
FILLER = SMALL_WORDS | word_set(
    """
    am and any are be best better brand brands but buy can do does get good great how im is make makes most
    my need or recommend recommended should so some top want where why will would
    """
)
MOST_TERMS = 8
# Applied in order, to singulars too, since spelling cannot tell "watch-es" from "headache-s".
_ENDINGS = [
    (re.compile(r"(?<=\w[^s])s$"), ""),
    (re.compile(r"(?<=ss|ch|sh)e$|(?<=x)e$|(?<=\w{3}o)e$|(?<=^len)se$"), ""),
    (re.compile(r"(?<=\w\w)ie$"), "y"),
    (re.compile(r"(?<=kni)[fv]e$|(?<=[lr])ve$"), "f"),
]


def terms_of(text: str) -> list[str]:
    """Return the words that are worth looking for, each once and in the singular."""
    words = [_singular(word) for word in parse(text).words if word not in FILLER]
    return list(dict.fromkeys(words))[:MOST_TERMS]


def terms_in(text: str, terms: list[str]) -> set[str]:
    """Return the terms that the text holds. "Skin care" and "skincare" hold each other."""
    words = parse(text).words
    held = {_singular(word) for word in (*words, *map("".join, pairwise(words)))}
    found = held.intersection(terms)
    for pair in pairwise(terms):
        if "".join(pair) in held:
            found.update(pair)
    return found


def _singular(word: str) -> str:
    """Return one form for a word and its plural. It need not be a word: hoodie and hoodies give "hoody"."""
    for ending, replacement in _ENDINGS:
        word = ending.sub(replacement, word)
    return word
