"""One question's answers over recent windows: how often each brand was named, and in what words."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace

from index.models import Answer, Brand, Mention, Question, RosterEntry, Window
from index.text.excerpts import Sentence, passage_at, sentence_at
from shortlist.site.links import window_url

TELLING_WORDS = 4  # in lower case; with fewer, a sentence is only a heading or a product's name
QUOTES_TRIED = 6  # for each brand, since each renders a whole answer
_LIST_NUMBER = re.compile(r"^\d{1,2}[.)] ")  # in a heading, it would read as our rank


@dataclass(frozen=True)
class Quote:
    sentence: Sentence
    answer: Answer
    url: str

    @property
    def length(self) -> tuple[int, int]:
        """The words in lower case and all the words, apart from the brand's name."""
        words = f"{self.sentence.before} {self.sentence.after}".split()
        return sum(word.islower() for word in words), len(words)

    @property
    def is_telling(self) -> bool:
        return self.length[0] >= TELLING_WORDS

    @property
    def is_whole(self) -> bool:
        return not (self.sentence.before.startswith("…") or self.sentence.after.endswith("…"))


@dataclass(frozen=True)
class PooledBrand:
    brand: Brand  # as it is now, with the mentions of any that were merged into it
    entry: RosterEntry  # its newest, for the store's verdict
    named: int
    answers: int  # those of the windows that tracked it
    average_position: float
    quote: Quote | None  # None unless a public answer names it

    @property
    def percent(self) -> float:
        return round(100 * self.named / self.answers, 1)


@dataclass(frozen=True)
class PooledQuestion:
    windows: Sequence[Window]  # oldest first
    answers: list[Answer]  # newest first
    brands: list[PooledBrand]  # most named first

    @property
    def assistants(self) -> list[str]:
        return list({answer.member.slug: answer.member.name for answer in self.answers}.values())

    @property
    def leaders(self) -> list[PooledBrand]:
        """The brands that share the first one's figures."""
        first = self.brands[:1]
        return [
            brand
            for brand in self.brands
            if (brand.named, brand.answers) == (first[0].named, first[0].answers)
        ]


def pool_question(question: Question, windows: Sequence[Window]) -> PooledQuestion:
    """Pools the question's answers in these windows, which are oldest first."""
    by_id = {window.pk: window for window in windows}
    stored = Answer.objects.filter(question__in=question.spellings(), window__in=windows).defer(
        "raw", "usage", "citations"
    )
    newest_first = ("-window__date", "-window__sequence")
    answers = {
        answer.pk: answer
        for answer in stored.select_related("member__assistant").order_by(*newest_first, "member_id")
    }
    for answer in answers.values():
        answer.window = by_id[answer.window_id]

    entries: dict[Brand, list[RosterEntry]] = defaultdict(list)
    brand_of = {}
    roster = RosterEntry.objects.filter(window__in=windows).defer("aliases", "exceptions", "absorbed")
    for entry in roster.select_related("brand__merged_into").order_by(*newest_first, "pk"):
        brand_of[entry.pk] = entry.brand.merged_into or entry.brand
        entries[brand_of[entry.pk]].append(entry)

    # An answer that names a brand and one since merged into it counts once, at the earlier position.
    mentions: dict[Brand, dict[int, Mention]] = defaultdict(dict)
    for mention in Mention.objects.filter(answer__in=answers).select_related("entry"):
        mention.answer = answers[mention.answer_id]
        mentions[brand_of[mention.entry_id]].setdefault(mention.answer_id, mention)

    brands = []
    for brand, by_answer in mentions.items():
        own = [by_answer[pk] for pk in answers if pk in by_answer]
        tracked = {entry.window_id for entry in entries[brand]}
        brands.append(
            PooledBrand(
                brand=brand,
                entry=next(
                    (entry for entry in entries[brand] if entry.brand_id == brand.pk), entries[brand][0]
                ),
                named=len(own),
                answers=sum(answer.window_id in tracked for answer in answers.values()),
                average_position=sum(mention.position for mention in own) / len(own),
                quote=_best_quote(own),
            )
        )
    brands.sort(key=lambda brand: (-brand.named, brand.average_position, brand.brand.slug))
    return PooledQuestion(windows, list(answers.values()), brands)


def _best_quote(mentions: list[Mention]) -> Quote | None:
    """Returns the newest public sentence that says something about the brand, or else the longest.

    A whole one comes first, because a sentence too long to show is often a list of products and prices.
    """
    public = sorted(
        (mention for mention in mentions if mention.answer.is_public), key=lambda public: public.doubtful
    )
    tried = []
    for mention in public[:QUOTES_TRIED]:
        answer = mention.answer
        url = window_url("answer", answer.window, answer.question_id, answer.member.slug)
        for cut in (sentence_at, passage_at):
            sentence = cut(answer.text, mention.start, mention.end)
            sentence = replace(sentence, before=_LIST_NUMBER.sub("", sentence.before))
            quote = Quote(sentence, answer, f"{url}#match-{mention.entry.slug}")
            if quote.is_telling and quote.is_whole:
                return quote
            tried.append(quote)
    telling = next((quote for quote in tried if quote.is_telling), None)
    return telling or max(tried, key=lambda quote: quote.length, default=None)
