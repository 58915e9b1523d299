import csv
import json
import random
from dataclasses import replace
from itertools import combinations

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from index.errors import UserError
from index.method.noise import TAIL, draw_questions
from stability.analysis.instruments import retest
from stability.analysis.records import LABELS, SHORTLIST, Place
from stability.analysis.report import analyze
from stability.table import read_stability_table
from tests.data import shared
from tests.stability.waves import answer, simulated, write_made_up_table

TOP, ONE, GENERIC, CAUTIONED = LABELS


def of(*answers):
    return analyze(answers)["assistants"]["a"]


def rates(*answers):
    return {name: found and found["rate"] for name, found in of(*answers)["repeat"].items()}


@pytest.fixture(scope="module")
def study():
    return analyze(read_stability_table(shared("stability/mentions.csv")).answers)


def test_the_published_rates_are_reproduced(study):
    published = list(csv.DictReader(shared("stability/published.csv").read_text().splitlines()))
    assert len(published) == 15
    for row in published:
        found = study["assistants"][row["assistant"]]["repeat"][row["measure"]]
        assert f"{found['rate']:.2f}" == row["rate"]
        assert (found["low"], found["high"]) == pytest.approx(
            (float(row["low"]), float(row["high"])), abs=0.02
        )


def test_the_published_agreement_and_core_are_reproduced(study):
    assert {
        " ".join(pair["assistants"]): round(pair["shortlist"]["rate"], 2) for pair in study["agreement"]
    } == {
        "chatgpt claude": 0.63,
        "chatgpt gemini": 0.63,
        "claude gemini": 0.55,
    }
    assert {
        slug: (
            round(assistant["core"]["shortlist"]["every_run"]["rate"], 2),
            assistant["drift"],
            assistant["margin"]["verdict"],
        )
        for slug, assistant in study["assistants"].items()
    } == {
        "chatgpt": (0.60, None, "supported"),
        "claude": (0.56, None, "supported"),
        "gemini": (0.32, None, "supported"),
    }


def label_figures(assistant):
    labels = assistant["labels"]
    rates = (
        assistant["core"]["shortlist"]["brands_in_most_runs"],
        labels["shortlist_differs"],
        labels["with_caution"],
    )
    return tuple(round(100 * rate["rate"]) for rate in rates)


def test_the_published_shares_of_brands_and_answers_are_reproduced(study):
    assert {slug: label_figures(assistant) for slug, assistant in study["assistants"].items()} == {
        "chatgpt": (50, 45, 11),
        "claude": (43, 68, 28),
        "gemini": (25, 33, 7),
    }
    # Its labels were stored with the cap applied, so the table cannot say how often that happened.
    assert study["assistants"]["chatgpt"]["labels"]["top_choice_capped"] is None


def test_a_made_up_table_gives_the_figures_worked_out_on_paper(tmp_path):
    report = analyze(read_stability_table(write_made_up_table(tmp_path)).answers)
    found = report["assistants"]["chatgpt"]
    assert {name: rate["rate"] for name, rate in found["repeat"].items() if rate} == pytest.approx(
        {"named": 14 / 19, "shortlist": 12 / 15, "top_choice": 2 / 6, "first": 2 / 7, "position": 6 / 19},
        abs=1e-6,
    )
    assert found["core"]["shortlist"]["every_run"]["rate"] == 6 / 8
    assert label_figures(found) == (50, 40, 20)
    assert report["agreement"][0]["shortlist"]["rate"] == pytest.approx(2 / 3)


def test_three_shared_of_five_and_four_is_six_ninths():
    assert rates(answer("ABCDE"), answer("ABCF", 1))["named"] == pytest.approx(6 / 9)


def test_pairs_are_pooled_and_naming_nobody_is_an_empty_list():
    assert rates(answer("AB"), answer("AB", 1), answer("", 2))["named"] == 4 / 8


def test_answers_that_all_name_nobody_have_no_rate():
    assert set(rates(answer(""), answer("", 1)).values()) == {None}


def test_three_top_choices_are_none():
    found = rates(answer("ABC", labels=[TOP] * 3), answer("ABC", 1, labels=[TOP, TOP, ONE]))
    assert (found["top_choice"], found["shortlist"]) == (0, 1)


def test_a_mention_without_a_label_is_named_but_not_shortlisted():
    found = rates(answer("AB", labels=[ONE, ""]), answer("AB", 1))
    assert (found["named"], found["shortlist"]) == (1, pytest.approx(2 / 3))


@pytest.mark.parametrize("classifier", ["", "another"])
def test_labels_are_compared_only_within_one_classifier(classifier):
    found = of(answer("AB"), answer("AB", 1), answer("BC", 2, classifier=classifier))
    assert (found["repeat"]["shortlist"]["rate"], found["margin"]["difference"]) == (1, 0)
    assert found["repeat"]["named"]["rate"] == pytest.approx(8 / 12)


def test_use_case_and_phrase_go_with_the_brand():
    one = replace(
        answer(""), places=(Place("A", 1, ONE, "travel", "trips"), Place("B", 2, ONE, "value", "cheap"))
    )
    two = replace(answer("", 1), places=(Place("A", 1, ONE, "travel", "flights"), Place("B", 2, ONE)))
    found = rates(one, two)
    assert (found["use_case"], found["phrase"]) == (pytest.approx(2 / 3), 0)
    assert rates(one, replace(two, use_cases_known=False))["use_case"] is None


def test_a_growing_roster_is_not_drift():
    found = of(answer("AB", roster=frozenset("AB")), answer("NAB", 7, roster=frozenset("ABN")))
    assert [found["repeat"][name]["rate"] for name in ("named", "first", "position")] == [1, 1, 1]
    assert found["core"]["named"]["every_run"]["rate"] == 1


