"""Reduces what a shopper types, and the text that it is looked for in, to comparable words."""

import re
import unicodedata

from index.method.english import SMALL_WORDS, word_set

# Words that say nothing about the product.
FILLER = SMALL_WORDS | word_set(
    """
    all also always am and any are be because been best better brand brands but buy can cant could did do does
    doesnt dont get gets getting good got great had has have here how if im is isnt ive just keep keeps looking
    make makes more most much need needs no not now or please really recommend recommended should so some than
    then there too top very want wants was were when where while why will wont would
    """
)
_ADDRESS = re.compile(r"https?://\S+")
_UNSEEN = re.compile("['’\u0300-\u036f]")  # apostrophes, and accents once they are apart from their letters
_WORD = re.compile(r"[^\W_]{2,30}")


def words_in(text: str) -> list[str]:
    """Return the words that are worth looking for, in order, in lower case and without accents."""
    plain = _UNSEEN.sub("", unicodedata.normalize("NFKD", _ADDRESS.sub(" ", text).casefold()))
    return [word for word in _WORD.findall(plain) if word not in FILLER]
