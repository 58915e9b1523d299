from datetime import date
from fractions import Fraction

import pytest

from index.method.tally import round_half_up
from index.text.phrases import long_date, percent_of


@pytest.mark.parametrize(
    ("value", "places", "shown"),
    [
        (Fraction(25, 4), 1, "6.3"),
        (100 * 0.285, 0, "29.0"),
        (0.125, 2, "0.13"),
        (-6.25, 1, "-6.3"),
        (-0.04, 1, "0.0"),
        (7, 1, "7.0"),
    ],
)
def test_halves_round_up(value, places, shown):
    assert str(round_half_up(value, places)) == shown


def test_a_percentage_rounds_half_up():
    assert percent_of(1, 8) == "13%"


def test_dates_are_american():
    assert long_date(date(2026, 3, 2)) == "March 2, 2026"
