"""Finds which brands of a roster an answer mentions, and where. The rules are in docs/matching.md."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import accumulate, combinations

from index.method.english import is_ordinary
from index.method.names import cased, parse
from index.method.rules import Hit, Rule, minds_case, rules_for
from index.method.spelling import POSSESSIVE, keys
from index.method.strict import certain_brands, has_trademark_sign, without_ordinary_uses
from index.method.visible_text import VisibleText
from index.method.words_in_text import Words

# Any change that can alter a result needs a new version. Published windows are verified under theirs.
MATCHER_VERSION = 3
MATCHER_VERSIONS = range(1, MATCHER_VERSION + 1)

_LONGEST_WORD = 100  # no name is longer, and the limit keeps the time linear
_LONGEST_UNIT = 3  # after a digit, a name this short is a unit or part of a model number: 2HP, X1GE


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
        return f"{name.spelling}={name.cased}" if minds_case(name, self.case_sensitive) else name.spelling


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
    doubtful: bool  # everywhere in this answer, the name could be ordinary words


@dataclass(frozen=True)
class Conflict:
    """Two brands claim the same words. `alias` is the first one's spelling."""

    alias: str
    first: str
    second: str


class Matcher:
    """Finds a roster's brands in answers. It never changes once built, so threads can share it."""

    def __init__(self, brands: Iterable[BrandRules], *, version: int = MATCHER_VERSION) -> None:
        if version not in MATCHER_VERSIONS:
            raise ValueError(f"There is no matcher version {version}. The latest is {MATCHER_VERSION}.")
        self.version = version
        # Rules by their letters. The letters that lead up to a name are here too, with no rules.
        self._rules: dict[str, list[Rule]] = {}
        for brand in brands:
            for alias in brand.aliases:
                for rule in rules_for(brand.slug, alias.text, alias.case_sensitive, alias.strict, version):
                    self._add(rule)
            for phrase in brand.exceptions:
                self._add(Rule(brand.slug, parse(phrase, by_script=version >= 2), is_exception=True))

    def _add(self, rule: Rule) -> None:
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
        visible = VisibleText(text, version=self.version)
        words = Words(visible.text, by_script=self.version >= 2)
        hits = _outside_exceptions(list(self._hits(visible, words)))
        hits = _longest(without_ordinary_uses(hits, visible, words, self.version), len(visible.text))
        certain = certain_brands(hits, visible, words, self.version)
        positions: dict[str, int] = {}
        matches = []
        for hit in hits:
            brand = hit.rule.brand
            if repeats or brand not in positions:
                position = positions.setdefault(brand, len(positions) + 1)
                matches.append(
                    Match(brand, position, *visible.quote(hit.start, hit.end), brand not in certain)
                )
        return matches

    def _hits(self, visible: VisibleText, words: Words) -> Iterator[Hit]:
        """Find every place where a name or an exception is spelled. Most words cost one lookup."""
        table = self._rules
        for first in [n for n, key in enumerate(words.keys) if key in table]:
            if words.written[first] not in POSSESSIVE:
                yield from self._hits_at(visible, words, first, words.start(first), words.keys[first])
        if self.version == 1:
            return
        # Scraped tables run their cells together, as in "Best ForFernly" and "$24.99Fernly".
        for first, start in words.inner_capitals():
            if words.end(first) - start <= _LONGEST_WORD:
                (key,) = keys([words.text[start : words.end(first)]])
                for hit in self._hits_at(visible, words, first, start, key):
                    is_unit = words.text[start - 1].isdigit() and len(hit.rule.name.letters) <= _LONGEST_UNIT
                    if is_unit and not (self.version >= 3 and hit.rule.strict):
                        continue
                    if not (hit.rule.is_ordinary_word or hit.rule.strict):
                        yield hit
                    elif self.version >= 3 and _starts_new_cell(hit, words):
                        yield hit._replace(doubtful=not hit.rule.strict)

    def _hits_at(self, visible: VisibleText, words: Words, first: int, start: int, key: str) -> Iterator[Hit]:
        """Find the names that begin at `start`, in word `first`. `key` is the key of that word from there on."""
        letters, stop = key, first + 1
        while (rules := self._rules.get(letters)) is not None:
            for rule in rules:
                written = [words.text[start : words.end(first)], *words.written[first + 1 : stop]]
                is_exact = rule.name.has_apostrophe or written[-1] not in POSSESSIVE
                if rule.plural_ending and written[-1] in POSSESSIVE:
                    continue
                if not rule.accepts_case(written) and not (
                    self.version >= 3
                    and cased(written) == rule.name.cased.upper()
                    and has_trademark_sign(visible, start, words.end(stop - 1))
                ):
                    continue
                word_keys = [key, *words.keys[first + 1 : stop]]
                if not rule.name.is_spelled_by(written, word_keys, words.gaps[first + 1 : stop]):
                    continue
                end = rule.name.end_in(words.text, words.end(stop - 1))
                if end is not None and not visible.is_part_of_address(start, end):
                    doubtful = self._is_doubtful(rule, words, first, written)
                    yield Hit(start, end, first, stop, rule, is_exact, doubtful)
            if stop == len(words.keys):
                return
            letters += words.keys[stop]
            stop += 1

    def _is_doubtful(self, rule: Rule, words: Words, first: int, written: list[str]) -> bool:
        if rule.strict:
            return False
        if rule.is_ordinary_word:
            return words.starts_sentence(first) or (self.version >= 2 and words.is_in_label(first))
        return rule.is_ordinary_phrase and "".join(written).islower() and not rule.name.cased.islower()


