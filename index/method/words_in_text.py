"""An answer split into words, and what a word's place in its sentence says about its capital."""

import re
from bisect import bisect_right
from collections.abc import Iterator
from itertools import accumulate

from index.method.english import LOWERCASE_IN_TITLES, TITLES
from index.method.spelling import BREAK, POSSESSIVE, keys, split

_SENTENCE_END = re.compile(r"[.!?。•]|:\n")
_ABBREVIATIONS = TITLES | {"vs", "eg", "ie", "incl"}
_PHRASE_EDGE = re.compile(rf"""[{BREAK}\n.!?。•:|(“"—]| - """)
_INNER_CAPITAL = re.compile(r"[A-Z](?<=[a-z0-9].)")
_LONGEST_LABEL = 16  # words on each side


class Words:
    """The words of a plain text, by index. `gaps[n]` is what comes before `written[n]`."""

    def __init__(self, text: str, *, by_script: bool) -> None:
        parts = split(text, by_script=by_script)
        self.text = text
        self.gaps, self.written = parts[::2], parts[1::2]
        self.keys = keys(self.written)
        self._edges = list(accumulate(map(len, parts)))

    def start(self, word: int) -> int:
        return self._edges[2 * word]

    def end(self, word: int) -> int:
        return self._edges[2 * word + 1]

    def key(self, word: int) -> str:
        """The word's key, or "" beyond either end of the text."""
        return self.keys[word] if 0 <= word < len(self.keys) else ""

    def is_capitalized(self, word: int) -> bool:
        return 0 <= word < len(self.written) and self.written[word][0].isupper()

    def follows_space(self, word: int) -> bool:
        """Whether only a space separates this word from the one before."""
        return 0 < word < len(self.written) and self.gaps[word] == " "

    def inner_capitals(self) -> Iterator[tuple[int, int]]:
        """Find each capital that directly follows a lowercase letter or digit: its word, and its offset."""
        for found in _INNER_CAPITAL.finditer(self.text):
            yield bisect_right(self._edges, found.start()) // 2, found.start()

    def starts_sentence(self, word: int) -> bool:
        gap = self.gaps[word]
        if word == 0 or BREAK in gap:
            return True
        before = self.keys[word - 1]
        if before.isdigit() and BREAK in self.gaps[word - 1]:  # a numbered heading
            return True
        if word > 1 and self.gaps[word - 1] == ".":  # e.g. is two words
            before = self.keys[word - 2] + before
        return _SENTENCE_END.search(gap.removeprefix(".") if before in _ABBREVIATIONS else gap) is not None

    def starts_phrase(self, word: int) -> bool:
        """Whether any word might be capitalized here: after a sentence, line, colon, dash or opening quote."""
        if self.starts_sentence(word):
            return True
        return self.keys[word - 1] not in _ABBREVIATIONS and self._is_edge(word)

    def is_in_label(self, word: int) -> bool:
        """Whether the word is in a heading or label of several words in title case."""
        first, stop = word, word + 1
        while not self._is_edge(first):
            first -= 1
            if word - first > _LONGEST_LABEL or not self._fits_title(first):
                return False
        while not self._is_edge(stop):
            if stop - word > _LONGEST_LABEL or not self._fits_title(stop):
                return False
            stop += 1
        is_sentence = self.gaps[stop].startswith((".", "!"))
        return stop - first > 1 and not is_sentence

    def _is_edge(self, word: int) -> bool:
        return word in (0, len(self.written)) or _PHRASE_EDGE.search(self.gaps[word]) is not None

    def _fits_title(self, word: int) -> bool:
        written = self.written[word]
        if written.isalpha() and written.lower() == written.upper():  # a script without capitals
            return False
        return not written.islower() or written in LOWERCASE_IN_TITLES or written in POSSESSIVE
