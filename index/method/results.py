"""Computes a window's table from its mentions. Publishing and `verify` both use it."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from typing import Any

from index.method import noise, trends
from index.method.matching import BrandRules
from index.method.tally import Figures, Named, best_rank, tally
from index.method.window_types import BrandLists, DroppedBrand, RankedBrand, Trend, UnscoredBrand

SHOPIFY, NOT_SHOPIFY = "shopify", "not_shopify"


@dataclass(frozen=True)
class Entrant:
    """A brand on a roster."""

    name: str
    verdict: str
    rules: BrandRules
    absorbed: tuple[str, ...]


@dataclass(frozen=True)
class WindowMentions:
    """All that a window's figures depend on."""

    roster: Mapping[str, Entrant]  # by slug
    answers: Sequence[Named]
    open: bool
    matcher: int
    method: int = noise.METHOD_VERSION

    @property
    def scored(self) -> set[str]:
        return {slug for slug, entrant in self.roster.items() if self.open or entrant.verdict == SHOPIFY}

    def figures(self, assistant: str | None = None) -> dict[str, Figures]:
        answers = [answer for answer in self.answers if assistant in (None, answer.assistant)]
        return tally(answers, {slug: entrant.name for slug, entrant in self.roster.items()}, self.scored)


@dataclass(frozen=True)
class Row:
    """One brand's figures. Only brands eligible for a rank have a score."""

    mentions: int
    score: float | None
    rank: int | None
    average_position: float | None
    questions_hit: int
    by_assistant: Mapping[str, Mapping[str, Any]]
    interval: Sequence[float] | None
    rank_interval: Sequence[int] | None
    previous_rank: int | None = None
    change: str = ""  # empty: not comparable
    trend: Mapping[str, Any] | None = None
    long_trend: Mapping[str, Any] | None = None


def table(window: WindowMentions, assistants: Iterable[str]) -> dict[str, Row]:
    """A row for each slug, in published order, with no comparison yet."""
    intervals = noise.intervals(window.answers, sorted(window.scored), window.method)
    by_assistant = {assistant: window.figures(assistant) for assistant in assistants}
    return {
        slug: Row(
            **asdict(figures),
            by_assistant={assistant: asdict(own[slug]) for assistant, own in by_assistant.items()},
            interval=intervals[slug].score if slug in intervals else None,
            rank_interval=intervals[slug].rank if slug in intervals else None,
        )
        for slug, figures in window.figures().items()
    }


def same_rules(before: BrandRules, now: BrandRules) -> bool:
    """Whether two versions of a brand's rules match the same text."""

    def normalized(rules: BrandRules) -> tuple[set[tuple[str, bool]], set[str]]:
        aliases = {(alias.key, alias.strict) for alias in rules.aliases}
        return aliases, {text.casefold() for text in rules.exceptions}

    return before == now or normalized(before) == normalized(now)


def compare(
    rows: Mapping[str, Row], window: WindowMentions, previous: WindowMentions, ranks: Mapping[str, int | None]
) -> tuple[dict[str, Row], list[DroppedBrand]]:
    """Returns the rows with their previous rank, and who dropped out. `ranks` is the previous table, in order."""
    changes = _changes_under_same_rules(window, previous) if window.method == 1 else {}
    lineage = {slug: (slug, *window.roster[slug].absorbed) for slug in rows}
    still_ranked = {earlier_slug for slug, row in rows.items() if row.rank for earlier_slug in lineage[slug]}
    compared = {
        slug: replace(row, previous_rank=best_rank(ranks, lineage[slug]), change=changes.get(slug, ""))
        for slug, row in rows.items()
    }
    return compared, [
        {"brand": previous.roster[slug].name, "slug": slug, "previous_rank": rank}
        for slug, rank in ranks.items()
        if rank and slug not in still_ranked
    ]


def _changes_under_same_rules(window: WindowMentions, previous: WindowMentions) -> dict[str, str]:
    """Method 1 tests only the brands whose rules did not change."""
    comparable = [
        slug
        for slug in sorted(window.scored)
        if slug in previous.roster
        and previous.matcher == window.matcher
        and same_rules(previous.roster[slug].rules, window.roster[slug].rules)
    ]
    return noise.changes(previous.answers, window.answers, comparable)


def with_trends(
    rows: Mapping[str, Row], window: WindowMentions, earlier: Sequence[trends.WindowAnswers]
) -> dict[str, Row]:
    """Adds change and trends. `earlier` is oldest first, and counted under this window's rules."""
    history = [*earlier, trends.WindowAnswers(window.answers)]
    weekly = trends.latest(history, 1, window.scored).differences()
    short = trends.trend("trend", history, window.scored)
    long = trends.trend("long_trend", history, window.scored)
    return {
        slug: replace(
            row,
            change=weekly[slug].change if slug in weekly else "",
            trend=short.get(slug),
            long_trend=long.get(slug),
        )
        for slug, row in rows.items()
    }


def lists(rows: Mapping[str, Row], roster: Mapping[str, Entrant], method: int) -> BrandLists:
    """Sort the table's rows into the three lists of a window's JSON."""
    found: BrandLists = {"ranking": [], "not_on_shopify": [], "awaiting_check": []}
    for slug, row in rows.items():
        named: UnscoredBrand = {"brand": roster[slug].name, "slug": slug, "mentions": row.mentions}
        if row.score is not None:
            found["ranking"].append(_ranked(named, row, method))
        elif row.mentions:
            found["not_on_shopify" if roster[slug].verdict == NOT_SHOPIFY else "awaiting_check"].append(named)
    return found


def _ranked(named: UnscoredBrand, row: Row, method: int) -> RankedBrand:
    ranked: RankedBrand = {
        "brand": named["brand"],
        "slug": named["slug"],
        "mentions": named["mentions"],
        "rank": row.rank,
        "score": row.score,
        "average_position": row.average_position,
        "questions_hit": row.questions_hit,
        "previous_rank": row.previous_rank,
        "movement": row.previous_rank - row.rank if row.rank and row.previous_rank else None,
        "interval": None if row.interval is None else list(row.interval),
        "rank_interval": None if row.rank_interval is None else list(row.rank_interval),
        "change": row.change or None,
        # PostgreSQL does not keep the order of keys, and an export should not depend on the database.
        "by_assistant": {slug: dict(sorted(own.items())) for slug, own in sorted(row.by_assistant.items())},
    }
    if method > 1:
        ranked["trend"] = _trend(row.trend)
        ranked["long_trend"] = _trend(row.long_trend)
    return ranked


def _trend(stored: Mapping[str, Any] | None) -> Trend | None:
    if stored is None:
        return None
    return {
        "change": stored["change"],
        "windows": stored["windows"],
        "before": stored["before"],
        "after": stored["after"],
        "interval": stored["interval"],
    }


def assistant_counts(answers: Sequence[tuple[str, bool | None]]) -> tuple[list[str], int | None]:
    """From each answer's model and whether it searched: the models, and how many searched, if any says."""
    searched = [did for _, did in answers if did is not None]
    return sorted({model for model, _ in answers if model}), sum(searched) if searched else None