def _starts_new_cell(hit: Hit, words: Words) -> bool:
    """Recognize "kitchensCaraway Fry Pan" and "$95Caraway Fry Pan", but not "GummyBear pack" or "iRing Holder"."""
    before = words.text[words.start(hit.first) : hit.start]
    is_whole_word = before.isdigit() or (len(before) > 2 and before.islower() and is_ordinary(before))
    return is_whole_word and words.follows_space(hit.stop) and words.is_capitalized(hit.stop)


def conflicts(brands: Iterable[BrandRules]) -> list[Conflict]:
    """Every pair of brands that one spelling would name both of, sorted."""
    claims = defaultdict(list)
    for brand in brands:
        for alias in brand.aliases:
            name = parse(alias.text)
            if name.words:
                claims[name.folded].append(
                    (brand.slug, alias.text, name.cased if minds_case(name, alias.case_sensitive) else "")
                )
    found = {
        (first, second, text)
        for rivals in claims.values()
        for (first, text, case), (second, _, other_case) in combinations(sorted(rivals), 2)
        if first != second and (case == other_case or not case or not other_case)
    }
    return [Conflict(text, first, second) for first, second, text in sorted(found)]


def _outside_exceptions(hits: list[Hit]) -> list[Hit]:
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


def _longest(hits: list[Hit], length: int) -> list[Hit]:
    """The hits that win their overlaps, in order."""
    taken = bytearray(length)
    kept = []
    for hit in sorted(hits, key=_precedence):
        if taken.find(1, hit.start, hit.end) < 0:
            taken[hit.start : hit.end] = b"\x01" * (hit.end - hit.start)
            kept.append(hit)
    return sorted(kept, key=lambda hit: hit.start)


def _precedence(hit: Hit) -> tuple[int, int, bool, bool, bool, str, bool, int]:
    """Longest name first. The rest only makes sure that the roster's order never decides."""
    rule = hit.rule
    # In "Seed's" the s is a possessive before it is a letter of Seeds.
    length = len(rule.name.letters) + len(rule.name.symbol) - (not hit.is_exact)
    return (
        -length,
        hit.start,
        not hit.is_exact,
        rule.is_derived,
        not rule.minds_case,
        rule.brand,
        hit.doubtful,
        -hit.end,
    )
