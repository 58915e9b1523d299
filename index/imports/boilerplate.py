"""Finds and removes a sentence that an app adds to most of its answers, such as a footer that names its maker.

Such a sentence is not part of the answer, so it is removed before the text is stored. The stored text is then
what is hashed, shown and matched, and a bundle verifies like any other. The window carries a notice.
"""

import re
import shlex
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from index.catalog.catalog_rules import find_industry
from index.errors import UserError
from index.files.answers import AnswerRow
from index.files.problems import shown
from index.method.matching import Matcher
from index.models import Brand, Industry
from index.text.phrases import listed
from index.text.slugs import slug_of

FEWEST_QUESTIONS = 3  # answers to one question can share a sentence by chance
FEWEST_WORDS = 3  # so that a brand's name alone cannot be removed
LONGEST_SENTENCE = 500

# Scraped text often has no space after a period.
_SENTENCE_END = re.compile(r"\n|(?<=[.!?])(?: |(?=[A-Z]))")


@dataclass(frozen=True)
class RepeatedSentence:
    text: str
    assistant: str
    industry: Industry
    brands: list[str]
    count: int
    total: int

    def warning(self) -> str:
        return (
            f"{self.count} of {self.assistant}’s {self.total} answers in {self.industry.slug} repeat"
            f" “{self.text}”, which counts as a mention of {listed(self.brands)}. If it is a footer or other"
            f" boilerplate, add --leave-out {shlex.quote(self.text)}"
        )


class Boilerplate:
    """The sentences to leave out. Each is removed only from the assistants that repeat it."""

    def __init__(self, rows: Sequence[AnswerRow], sentences: Iterable[str]) -> None:
        self._patterns: dict[str, dict[str, re.Pattern[str]]] = defaultdict(dict)  # by assistant and sentence
        for given in sentences:
            words = given.split()
            pattern = re.compile(r"\s+".join(map(re.escape, words)))
            assistants = {
                assistant
                for (_, assistant), answers in _answers_by_source(rows).items()
                if _is_repeated([row for row in answers if pattern.search(row.text)], answers)
            }
            if len(words) < FEWEST_WORDS or not assistants:
                raise UserError(
                    f"{shown(given)} cannot be left out. --leave-out takes a sentence of {FEWEST_WORDS} or more"
                    f" words that most of an assistant’s answers repeat, to {FEWEST_QUESTIONS} or more questions."
                    " Check its spelling and capitals."
                )
            for assistant in assistants:
                self._patterns[assistant][" ".join(words)] = pattern

    def remove(self, row: AnswerRow) -> tuple[str, list[str]]:
        """Return the row's text without the sentences, and the sentences that it had."""
        text, removed = row.text, []
        for sentence, pattern in self._patterns.get(slug_of(row.assistant), {}).items():
            text, count = pattern.subn(" ", text)  # a space, so that no two words are joined
            if count:
                removed.append(sentence)
        return text, removed


def current_matcher(industry: Industry) -> Matcher:
    """Build the matcher that a window opened now would have."""
    return Matcher(brand.rules() for brand in Brand.objects.listed_in(industry).with_rules())


def repeated_sentences(rows: Sequence[AnswerRow], leave_out: Iterable[str] = ()) -> list[RepeatedSentence]:
    """Find the sentences that name a brand in most of an assistant's answers, other than those left out."""
    boilerplate = Boilerplate(rows, leave_out)
    found = []
    for (industry_name, _), answers in _answers_by_source(rows).items():
        holders = defaultdict(list)
        for row in answers:
            for sentence in dict.fromkeys(_sentences(boilerplate.remove(row)[0])):
                holders[sentence].append(row)
        repeated = {text: having for text, having in holders.items() if _is_repeated(having, answers)}
        if not repeated or not (industry := find_industry(industry_name)):
            continue
        matcher = current_matcher(industry)
        for text, having in repeated.items():
            # A line may name a brand alone and not in its place, as in a list of sources.
            in_answer = {match.brand for match in matcher.mentions(having[0].text)}
            matches = [match for match in matcher.mentions(text) if match.brand in in_answer]
            if matches and not _is_product_title(text, matches[0].start):
                brands = [match.text for match in matches]
                found.append(
                    RepeatedSentence(text, having[0].assistant, industry, brands, len(having), len(answers))
                )
    return found


def _is_product_title(text: str, brand_start: int) -> bool:
    """Recognize "**Fernly Green Tea**", which recurs because it is recommended. It is no sentence."""
    opens_with_brand = not any(character.isalpha() for character in text[:brand_start])
    return opens_with_brand and not text.rstrip("*_").endswith((".", "!", "?"))


def _answers_by_source(rows: Sequence[AnswerRow]) -> dict[tuple[str, str], list[AnswerRow]]:
    """Group the rows that have an answer by industry and assistant."""
    groups = defaultdict(list)
    for row in rows:
        if row.text.strip() and not row.failure:
            groups[row.industry, slug_of(row.assistant)].append(row)
    return groups


def _is_repeated(having: list[AnswerRow], answers: list[AnswerRow]) -> bool:
    return 2 * len(having) > len(answers) and len({row.question for row in having}) >= FEWEST_QUESTIONS


def _sentences(text: str) -> Iterator[str]:
    for part in _SENTENCE_END.split(text):
        words = part.split() if len(part) <= LONGEST_SENTENCE else []
        if len(words) >= FEWEST_WORDS and (sentence := " ".join(words)).isprintable():
            yield sentence
