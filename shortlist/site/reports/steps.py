"""Chooses a report's three next steps. Each names one product, page, question or assistant."""

from collections.abc import Iterator, Sequence
from fractions import Fraction
from itertools import chain, zip_longest
from typing import NamedTuple

from index.models import NamedProduct
from index.products.recent import Sighting
from index.sources.kinds import Kind
from index.sources.readings import PageReading
from shortlist.site.brands.next_steps import NextSteps
from tracking.months import Month, QuestionMonth

STEPS = 3
WIDE_GAP = Fraction(1, 10)  # between two assistants' shares; a smaller one is not worth a step


class Step(NamedTuple):
    title: str
    detail: str


def three_steps(
    month: Month,
    gaps: NextSteps,
    problems: Sequence[Sighting],
    pages: Sequence[PageReading],
    lost: Sequence[QuestionMonth],
) -> list[Step]:
    """Takes the best of each kind before the second of any. Only a very small industry may have fewer."""
    kinds = [_product_steps(problems), _question_steps(month, lost), _page_steps(month, pages)]
    by_title: dict[str, Step] = {}
    for step in filter(None, chain(*zip_longest(*kinds, _assistant_steps(month, gaps)))):
        by_title.setdefault(step.title, step)
    return list(by_title.values())[:STEPS]


def _product_steps(problems: Sequence[Sighting]) -> Iterator[Step]:
    for seen in problems:
        if seen.problem == NamedProduct.Problem.SOLD_OUT:
            yield Step(
                f"Restock {seen.product}, or point its page to a replacement.",
                "Shoppers who follow the recommendation may find nothing to buy.",
            )
        else:
            yield Step(
                f"Track down the {seen.price_text} price for {seen.product}.",
                "Look for it on the store’s own pages, in its product feeds and in reviews, and ask to have it fixed.",
            )


def _question_steps(month: Month, lost: Sequence[QuestionMonth]) -> Iterator[Step]:
    others = sorted((asked for asked in month.questions if asked not in lost), key=lambda asked: asked.lead)
    for asked in (*lost, *others):
        if asked.lead < 0:
            yield Step(
                f"Write a page that answers “{asked.text}”",
                f"If {month.name} suits these shoppers, say why, with facts and prices."
                f" Start by reading what the answers say for {asked.rival}.",
            )
        elif asked.rival and not asked.lead:
            yield Step(
                f"Pull ahead on “{asked.text}”",
                f"{asked.rival} was named as often. Read what the answers say for each, and fill the gaps.",
            )
        elif asked.share.named:
            yield Step(
                f"Protect the lead on “{asked.text}”",
                "Check that what the answers say is still true, and that the store says it too.",
            )


def _page_steps(month: Month, pages: Sequence[PageReading]) -> Iterator[Step]:
    for reading in pages:
        page = reading.page
        check = "" if reading.verdict == "does not" else f"First check whether it names {month.name}. "
        if page.kind == Kind.RETAILER:
            title, how = (
                f"Ask {page.domain} about carrying {month.name}.",
                "A retailer lists only what it sells.",
            )
        elif page.kind == Kind.FORUM:
            title, how = (
                f"Join the discussion on {page.domain}.",
                "Say who you are, and follow the forum’s rules.",
            )
        else:
            title, how = (
                f"Write to the editors of {page.domain}.",
                "Send facts and prices, and offer a sample.",
            )
        yield Step(title, f"The page is “{page.label}”. {check}{how}")


def _assistant_steps(month: Month, gaps: NextSteps) -> Iterator[Step]:
    weakest, strongest = gaps.weakest, gaps.strongest
    if weakest and strongest and weakest.missed and strongest.share - weakest.share >= WIDE_GAP:
        yield Step(
            f"Read the answers in which {weakest.name} chose a rival.",
            f"It named {month.name} in {weakest.named} of {weakest.answers} answers, and {strongest.name} did in"
            f" {strongest.named} of {strongest.answers}. We have not tested that gap against chance.",
        )
