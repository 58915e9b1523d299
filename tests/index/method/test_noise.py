import random
from fractions import Fraction
from itertools import product

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from index.method import noise
from index.method.tally import Named, one_decimal
from tests.index.trends import simulation

seeded = settings(derandomize=True, database=None, deadline=None, max_examples=40)
ASSISTANTS = ("a", "b", "c")


def answers(*by_question, assistants=("a",)):
    return [
        Named(f"q{number:02}", assistant, tuple(brands))
        for number, brands in enumerate(by_question)
        for assistant in assistants
    ]


def test_in_method_1_a_brand_named_always_or_never_has_no_spread():
    found = noise.intervals(answers(*["x"] * 10), ["x", "y"], method=1)
    assert found == {"x": noise.Intervals((100.0, 100.0), (1, 1)), "y": noise.Intervals((0.0, 0.0), None)}


def test_an_interval_is_the_binomial_one_when_each_question_is_all_or_nothing():
    # Of Binomial(30, 0.4), the 5% and 95% points are 8 and 16.
    low, high = noise.intervals(answers(*["x"] * 12, *[""] * 18), ["x"], method=1)["x"].score
    assert low == 26.7
    assert high in (53.3, 56.7)  # P(X ≤ 16) is 0.952, within the error of 2,000 draws


def test_questions_are_drawn_and_not_answers():
    window = ["x"] * 12 + [""] * 18
    alone, echoed = answers(*window), answers(*window, assistants=ASSISTANTS)
    assert noise.intervals(echoed, ["x"], method=1) == noise.intervals(alone, ["x"], method=1)


def test_intervals_agree_with_a_plain_bootstrap_when_answers_are_missing():
    rng = random.Random(4)
    window = [
        Named(
            f"q{question:02}",
            assistant,
            tuple(b for b, p in zip("wxyz", (0.6, 0.5, 0.3, 0.1), strict=True) if rng.random() < p),
        )
        for question in range(12)
        for assistant in ASSISTANTS
        if assistant == "a" or rng.random() < 0.7
    ]
    scores, ranks = {brand: [] for brand in "wxyz"}, {brand: [] for brand in "wxyz"}
    by_question = [[answer for answer in window if answer.question == f"q{n:02}"] for n in range(12)]
    for picks in np.random.RandomState(1).randint(12, size=(2000, 12)):
        drawn = [answer for pick in picks for answer in by_question[pick]]
        counts = {brand: sum(brand in answer.brands for answer in drawn) for brand in "wxyz"}
        for brand, count in counts.items():
            scores[brand].append(one_decimal(100 * count, len(drawn)))
            ranks[brand].append(1 + sum(other > count for other in counts.values()))
    for brand, found in noise.intervals(window, list("wxyz"), method=1).items():
        assert found.score == (sorted(scores[brand])[100], sorted(scores[brand])[1899])
        assert found.rank == (sorted(ranks[brand])[100], sorted(ranks[brand])[1899])
    assert noise.intervals(window[::-1], list("zyxw")) == noise.intervals(window, list("wxyz"))


def test_the_draws_are_the_ones_that_published_windows_used():
    assert noise.draw_questions(5)[:2].tolist() == [[1, 1, 0, 2, 1], [2, 1, 0, 0, 2]]


def test_a_brand_that_is_not_scored_takes_no_rank():
    assert noise.intervals(answers("ox", "o", "ox", "ox"), ["x"])["x"].rank == (1, 1)


@seeded
@given(st.lists(st.integers(-3, 3), max_size=9))
def test_the_sign_flip_test_equals_trying_every_flip(differences):
    sums = [sum(flipped) for flipped in product(*((difference, -difference) for difference in differences))]
    as_far = sum(abs(total) >= abs(sum(differences)) for total in sums)
    assert noise.sign_flip_p(differences) == Fraction(as_far, len(sums))


def test_the_sign_flip_test_is_exact_far_beyond_brute_force():
    assert noise.sign_flip_p([1] * 100) == Fraction(2, 2**100)


@pytest.mark.parametrize(
    ("thousandths", "found"),
    [
        ((25, 900, 900, 900), "a"),  # on the line counts
        ((26, 900, 900, 900), ""),
        ((40, 45, 900, 900), "ab"),  # the second passes, and carries the first
        ((100, 100, 100, 100), "abcd"),
        ((900, 74, 1, 51), "bcd"),
        ((), ""),
    ],
)
def test_benjamini_hochberg_at_ten_percent(thousandths, found):
    p_values = {name: Fraction(p, 1000) for name, p in zip("abcd", thousandths, strict=False)}
    assert noise.discoveries(p_values) == set(found)


def test_change_has_a_direction_and_only_comparable_brands_get_one():
    before, now = answers(*["dn"] * 8, "u"), answers(*["unw"] * 8, "u")
    assert noise.changes(before, now, list("udn")) == {"u": "up", "d": "down", "n": "noise"}


def test_one_question_that_swings_for_every_assistant_counts_once():
    many = tuple("abcdefghij")
    assert noise.changes(answers("", assistants=many), answers("x", assistants=many), ["x"]) == {"x": "noise"}


def test_an_assistant_that_joins_is_no_gain():
    before = answers(*[""] * 20)
    now = before + answers(*["x"] * 20, assistants=("b",))
    assert noise.changes(before, now, ["x"]) == {"x": "noise"}
    assert noise.changes(before, now[20:], ["x"]) == {}


def test_a_gain_from_10_to_40_is_found_in_a_week_and_unchanged_brands_are_left_alone():
    """A small form of benchmarks/trends.py, whose full results are in docs/measurements.md."""
    rates = simulation.detection(10, 40, per_side=1, trials=40)
    assert rates.flagged <= 0.02
    assert rates.found >= 0.9


@pytest.mark.parametrize("score", [1.5, 3.7, 25, 60])
def test_the_score_interval_keeps_its_coverage(score):
    assert simulation.coverage(score, trials=400) >= 0.87


def test_a_brand_named_always_or_never_still_has_an_interval():
    found = noise.intervals(answers(*["x"] * 30, assistants=ASSISTANTS), ["x", "y"])
    assert found == {"x": noise.Intervals((94.3, 100.0), (1, 1)), "y": noise.Intervals((0.0, 5.7), None)}


def test_with_one_assistant_the_score_interval_is_wilsons():
    assert noise.score_interval([1] * 12 + [0] * 18, [1] * 30) == (26.7, 54.9)


def test_mentions_bunched_on_few_questions_widen_the_interval():
    bunched = noise.score_interval([3] * 6 + [0] * 24, [3] * 30)
    spread = noise.score_interval([1] * 18 + [0] * 12, [3] * 30)
    assert bunched[0] < spread[0] < 20 < spread[1] < bunched[1]
