"""Counts and lists in a sentence."""

from collections.abc import Sequence


def count_of(number: int, noun: str, plural: str = "") -> str:
    plural = plural or (f"{noun[:-1]}ies" if noun.endswith(("ry", "ly")) else f"{noun}s")
    return f"{number:,} {noun if number == 1 else plural}"


def listed(names: Sequence[str], most: int = 6, joint: str = "and") -> str:
    if len(names) > most:
        names = [*names[: most - 1], f"{len(names) - most + 1} others"]
    return f" {joint} ".join(filter(None, [", ".join(names[:-1]), *names[-1:]]))
