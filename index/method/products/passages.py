"""Finds the products that an answer's text names beside their brands."""

import re
from bisect import bisect_left
from collections.abc import Iterator, Mapping, Sequence
from itertools import islice
from typing import NamedTuple

from index.method.english import SMALL_WORDS, is_ordinary, word_set
from index.method.matching import Match
from index.method.products.feed import Product
from index.method.products.shelf import Shelf
from index.method.products.terms import CONNECTORS, Term, terms_from
from index.method.spelling import BREAK, CUT, POSSESSIVE, SKIP
from index.method.visible_text import VisibleText
from index.method.words_in_text import Words

LONGEST_NAME = 14  # terms
NEARBY = 40  # words after a brand in which "its Weekender" may stand

_WITHIN_NAME = re.compile(rf"""["”{SKIP}]*+(?:[ /-]|\ ["“])?""")
_AFTER_BRAND = re.compile(rf"""[ :"“—{SKIP}{BREAK}-]*+""")
_SENTENCE_END = re.compile(rf"[.!?{BREAK}{CUT}]")
_ENDS_NAME = SMALL_WORDS | word_set("is are was has have and or but vs review best")


class Passage(NamedTuple):
    brand: str
    product: Product
    title: str  # as shown
    start: int  # in the Markdown
    end: int


def passages(
    text: str, brands: Sequence[Match], shelves: Mapping[str, Shelf], version: int
) -> Iterator[Passage]:
    """`brands` holds every appearance of every brand, in order."""
    if not any(match.brand in shelves for match in brands):
        return
    reader = _Reader(VisibleText(text, version=version))
    spans = [(reader.word_at(match.start), reader.word_at(match.end)) for match in brands]
    taken = 0
    for number, (match, (first, stop)) in enumerate(zip(brands, spans, strict=True)):
        if (shelf := shelves.get(match.brand)) and first >= taken:
            limit = spans[number + 1][0] if number + 1 < len(spans) else len(reader.words.keys)
            for product, name_first, name_stop in reader.products(shelf, first, stop, taken, limit):
                taken = max(name_stop, stop)
                yield Passage(match.brand, product, *reader.quote(name_first, name_stop))
        taken = max(taken, stop)


class _Reader:
    def __init__(self, visible: VisibleText) -> None:
        self.visible = visible
        self.words = Words(visible.text, by_script=True)

    def quote(self, first: int, stop: int) -> tuple[str, int, int]:
        title, start, end = self.visible.quote(self.words.start(first), self.words.end(stop - 1))
        return " ".join(title.replace(BREAK, " ").replace(CUT, " ").split()), start, end

    def word_at(self, offset: int) -> int:
        """Return the first word that starts at or after this offset in the Markdown."""
        return bisect_left(range(len(self.words.keys)), offset, key=lambda n: self.quote(n, n + 1)[1])

    def products(
        self, shelf: Shelf, first: int, stop: int, floor: int, limit: int
    ) -> Iterator[tuple[Product, int, int]]:
        """Yield the products of the brand at words[first:stop], with their words, all between floor and limit."""
        words = self.words
        after = stop + (stop < limit and words.written[stop] in POSSESSIVE)
        if found := self._before(shelf, first, floor):
            yield found[0], found[1], stop
        elif after < limit and self._follows_brand(after) and (found := self._named(shelf, after, limit)):
            yield found[0], first, found[1]
            after = found[1]
        sentences = 0
        for at in range(after, min(limit, after + NEARBY) - 1):
            sentences += bool(_SENTENCE_END.search(words.gaps[at]))
            if BREAK in words.gaps[at] or sentences > 1:
                return
            # "The" may point to anyone's product, so it counts only in the brand's own sentence.
            points = words.keys[at] in ("its", "their") or (words.keys[at] == "the" and not sentences)
            if at >= after and points and words.is_capitalized(at + 1):
                found = self._named(shelf, at + 1, limit, whole=True)
                if found and words.key(found[1]) not in ("by", "from"):
                    yield found[0], at + 1, found[1]
                    after = found[1]

    def _follows_brand(self, at: int) -> bool:
        """Whether only a space, a colon, a dash or the edge of a table's cell stands before this word."""
        if not _AFTER_BRAND.fullmatch(self.words.gaps[at]):
            return False
        _, start, end = self.quote(at - 1, at + 1)
        return "\n" not in self.visible.markdown[start:end]

    def _before(self, shelf: Shelf, brand: int, floor: int) -> tuple[Product, int] | None:
        """As in "The Weekender by Fernly"."""
        words = self.words
        if words.key(brand - 1) not in ("by", "from") or not words.follows_space(brand):
            return None
        first = brand - 1
        while first > max(floor, brand - LONGEST_NAME) and _WITHIN_NAME.fullmatch(words.gaps[first]):
            if words.written[first - 1].islower() and words.written[first - 1] not in POSSESSIVE:
                break
            first -= 1
        found = self._named(shelf, first, brand - 1)
        return (found[0], first) if found and found[1] == brand - 1 else None

    def _named(self, shelf: Shelf, at: int, limit: int, *, whole: bool = False) -> tuple[Product, int] | None:
        """Return the product whose name starts at this word, and where the name stops.

        Every capitalized word must fit, so that "Weekender Pro" is never the Weekender.
        """
        words = self.words
        terms = self._run(shelf, at, limit)
        whole = whole or words.gaps[at].strip(f" {SKIP}") != ""
        for count in range(len(terms), 0, -1):
            name, last = terms[:count], terms[count - 1]
            if last.key in CONNECTORS:
                continue
            is_lowercase = words.written[last.first].islower() and last.key.isalpha()
            is_proper = any(
                not words.written[term.first].islower() or not is_ordinary(term.key) for term in name
            )
            if is_proper and (product := shelf.by_name(name, whole=whole or is_lowercase)):
                return product, last.stop
            if not is_lowercase and (count < 2 or terms[count - 2].key not in CONNECTORS - {"the"}):
                return None
        return None

    def _run(self, shelf: Shelf, at: int, limit: int) -> list[Term]:
        """Return the terms that may be a name: capitalized ones, numbers, and words of the store's titles."""
        words = self.words
        run: list[Term] = []
        for term in islice(terms_from(words, at), LONGEST_NAME):
            gap, written = words.gaps[term.first], words.written[term.first]
            if term.first >= limit or (run and not _WITHIN_NAME.fullmatch(gap)):
                break
            is_joined = bool(run) and gap == "-"
            is_known = shelf.has_word(term.key) or term.key in CONNECTORS
            if not (is_joined or is_known) and (written[0].islower() or term.key in _ENDS_NAME):
                break
            if not run and term.key in CONNECTORS - {"the"}:
                break
            run.append(term)
        return run
