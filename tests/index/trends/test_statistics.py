from dataclasses import replace

import pytest

from index.method import noise, trends, trends_format
from index.method.matching import Alias, BrandRules
from index.method.tally import Named
from index.method.trends import Comparison, WindowAnswers
from index.method.trends_recount import RuleChange, Rules
from tests.index.trends import simulation


def window(*by_question, assistants="a"):
    return WindowAnswers(
        [
            Named(f"q{number:02}", assistant, tuple(brands))
            for assistant in assistants
            for number, brands in enumerate(by_question)
        ]
    )


def named_in(count, brand="x", questions=10, **options):
    return window(*[brand] * count, *[""] * (questions - count), **options)


@pytest.mark.parametrize(
    ("count", "short", "long"),
    [(3, 0, 0), (4, 2, 0), (7, 3, 0), (11, 4, 0), (12, 4, 6), (26, 4, 13), (99, 4, 13)],
)
def test_a_trend_pools_half_the_windows_within_its_limits(count, short, long):
    assert [trends.windows_per_side(name, count) for name in trends.SPANS] == [short, long]


def test_a_trend_pools_the_latest_windows_and_ignores_an_odd_first_one():
    history = [named_in(count) for count in (10, 1, 2, 8, 9)]
    # The variance between questions is smaller than that within them, which is 6 × 1/3 + 2 × 1/4 = 2.5.
    assert trends.trend("trend", history, "x") == {
        "x": {
            "change": "up",
            "windows": 2,
            "before": 15.0,
            "after": 85.0,
            "interval": [44.0, 96.0],
            "course": "lasting",
        }
    }
    assert trends.trend("trend", history[::-1][:4], "x")["x"]["change"] == "down"


@pytest.mark.parametrize(
    ("counts", "course"),
    [
        ((1, 1, 1, 1, 8, 8, 8, 8), trends.LASTING),
        ((1, 2, 3, 4, 5, 6, 7, 8), trends.LASTING),
        ((1, 1, 1, 1, 1, 1, 9, 9), trends.LASTING),
        ((1, 1, 1, 1, 1, 1, 1, 9), trends.ONE_WINDOW),
        ((1, 1, 1, 1, 1, 1, 9, 1), trends.ONE_WINDOW),
        ((1, 1, 9, 1, 1, 1, 1, 1), trends.ONE_WINDOW),  # a month later, the spike looks like a loss
        ((1, 1, 1, 1, 9, 9, 1, 1), trends.FADED),
    ],
)
def test_a_spike_is_told_from_a_lasting_change_in_either_direction(counts, course):
    for each in (counts, [10 - count for count in counts]):
        assert trends.latest([named_in(count) for count in each], 4, "x").course("x") == course


def test_a_window_that_shares_no_question_is_no_evidence_of_when_or_how_long():
    reworded = WindowAnswers([Named("other", "a", ("x",))])
    comparison = Comparison([named_in(1), named_in(1)], [reworded, named_in(9)], "x")
    assert (comparison.clearest_step("x"), comparison.course("x")) == ((1, 3), trends.ONE_WINDOW)
    assert comparison.answers_left_out == 1


def test_an_assistant_or_question_that_joins_partway_is_no_gain():
    without, joined = (
        named_in(0),
        WindowAnswers([*named_in(0).answers, *named_in(10, assistants="b").answers]),
    )
    found = Comparison([without] * 3 + [joined], [joined] * 4, "x").differences()["x"]
    assert (found.change, found.before) == ("noise", found.after)
    more_questions = window(*[""] * 10, *["x"] * 10)
    assert Comparison([without] * 4, [more_questions] * 4, "x").differences()["x"].after == 0


def test_a_swing_on_one_question_is_not_a_trend():
    before, after = (named_in(count, questions=30, assistants="abc") for count in (0, 1))
    assert Comparison([before] * 13, [after] * 13, "x").differences()["x"].change == "noise"


@pytest.mark.parametrize(("questions", "change"), [(4, "noise"), (5, "up")])
def test_a_trend_needs_five_questions(questions, change):
    before, after = (named_in(count, questions=questions) for count in (0, questions))
    comparison = Comparison([before] * 4, [after] * 4, "x")
    assert comparison.differences()["x"].change == change
    assert (comparison.detectable_gain() is None) == (change == "noise")


