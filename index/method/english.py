"""Which words and phrases are everyday English."""

from collections.abc import Sequence
from functools import cache
from importlib.resources import files

_ARTICLES = "a an the"
_PRONOUNS = """
    i me my mine myself you your yours yourself yourselves he him his himself she her hers herself it its
    itself we us our ours ourselves they them their theirs themselves this that these those who whom whose
    what which whatever whoever anybody anyone anything everybody everyone everything nobody none nothing
    somebody someone something youre youve youll theyre weve thats whats whos hes shes
"""
_PREPOSITIONS = """
    aboard about above across after against along alongside amid among around as at atop before behind below
    beneath beside besides between beyond by despite down during except for from in inside into like near of
    off on onto out outside over past per since through throughout till to toward toward under underneath
    unlike until unto up upon versus via with within without
"""


def word_set(words: str) -> frozenset[str]:
    return frozenset(words.split())


SMALL_WORDS = word_set(f"{_ARTICLES} {_PRONOUNS} {_PREPOSITIONS}")
LOWERCASE_IN_TITLES = word_set("a an the and or but for of to in on at by with from per vs")

# A dot after one of these does not end the sentence.
TITLES = frozenset({"dr", "mr", "mrs", "ms", "st", "mt"})


@cache
def _ordinary_words() -> frozenset[str]:
    return frozenset((files("index.method") / "words" / "ordinary.txt").read_text("ascii").split())


def is_ordinary(word: str) -> bool:
    """Whether a word, in lower case and without apostrophes, is in the bundled list."""
    return word in _ordinary_words()


def is_everyday_phrase(words: Sequence[str]) -> bool:
    """Whether all the words are ordinary, and one is an article, pronoun or preposition."""
    # The list holds every letter, but the initials of A.P.C. are not words.
    ordinary = all(word in SMALL_WORDS or (len(word) > 1 and is_ordinary(word)) for word in words)
    return ordinary and not SMALL_WORDS.isdisjoint(words)
