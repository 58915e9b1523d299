"""Turns an alias into the rules that the matcher looks up: the name, its plural and its short form."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from index.method.english import SMALL_WORDS, is_everyday_phrase, is_ordinary
from index.method.names import Name, cased, parse

# "& Co." is part of a name, not a suffix.
_LEGAL_SUFFIX = re.compile(r"(?<!&)(?<!\band)(?:,? (?:inc|llc|l\.l\.c|ltd|co|corp)\b\.?)+$", re.IGNORECASE)


class Rule(NamedTuple):
    brand: str
    name: Name
    minds_case: bool = False
    is_exception: bool = False
    is_ordinary_word: bool = False
    # Version 1 uses none of these.
    is_ordinary_phrase: bool = False  # several words, all ordinary
    strict: bool = False
    any_case: frozenset[int] = frozenset()  # places in the name's letters where case does not matter
    plural_ending: str = ""
    is_derived: bool = False  # a plural or a short form, which loses to a name that is spelled the same

    def accepts_case(self, written: Sequence[str]) -> bool:
        if self.plural_ending:
            if self.is_ordinary_phrase and written[-1].islower():
                return False  # "blue bottles"
            if written[-1].endswith("S") and len(self.name.letters) <= 4:
                return False  # GPS is not the plural of GP
        if not self.minds_case:
            return True
        found, wanted = cased(written), self.name.cased
        if not self.any_case or len(found) != len(wanted):
            return found == wanted
        return all(found[at] == letter or at in self.any_case for at, letter in enumerate(wanted))


class Hit(NamedTuple):
    """A place where a rule's name is spelled."""

    start: int  # in VisibleText.text
    end: int
    first: int  # in its words
    stop: int
    rule: Rule
    is_exact: bool  # false where a possessive supplies the last letter of a name that has none
    doubtful: bool


def minds_case(name: Name, override: bool | None) -> bool:
    return name.is_case_sensitive if override is None else override


def rules_for(
    brand: str, text: str, case_sensitive: bool | None, strict: bool, version: int
) -> Iterator[Rule]:
    """Yield the rules of one alias under a matcher version."""
    name = parse(text, by_script=version >= 2)
    if version == 1:
        yield Rule(brand, name, minds_case(name, case_sensitive), is_ordinary_word=name.is_ordinary_word)
        return
    rules = [_rule(brand, name, minds_case(name, case_sensitive), strict)]
    if (shortened := _LEGAL_SUFFIX.sub("", text)) != text:
        # What is left may be an ordinary word, although the full name was not.
        short = parse(shortened, by_script=True)
        rule = _rule(brand, short, bool(case_sensitive) or short.is_case_sensitive, strict)
        rules.append(rule._replace(is_derived=True))
    for rule in rules:
        yield rule
        if plural := _plural(rule):
            yield plural


def _rule(brand: str, name: Name, case_sensitive: bool, strict: bool) -> Rule:
    all_ordinary = all(len(word) > 1 and is_ordinary(word) for word in name.words)
    return Rule(
        brand,
        name,
        case_sensitive,
        is_ordinary_word=name.is_ordinary_word,
        is_ordinary_phrase=len(name.words) > 1 and all_ordinary,
        strict=strict,
        any_case=_small_word_places(name) if case_sensitive else frozenset(),
    )


def _small_word_places(name: Name) -> frozenset[int]:
    """Find the letters that may take any case: a leading "the", and the small words of a longer phrase."""
    if len(name.words) < 2 or not is_everyday_phrase(name.words):
        return frozenset()
    is_long = sum(word not in SMALL_WORDS and word != "and" for word in name.words) >= 2
    places: list[int] = []
    at = 0
    for word in name.words:
        if (is_long and word in SMALL_WORDS) or (at == 0 and word == "the"):
            places += range(at, at + len(word))
        at += len(word)
    return frozenset(places)


def _plural(rule: Rule) -> Rule | None:
    name = rule.name
    if rule.strict or name.is_case_sensitive or name.symbol or not name.words or name.letters.endswith("s"):
        return None
    ending = "es" if name.letters.endswith(("x", "z", "ch", "sh")) else "s"
    if is_ordinary(name.letters + ending):
        return None  # lens is not the plural of Len
    plural = replace(
        name,
        words=(*name.words[:-1], name.words[-1] + ending),
        letters=name.letters + ending,
        cased=name.cased + ending,
        ending="",
    )
    return rule._replace(name=plural, plural_ending=ending, is_derived=True)