def test_a_top_choice_stays_shortlisted():
    found = of(answer("AB", labels=[TOP, GENERIC]), answer("AB", 1, labels=[ONE, TOP]))
    assert found["top_choice_stays"]["rate"] == 1 / 2


def test_the_core_is_a_share_of_places():
    core = of(answer("ABC"), answer("AB", 1), answer("AD", 2), answer("Z", question="once"))["core"][
        "shortlist"
    ]
    assert (core["every_run"]["rate"], core["one_run"]["rate"]) == pytest.approx((3 / 7, 2 / 7), abs=1e-6)
    assert core["brands"] == [{"brand": "A", "questions": 1}]


def test_assistants_are_compared_on_one_question_and_day():
    others = [
        answer("AC", assistant="b"),
        answer("AB", 1, assistant="b"),
        answer("AB", question="r", assistant="b"),
    ]
    (pair,) = analyze([answer("AB"), *others])["agreement"]
    assert (pair["pairs"], pair["named"]["rate"]) == (1, 0.5)


def test_the_baseline_and_its_interval_are_those_of_listing_every_pair():
    answers = simulated(3, questions=6, days=(0, 0, 1))
    answers += [answer("AB", question="elsewhere", industry="z")]
    column = {question: n for n, question in enumerate([f"q{n:03}" for n in range(6)])}
    pairs = [
        (column[a.question], column[b.question], {p.brand for p in a.places}, {p.brand for p in b.places})
        for a, b in combinations(answers[:-1], 2)
        if a.question != b.question and a.date == b.date
    ]

    def rate(times):
        below = sum(times[q] * times[r] * (len(a) + len(b)) for q, r, a, b in pairs)
        return sum(times[q] * times[r] * 2 * len(a & b) for q, r, a, b in pairs) / below if below else None

    draws = sorted(each for each in map(rate, draw_questions(7).tolist()) if each is not None)
    cut = len(draws) * TAIL // 2000
    found = of(*answers)["baseline"]["named"]
    expected = (rate([1] * 7), draws[cut], draws[-cut - 1])
    assert (found["rate"], found["low"], found["high"]) == pytest.approx(expected, abs=1e-6)


def test_overlap_between_industries_is_a_control():
    apart = analyze([answer("AB", industry="x")], elsewhere=[answer("CD", 3, industry="y")])
    mixed = analyze([answer("AB", industry="x"), answer("BC", industry="y")])
    assert apart["industry_overlap"] == {"rate": 0, "passes": True}
    assert mixed["industry_overlap"] == {"rate": 0.5, "passes": False}
    assert analyze([answer("AB")])["industry_overlap"] is None


def test_each_reported_model_has_its_own_rates():
    answers = [
        answer(brands, day, model=m) for day, (brands, m) in enumerate(zip("AABC", "xxyy", strict=True))
    ]
    assert {model: own["repeat"]["named"]["rate"] for model, own in of(*answers)["by_model"].items()} == {
        "x": 1,
        "y": 0,
    }


def test_one_question_has_no_interval():
    assert of(answer("AB"), answer("AC", 1))["repeat"]["named"] == {
        "rate": 0.5,
        "low": None,
        "high": None,
        "questions": 1,
    }


def test_the_order_of_the_answers_changes_nothing():
    answers = simulated(1, questions=12, assistants="ab")
    assert analyze(answers) == analyze(random.Random(0).sample(answers, len(answers)))


def test_too_many_pairs_are_refused_before_they_are_made():
    with pytest.raises(UserError, match="2,001,000 pairs"):
        analyze([answer("A")] * 2001)


def plainly(answers, measure):
    def items(own, other):
        places = [place for place in own.places if place.brand in other.roster]
        few = [place.label for place in own.places].count(TOP) <= 2
        return {
            "named": {place.brand for place in places},
            "shortlist": {place.brand for place in places if place.label in SHORTLIST},
            "top_choice": {place.brand for place in places if place.label == TOP and few},
            "first": {place.brand for place in places[:1]},
            "position": set(enumerate(place.brand for place in places)),
        }[measure]

    pairs = [(items(a, b), items(b, a)) for a, b in combinations(answers, 2) if a.question == b.question]
    below = sum(len(a) + len(b) for a, b in pairs)
    return pytest.approx(sum(2 * len(a & b) for a, b in pairs) / below, abs=1e-6) if below else None


@st.composite
def any_answer(draw):
    brands = draw(st.lists(st.sampled_from("ABCDEF"), unique=True))
    return answer(
        brands,
        draw(st.sampled_from([0, 1, 7, 30])),
        question=draw(st.sampled_from("qr")),
        labels=[draw(st.sampled_from([TOP, *LABELS, ""])) for _ in brands],
        roster=frozenset(brands) | draw(st.frozensets(st.sampled_from("ABCDEF"))),
    )


@settings(derandomize=True, database=None, deadline=None, max_examples=20)
@given(st.lists(any_answer(), min_size=1, max_size=7))
def test_any_answers_give_the_rates_of_plain_set_arithmetic(answers):
    report = json.loads(json.dumps(analyze(answers), allow_nan=False))
    for measure in ("named", "shortlist", "top_choice", "first", "position"):
        found = report["assistants"]["a"]["repeat"][measure]
        assert (found and found["rate"]) == plainly(answers, measure)


def test_kappa_allows_for_chance():
    pairs = [("y", "y")] * 20 + [("y", "n")] * 5 + [("n", "y")] * 10 + [("n", "n")] * 15
    assert retest(pairs) == {"items": 50, "agreement": 0.7, "kappa": 0.4, "passes": False}
    assert retest([("y", "y")]) == {"items": 1, "agreement": 1, "kappa": None, "passes": True}
