import random
from fractions import Fraction
from itertools import product

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from index.method import noise
from index.method.tally import Named, one_decimal

seeded = settings(derandomize=True, database=None, deadline=None, max_examples=150)
BRANDS = [f"brand-{number}" for number in range(25)]
ASSISTANTS = ("a", "b", "c")


def answers(*by_question, assistants=("a",)):
    return [
        Named(f"q{number:02}", assistant, tuple(brands))
        for number, brands in enumerate(by_question)
        for assistant in assistants
    ]


def test_a_brand_named_always_or_never_has_no_spread():
    found = noise.intervals(answers(*["x"] * 10), ["x", "y"])
    assert found == {"x": noise.Intervals((100.0, 100.0), (1, 1)), "y": noise.Intervals((0.0, 0.0), None)}


def test_an_interval_is_the_binomial_one_when_each_question_is_all_or_nothing():
    # Of Binomial(30, 0.4), the 5% and 95% points are 8 and 16.
    low, high = noise.intervals(answers(*["x"] * 12, *[""] * 18), ["x"])["x"].score
    assert low == 26.7
    assert high in (53.3, 56.7)  # P(X ≤ 16) is 0.952, within the error of 2,000 draws


def test_questions_are_drawn_and_not_answers():
    window = ["x"] * 12 + [""] * 18
    alone, echoed = answers(*window), answers(*window, assistants=ASSISTANTS)
    assert noise.intervals(echoed, ["x"]) == noise.intervals(alone, ["x"])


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
    for picks in np.random.RandomState(1).randint(12, size=(2000, 12)):
        drawn = [answer for pick in picks for answer in window if answer.question == f"q{pick:02}"]
        counts = {brand: sum(brand in answer.brands for answer in drawn) for brand in "wxyz"}
        for brand, count in counts.items():
            scores[brand].append(one_decimal(100 * count, len(drawn)))
            ranks[brand].append(1 + sum(other > count for other in counts.values()))
    for brand, found in noise.intervals(window, list("wxyz")).items():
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
    sums = [sum(flipped) for flipped in product(*((each, -each) for each in differences))]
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


def chances(leanings, scores):
    """Each brand's chance in each ask: its leanings, shifted on the logit scale until it averages its score."""
    low, high = np.full(len(scores), -20.0), np.full(len(scores), 20.0)
    for _ in range(30):
        shift = (low + high) / 2
        found = 1 / (1 + np.exp(-leanings - shift))
        over = found.mean(axis=(0, 1)) > scores
        low, high = np.where(over, low, shift), np.where(over, shift, high)
    return found


def asked(rng, chance):
    named = rng.random_sample(chance.shape) < chance
    return [
        Named(
            f"q{question}",
            assistant,
            tuple(BRANDS[brand] for brand in np.flatnonzero(named[question, column])),
        )
        for question in range(30)
        for column, assistant in enumerate(ASSISTANTS)
    ]


def simulate(start, end, trials=400):
    """The share of unchanged brands flagged, and of trials in which the first brand is called up."""
    rng = np.random.RandomState(2026)
    scores = np.array([start, *np.geomspace(0.6, 0.02, 24)])
    flagged = found = 0
    for _ in range(trials):
        # A brand suits some questions far better than others, and each assistant has its favorites.
        leanings = (
            rng.normal(0, 1.5, (30, 1, 25)) + rng.normal(0, 0.5, (1, 3, 25)) + rng.normal(0, 0.5, (30, 3, 25))
        )
        before = asked(rng, chances(leanings, scores))
        now = asked(rng, chances(leanings, np.array([end, *scores[1:]])))
        changes = noise.changes(before, now, BRANDS)
        found += changes[BRANDS[0]] == "up"
        flagged += sum(changes[brand] != "noise" for brand in BRANDS[1:])
    return flagged / (24 * trials), found / trials


def test_a_gain_from_10_to_40_is_found_and_unchanged_brands_are_left_alone():
    flagged, found = simulate(0.1, 0.4)
    assert flagged <= 0.02
    assert found >= 0.9


def test_when_nothing_changes_almost_nothing_is_flagged():
    flagged, _ = simulate(0.1, 0.1)
    assert flagged <= 0.005


if __name__ == "__main__":  # the figures of docs/noise.md
    for start, end in ((10, 10), (10, 40), (30, 60), (10, 30), (10, 20)):
        flagged, found = simulate(start / 100, end / 100, trials=2000)
        print(f"{start} to {end}: called up {found:.1%}; unchanged brands flagged {flagged:.2%}")
