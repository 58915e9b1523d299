"""The rows of a ranking table: overall or for one assistant, sorted and filtered."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from django.db.models import Q

from index.method.names import fold
from index.models import Brand, PanelMember, Result
from index.text.phrases import listed
from shortlist.site.rankings.movement import Movement


@dataclass(frozen=True)
class Row:
    result: Result
    mentions: int
    score: float | None
    rank: int | None
    average_position: float | None
    questions_hit: int
    cells: list[tuple[PanelMember, float | None]]  # each assistant's score
    move: Movement
    history: Sequence[float | None]  # its scores, oldest first


def rows_of(
    results: Sequence[Result],
    panel: Sequence[PanelMember],
    assistant: str,
    moves: Mapping[str, Movement],
    histories: Mapping[str, Sequence[float | None]],
) -> list[Row]:
    def row(result: Result) -> Row:
        cells = [(member, result.by_assistant[member.slug]["score"]) for member in panel]
        own = result.by_assistant[assistant] if assistant else vars(result)
        figures = (own[name] for name in ("mentions", "score", "rank", "average_position", "questions_hit"))
        mentions, score, rank, position, hit = figures
        slug = result.entry.slug
        return Row(result, mentions, score, rank, position, hit, cells, moves[slug], histories.get(slug, ()))

    rows = [row(result) for result in results]
    return sorted(rows, key=lambda row: (-row.mentions, row.average_position or 0)) if assistant else rows


def orders(panel: Sequence[PanelMember]) -> dict[str, Callable[[Row], Any]]:
    """Returns the sort keys by name. Each puts the best row first."""

    def by_score_of(slug: str) -> Callable[[Row], float]:
        return lambda row: -(row.result.by_assistant[slug]["score"] or 0)

    return {
        "rank": lambda row: row.rank,
        "movement": lambda row: -(row.move.movement or 0),
        "trend": lambda row: -(row.move.trend.points if row.move.trend else 0),
        "brand": lambda row: fold(row.result.entry.name),
        "score": lambda row: -row.mentions,
        "position": lambda row: row.average_position,
        "questions": lambda row: -row.questions_hit,
    } | {f"score-{member.slug}": by_score_of(member.slug) for member in panel}


def by_mentions(rows: Sequence[Row]) -> list[Row]:
    """Returns every named brand, ranked or not: the most named first, and then the earliest named."""
    named = [row for row in rows if row.mentions]
    return sorted(named, key=lambda row: (-row.mentions, row.average_position))


def matching(rows: list[Row], text: str) -> list[Row]:
    """Returns the rows whose name, alias or domain contains the text, or whose brand has since taken such a name."""
    if not text:
        return rows
    key = fold(text) or text
    brands = Brand.objects.filter(pk__in=[row.result.entry.brand_id for row in rows])
    is_named_so = Q(folded_name__contains=key) | Q(merged_into__folded_name__contains=key)
    named_so_now = set(brands.filter(is_named_so).values_list("pk", flat=True))
    return [
        row
        for row in rows
        if row.result.entry.brand_id in named_so_now
        or text.lower() in row.result.entry.domain
        or any(key in fold(alias["text"]) for alias in row.result.entry.aliases)
    ]


def headline(results: Sequence[Result], answer_count: int) -> str:
    leaders = [result for result in results if result.rank == 1]
    if not leaders:
        return "No brand is ranked on this date"
    return lead_sentence([result.entry.name for result in leaders], leaders[0].mentions, answer_count)


def lead_sentence(
    names: Sequence[str],
    mentions: int,
    answer_count: int,
    assistant_name: str = "",
    verbs: tuple[str, str] = ("leads", "share the lead"),
) -> str:
    """`verbs` holds the ending for one brand, and for several."""
    whose = f"{assistant_name}’s " if assistant_name else ""
    named = f"Named in {mentions} of {whose}{answer_count} answers"
    if len(names) == 1:
        return f"{named}, {names[0]} {verbs[0]}"
    return f"{named} each, {listed(names, most=3)} {verbs[1]}"
