"""One question's answers over recent windows: how often each brand was named, and in what words."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from django.db.models.functions import Coalesce

from index.models import Answer, Brand, Mention, Question, RosterEntry, Window
from shortlist.site.evidence.quotes import Quotable, Quote, best_quote

SURVIVOR = Coalesce("brand__merged_into", "brand")  # of a roster entry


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
    named_in: dict[int, list[Brand]]  # by answer id, in the answer's order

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
    found = list(Mention.objects.filter(answer__in=answers).select_related("entry"))
    roster = RosterEntry.objects.filter(window__in=windows).defer("aliases", "exceptions", "absorbed")
    named = roster.filter(pk__in={mention.entry_id for mention in found}).values(survivor=SURVIVOR)
    roster = roster.alias(survivor=SURVIVOR).filter(survivor__in=named)
    for entry in roster.select_related("brand__merged_into").order_by(*newest_first, "pk"):
        brand_of[entry.pk] = entry.brand.merged_into or entry.brand
        entries[brand_of[entry.pk]].append(entry)

    # An answer that names a brand and one since merged into it counts once, at the earlier position.
    mentions: dict[Brand, dict[int, Mention]] = defaultdict(dict)
    in_answer: dict[int, list[Mention]] = {pk: [] for pk in answers}
    for mention in found:
        mention.answer = answers[mention.answer_id]
        mentions[brand_of[mention.entry_id]].setdefault(mention.answer_id, mention)
        in_answer[mention.answer_id].append(mention)
    quotable = {pk: Quotable(answer, in_answer[pk]) for pk, answer in answers.items() if answer.is_public}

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
                quote=best_quote(own, quotable),
            )
        )
    brands.sort(key=lambda brand: (-brand.named, brand.average_position, brand.brand.slug))
    named_in = {
        pk: list(dict.fromkeys(brand_of[mention.entry_id] for mention in own))
        for pk, own in in_answer.items()
    }
    return PooledQuestion(windows, list(answers.values()), brands, named_in)
