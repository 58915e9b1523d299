"""A list that is cut short must say when it cuts through a tie."""

from collections.abc import Sequence


def tied_beyond(values: Sequence[object], shown: int) -> int:
    """Returns how many of the ordered values after the first `shown` equal the last of those."""
    return sum(value == values[shown - 1] for value in values[shown:])
