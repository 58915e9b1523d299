from dataclasses import replace

import numpy as np
import pytest

from stability.analysis.bootstrap import Estimate
from stability.analysis.halves import compare_halves
from stability.analysis.records import Margins
from stability.analysis.report import analyze
from stability.analysis.verdicts import Above, NoDrift, holm
from stability.report_text import drift_sentence, verdict
from tests.stability.waves import WEEKLY, answer, drift_and_halves, halves_that_differ, simulated


def spread(low, high):
    """Draws spread evenly from `low` to `high`."""
    return Estimate((low + high) / 2, np.linspace(low, high, 2000), 30)


def of(answers, **options):
    return analyze(answers, **options)["assistants"]["a"]


@pytest.mark.parametrize(
    ("expected", "design"),
    [
        ("no drift", {}),
        ("negligible", {"drift": 0.25, "questions": 200}),
        ("real change", {"drift": 0.8}),
        ("inconclusive", {"days": (0, 1, 28), "noise": 0.9, "questions": 10}),
    ],
)
def test_simulated_waves_reach_each_verdict(expected, design):
    drift = of(simulated(1, **design))["drift"]
    assert (drift["verdict"], drift["near_days"], drift["measure"]) == (expected, 2, "shortlist")
    assert drift["difference"] == pytest.approx(drift["far"]["rate"] - drift["near"]["rate"], abs=1e-5)


@pytest.mark.parametrize("trials", [10, pytest.param(300, marks=pytest.mark.slow)])
def test_without_drift_the_halves_seldom_disagree_and_the_evidence_is_seldom_strong(trials):
    results = [drift_and_halves(simulated(seed, days=WEEKLY))[0] for seed in range(trials)]
    for figure in ("drift", "margin"):
        assert [halves[figure]["verdict"] for _, halves in results].count("disagree") <= 0.10 * trials
    strong = [drift for drift, _ in results if drift["verdict"] == "real change" and not drift["weak"]]
    assert len(strong) <= 0.05 * trials


@pytest.mark.parametrize(("changed", "weak"), [(3, True), (12, False)])
def test_a_real_change_that_a_stricter_interval_does_not_show_is_weak(changed, weak):
    answers = [
        answer("B" if day == 27 and number < changed else "A", day, question=str(number))
        for number in range(20)
        for day in (0, 1, 27)
    ]
    drift = of(answers)["drift"]
    assert (drift["verdict"], drift["level"], drift["weak"]) == ("real change", 0.9, weak)
    assert (drift["high"] < 0, drift["strict"]["level"] >= 0.98, drift["strict"]["high"] >= 0) == (
        True,
        True,
        weak,
    )
    assert ("weak" in verdict(drift), "The evidence is weak" in drift_sentence(drift)) == (weak, weak)


def test_a_change_toward_more_alike_is_put_in_doubt():
    answers = [
        answer(brands, day, question=str(n))
        for n in range(10)
        for brands, day in (("A", 0), ("B", 1), ("A", 27))
    ]
    drift = of(answers)["drift"]
    assert (drift["verdict"], drift["difference"]) == ("real change", 1)
    assert drift_sentence(drift).endswith("so this may be chance.")


def test_weekly_windows_are_near_at_seven_days():
    found = of(simulated(0, days=WEEKLY))
    assert found["drift"]["near_days"] == 7
    assert [(point["from"], point["pairs"]) for point in found["curve"]["points"]] == [
        (7, 150),
        (14, 120),
        (21, 90),
        (27, 90),
    ]


def test_there_is_no_drift_test_without_far_pairs_and_no_verdict_without_near_ones():
    assert of(simulated(0, days=(0, 1, 26)))["drift"] is None
    assert of(simulated(0, days=(0, 30)))["drift"]["verdict"] is None


def test_under_ten_questions_there_is_a_difference_but_no_verdict():
    found = of(simulated(0, drift=2, questions=9))
    assert found["drift"]["difference"] < -0.1
    assert (found["drift"]["verdict"], found["margin"]["verdict"], found["halves"]["drift"]["agree"]) == (
        None,
    ) * 3


def test_without_labels_drift_is_that_of_the_names():
    found = of([replace(each, classifier="") for each in simulated(0, drift=0.8)])
    assert (found["drift"]["measure"], found["drift"]["verdict"], found["margin"]) == (
        "named",
        "real change",
        None,
    )


