"""The invented world: its brands, and which of them an assistant names for a question in a week.

`catalog/` is what the index is told. `truth/` is what it has to find out.
"""

import random
import tomllib
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from statistics import NormalDist
from typing import Any

HERE = Path(__file__).parent
WEEKS = 6
LAST_WEEK = WEEKS - 1
MOVER = ("coffee", "Pennyquill Roasters")
CLIMBER = ("skincare", "Petalwick")  # gains too slowly for any one week to show it
UPDATED_PROVIDER = "openai"  # reports a new model from the last week on

# Shares of the variance in a brand's appeal. The weekly share is small, so shortlists mostly repeat.
QUESTION_SHARE, ASSISTANT_SHARE, WEEK_SHARE = 0.62, 0.28, 0.10
NORMAL = NormalDist()


@dataclass(frozen=True)
class Brand:
    name: str
    chance: float  # of being named in an answer
    strength: str  # the topic that it is known for
    listed: bool  # in the catalog
    domain: str = ""
    store: str = ""  # one of simulator.stores.KINDS
    aliases: tuple[str, ...] = ()
    first_week: int = 0
    last_week_chance: float | None = None
    weekly_gain: float = 0.0

    def chance_in(self, week: int) -> float:
        if week < self.first_week:
            return 0.0
        if week >= LAST_WEEK and self.last_week_chance is not None:
            return self.last_week_chance
        return self.chance + self.weekly_gain * min(week, LAST_WEEK)


@dataclass(frozen=True)
class Topic:
    slug: str
    words: list[str]  # a question belongs to the first topic with a word in it
    need: str
    best_for: list[str]
    praise: list[str]
    advice: list[str]


@dataclass(frozen=True, eq=False)
class Industry:
    slug: str
    questions: dict[str, Topic]
    brands: tuple[Brand, ...]
    product: str
    prices: list[int]  # lowest and highest, in dollars
    unit: str
    publishers: list[str]
    praise: list[str]
    cautions: list[str]


def dice(*key: object) -> random.Random:
    """Return a random generator seeded by the key, which gives the same values in every process."""
    return random.Random(repr(key))


def catalog_files() -> list[Path]:
    return sorted((HERE / "catalog").glob("*.toml"))


@cache
def industries() -> tuple[Industry, ...]:
    return tuple(_read_industry(path) for path in catalog_files())


def industry_of(question: str) -> Industry | None:
    return next((industry for industry in industries() if question in industry.questions), None)


def stores() -> dict[str, tuple[str, str]]:
    """Each domain's kind of store and brand name."""
    return {b.domain: (b.store, b.name) for industry in industries() for b in industry.brands if b.domain}


def reported_model(provider: str, model: str, week: int) -> str:
    return f"{model}-2026-12-15" if provider == UPDATED_PROVIDER and week >= LAST_WEEK else model


def shortlist(industry: Industry, provider: str, question: str, week: int) -> list[Brand]:
    """Return the brands that an assistant names for a question in a week, favorite first."""
    margins = {}
    for brand in industry.brands:
        if not (chance := brand.chance_in(week)):
            continue
        weekly = dice("week", brand.name, provider, question, week)
        steady_appeal, leaning = _steady_appeal(industry, brand, provider, question)
        appeal = steady_appeal + WEEK_SHARE**0.5 * weekly.gauss()
        # Appeal is about standard normal, so the margin is positive with the brand's chance.
        margin = appeal + leaning + NORMAL.inv_cdf(chance)
        if margin > 0:
            margins[brand] = margin + weekly.gauss(0, 0.5)  # order is less steady than membership
    return sorted(margins, key=margins.__getitem__, reverse=True)


@cache
def _steady_appeal(industry: Industry, brand: Brand, provider: str, question: str) -> tuple[float, float]:
    """Return the part of a brand's appeal that never changes, and the assistant's bias toward it."""
    affinity = _affinities(industry, brand)[question]
    taste = dice("taste", brand.name, provider, question).gauss()
    return QUESTION_SHARE**0.5 * affinity + ASSISTANT_SHARE**0.5 * taste, _leaning(brand.name, provider)


@cache
def _leaning(name: str, provider: str) -> float:
    return dice("leaning", name, provider).uniform(-0.3, 0.3)


@cache
def _affinities(industry: Industry, brand: Brand) -> dict[str, float]:
    """Give each question an evenly spaced normal score, favoring questions on the brand's best topic."""

    def fit(question: str) -> float:
        on_topic = industry.questions[question].slug == brand.strength
        return dice("fit", brand.name, question).random() + 0.6 * on_topic

    ranked = sorted(industry.questions, key=fit)
    return {question: NORMAL.inv_cdf((place + 0.5) / len(ranked)) for place, question in enumerate(ranked)}


def _read_industry(path: Path) -> Industry:
    catalog = tomllib.loads(path.read_text(encoding="utf-8"))
    truth = tomllib.loads((HERE / "truth" / path.name).read_text(encoding="utf-8"))
    topics = [Topic(slug=slug, **fields) for slug, fields in truth.pop("topics").items()]
    listed = {entry["name"]: entry for entry in catalog["brands"]}
    brands = tuple(_brand(name, facts, listed.get(name)) for name, facts in truth.pop("brands").items())
    questions = {entry["text"]: _topic(entry["text"], topics) for entry in catalog["questions"]}
    return Industry(slug=catalog["slug"], questions=questions, brands=brands, **truth)


def _brand(name: str, facts: dict[str, Any], entry: dict[str, Any] | None) -> Brand:
    if entry is None:
        return Brand(name, listed=False, **facts)
    aliases = tuple(entry.get("aliases", ()))
    return Brand(name, listed=True, domain=entry.get("domain", ""), aliases=aliases, **facts)


def _topic(question: str, topics: list[Topic]) -> Topic:
    for topic in topics:
        if any(word in question.lower() for word in topic.words):
            return topic
    raise ValueError(f"No topic has a word of the question {question!r}.")
