"""Formats counts and lists for use in sentences."""

from collections.abc import Sequence
from datetime import date
from fractions import Fraction

from index.method.tally import round_half_up


def count_of(number: int, noun: str, plural: str = "") -> str:
    """Return a number with its noun, such as "1 industry" or "1,200 answers"."""
    plural = plural or (f"{noun[:-1]}ies" if noun.endswith(("ry", "ly")) else f"{noun}s")
    return f"{number:,} {noun if number == 1 else plural}"


def percent_of(count: int, total: int) -> str:
    return f"{round_half_up(Fraction(100 * count, total)):.0f}%"


def long_date(day: date) -> str:
    """Writes a date the American way: December 25, 2026."""
    return f"{day:%B} {day.day}, {day.year}"


def listed(names: Sequence[str], most: int = 6, joint: str = "and") -> str:
    """Join names as "A, B and C". A list longer than `most` ends with "and N others"."""
    if len(names) > most:
        names = [*names[: most - 1], f"{len(names) - most + 1} others"]
    return f" {joint} ".join(filter(None, [", ".join(names[:-1]), *names[-1:]]))
