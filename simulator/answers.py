"""The content of a simulated answer: its picks, reasons and sources, before layout and wire format."""

import random
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import cycle, islice
from typing import Any

from simulator import offers, reputation, world
from simulator.layouts import Notes, Passage, Pick, Source, lay_out

SEARCH_RATE = {"gemini": 0.75}  # the others search whenever allowed
LINK_RATE = {"openai": 0.3}  # how often a name links to its store; the others rarely do
NOBODY_RATE = 0.025
CAUTION_RATE = 0.12
PRODUCT_RATE = 0.5  # how often an answer with no cards names a product
TITLES = (
    "Tested: our {product} picks for {need}",
    "A buyer's guide to {need}",
    "What we learned comparing options for {need}",
    "Readers' favorites for {need}",
    "Ask the editors: {need}",
)
GENERAL_ADVICE = (
    "I don't have enough to go on to recommend a particular brand. Decide on your budget and the one or two "
    "features you care about most, compare independent reviews, and favor a seller with easy returns. "
    "If you tell me more about how you'll use it, I can help narrow it down."
)


@dataclass(frozen=True)
class Answer:
    passages: tuple[Passage, ...]  # concatenated; each vendor marks sources differently
    queries: tuple[str, ...] = ()  # empty when it did not search
    sources: tuple[Source, ...] = ()  # every page retrieved, cited or not
    named: tuple[str, ...] = ()  # the brands in the text, in order, for checking the matcher
    cards: tuple[offers.Offer, ...] = ()
    tool_calls: tuple[tuple[str, Any], ...] = ()  # each a name and its arguments

    @property
    def text(self) -> str:
        return "".join(passage.text for passage in self.passages)

    def cut_off(self) -> "Answer":
        return replace(self, passages=(Passage(self.text[: len(self.text) // 2]),), named=())


def verbatim(text: str, question: str, search: bool) -> Answer:
    return Answer((Passage(text),), queries=(question,) if search else ())


def write(provider: str, question: str, week: int, search: bool) -> Answer:
    industry = world.industry_of(question)
    if industry is None:
        if about := reputation.passages(provider, question, week, search):
            reviews = tuple(passage.source for passage in about if passage.source)
            return Answer(tuple(about), queries=(question,) if search else (), sources=reviews)
        return verbatim(
            f"{GENERAL_ADVICE} (Reply {world.dice(question).randrange(10**6)}.)", question, search
        )
    topic = industry.questions[question]
    dice = world.dice("answer", provider, question, week)
    searched = dice.random() < SEARCH_RATE.get(provider, 1.0) and search
    sources = _sources(industry, topic, dice) if searched else []
    # Vagueness depends only on the question and assistant. If it varied weekly, every score would move.
    vague = world.dice("vague", provider, question).random() < NOBODY_RATE
    brands = [] if vague else world.shortlist(industry, provider, question, week)

    link_rate = LINK_RATE.get(provider, 0.08) if searched else 0.0
    picks = list(_picks(industry, topic, brands, sources, link_rate, dice))
    caution = None
    if len(picks) > 2 and dice.random() < CAUTION_RATE:
        caution = replace(picks.pop(), reason=world.dice(brands[-1].name).choice(industry.cautions))
    notes = Notes(topic.need, picks, caution, dice.sample(topic.advice, 2), sources[-1] if sources else None)
    queries = (f"best {industry.product} for {topic.need}", question.lower().rstrip("?"))
    passages = list(lay_out(provider, notes, dice))
    products = tuple(islice(offers.offers(provider, topic, brands[: len(picks)]), offers.MOST_CARDS))
    cards = products if provider in offers.SHOWS_CARDS else ()
    if products and not cards and world.dice("product", provider, question).random() < PRODUCT_RATE:
        passages.append(
            Passage(f"\n\nFor reference, the {products[0].title} costs ${products[0].price:,.0f}.")
        )
    return Answer(
        passages=tuple(passages),
        cards=cards,
        queries=queries[: dice.randint(1, 2)] if searched else (),
        sources=tuple(sources),
        named=tuple(brand.name for brand in brands),
    )


def _sources(industry: world.Industry, topic: world.Topic, dice: random.Random) -> list[Source]:
    sources = []
    for publisher in dice.sample(industry.publishers, dice.randint(3, 5)):
        pattern = TITLES[industry.publishers.index(publisher) % len(TITLES)]
        title = pattern.format(product=industry.product, need=topic.need)
        path = "-".join(re.findall(r"[a-z0-9]+", title.lower().replace("'", "")))
        domain = f"{publisher}.example"
        sources.append(Source(f"https://{domain}/{path}", title, domain, dice.choice(topic.advice)))
    return sources


def _picks(
    industry: world.Industry,
    topic: world.Topic,
    brands: list[world.Brand],
    sources: list[Source],
    link_rate: float,
    dice: random.Random,
) -> Iterator[Pick]:
    reasons = cycle(_shuffled(topic.praise, dice) + _shuffled(industry.praise, dice))
    uses = iter(_shuffled(topic.best_for, dice))
    for brand in brands:
        name = dice.choice((brand.name, brand.name, *brand.aliases))
        if brand.domain and dice.random() < link_rate:
            name = f"[{name}](https://{brand.domain}/)"
        price = world.dice("price", brand.name, topic.slug).randint(*industry.prices)
        if price > 100:
            price = price // 50 * 50 + 49
        yield Pick(
            name=name,
            reason=next(reasons),
            best_for=next(uses, ""),
            price=f"${price:,}{industry.unit}",
            source=dice.choice(sources) if sources and dice.random() < 0.8 else None,
        )


def _shuffled(phrases: list[str], dice: random.Random) -> list[str]:
    return dice.sample(phrases, len(phrases))
