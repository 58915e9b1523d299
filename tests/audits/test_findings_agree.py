"""Over generated audits, each claim in a report is checked against counts taken straight from the runs."""

import html
import random
import re
from collections import Counter
from itertools import product as combinations_of

import pytest

from audits import findings_text, lifecycle
from audits.coding.agents import KINDS, V0, WITH_WEB, WITHOUT_WEB
from audits.coding.models import CodingRun
from audits.exports import audit_data
from audits.models import BuyerRequest, Competitor, Product, Run
from index.models import Assistant
from tests.audits.building import add_run, made_audit

NAME, RIVALS = "Fernly", ["Mossby", "Ivywick", "Palmora", "Sedgeton"]
AGENTS = {"chatgpt": True, "chatgpt-no-search": False, "claude": True}
MODES = ["planning"] * 3 + ["shortlist"] * 4 + ["one_tool"] * 4 + ["head_to_head"] * 3
AUDITS = 40
APPEALS = [(0.01, 0.01), (0.01, 30), (30, 0.01), (2, 1)]  # to coding agents without the web, and with it


def generate(dice, audit, requests):
    """Gives the audit runs in which the product may be anything from unknown to dominant, on either side."""
    rivals, assistants = (
        RIVALS[: dice.randint(1, 4)],
        {assistant.slug: assistant for assistant in Assistant.objects.all()},
    )
    appeal = {web: dice.choice([0.01, 0.3, 1, 4, 30]) for web in (True, False)}
    if dice.random() < 0.4:
        appeal[True] = appeal[False]
    known, broken, runs = dice.choice([0, 0.5, 0.9]), dice.choice([None, None, *AGENTS]), []
    for (number, request), (agent, web) in combinations_of(enumerate(requests), AGENTS.items()):
        rival = RIVALS[number % len(RIVALS)] if request.mode == "head_to_head" else ""
        for swapped in (False, True) if rival else (False,):
            field = [NAME, *([rival] if rival else rivals)]
            [picked] = dice.choices(field, [appeal[web], *(2 / 3**place for place in range(len(field) - 1))])
            considered = [
                each
                for each in field
                if rival or each == picked or dice.random() < (known if each == NAME else 0.7)
            ]
            came_up = request.mode != "planning" or dice.random() < 0.5
            reading = {
                "picked": picked if dice.random() < 0.95 else "",
                "considered": considered,
                "rejected": [
                    {"name": each, "reason": "Costly."}
                    for each in considered
                    if each != picked and dice.random() < 0.6
                ],
            }
            failed = agent == broken or dice.random() < 0.03
            runs.append(
                Run(
                    audit=audit,
                    request=request,
                    mode=request.mode,
                    rival=rival,
                    swapped=swapped,
                    agent=agent,
                    agent_name=agent,
                    web=web,
                    came_up=came_up,
                    assistant=assistants[agent.removesuffix("-no-search")],
                    status="failed" if failed else "finished",
                    **(reading if came_up and not failed else {}),
                )
            )
    return [run for run in Run.objects.bulk_create(runs) if run.status == "finished"]


def is_significant(gains):
    """The sign-flip test, by trying every flip."""
    gains = [gain for gain in gains if gain]
    sums = [abs(sum(flipped)) for flipped in combinations_of(*((gain, -gain) for gain in gains))]
    return sum(each >= abs(sum(gains)) for each in sums) * 10 <= len(sums)


def by_request(pairs):
    gains = Counter()
    for run, gain in pairs:
        gains[run.request_id] += gain
    return gains.values()


def picks(runs):
    return Counter(run.picked for run in runs if run.picked)


def most_of_rivals(counts):
    return max(counts[rival] for rival in RIVALS)


def check_opening(text, done, rated):
    counts = picks(rated)
    own, most = counts[NAME], most_of_rivals(counts)
    assert f"picked {NAME} in {own or 'none'} of {len(rated)} runs" in text
    assert f"to {len({run.agent for run in done})} chat agents" in text
    assert f"We put {len({run.request_id for run in done})} requests" in text
    gaps = [
        by_request((r, (r.picked == NAME) - (r.picked == count)) for r in rated)
        for count in counts
        if count != NAME
    ]
    is_ahead = own > most > 0 and all(map(is_significant, gaps))
    assert ("ahead of" in text) == is_ahead
    assert ("had the most picks" in text) == (own > most > 0 and not is_ahead)
    assert ("as often as" in text) == (own == most > 0)


def both_ways(runs, *agents):
    """Each agent's runs, on the requests that both finished."""
    sides = [{run.request_id: run for run in runs if run.agent == agent and run.came_up} for agent in agents]
    return ([side[key] for key in sorted(sides[0].keys() & sides[1].keys())] for side in sides)


