"""Finds spellings of known brands that the roster does not count: other capitals, and short forms."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from index.catalog.name_forms import TRADE_WORDS, core_words
from index.method.english import TITLES, is_ordinary
from index.method.matching import Alias, BrandRules, Match, Matcher
from index.method.names import fold, parse
from scans.discovery.names import is_outlet, word_list

_NEXT_CAPITALIZED_WORD = re.compile(r"(?:['’]s)?[*_]*+[ -][*_]*+(?:(?:&|of) )?[A-Z\d]")
_NEARBY = 40  # characters


@dataclass
class NearMiss:
    text: str
    brand: str  # the known brand's name
    strict: bool  # whether it should be a strict alias
    is_short_form: bool
    is_distinctive: bool = True  # false for the "Blue" of Blue Heron, which begins many other names
    matches: dict[int, Match] = field(default_factory=dict)  # the first in each text, by the text's index


def find_near_misses(texts: Sequence[str], known: Sequence[BrandRules]) -> list[NearMiss]:
    """Return the near misses that some text uses as a name."""
    owners: dict[str, dict[str, NearMiss]] = defaultdict(dict)  # by spelling, then by brand
    listed_keys = {alias.key for brand in known for alias in brand.aliases}
    for brand in known:
        for miss in (*_other_capitals(brand), *_short_forms(brand)):
            if Alias(miss.text).key not in listed_keys and any(miss.text in text for text in texts):
                owners[miss.text].setdefault(brand.slug, miss)
    taken = {(fold(alias.text), brand.slug) for brand in known for alias in brand.aliases}
    misses, rules = {}, list(known)
    for text, by_brand in owners.items():
        # A spelling that could mean two brands is an alias of neither.
        if len(set(by_brand) | {slug for name, slug in taken if name == fold(text)}) == 1:
            ((slug, miss),) = by_brand.items()
            exceptions = tuple(
                exception for brand in known if brand.slug == slug for exception in brand.exceptions
            )
            # A coined word or all capitals is evidence enough. An ordinary word must be used as a name.
            alias = Alias(
                text, case_sensitive=True, strict=parse(text).is_case_sensitive and not text.isupper()
            )
            misses[f" {text}"] = miss  # no slug has a space
            rules.append(BrandRules(f" {text}", (alias,), exceptions))

    matcher = Matcher(rules)
    for index, text in enumerate(texts):
        if not any(miss.text in text for miss in misses.values()):
            continue
        for match in matcher.occurrences(text):
            if (found := misses.get(match.brand)) and _is_evidence(found, match, text):
                found.matches.setdefault(index, match)
    return [miss for miss in misses.values() if miss.matches]


def _other_capitals(brand: BrandRules) -> Iterator[NearMiss]:
    for alias in brand.aliases:
        if parse(alias.text).is_case_sensitive and alias.case_sensitive is not False:
            title_case = " ".join(word.capitalize() for word in alias.text.split())
            for text in (alias.text.upper(), title_case):
                yield NearMiss(text, brand.aliases[0].text, alias.strict, is_short_form=False)


def _short_forms(brand: BrandRules) -> Iterator[NearMiss]:
    """Yield the first word of a longer name: Hero for Hero Cosmetics."""
    name = brand.aliases[0].text
    words = core_words(name)
    first = name.removeprefix("The ").split()[0]
    if len(parse(name).words) < 2 or parse(first).words != words[:1] or not first.isalpha() or len(first) < 2:
        return
    is_distinctive = (TRADE_WORDS | word_list("businesses")).issuperset(words[1:])
    is_never_a_name = words[0] in TITLES | word_list("given_names") or is_outlet(first)
    if is_never_a_name or (words[0] in word_list("labels") and not is_distinctive):
        return
    is_word = is_ordinary(words[0])
    for text in dict.fromkeys([first, first.upper()] if is_word else [first]):
        yield NearMiss(text, name, strict=is_word, is_short_form=True, is_distinctive=is_distinctive)


def _is_evidence(miss: NearMiss, match: Match, text: str) -> bool:
    if not miss.is_distinctive and _NEXT_CAPITALIZED_WORD.match(text, match.end):
        return False
    if not miss.text.isupper():
        return True
    # In "KEY TAKE AWAY" or "SHOP ON SALE", the capitals belong to the whole phrase.
    before = text[max(match.start - _NEARBY, 0) : match.start].rpartition("\n")[2]
    after = text[match.end : match.end + _NEARBY].partition("\n")[0]
    is_among_capitals = re.search(r"\b[A-Z]{2,}[ -]\Z", before) or (before + after).isupper()
    return not is_among_capitals