def test_brands_that_nobody_named_do_not_raise_the_bar():
    before, after, brands = named_in(0), named_in(6), list("xabcdefgh")
    assert noise.changes(before.answers, after.answers, brands)["x"] == "noise"  # method 1
    found = Comparison([before], [after], brands).differences()
    assert (found["x"].change, found["a"].change) == ("up", "noise")
    assert found["a"].interval[0] < 0 < found["a"].interval[1]


def test_periods_with_nothing_in_common_are_not_compared():
    comparison = Comparison([named_in(1)], [named_in(9, assistants="b")], "x")
    assert (comparison.differences(), comparison.detectable_gain()) == ({}, None)


def test_an_uncountable_brand_is_left_out_only_if_those_answers_are_compared():
    purged = replace(named_in(1, assistants="ab"), unknown={"b": ["x"]})
    assert Comparison([purged], [named_in(1, assistants="ab")], "xy").brands == ["y"]
    assert Comparison([purged], [named_in(1)], "xy").brands == ["x", "y"]


def test_contributions_add_up_to_the_change():
    after = WindowAnswers([*named_in(4).answers, *named_in(1, assistants="b").answers])
    comparison = Comparison([named_in(0, assistants="ab")] * 2, [after] * 2, "x")
    assert comparison.differences()["x"].points == 25
    assert comparison.by_assistant("x") == {"a": 20, "b": 5}
    assert list(comparison.by_question("x").values()) == [10, 5, 5, 5, 0, 0, 0, 0, 0, 0]


@pytest.mark.parametrize("shock", [0, 0.3])
def test_a_lasting_gain_from_10_to_20_is_found_and_unchanged_brands_are_left_alone(shock):
    """A small form of benchmarks/trends.py, whose full results are in docs/measurements.md."""
    rates = simulation.detection(10, 20, per_side=4, trials=50, shock=shock)
    assert rates.found >= 0.75
    assert rates.flagged <= 0.02


def test_packing_keeps_everything_but_the_order_of_brands():
    counted = WindowAnswers(
        [*window("xy", "", "y").answers, *window("x", assistants="b").answers], {"b": ["z"]}
    )
    questions = [*trends_format.questions_of([counted]), "never asked"]
    assert trends_format.unpack(trends_format.pack(counted, questions), questions) == counted


def rules(version=2, **names):
    return Rules(version, {slug: BrandRules(slug, tuple(map(Alias, own))) for slug, own in names.items()})


@pytest.mark.parametrize(
    ("alias", "text"),
    [
        ("Café Solvéra", "Try CAFE SOLVERA."),
        ("Cafe Solvera", "Try Caf&eacute; Solv\u00adéra."),
        ("Wren & Alder", "[Wren](https://a.example/) and **Alder**"),
        ("Oakwell", "**Oak**well"),
        ("Harrik's", "Try Harrik’s, or Harriks."),
        ("Fern Works", "Try FernWorks."),
    ],
)
def test_a_new_alias_is_found_however_the_text_spells_it(alias, text):
    change = RuleChange(rules(x=["Quietcup"]), rules(x=["Quietcup", alias]))
    assert change.recount([(Named("q", "a", ()), text)]).answers[0].brands == ("x",)


def test_only_answers_that_could_hold_a_changed_name_are_matched_again():
    published = Named("q", "a", ("x",))  # matching this text again would find nothing
    assert RuleChange(rules(x=["Fernly"]), rules(x=["Fernly"], y=["Oakwell"])).recount(
        [(published, "Tea.")]
    ) == WindowAnswers([published])
    assert RuleChange(rules(1, x=["Fernly"]), rules(x=["Fernly"])).recount(
        [(published, "Tea.")]
    ) == WindowAnswers([Named("q", "a", ())])


def test_without_text_a_brand_is_unknown_if_its_rules_changed_or_a_new_name_contains_its_own():
    old = rules(x=["Fernly"], y=["Oakwell"], z=["Mossgrove"])
    new = rules(x=["Fernly"], y=["Oakwell", "Oakie"], z=["Mossgrove"], w=["Fernly Farms"])
    purged = [(Named("q", "a", ("z",)), "")]
    assert RuleChange(old, new).recount(purged) == WindowAnswers([purged[0][0]], {"a": ["w", "x", "y"]})
    assert RuleChange(old, old).recount(purged).unknown == {}
