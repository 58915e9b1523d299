from decimal import ROUND_HALF_UP, Decimal

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from index.method.tally import Named, best_rank, one_decimal, tally

SLUGS = list("abcdef")
NAMES = {slug: slug.upper() for slug in SLUGS}
seeded = settings(derandomize=True, database=None, deadline=None, max_examples=150)
answers = st.lists(
    st.builds(
        Named,
        st.sampled_from("qrs"),
        st.just("chatgpt"),
        st.lists(st.sampled_from(SLUGS), unique=True).map(tuple),
    ),
    max_size=25,
)


def named(*lists):
    return [Named(f"q{number}", "chatgpt", tuple(brands)) for number, brands in enumerate(lists)]


@pytest.mark.parametrize(
    ("mentions", "of", "score"), [(40, 90, 44.4), (9, 90, 10.0), (1, 16, 6.3), (24, 60, 40.0)]
)
def test_the_score_is_the_share_of_answers_rounded_half_up(mentions, of, score):
    assert tally(named(*["a"] * mentions, *[""] * (of - mentions)), NAMES, SLUGS)["a"].score == score


def test_ties_share_a_rank_and_are_listed_by_average_position_then_name():
    figures = tally(named("acb", "acb", "ae", "ad"), NAMES, SLUGS)
    assert [(slug, each.rank) for slug, each in figures.items()] == [
        ("a", 1), ("c", 2), ("b", 2), ("d", 4), ("e", 4), ("f", None),
    ]  # fmt: skip
    assert figures["f"].score == 0.0


def test_a_brand_that_is_not_scored_takes_a_place_but_no_rank():
    figures = tally(named("ab", "ab", "a"), NAMES, ["b"])
    assert (figures["a"].mentions, figures["a"].score, figures["a"].rank) == (3, None, None)
    assert (figures["b"].rank, figures["b"].average_position) == (1, 2.0)


def test_no_answers_give_no_score_rather_than_zero():
    assert tally([], NAMES, SLUGS)["a"].score is None


def test_a_merged_brand_moves_from_the_better_rank():
    assert best_rank({"a": 7, "b": 3, "c": None}, "abcd") == 3
    assert best_rank({"c": None}, "cd") is None


@seeded
@given(st.integers(0, 10**6), st.integers(1, 2000))
def test_rounding_agrees_with_decimal_arithmetic(numerator, denominator):
    exact = (Decimal(numerator) / denominator).quantize(Decimal("0.1"), ROUND_HALF_UP)
    assert one_decimal(numerator, denominator) == float(exact)


@seeded
@given(answers, st.sets(st.sampled_from(SLUGS)))
def test_a_rank_counts_the_scored_brands_with_more_mentions(given_answers, scored):
    counts = {slug: sum(slug in answer.brands for answer in given_answers) for slug in SLUGS}
    for slug, each in tally(given_answers, NAMES, scored).items():
        ahead = sum(counts[other] > counts[slug] for other in scored)
        assert each.mentions == counts[slug]
        assert each.rank == (ahead + 1 if slug in scored and counts[slug] else None)
        assert each.questions_hit == len(
            {answer.question for answer in given_answers if slug in answer.brands}
        )


@seeded
@given(answers, st.randoms(use_true_random=False))
def test_the_order_of_answers_and_of_the_roster_changes_nothing(given_answers, dice):
    shuffled = dice.sample(given_answers, len(given_answers))
    names = dict(dice.sample(sorted(NAMES.items()), len(NAMES)))
    assert list(tally(shuffled, names, SLUGS).items()) == list(tally(given_answers, NAMES, SLUGS).items())
