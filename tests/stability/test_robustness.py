from dataclasses import replace

import pytest

from stability.analysis.instruments import answer_retest
from stability.analysis.records import LABELS, Place
from stability.analysis.report import analyze
from stability.cautions import kind_of
from stability.report_text import every_run, robustness_checks
from tests.stability.waves import answer

TOP, ONE, GENERIC, CAUTIONED = LABELS


def of(*answers):
    return analyze(answers)["assistants"]["a"]


def rate(results, measure="named"):
    return results["repeat"][measure]["rate"]


def test_each_form_of_question_has_its_own_rates():
    steady = [answer("A", day, form="need") for day in (0, 1)]
    changing = [answer(brand, day, question="r", form="switch") for day, brand in enumerate("AB")]
    found = of(*steady, *changing, answer("C", question="no form"))
    assert {form: rate(own) for form, own in found["robustness"]["by_form"].items()} == {
        "need": 1,
        "switch": 0,
    }
    assert robustness_checks(found)[1].title == "Questions about what to switch to"


def test_answers_that_name_no_brand_can_be_left_out():
    found = of(answer("AB"), answer("AB", 1), answer("", 2))
    without = found["robustness"]["without_empty_answers"]
    assert (rate(found), rate(without), without["pairs"]) == (0.5, 1, 1)


def test_the_second_pass_is_swapped_in_only_for_its_own_check():
    relabeled = answer("AB", 1, second_pass=(Place("A", 1, ONE), Place("B", 2, GENERIC)))
    others = [answer("AB", day, assistant="b") for day in (0, 1)]
    found = analyze([answer("AB"), relabeled, *others])["assistants"]
    assert rate(found["a"], "shortlist") == 1
    assert rate(found["a"]["robustness"]["second_pass"], "shortlist") == pytest.approx(2 / 3)
    assert found["b"]["robustness"]["second_pass"] is None


def test_brands_off_the_roster_count_only_between_answers_that_were_searched_for_them():
    roster = frozenset("AB")
    found = of(
        answer("AB", roster=roster, all_brands=tuple("XAB")),
        answer("AB", 1, roster=roster, all_brands=tuple("AYB")),
        answer("AB", 2, roster=roster),
    )
    everyone = found["robustness"]["all_brands"]
    assert (rate(found), everyone["pairs"], everyone["repeat"]["shortlist"]) == (1, 1, None)
    assert [rate(everyone, name) for name in ("named", "position", "first")] == pytest.approx(
        [4 / 6, 2 / 6, 0]
    )
    assert robustness_checks(found)[-1].detail == "1 pair; named, not shortlisted"


def test_resampling_industries_widens_the_interval_when_they_differ():
    answers = [
        answer(brand, day, question=str(number), industry=industry)
        for industry, brands in (("steady", "AA"), ("changing", "BC"))
        for number in range(10)
        for day, brand in enumerate(brands)
    ]
    found = of(*answers)
    by_industry = found["robustness"]["by_industry"]
    assert found["repeat"]["named"]["low"] > 0.25
    assert by_industry["repeat"]["named"] == {"rate": 0.5, "low": 0, "high": 1, "questions": 2}
    assert by_industry["margin"]["verdict"] is None
    assert of(*answers[:20])["robustness"]["by_industry"] is None


def test_four_runs_of_five_is_80_percent():
    core = of(*(answer(brands, day) for day, brands in enumerate(["ABC", "ABC", "ABC", "AB", "AD"])))["core"]
    found = core["shortlist"]
    assert (found["brands_in_most_runs"]["rate"], found["brands_in_one_run"]["rate"]) == (2 / 4, 1 / 4)
    assert every_run(found) == "all 5 runs"


def test_every_run_gives_a_range_when_questions_have_different_numbers_of_runs():
    answers = [answer("A", day, question=str(runs)) for runs in (2, 3) for day in range(runs)]
    assert every_run(of(*answers)["core"]["named"]) == "every run (2 to 3 runs)"


def test_label_shares_count_labeled_answers_and_the_cap_only_where_it_was_recorded():
    cautions = (Place("A", 1, CAUTIONED, caution_kind="price"), Place("B", 2, CAUTIONED))
    labels = of(
        replace(answer("", capped=False), places=cautions),
        answer("AB", 1, labels=[ONE, ""], capped=False),
        answer("ABC", 2, capped=True),
        answer("", 3),
        answer("A", 4, labels=[""], classifier=""),
    )["labels"]
    assert (labels["shortlist_differs"]["rate"], labels["with_caution"]["rate"]) == (2 / 4, 1 / 4)
    assert labels["top_choice_capped"]["rate"] == pytest.approx(1 / 3, abs=1e-6)
    assert labels["cautions"] == {"no reason recorded": 1, "price": 1}


@pytest.mark.parametrize(
    ("reason", "kind"),
    [
        ("it is too expensive for what you get", "price"),
        ("its tins rust", "quality"),
        ("many people trust it less now", "other"),
        ("Recalled in March", "safety or health"),
        ("reviews mention slow shipping", "service or shipping"),
        ("often sold out", "availability"),
        ("too heavy for day hikes", "poor fit"),
        ("mixed reviews", "reputation"),
        ("", ""),
    ],
)
def test_a_caution_is_sorted_by_its_words(reason, kind):
    assert kind_of(reason) == kind


def test_a_retest_compares_whole_shortlists_and_top_choices():
    unchanged, demoted, dropped = [(TOP, TOP)], [(TOP, ONE), (ONE, ONE)], [(TOP, TOP), (ONE, GENERIC)]
    found = answer_retest([unchanged, demoted, demoted, dropped])
    assert found == {"items": 4, "same_shortlist": 0.75, "same_top_choice": 0.5}
