"""Counts an earlier window's answers under later matching rules, so that a new alias or matcher is not a gain."""

import html
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from index.method.matching import BrandRules, Matcher
from index.method.names import parse
from index.method.results import same_rules
from index.method.spelling import keys, plain
from index.method.tally import Named
from index.method.trends import WindowAnswers

# A name can match without these words.
_OPTIONAL_WORDS = {"and", "the", "inc", "llc", "ltd", "co"}
# Markdown and HTML that can stand inside a word: a link's target, a tag, emphasis, escapes.
_MARKUP = re.compile(r"\]\([^()\s]*\)|</?[a-zA-Z][^<>]*>|[*_~`\\\[\]]")


@dataclass(frozen=True)
class Rules:
    """All that decides which brands an answer mentions."""

    version: int
    brands: Mapping[str, BrandRules]  # by slug

    @cached_property
    def matcher(self) -> Matcher:
        return Matcher(self.brands.values(), version=self.version)


class RuleChange:
    """What differs between the rules that a window was published under (`old`) and later ones (`new`)."""

    def __init__(self, old: Rules, new: Rules) -> None:
        self.old, self.new = old, new
        self._new_matcher = old.version != new.version
        self._changed = {
            slug
            for slug in old.brands.keys() | new.brands.keys()
            if slug not in old.brands
            or slug not in new.brands
            or not same_rules(old.brands[slug], new.brands[slug])
        }
        changed_rules = [
            record.brands[slug] for record in (old, new) for slug in self._changed & set(record.brands)
        ]
        self._changed_names = set(_required_words(changed_rules))

    def __bool__(self) -> bool:
        return self._new_matcher or bool(self._changed)

    def recount(self, answers: Iterable[tuple[Named, str]]) -> WindowAnswers:
        """Takes each answer's published brands and its text, which is empty once purged."""
        counted, unknown = [], {}
        for answer, text in answers:
            if not text and self.affected:
                unknown[answer.assistant] = self.affected
            if text and self._may_affect(text):
                brands = [match.brand for match in self.new.matcher.mentions(text)]
            else:
                brands = [slug for slug in answer.brands if slug in self.new.brands]
            counted.append(replace(answer, brands=tuple(brands)))
        return WindowAnswers(counted, unknown)

    @cached_property
    def affected(self) -> Sequence[str]:
        """The brands whose published mentions may not hold under the new rules."""
        if not self:
            return []
        return sorted(slug for slug, rules in self.new.brands.items() if self._affects(rules))

    def _affects(self, brand: BrandRules) -> bool:
        if self._new_matcher or brand.slug in self._changed:
            return True
        if any(alias.strict for alias in brand.aliases):  # it can count by being listed with other brands
            return True
        # The longest name wins an overlap, so a changed name that contains this one can take its mentions.
        return any(own <= other for own in _required_words([brand]) for other in self._changed_names)

    def _may_affect(self, text: str) -> bool:
        """Whether a changed name could occur in the text. Most rule changes then skip most answers."""
        if self._new_matcher or not self._changed:
            return self._new_matcher
        decoded = html.unescape(text)
        letters = "".join(keys([plain(f"{decoded} {_MARKUP.sub('', decoded)}").text()]))
        return any(all(word in letters for word in words) for words in self._changed_names)


def _required_words(brands: Iterable[BrandRules]) -> Iterator[frozenset[str]]:
    """For each alias, the words that any text that matches it must contain."""
    for brand in brands:
        for alias in brand.aliases:
            words = set(parse(alias.text).words)
            yield frozenset(word.removesuffix("s") for word in words - _OPTIONAL_WORDS or words)
