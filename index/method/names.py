"""Parses a brand's name, and decides which spellings match it."""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import accumulate

from index.method.english import TITLES, is_everyday_phrase, is_ordinary
from index.method.spelling import POSSESSIVE, SKIP, TYPED_TRADEMARK, keys, plain, split

_SOFT = re.compile(r"[\s.\-—]+")  # between a name's words, these may be missing
_UNSEEN = re.compile(rf"['{SKIP}]|\*\*")  # ** is emphasis that the writer failed to close
_NOT_A_SYMBOL = re.compile(r"""[\s.,:;'"“”«»()\[\]{}_\-—]""")
_CONTROL = re.compile(r"[\x00-\x1f\u2028\u2029\ud800-\udfff]")
_CONTRACTION = re.compile(r"'(?:ll|d|re|ve|t|m)$", re.IGNORECASE)


@dataclass(frozen=True, slots=True)
class Name:
    """A parsed name or exception."""

    words: tuple[str, ...]  # as looked up: see spelling.keys
    letters: str  # those words run together
    cased: str  # the same, in the name's own case
    gaps: dict[int, str]  # what separates the words, by its place in `letters`
    marks: dict[int, str]  # the part of a gap that may not be missing, as in Care/of
    symbol: str  # what ends the name, as in Fern+
    ending: str  # all that follows the last word
    has_apostrophe: bool

    @property
    def is_ordinary_word(self) -> bool:
        return len(self.words) == 1 and not self.symbol.strip("!?") and is_ordinary(self.letters)

    @property
    def is_case_sensitive(self) -> bool:
        return self.is_ordinary_word or (not self.symbol.strip("!?") and is_everyday_phrase(self.words))

    @property
    def folded(self) -> str:
        # Run together, e.l.f. would be taken for Elf.
        space = " " if is_ordinary(self.letters) else ""
        return self._joined({at: self.marks.get(at, space) for at in self.gaps})

    @property
    def spelling(self) -> str:
        """Equal for two names that match the same text, case aside."""
        dots = {at for at, gap in self.gaps.items() if "." in gap and self.letters[:at] not in TITLES}
        return self._joined({at: self.marks.get(at, "") + ("." if at in dots else " ") for at in self.gaps})

    def _joined(self, gaps: dict[int, str]) -> str:
        starts = accumulate(map(len, self.words), initial=0)
        joined = "".join(gaps.get(at, "") + word for at, word in zip(starts, self.words, strict=False))
        return unicodedata.normalize("NFC", joined + self.symbol)

    def is_spelled_by(self, words: Sequence[str], word_keys: Sequence[str], gaps: Sequence[str]) -> bool:
        """Whether these words, which hold the name's letters, are separated as the name allows."""
        if "'" in words[-1] and not self.has_apostrophe and _CONTRACTION.search(words[-1]):
            return False  # We'll is not Well
        if len(words) == 1 and not self.gaps:  # by far the commonest case
            return True
        separated = set()
        at = 0
        for before, gap, word in zip(word_keys, gaps, words[1:], strict=False):
            at += len(before)
            if word not in POSSESSIVE:
                if at not in self.gaps or not self._allows(at, before, gap):
                    return False
                separated.add(at)
        if self.gaps and not separated and is_ordinary(self.letters):
            return False
        return separated.issuperset(self.marks)

    def _allows(self, at: int, before: str, gap: str) -> bool:
        own = self.gaps[at]
        if gap == own:
            return True
        gap = _UNSEEN.sub("", gap)
        if _SOFT.sub("", gap) != self.marks.get(at, ""):
            return False
        if "." in gap:
            if gap.count(".") > max(1, own.count(".")) or not gap.startswith("."):
                return False
            if "." in own:  # J.Crew may be J. Crew, but a space after a whole word's dot ends a sentence
                return gap == "." or own != "." or len(before) <= 2
            return before in TITLES or (gap == "." and len(before) == 1 and before.isalpha())
        # Where the name has none, a long or spaced dash separates two clauses.
        is_dash = "—" in gap or ("-" in gap and gap != "-")
        return not is_dash or "-" in own or "—" in own

    def end_in(self, text: str, at: int) -> int | None:
        """Where the name ends in `text`, its last word ending at `at`. None if its symbol is missing."""
        if self.ending and text.startswith(self.ending, at):
            return at + len(self.ending)
        if not self.symbol:
            return at
        at += text.startswith(SKIP, at)
        return at + len(self.symbol) if text.startswith(self.symbol, at) else None


def cased(words: Sequence[str]) -> str:
    """Words run together in their own case, which an inner "and" does not have."""
    if len(words) == 1:
        return words[0].replace("'", "")
    inner = ("and" if word.lower() in ("and", "&", "+") else word for word in words[1:])
    return "".join([*words[:1], *inner]).replace("'", "")


@lru_cache(maxsize=1024)  # every matcher of a roster parses the same names
def parse(name: str, *, by_script: bool = False) -> Name:
    """Parse a name. One with no letter or digit has no words."""
    parts = split(plain(re.sub(TYPED_TRADEMARK, SKIP, _CONTROL.sub(" ", name))).text(), by_script=by_script)
    while len(parts) > 1 and parts[-2] in ("&", "+"):
        parts[-3:] = ["".join(parts[-3:])]
    while len(parts) > 1 and parts[1] == "+":
        del parts[:2]
    written = parts[1::2]
    words: list[str] = []
    gaps: dict[int, str] = {}
    at = 0
    for gap, word, key in zip(parts[::2], written, keys(written), strict=False):
        if words and word in POSSESSIVE:
            words[-1] += key
        else:
            if words:
                gaps[at] = _UNSEEN.sub("", gap)
            words.append(key)
        at += len(key)
    ending = parts[-1].replace(SKIP, "").rstrip() if words else ""
    return Name(
        words=tuple(words),
        letters="".join(words),
        cased=cased(written),
        gaps=gaps,
        marks={at: mark for at, gap in gaps.items() if (mark := _SOFT.sub("", gap))},
        symbol=_NOT_A_SYMBOL.sub("", ending),
        ending=ending,
        has_apostrophe=any("'" in word for word in written),
    )


def fold(name: str) -> str:
    """A name's identity: the same for "FERNLY®" and "Fernly", and "" if nothing could ever match it."""
    return parse(name).folded


def is_case_sensitive(name: str) -> bool:
    """Whether a name by default matches only in its own case, being an ordinary word or phrase."""
    return parse(name).is_case_sensitive
