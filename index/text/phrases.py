"""Counts, percentages, dates and lists, as they are written in a sentence."""

from collections.abc import Sequence
from datetime import date
from fractions import Fraction

from index.method.tally import round_half_up


def count_of(number: int, noun: str, plural: str = "") -> str:
    plural = plural or (f"{noun[:-1]}ies" if noun.endswith(("ry", "ly")) else f"{noun}s")
    return f"{number:,} {noun if number == 1 else plural}"


def percent_of(count: int, total: int) -> str:
    return f"{round_half_up(Fraction(100 * count, total)):.0f}%"


def long_date(day: date) -> str:
    """Writes a date the American way: December 25, 2026."""
    return f"{day:%B} {day.day}, {day.year}"


def listed(names: Sequence[str], most: int = 6, joint: str = "and") -> str:
    if len(names) > most:
        names = [*names[: most - 1], f"{len(names) - most + 1} others"]
    return f" {joint} ".join(filter(None, [", ".join(names[:-1]), *names[-1:]]))
