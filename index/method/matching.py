"""Which brands of a roster an answer mentions, and where. The rules are in docs/matching.md."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import accumulate, combinations
from typing import NamedTuple

from index.method.english import TITLES
from index.method.names import Name, cased, parse
from index.method.reading import Reading
from index.method.spelling import BREAK, POSSESSIVE, keys, split

# Any change that can alter a result needs a new version. Published windows are verified under theirs.
MATCHER_VERSION = 2
MATCHER_VERSIONS = range(1, MATCHER_VERSION + 1)

_SENTENCE_END = re.compile(r"[.!?。•]|:\n")
_ABBREVIATIONS = TITLES | {"vs", "eg", "ie", "incl"}


@dataclass(frozen=True)
class Alias:
    """One way to write a brand's name. With `case_sensitive` None, the word list decides."""

    text: str
    case_sensitive: bool | None = None
    strict: bool = False  # counts only where the text uses it as a name

    @property
    def key(self) -> str:
        """Equal for two aliases exactly when they are the same alias."""
        name = parse(self.text)
        return f"{name.spelling}={name.cased}" if _minds_case(self, name) else name.spelling


@dataclass(frozen=True)
class BrandRules:
    """How to find one brand. Its name is the first alias."""

    slug: str
    aliases: tuple[Alias, ...]
    exceptions: tuple[str, ...] = ()


@dataclass(frozen=True)
class Match:
    brand: str  # its slug
    position: int  # the brand's place among those in the answer, from 1
    text: str  # as the reader sees it
    start: int  # answer[start:end] is the Markdown of that text
    end: int
    doubtful: bool  # in this answer the brand is only ever an ordinary word that starts a sentence


@dataclass(frozen=True)
class Conflict:
    """Two brands claim the same words. `alias` is the first one's spelling."""

    alias: str
    first: str
    second: str


class _Rule(NamedTuple):
    brand: str
    name: Name
    minds_case: bool
    is_exception: bool
    is_ordinary_word: bool


class _Hit(NamedTuple):
    start: int  # in the reading's text
    end: int
    rule: _Rule
    is_exact: bool  # false where a possessive supplies the last letter of a name that has none
    doubtful: bool


class Matcher:
    """Finds a roster's brands in answers. It never changes once built, so threads can share it."""

    def __init__(self, brands: Iterable[BrandRules], *, version: int = MATCHER_VERSION) -> None:
        if version not in MATCHER_VERSIONS:
            raise ValueError(f"There is no matcher version {version}. The latest is {MATCHER_VERSION}.")
        self.version = version
        # Rules by their letters. The letters that lead up to a name are here too, with no rules.
        self._rules: dict[str, list[_Rule]] = {}
        for brand in brands:
            for alias in brand.aliases:
                name = parse(alias.text)
                self._add(_Rule(brand.slug, name, _minds_case(alias, name), False, name.is_ordinary_word))
            for phrase in brand.exceptions:
                self._add(_Rule(brand.slug, parse(phrase), False, True, False))

    def _add(self, rule: _Rule) -> None:
        for letters in accumulate(rule.name.words):
            self._rules.setdefault(letters, [])
            self._rules.setdefault(letters.removesuffix("s"), [])  # Harry's is read as Harry, then 's
        if rule.name.words:
            self._rules[rule.name.letters].append(rule)

    def mentions(self, text: str) -> list[Match]:
        """Each brand in a Markdown answer, once, at its first appearance."""
        return self._matches(text, repeats=False)

    def occurrences(self, text: str) -> list[Match]:
        """Every appearance of every brand, in order."""
        return self._matches(text, repeats=True)

    def _matches(self, text: str, *, repeats: bool) -> list[Match]:
        reading = Reading(text)
        hits = _longest(_outside_exceptions(list(self._hits(reading))), len(reading.text))
        certain = {hit.rule.brand for hit in hits if not hit.doubtful}
        positions: dict[str, int] = {}
        matches = []
        for hit in hits:
            brand = hit.rule.brand
            if repeats or brand not in positions:
                position = positions.setdefault(brand, len(positions) + 1)
                matches.append(
                    Match(brand, position, *reading.quote(hit.start, hit.end), brand not in certain)
                )
        return matches

    def _hits(self, reading: Reading) -> Iterator[_Hit]:
        """Every place where a name or an exception is spelled, in order of start."""
        parts = split(reading.text)
        gaps, words = parts[::2], parts[1::2]  # gaps[n] comes before words[n]
        word_keys = keys(words)
        edges = list(accumulate(map(len, parts)))
        for first, stop, rules in self._candidates(word_keys):
            if words[first] in POSSESSIVE:
                continue
            written = words[first:stop]
            start = edges[2 * first]
            for rule in rules:
                name = rule.name
                if rule.minds_case and cased(written) != name.cased:
                    continue
                if not name.is_spelled_by(written, word_keys[first:stop], gaps[first + 1 : stop]):
                    continue
                end = name.end_in(reading.text, edges[2 * stop - 1])
                if end is None or reading.is_part_of_address(start, end):
                    continue
                is_exact = name.has_apostrophe or written[-1] not in POSSESSIVE
                doubtful = rule.is_ordinary_word and _starts_sentence(word_keys, gaps, first)
                yield _Hit(start, end, rule, is_exact, doubtful)

    def _candidates(self, word_keys: list[str]) -> Iterator[tuple[int, int, list[_Rule]]]:
        """Each run of words with the letters of some rules. Most words cost one look-up."""
        table = self._rules
        ahead = [*word_keys, BREAK]  # no name holds a break, so every run stops there
        for first in [n for n, key in enumerate(word_keys) if key in table]:
            letters, stop = ahead[first], first + 1
            while (rules := table.get(letters)) is not None:
                if rules:
                    yield first, stop, rules
                letters += ahead[stop]
                stop += 1