def check_search(text, rated):
    without, searching = both_ways(rated, "chatgpt-no-search", "chatgpt")
    gains = [(two.picked == NAME) - (one.picked == NAME) for one, two in zip(without, searching, strict=True)]
    assert ("picked more often when the assistant" in text) == (sum(gains) > 0 and is_significant(gains))
    assert ("picked less often when the assistant" in text) == (sum(gains) < 0 and is_significant(gains))
    if "trails the leading competitor" in text:
        assert all(picks(side)[NAME] < most_of_rivals(picks(side)) for side in (without, searching))
    if "considered far less often" in text:
        known = Counter(each for run in without for each in run.considered)
        assert known[NAME] * 3 <= most_of_rivals(known)
        assert sum(known[rival] > known[NAME] for rival in RIVALS) >= min(2, len(known.keys() - {NAME}))
        assert f"considered in {known[NAME]} of {len(without)} runs" in text


def check_reasons_and_duels(text, done, rated):
    duels = [run for run in done if run.rival]
    aside, in_duels = (
        sum(any(e["name"] == NAME for e in r.rejected) for r in runs) for runs in (rated, duels)
    )
    considered = sum(NAME in run.considered for run in rated)
    said = {
        tuple(map(int, each))
        for each in re.findall(r"considered in (\d+) runs?, and set aside in (\d+)", text)
    }
    assert said == ({(considered, aside)} if aside else set()) and aside <= considered
    assert (f"set aside in {in_duels} of {len(duels)} head-to-heads" in text) == bool(in_duels)
    assert ("No agent gave a reason" in text) == (not aside + in_duels)
    assert f"chose {NAME} in {picks(duels)[NAME]} of {len(duels)} runs" in text
    [left_out] = re.findall(r"No head-to-head was finished against (.*?)\.", text)
    assert set(re.findall(r"[A-Z]\w+", left_out)) == set(RIVALS) - {run.rival for run in duels}


def check_change(text, earlier, rated):
    before = {(run.request_id, run.agent): run for run in earlier}
    pairs = [(before[key], run) for run in rated if (key := (run.request_id, run.agent)) in before]
    was, now = (picks(side)[NAME] for side in zip(*pairs, strict=True))
    moved = (
        f"are unchanged, at {now}" if was == now else f"{'rose' if now > was else 'fell'} from {was} to {now}"
    )
    assert f"its picks {moved} of the {len(pairs)} runs" in text
    if "That is more than chance explains" in text:
        assert is_significant(
            by_request((new, (new.picked == NAME) - (old.picked == NAME)) for old, new in pairs)
        )
        assert "Picked Real gain" in text if now > was else "Picked Real loss" in text


def check_lost_questions(text, rated, requests):
    lost = 0
    for request in requests:
        counts = picks(run for run in rated if run.request_id == request.pk)
        said = re.search(rf"“{request.text}” Of \d runs? , \D+ won (\d)( each)?, and {NAME} won (\w+)", text)
        assert bool(said) == (most_of_rivals(counts) > counts[NAME])
        if said:
            assert (int(said[1]), said[3]) == (most_of_rivals(counts), str(counts[NAME] or "none"))
            lost += 1
    assert (f"Questions that {NAME} lost" in text) == bool(lost)


@pytest.fixture
def store(db):
    product = Product.objects.create(slug="fernly", name=NAME, kind="store", category="ferns")
    Competitor.objects.bulk_create(Competitor(product=product, name=rival) for rival in RIVALS)
    return product


def text_of(response):
    return " ".join(html.unescape(re.sub("<[^>]+>", " ", response.text)).split())


def test_no_sentence_contradicts_the_runs(store, client):
    audit, dice, verdicts, texts = made_audit(store), random.Random(1), set(), ""
    requests = BuyerRequest.objects.bulk_create(
        BuyerRequest(request_set=audit.request_set, mode=mode, text=f"Need {number}")
        for number, mode in enumerate(MODES)
    )
    earlier = generate(dice, audit, requests)
    for _ in range(AUDITS):
        audit = made_audit(store, previous=audit)
        done = generate(dice, audit, requests)
        response = client.get(audit.path)
        text = text_of(response)
        rated = [run for run in done if not run.rival]
        check_opening(text, done, rated)
        check_search(text, rated)
        check_reasons_and_duels(text, done, rated)
        check_change(text, earlier, rated)
        check_lost_questions(text, rated, requests)
        verdicts.add((response.context["data"]["search"] or {}).get("verdict"))
        earlier, texts = done, texts + text
    # The generator must reach every kind of claim, or the checks above prove little.
    assert verdicts >= findings_text.SEARCH_VERDICTS.keys() - {"too_few"}
    assert all(
        each in texts for each in ("ahead of", "had the most picks", "That is more than", "That could be")
    )


def generate_coding(dice, audit, requests, appeal):
    """Gives the audit coding runs. Any agent may fail every time, and some runs install nothing."""
    kinds, known = [*KINDS[1:3], V0], dice.choice([0, 0.9])
    broken, assistant, runs = dice.choice([None] * 4 + kinds), Assistant.objects.get(slug="chatgpt"), []
    for request, kind in combinations_of(requests[: dice.choice([3, 9, 9, 9])], kinds):
        [picked] = dice.choices([NAME, *RIVALS[:2], ""], [appeal[kind.pages], 2, 0.4, 0.2])
        weighed = [each for each in (NAME, RIVALS[0]) if dice.random() < (known if each == NAME else 0.7)]
        reading = {"picked": picked, "considered": sorted({picked, *weighed} - {""}), "came_up": True}
        failed = kind is broken or dice.random() < 0.03
        who = {"agent": kind.slug, "agent_name": kind.name, "web": kind.pages, "assistant": assistant}
        outcome = {"status": "failed"} if failed else {"status": "finished", **reading}
        runs.append(Run(audit=audit, request=request, mode="coding", **who, **outcome))
    CodingRun.objects.bulk_create(
        CodingRun(run=run, starter="react", starter_files={}, search=run.web, outcome=outcome_of(run))
        for run in Run.objects.bulk_create(runs)
    )
    return [run for run in runs if run.status == "finished"]


