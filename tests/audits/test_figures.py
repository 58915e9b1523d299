import random

import pytest

from audits import findings_text
from audits.exports import audit_data
from audits.rates import rate_of
from tests.audits.building import PARLO, RIVAL, add_run, full_audit, made_audit


def test_an_interval_is_wilsons_when_each_request_has_one_run():
    rate = rate_of((request, request < 5) for request in range(20))
    assert (rate.rate, rate.low, rate.high, rate.small) == (0.25, 0.1274, 0.4322, False)


def test_more_runs_of_the_same_requests_do_not_narrow_it_and_none_of_n_is_not_certainty():
    one, five = (rate_of((request, False) for request in range(9) for _ in range(runs)) for runs in (1, 5))
    assert (one.low, one.high) == (five.low, five.high) == (0, 0.2311)
    assert (five.runs, five.small) == (45, True)
    assert rate_of([]).rate is None


@pytest.mark.parametrize("truth", [0.05, 0.3, 0.5])
def test_intervals_cover_the_truth_even_if_agents_always_agree(truth):
    dice, covered = random.Random(1), 0
    for _ in range(1000):
        hits = [dice.random() < truth for _ in range(15)]
        rate = rate_of((request, hit) for request, hit in enumerate(hits) for _ in range(5))
        covered += rate.low <= truth <= rate.high
    assert covered >= 850


def test_head_to_heads_and_failed_runs_never_reach_the_rates(db):
    audit = made_audit()
    add_run(audit, 1, PARLO)
    add_run(audit, 2, RIVAL, considered=[RIVAL, PARLO])
    add_run(audit, 3, RIVAL, mode="shortlist")
    add_run(audit, 4, mode="planning", came_up=True, mentioned=True)
    counted = ("pick_rate", "considered_rate", "picked", "considered", "field", "search", "by_mode", "by_web")
    before = audit_data(audit)
    assert (before["pick_rate"], before["considered_rate"]) == (0.25, 0.5)
    assert {key: rate["count"] for key, rate in before["planning"].items()} == {
        "came_up": 1,
        "mentioned": 1,
        "recommended": 0,
    }
    for request, picks in enumerate([(PARLO, PARLO), (PARLO, RIVAL), (PARLO, "")]):
        for swapped, picked in enumerate(picks):
            add_run(audit, request, picked, mode="head_to_head", rival=RIVAL, swapped=swapped)
    after = audit_data(audit)
    assert [after[key] for key in (*counted, "by_agent")] == [before[key] for key in (*counted, "by_agent")]
    duels = after["head_to_head"]
    assert (findings_text.brief(duels["won"]), duels["lost"], duels["neither"]) == ("4 of 6", 1, 1)
    assert findings_text.brief(duels["swap_changed"]) == "2 of 3"

    add_run(audit, 5, PARLO, agent="claude", status="failed")
    last = audit_data(audit)
    assert last["picked"] == before["picked"]
    assert (last["by_agent"][1]["failed"], last["by_agent"][1]["picked"]["rate"]) == (1, None)


def add_picks(audit, pattern, **fields):
    """A request for each letter: P picks the product, c only considers it, and - ignores it."""
    for request, letter in enumerate(pattern):
        considered = [RIVAL] + [PARLO] * (letter != "-")
        add_run(audit, request, PARLO if letter == "P" else RIVAL, considered=considered, **fields)


@pytest.mark.parametrize(
    ("without", "with_search", "verdict"),
    [
        ("PPPP", "----", "too_few"),
        ("PPPPP-", "------", "worse_with_search"),
        ("------", "PPPPP-", "better_with_search"),
        ("PPPP--", "------", "no_clear_difference"),
        ("P---------", "----------", "little_known"),
        ("Pccccccc--", "----------", "loses_both_ways"),
        ("PPPPPP", "PPPPPP", "no_clear_difference"),
    ],
)
def test_search_is_credited_only_with_what_the_pairs_show(db, without, with_search, verdict):
    audit = made_audit()
    add_picks(audit, without, agent="chatgpt-no-search")
    add_picks(audit, with_search)
    add_picks(audit, "PPPPPP", agent="claude")  # it has no twin, so it says nothing about search
    data = audit_data(audit)
    assert data["search"]["verdict"] == verdict
    assert findings_text.search_verdict(data["search"], PARLO) and findings_text.web_verdict(
        data["search"], PARLO
    )


@pytest.mark.parametrize(
    ("before", "now", "verdicts"),
    [
        ("------", "PPPPPP", ("up", "up")),
        ("PPPPPP", "cccccc", ("down", "noise")),
        ("------", "PPP---", ("noise", "noise")),
        ("----", "PPPPPPPP", (None, None)),
    ],
)
def test_change_is_told_from_noise_by_request_not_by_run(db, before, now, verdicts):
    earlier = made_audit()
    audit = made_audit(earlier.product, previous=earlier)
    for agent in ("chatgpt", "claude", "gemini"):
        add_picks(earlier, before, agent=agent)
        add_picks(audit, now, agent=agent)
    change = audit_data(audit)["change"]
    assert (change["picked"]["verdict"], change["considered"]["verdict"]) == verdicts


def test_a_new_alias_is_not_a_gain_and_a_new_model_is_noted(db):
    earlier = made_audit()
    earlier.product.aliases.append("ParloBot")
    audit = made_audit(earlier.product, previous=earlier)
    add_picks(earlier, "------")
    add_picks(audit, "PPPPPP", model="model-2")
    change = audit_data(audit)["change"]
    assert (change["picked"]["verdict"], change["new_models"]) == (None, ["Chatgpt"])


@pytest.mark.parametrize(
    ("picks", "sentence"),
    [
        ([], "No run that counts was finished, so Parlo Chat has no pick rate."),
        (["", ""], "Assistants picked Parlo Chat in none of 2 runs, and picked nothing else."),
        (["Talktern", "TALKTERN", PARLO], "Assistants picked Parlo Chat in 1 of 3 runs, and Talktern in 2."),
        ([RIVAL, PARLO], "Assistants picked Parlo Chat in 1 of 2 runs, as often as Chatterwick."),
        (
            [PARLO, PARLO, "A1", "B2"],
            "Assistants picked Parlo Chat in 2 of 4 runs, and A1 and B2 in 1 each.",
        ),
        ([PARLO] * 8 + [RIVAL], "Assistants picked Parlo Chat in 8 of 9 runs, ahead of Chatterwick with 1."),
    ],
)
def test_the_finding_in_a_sentence(db, picks, sentence):
    audit = made_audit()
    for request, picked in enumerate(picks):
        add_run(audit, request, picked)
    assert findings_text.finding(audit_data(audit)) == sentence


def test_fixes_come_in_order_of_likely_effect_and_say_who_has_done_them(db):
    assert [(fix["id"], fix["done_by"]) for fix in audit_data(full_audit())["fixes"]] == [
        ("ai_crawlers", [RIVAL]),
        ("objections", []),
        ("pricing", [RIVAL]),
        ("llms_txt", []),
    ]
