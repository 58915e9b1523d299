"""Which mentions a change to the brands would gain or lose, tried on each industry's latest answers."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from index.catalog.changelog import BrandChange, BrandState
from index.method.matching import BrandRules, Match, Matcher
from index.models import Answer, Brand, Window
from index.text.excerpts import Sentence, sentence_at


@dataclass(frozen=True)
class Difference:
    gained: bool
    brand: str  # its name
    answer: Answer
    match: Match

    @cached_property
    def sentence(self) -> Sentence:
        return sentence_at(self.answer.text, self.match.start, self.match.end)


@dataclass(frozen=True)
class Preview:
    window: Window
    answers: int  # those that still have their text
    totals: list[tuple[str, int, int]]  # a brand's name, and its mentions before and after
    differences: list[Difference]  # losses first

    @property
    def gained(self) -> int:
        return sum(difference.gained for difference in self.differences)

    @property
    def lost(self) -> int:
        return len(self.differences) - self.gained


def preview(changes: Sequence[BrandChange]) -> list[Preview]:
    """The changes may be saved or not: the brands that they touch are taken from them alone."""
    changes = [change for change in changes if change.bears_on_matching]
    industries = {industry.pk for change in changes for industry in change.industries}
    windows = Window.objects.latest_of_each().filter(industry__in=industries).select_related("industry")
    return [_preview(window, changes) for window in windows.order_by("industry__name")]


def _preview(window: Window, changes: Sequence[BrandChange]) -> Preview:
    edited = {change.after.rules.slug for change in changes}
    listed = Brand.objects.listed_in(window.industry).with_rules()
    others = [brand.rules() for brand in listed if brand.slug not in edited]

    def roster(states: list[BrandState | None]) -> list[BrandRules]:
        return others + [state.rules for state in states if state and window.industry in state.industries]

    old, new = roster([change.before for change in changes]), roster([change.after for change in changes])
    names = {rules.slug: rules.aliases[0].text for rules in (*old, *new)}
    survivors = {
        change.after.rules.slug: change.after.merged_into for change in changes if change.after.merged_into
    }
    matchers = Matcher(old), Matcher(new)
    answers = window.answers.exclude(text="").select_related("member", "question").order_by("id")
    before, after = Counter[str](), Counter[str]()
    differences = []
    for answer in answers.defer("raw", "citations", "usage"):
        was, now = ({match.brand: match for match in matcher.mentions(answer.text)} for matcher in matchers)
        before.update(was.keys())
        after.update(now.keys())
        # A merged brand's mention is not lost while the answer counts for its survivor.
        matched = {names[slug] for slug in now}
        lost = [slug for slug in was if slug not in now and survivors.get(slug) not in matched]
        differences += [Difference(False, names[slug], answer, was[slug]) for slug in lost]
        differences += [Difference(True, names[slug], answer, now[slug]) for slug in now if slug not in was]
    affected = dict.fromkeys(
        [*filter(before.get, survivors), *(difference.match.brand for difference in differences)]
    )
    return Preview(
        window=window,
        answers=answers.count(),
        totals=[(names[slug], before[slug], after[slug]) for slug in affected],
        differences=sorted(differences, key=lambda difference: difference.gained),
    )
