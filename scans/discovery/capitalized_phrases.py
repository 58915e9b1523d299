"""Finds the capitalized phrases of an answer, and whether each is placed like a recommendation."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from index.method.addresses import address_spans
from index.method.english import TITLES
from index.method.offsets import covered
from index.method.visible_text import VisibleText

# A figure with its price or rating ends a word, since shop cards arrive run together: "Tea$12.004.7(88)Oak".
_WORD = re.compile(
    r"(?<=\+ )others(?=[A-Z])|[^\W_]++(?:(?:['-]|(?<=\b\w)\.(?=\w)|(?<=\d)\.(?=\d))[^\W_]++)*\+?|&"
)
_OPENS = re.compile(r"[\x00\n:.!?;|•—)]|\s-\s")
_ENDS_A_TITLE = re.compile(r"[ \x01\x02]*+(?:[\x00\n:$(—]|-\s|\Z)")
_PRICE = re.compile(r"[^\w$]{0,6}+\$\d")
JOINS = frozenset({"&", "of"})
_CONTRACTIONS_OF_I = frozenset({"I'd", "I'll", "I'm", "I've"})  # capitalized, but never part of a name
_SERIES = re.compile(r", |,? (?:and|or) ")
# The words around a publisher or store that an answer credits as a source
_BEFORE_A_SOURCE = re.compile(
    r"\b(?:according to|sources?:|(?:reviewed|tested|ranked|rated|recommended) by|(?:testers|editors) at)"
    r"[ \x01]*+(?:the )?\Z",
    re.IGNORECASE,
)
_AFTER_A_SOURCE = re.compile(
    r"[ \x01]*+(?:\+ ?others|[\n\x00]++\+\d++(?![^\n\x00])"
    r"|(?:tested|reviewed|ranked|rated) (?!(?:for|to|as|at|by|in|with|on)\b)[a-z\d])"
)
_MARKED = re.compile(r"\*\*|__|\[")


@dataclass(frozen=True)
class Phrase:
    words: tuple[str, ...]  # in plain spelling
    start: int  # in VisibleText.text
    ends: tuple[int, ...]  # of each word
    opens: bool  # it begins a block, a cell, a sentence or the text after a label
    marked: bool  # it begins bold text or a link's label
    closed: bool  # only the end of a label follows it
    priced: bool
    is_source: bool  # it is credited, as a publisher or a store, and not recommended
    follows: str  # the word before it

    @property
    def leads(self) -> bool:
        return self.marked or self.priced or (self.opens and self.closed)


class Outline:
    def __init__(self, markdown: str) -> None:
        self._markdown, self._reading = markdown, VisibleText(markdown)
        text = self._reading.text
        in_address = covered(len(text), address_spans(text))
        self._words = [word for word in _WORD.finditer(text) if not in_address[word.start()]]
        self.words = [word[0] for word in self._words]
        self.phrases = list(self._phrases())

    def written(self, phrase: Phrase, count: int) -> str:
        """Return the phrase's first words as the answer spells them."""
        return self._reading.quote(phrase.start, phrase.ends[count - 1])[0]

    def in_series(self, first: Phrase, second: Phrase) -> bool:
        """Whether they are next to each other in a list within a sentence: Fernly, Oakwell or Mossgrove."""
        return bool(_SERIES.fullmatch(self._reading.text, first.ends[-1], second.start))

    def _phrases(self) -> Iterator[Phrase]:
        text, words, first = self._reading.text, self._words, 0
        while first < len(words):
            stop = first + 1
            if _has_capital(words[first][0]):
                while stop < len(words) and self._continues(stop):
                    stop += 1
                start, end = words[first].start(), words[stop - 1].end()
                source = self._reading.quote(start, start + 1)[1]
                yield Phrase(
                    words=tuple(word[0] for word in words[first:stop]),
                    start=start,
                    ends=tuple(word.end() for word in words[first:stop]),
                    opens=self._opens(first),
                    marked=bool(_MARKED.search(self._markdown, max(source - 2, 0), source)),
                    closed=bool(_ENDS_A_TITLE.match(text, end)),
                    priced=bool(_PRICE.match(text, end)),
                    is_source=bool(
                        _BEFORE_A_SOURCE.search(text, max(start - 30, 0), start)
                        or _AFTER_A_SOURCE.match(text, end)
                    ),
                    follows=words[first - 1][0] if first else "",
                )
            first = stop

    def _opens(self, at: int) -> bool:
        if not at:
            return True
        gap = self._words[at - 1].end(), self._words[at].start()
        # Two words with no gap are the end of one shop card and the start of the next.
        return gap[0] == gap[1] or bool(_OPENS.search(self._reading.text, *gap))

    def _continues(self, at: int) -> bool:
        before, word = self._words[at - 1], self._words[at][0]
        gap = self._reading.text[before.end() : self._words[at].start()].replace("\x01", "")
        if gap.strip(" \"'") and not (gap == ". " and before[0].lower() in TITLES):
            return False
        if word in JOINS:
            return at + 1 < len(self._words) and _has_capital(self._words[at + 1][0])
        return _has_capital(word) or word[0].isdigit()


def _has_capital(word: str) -> bool:
    return word != word.lower() and word not in _CONTRACTIONS_OF_I
