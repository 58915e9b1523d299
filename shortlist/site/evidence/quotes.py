"""Chooses the sentence that best shows what the assistants said about a brand."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from index.method.matching import Match, Matcher
from index.models import Answer, Mention
from index.text.excerpts import Excerpts, Sentence
from shortlist.site.links import window_url

TELLING_WORDS = 4  # in lower case; with fewer, a sentence is only a heading or a product's name
ANSWERS_TRIED = 6  # for each brand
PLACES_TRIED = 6  # in each answer
_LIST_NUMBER = re.compile(r"^\d{1,2}[.)] ")  # in a heading, it would read as our rank
# What is left of product cards and tables that were copied as text: "Box$9.99", "4.8(2k+)", "MediumFirm12".
_RUN_TOGETHER = re.compile(r"[^\W_]\$\d|\$[\d,.]+[A-Z][a-z]|\d\.\d\(\d|[a-z]{3}[A-Z][a-z]+[A-Z\d]")


@dataclass(frozen=True)
class Quote:
    sentence: Sentence
    answer: Answer
    slug: str  # the brand's, in that answer's window
    follows_rival: bool

    @property
    def url(self) -> str:
        answer = self.answer
        path = window_url("answer", answer.window, answer.question_id, answer.member.slug)
        return f"{path}#match-{self.slug}"

    @cached_property
    def merits(self) -> tuple[bool, ...]:
        """Whether it is readable, says something, is about this brand first, and is whole."""
        before, after = self.sentence.before, self.sentence.after
        return (
            not _RUN_TOGETHER.search(before + self.sentence.match + after),
            sum(word.islower() for word in f"{before} {after}".split()) >= TELLING_WORDS,
            not self.follows_rival,
            not (before.startswith("…") or after.endswith("…")),
        )


class Quotable:
    """A public answer, which is rendered and matched once however many brands are quoted from it."""

    def __init__(self, answer: Answer, mentions: Sequence[Mention]) -> None:
        self.answer, self.mentions = answer, mentions

    @cached_property
    def _excerpts(self) -> Excerpts:
        return Excerpts(self.answer.text)

    @cached_property
    def _occurrences(self) -> list[Match]:
        rules = (mention.entry.rules() for mention in self.mentions)
        return Matcher(rules, version=self.answer.window.matcher_version).occurrences(self.answer.text)

    def _places(self, mention: Mention) -> Iterator[Mention | Match]:
        """A mention is only the brand's first appearance, which is often in a heading or a list of products."""
        yield mention
        later = [
            match
            for match in self._occurrences
            if match.brand == mention.entry.slug and match.start > mention.start
        ]
        yield from later[: PLACES_TRIED - 1]

    def quotes(self, mention: Mention) -> Iterator[Quote]:
        rivals = [rival.text for rival in self.mentions if rival != mention]
        for place in self._places(mention):
            for cut in (self._excerpts.sentence_at, self._excerpts.passage_at):
                sentence = cut(place.start, place.end)
                before = _LIST_NUMBER.sub("", sentence.before)
                follows_rival = any(rival in before for rival in rivals)
                yield Quote(replace(sentence, before=before), self.answer, mention.entry.slug, follows_rival)


def best_quote(mentions: Sequence[Mention], quotable: dict[int, Quotable]) -> Quote | None:
    """Returns the quote with the most merit and, among equals, the newest. `quotable` is by answer id."""
    public = [mention for mention in mentions if mention.answer_id in quotable]
    tried = []
    for mention in sorted(public, key=lambda mention: mention.doubtful)[:ANSWERS_TRIED]:
        for quote in quotable[mention.answer_id].quotes(mention):
            if all(quote.merits):
                return quote
            tried.append(quote)

    def merit(quote: Quote) -> tuple[tuple[bool, ...], int]:
        is_telling = quote.merits[1]
        return quote.merits, 0 if is_telling else len(
            f"{quote.sentence.before} {quote.sentence.after}".split()
        )

    return max(tried, key=merit, default=None)