def conflicts(brands: Iterable[BrandRules]) -> list[Conflict]:
    """Every pair of brands that one spelling would name both of, sorted."""
    claims = defaultdict(list)
    for brand in brands:
        for alias in brand.aliases:
            name = parse(alias.text)
            if name.words:
                claims[name.folded].append(
                    (brand.slug, alias.text, name.cased if _minds_case(alias, name) else "")
                )
    found = {
        (first, second, text)
        for rivals in claims.values()
        for (first, text, case), (second, _, other_case) in combinations(sorted(rivals), 2)
        if first != second and (case == other_case or not case or not other_case)
    }
    return [Conflict(text, first, second) for first, second, text in sorted(found)]


def _minds_case(alias: Alias, name: Name) -> bool:
    return name.is_case_sensitive if alias.case_sensitive is None else alias.case_sensitive


def _starts_sentence(word_keys: list[str], gaps: list[str], word: int) -> bool:
    gap = gaps[word]
    if word == 0 or BREAK in gap:
        return True
    before = word_keys[word - 1]
    if before.isdigit() and BREAK in gaps[word - 1]:  # a numbered heading
        return True
    if word > 1 and gaps[word - 1] == ".":  # e.g. is two words
        before = word_keys[word - 2] + before
    return _SENTENCE_END.search(gap.removeprefix(".") if before in _ABBREVIATIONS else gap) is not None


def _outside_exceptions(hits: list[_Hit]) -> list[_Hit]:
    if not any(hit.rule.is_exception for hit in hits):
        return hits
    excepted_until: dict[str, int] = {}
    kept = []
    for hit in sorted(hits, key=lambda hit: (hit.start, not hit.rule.is_exception)):
        if hit.end > excepted_until.get(hit.rule.brand, 0):
            if hit.rule.is_exception:
                excepted_until[hit.rule.brand] = hit.end
            else:
                kept.append(hit)
    return kept


def _longest(hits: list[_Hit], length: int) -> list[_Hit]:
    """The hits that win their overlaps, in order."""
    taken = bytearray(length)
    kept = []
    for hit in sorted(hits, key=_precedence):
        if taken.find(1, hit.start, hit.end) < 0:
            taken[hit.start : hit.end] = b"\x01" * (hit.end - hit.start)
            kept.append(hit)
    return sorted(kept, key=lambda hit: hit.start)


def _precedence(hit: _Hit) -> tuple[int, int, bool, bool, str, bool, int]:
    """Longest name first. The rest only makes sure that the roster's order never decides."""
    rule = hit.rule
    # In "Seed's" the s is a possessive before it is a letter of Seeds.
    length = len(rule.name.letters) + len(rule.name.symbol) - (not hit.is_exact)
    return -length, hit.start, not hit.is_exact, not rule.minds_case, rule.brand, hit.doubtful, -hit.end
