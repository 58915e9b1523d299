from dataclasses import replace

import numpy as np
import pytest

from stability.analysis.bootstrap import Estimate
from stability.analysis.records import Margins
from stability.analysis.report import analyze
from stability.analysis.verdicts import Above, NoDrift, alone, holm
from stability.report_text import drift_sentence
from tests.stability.waves import WEEKLY, answer, drift_verdicts, simulated


def spread(low, high):
    """Draws spread evenly from `low` to `high`."""
    return Estimate((low + high) / 2, np.linspace(low, high, 2000), 30)


def of(answers, **options):
    return analyze(answers, **options)["assistants"]["a"]


@pytest.mark.parametrize(
    ("verdict", "design"),
    [
        ("no drift", {}),
        ("negligible", {"drift": 0.25, "questions": 200}),
        ("real change", {"drift": 0.8}),
        ("inconclusive", {"days": (0, 1, 28), "noise": 0.9, "questions": 10}),
    ],
)
def test_simulated_waves_reach_each_verdict(verdict, design):
    drift = of(simulated(1, **design))["drift"]
    assert (drift["verdict"], drift["near_days"], drift["measure"]) == (verdict, 2, "shortlist")
    assert drift["difference"] == pytest.approx(drift["far"]["rate"] - drift["near"]["rate"], abs=1e-5)


def test_no_drift_is_seldom_called_a_real_change():
    verdicts = [
        each for seed in range(40) for each in drift_verdicts(simulated(seed, days=WEEKLY, assistants="abc"))
    ]
    assert verdicts.count("real change") <= 0.05 * len(verdicts)


def test_a_change_that_only_the_narrow_interval_shows_is_inconclusive():
    test = alone(NoDrift(0.05), spread(-0.097, 0.003))
    assert (test["verdict"], test["level"]) == ("inconclusive", pytest.approx(0.988, abs=0.001))
    assert test["low"] < 0 < test["high"]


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
    assert {name: (each["level"], each["p"], each["verdict"]) for name, each in results.items()} == {
        "a": (0.966667, 0, "supported"),
        "b": (0.95, 0.02, "supported"),
        "c": (0.9, 0.04, "supported"),
    }


def test_a_failed_step_stops_later_claims():
    results = holm(Above(0.1), {"first": spread(0.07, 1.07), "second": spread(0.06, 1.06)})
    assert results["second"]["low"] > 0.1
    assert [(each["verdict"], each["stopped"]) for each in results.values()] == [
        ("not supported", False),
        ("not supported", True),
    ]


def test_a_failed_step_never_makes_a_negligible_change_real():
    results = holm(NoDrift(0.05), {"a": spread(-0.053, 0.053), "b": spread(-0.0515, -0.01)})
    assert [each["verdict"] for each in results.values()] == ["inconclusive"] * 2


def test_a_failed_drift_step_stops_no_drift_but_not_a_plain_change():
    estimates = {"a": spread(-0.052, 0.052), "b": spread(-0.0522, 0.0522), "c": spread(-0.0524, 0.0524)}
    results = holm(NoDrift(0.05), estimates | {"d": spread(-0.3, -0.2)})
    assert results["c"]["low"] > -0.05
    assert [each["verdict"] for each in results.values()] == ["inconclusive"] * 3 + ["real change"]
    assert results["a"]["p"] == pytest.approx(0.002 / 0.104, abs=0.001)


def test_the_halves_are_split_within_each_form():
    # One form keeps its order and the other reverses it, so only an even split gives equal halves.
    answers = [
        answer("AB" if form == "need" or not day else "BA", day, question=f"{form}{n}", form=form)
        for form in ("need", "brand")
        for n in range(20)
        for day in (0, 1)
    ]
    assert of(answers)["halves"]["margin"] == {"first": 0.5, "second": 0.5, "within": 0.1, "agree": True}
