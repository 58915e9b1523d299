"""The sentences that open a ranking, about the rows that it shows."""

from collections.abc import Sequence
from dataclasses import dataclass

from index.text.phrases import listed
from shortlist.site.rankings.table import Row, lead_sentence


@dataclass(frozen=True)
class Opening:
    headline: str
    unranked_ahead: str = ""  # brands with no rank that more answers named than the leader
    close_behind: str = ""  # brands behind the leader whose rank interval reaches first place


def ranking_opening(rows: Sequence[Row], answer_count: int, assistant_name: str) -> Opening:
    leaders = [row for row in rows if row.rank == 1]
    if not leaders:
        return Opening(_nobody(answer_count, assistant_name, "is ranked"))
    lead = leaders[0].mentions
    # Rank intervals are published only for all assistants together.
    close = [] if assistant_name else [row for row in rows if row.rank != 1 and _could_lead(row)]
    return Opening(
        lead_sentence(_names(leaders), lead, answer_count, assistant_name),
        listed(_names([row for row in rows if row.mentions > lead]), most=3),
        listed(_names(close), most=3, joint="or"),
    )


def mentions_opening(rows: Sequence[Row], answer_count: int, assistant_name: str) -> Opening:
    """The opening of the view that lists every named brand, ranked or not."""
    if not (most := max((row.mentions for row in rows), default=0)):
        return Opening(_nobody(answer_count, assistant_name, "that we track was named"))
    names = _names([row for row in rows if row.mentions == most])
    verbs = ("comes up most", "come up most")
    return Opening(lead_sentence(names, most, answer_count, assistant_name, verbs))


def _nobody(answer_count: int, assistant_name: str, predicate: str) -> str:
    if not answer_count:
        return f"{assistant_name} gave no answers on this date"
    return f"No brand {predicate}{f' in {assistant_name}’s answers' if assistant_name else ''} on this date"


def _could_lead(row: Row) -> bool:
    return bool(row.result.rank_interval) and row.result.rank_interval[0] == 1


def _names(rows: Sequence[Row]) -> list[str]:
    return [row.result.entry.name for row in rows]