def test_a_question_that_was_dropped_does_not_look_like_drift():
    steady = [answer("AB", day) for day in (0, 1, 30)]
    dropped = [answer("A", 0, question="r"), answer("B", 1, question="r")]
    assert of(steady + dropped)["drift"]["difference"] == 0


def test_the_margin_is_the_plans():
    answers = simulated(0, days=(0, 1, 2))
    assert of(answers)["margin"]["verdict"] == "supported"
    assert of(answers, margins=Margins(margin=0.6))["margin"]["verdict"] == "not supported"
    assert of(answers)["secondary"]["shortlist_minus_named"]["verdict"] == "supported"


def test_holm_gives_the_smallest_p_the_widest_interval():
    results = holm(
        Above(0.1), {"c": spread(0.06, 1.06), "a": spread(0.2, 1.2), "b": spread(0.08, 1.08), "d": None}
    )
    assert results.pop("d") is None
    assert {name: (result["level"], result["p"], result["verdict"]) for name, result in results.items()} == {
        "a": (0.966667, 0, "supported"),
        "b": (0.95, 0.02, "supported"),
        "c": (0.9, 0.04, "supported"),
    }


def test_a_failed_step_stops_later_claims():
    results = holm(Above(0.1), {"first": spread(0.07, 1.07), "second": spread(0.06, 1.06)})
    assert results["second"]["low"] > 0.1
    assert [(result["verdict"], result["stopped"]) for result in results.values()] == [
        ("not supported", False),
        ("not supported", True),
    ]


def test_a_failed_step_never_makes_a_negligible_change_real():
    results = holm(NoDrift(0.05), {"a": spread(-0.053, 0.053), "b": spread(-0.0515, -0.01)})
    assert [result["verdict"] for result in results.values()] == ["inconclusive"] * 2


def test_a_failed_drift_step_stops_no_drift_but_not_a_plain_change():
    estimates = {"a": spread(-0.052, 0.052), "b": spread(-0.0522, 0.0522), "c": spread(-0.0524, 0.0524)}
    results = holm(NoDrift(0.05), estimates | {"d": spread(-0.3, -0.2)})
    assert results["c"]["low"] > -0.05
    assert [result["verdict"] for result in results.values()] == ["inconclusive"] * 3 + ["real change"]
    assert results["a"]["p"] == pytest.approx(0.002 / 0.104, abs=0.001)


def test_the_halves_are_split_within_each_form():
    # One form keeps its order and the other reverses it, so only an even split gives equal halves.
    answers = [
        answer("AB" if form == "need" or not day else "BA", day, question=f"{form}{n}", form=form)
        for form in ("need", "brand")
        for n in range(20)
        for day in (0, 1)
    ]
    halves = of(answers)["halves"]["margin"]
    assert (halves["first"], halves["second"], halves["within"]) == (0.5, 0.5, 0.1)


@pytest.mark.parametrize(
    ("low", "high", "expected", "agree"),
    [
        (-0.04, 0.04, "agree", True),
        (0.01, 0.04, "agree", True),
        (-0.08, 0.08, "inconclusive", None),  # equal estimates prove nothing
        (0.02, 0.14, "inconclusive", None),  # and neither does a gap of 0.08
        (0.06, 0.14, "disagree", False),
        (-0.14, -0.06, "disagree", False),
    ],
)
def test_the_halves_are_judged_by_the_interval_of_their_difference(low, high, expected, agree):
    halves = compare_halves(spread(low, high), spread(0, 0), 0.05)
    assert (halves["verdict"], halves["agree"]) == (expected, agree)
    assert (halves["low"], halves["high"]) == pytest.approx((low, high), abs=0.01)


def test_halves_that_really_differ_disagree():
    ((_, halves),) = drift_and_halves(halves_that_differ(0, drift=1))
    assert halves["drift"]["verdict"] == "disagree"


def test_with_enough_questions_and_no_drift_the_halves_agree():
    ((_, halves),) = drift_and_halves(simulated(0, questions=120, days=(0, 1, 2, 29, 30), noise=0.2))
    assert (halves["drift"]["verdict"], halves["margin"]["verdict"]) == ("agree", "agree")