def outcome_of(run):
    return "" if run.status == "failed" else "product" if run.picked else "own"


def check_coding(text, done, chats):
    counts, total = picks(done), len(done)
    own, most = counts[NAME], most_of_rivals(counts)
    who, overall = ("Assistants and coding agents", own + 1) if chats else ("Coding agents", own)
    assert f"{who} picked {NAME} in {overall or 'none'} of {total + chats} runs" in text
    requests, agents = (len({getattr(run, key) for run in done}) for key in ("request_id", "agent"))
    assert re.search(f"gave {requests} requests? to {agents} coding agent", text)
    assert f"coding agents chose {NAME} in {own} of {total} runs" in text
    endings = text.partition("How the runs ended")[2].partition("By coding agent")[0]
    ended = sorted(map(int, re.findall(r"(\d+) runs?", endings)))
    assert ended == sorted(Counter(map(outcome_of, done)).values())
    advice = re.findall(rf"Coding agents chose (\w+) in (\d+) of {total} runs, and {NAME} in (\w+)", text)
    assert [(counts[rival], int(won), ours) for rival, won, ours in advice] == (
        [(most, most, str(own or "none"))] if most > own else []
    )
    assert ("measured v0 " in text) == all(run.agent != V0.slug for run in done)  # among the tools not run


def check_web(text, done):
    without, with_web = both_ways(done, WITHOUT_WEB, WITH_WEB)
    gains = [(two.picked == NAME) - (one.picked == NAME) for one, two in zip(without, with_web, strict=True)]
    assert ("No coding agent finished a request both" in text) == (not gains)
    assert ("chosen more often when the agent" in text) == (sum(gains) > 0 and is_significant(gains))
    assert ("chosen less often when the agent" in text) == (sum(gains) < 0 and is_significant(gains))
    if "trails the leading competitor with and without the web" in text:
        assert all(picks(side)[NAME] < most_of_rivals(picks(side)) for side in (without, with_web))
    if "Without the web, it is considered far less" in text:
        known = Counter(each for run in without for each in run.considered)
        assert known[NAME] * 3 <= most_of_rivals(known)
    if "The model knows it, but what the agent" in text:
        assert picks(without)[NAME] > 0


def test_no_sentence_contradicts_the_coding_runs(store, client):
    Product.objects.update(kind="software")
    audit, dice, verdicts = made_audit(Product.objects.get()), random.Random(1), set()
    requests = BuyerRequest.objects.bulk_create(
        BuyerRequest(request_set=audit.request_set, mode="coding", text=f"Add {number}")
        for number in range(9)
    )
    for number in range(AUDITS * 3 // 4):
        audit, chats = made_audit(audit.product), number % 2
        done = generate_coding(dice, audit, requests, APPEALS[number // 2 % len(APPEALS)])
        if chats:
            add_run(audit, 0, NAME)
        response = client.get(audit.path)
        check_coding(text_of(response), done, chats)
        check_web(text_of(response), done)
        verdicts.add((response.context["data"]["coding"]["web"] or {}).get("verdict"))
    assert verdicts == {*findings_text.WEB_VERDICTS, None}


def add_runs(audit, considered_by_request):
    """Both ways, each request considers these names and picks the first. None is a plan with no such product."""
    for (request, names), agent in combinations_of(
        enumerate(considered_by_request), ("chatgpt", "chatgpt-no-search")
    ):
        fields = {"considered": names} if names else {"mode": "planning", "came_up": False}
        add_run(audit, request, names[0] if names else "", agent=agent, **fields)
    return audit_data(audit)


def test_the_most_picked_brand_is_not_told_that_it_loses(store):
    data = add_runs(made_audit(store), [[NAME]] * 3 + [[each] for each in RIVALS * 2] + [None] * 5)
    assert (data["search"]["verdict"], data["search"]["with"]["picked"]["runs"]) == (
        "no_clear_difference",
        11,
    )


def test_the_runner_up_is_not_called_little_known(store):
    data = add_runs(made_audit(store), [[RIVALS[0]]] * 10 + [[NAME]] * 2 + [[RIVALS[1]], [RIVALS[2]]])
    assert data["search"]["verdict"] == "loses_both_ways"


def test_the_plan_names_the_competitors_that_get_no_head_to_head(store, all_keys):
    lines = findings_text.plan_lines(lifecycle.plan(store))
    assert "No head-to-head request is left for Ivywick, Palmora and Sedgeton." in lines
