"""Whole audits, through the real adapters against the simulator."""

import json
import sqlite3
import time
from collections import Counter, defaultdict
from contextlib import closing
from decimal import Decimal

import pytest

from audits import exports, lifecycle, products
from audits.coding.models import CodingRun
from audits.drivers import DRIVERS
from audits.models import Audit, Product, Run
from index.errors import UserError
from index.windows.exports import window_json
from scans.calls.money import Spend
from scans.models import Call
from shortlist.demo.audit import PRODUCT_FILE
from simulator import structured
from simulator.server import Simulator
from tests.audits.building import PARLO, RIVAL, add_run, parlo, work_through
from tests.factories import make_industry, make_window
from tests.production.servers import wait_for


def audited(product=None, **options):
    return work_through(lifecycle.start_audit(product=product or parlo(), **options))


def turns_sent(audit):
    calls = audit.batch.calls.filter(subject__step="turn").order_by("id")
    return [(Run.objects.get(pk=call.subject["runs"][0]), call.request) for call in calls]


def test_every_agent_holds_the_same_conversations_in_every_mode(all_keys):
    audit = audited()
    assert (audit.status, audit.not_run) == ("finished", [])
    assert Counter(audit.runs.values_list("mode", "status")) == {
        ("planning", "finished"): 5,
        ("shortlist", "finished"): 5,
        ("one_tool", "finished"): 5,
        ("head_to_head", "finished"): 10,
    }
    asked, searches = defaultdict(list), {}
    for run, request in turns_sent(audit):
        said = [turn["text"] for turn in request["turns"] if turn["role"] == "user"]
        asked[run.agent].append(said)
        searches[run.agent] = request["search"]
        named = audit.subject.named_in("\n".join(said))
        if run.mode == "head_to_head" and len(said) == 2:
            assert named == ([RIVAL, PARLO] if run.swapped else [PARLO, RIVAL])
        else:
            assert named == []
        if len(said) == 2:
            resent = request["turns"][1]
            assert (resent["role"], resent["text"]) == ("assistant", run.transcript[1]["text"])
            if run.agent == "gemini":
                assert resent["output"][0] == {"type": "thought", "signature": "c2ltdWxhdGVk"}
            if run.agent == "chatgpt":
                assert resent["output"][-1]["phase"] == "final_answer"
    assert [agent for agent, web in searches.items() if not web] == ["chatgpt-no-search"]
    assert set(asked) == {"chatgpt", "chatgpt-no-search", "claude", "gemini", "perplexity"}
    assert all(sorted(each) == sorted(asked["claude"]) for each in asked.values())
    assert len(asked["claude"]) == 7

    # The simulator can choose from a shortlist only if the first reply came back to it as a turn.
    for run in audit.runs.filter(mode="shortlist"):
        assert run.picked and f"**{run.picked}**" in run.transcript[1]["text"]
    assert audit.runs.get(mode="one_tool", agent="claude").transcript[1]["sources"]
    assert all(run.second_reading["reader"] != run.reader for run in audit.runs.all())
    data = exports.audit_data(audit)
    sites, winner = data["sites"], data["field"][0]["name"]
    assert [(site["name"], len(site["checks"])) for site in sites[:2]] == [(PARLO, 19), (winner, 19)]
    assert {site["name"] for site in sites[1:]} <= set(audit.runs.values_list("picked", flat=True))


def test_writer_and_readers_are_not_told_whose_audit_it_is(only_keys):
    simulator = only_keys("openai")
    simulator.answer = lambda provider, question: "My pick is **Helpwren**."
    audited()
    prompts = [call.question for call in simulator.calls if call.schema and "deciding" not in call.question]
    assert len(prompts) == 1 + 2 * 6
    assert not any("parlo" in prompt.lower() or RIVAL in prompt for prompt in prompts)


def test_agents_without_a_key_are_named_and_one_model_gives_no_second_reading(only_keys, client):
    only_keys("perplexity")
    audit = audited()
    assert set(audit.runs.values_list("agent", flat=True)) == {"perplexity"}
    page = client.get(audit.path).text
    for name in ("ChatGPT with search", "ChatGPT without search", "Gemini", "Claude"):
        assert f"Not run: {name}, as no API key was set." in page
    assert "There was no second reading" in page


def test_a_failed_run_is_reported_and_left_out(only_keys):
    simulator = only_keys("openai")
    audit = lifecycle.start_audit(product=parlo())
    simulator.fail("refusal", question="Which one of those should I take? Please choose one.", times=1)
    data = exports.audit_data(work_through(audit))
    failed = [(run["mode"], run["error"], run["picked"]) for run in data["runs"] if run["status"] == "failed"]
    assert failed == [("shortlist", "The assistant refused.", None)]
    assert data["picked"]["runs"] == 5


def reading_with(simulator, change):
    def write(title, prompt):
        found = json.loads(structured.write(title, prompt))
        return json.dumps(found | change if title == "ConversationReading" else found)

    simulator.structured = write


def test_a_pick_that_is_not_in_the_transcript_is_retried_once_then_fails_the_run(only_keys):
    simulator = only_keys("perplexity")
    reading_with(simulator, {"pick": "Inventa"})
    audit = audited()
    assert set(audit.runs.values_list("status", "error")) == {
        ("failed", "The conversation could not be read.")
    }
    assert sum(call.schema == "ConversationReading" for call in simulator.calls) == 2 * 5
    assert (audit.status, audit.hold) == ("running", "gaps")


def test_a_reading_keeps_only_names_that_a_reader_of_the_reply_would_see(only_keys):
    simulator = only_keys("perplexity")
    simulator.answer = lambda *_: (
        "Take Parlo Pro, not TALKTERN. ([helpwren.example](https://helpwren.example/))"
    )
    rejected = [{"name": name, "reason": "Dear."} for name in ("Talktern", "Murmurdesk")]
    reading_with(
        simulator, {"pick": "Parlo Pro", "recommended": ["Helpwren", "Inventa"], "rejected": rejected}
    )
    run = audited().runs.get(mode="one_tool")
    assert (run.picked, run.considered, run.rejected) == (PARLO, [PARLO, "Talktern"], rejected[:1])


def test_when_one_vendor_is_out_another_writes_and_reads(only_keys):
    only_keys("openai", "perplexity").fail("bad_key", provider="openai")
    audit = audited()
    assert audit.request_set.writer == "perplexity/sonar"
    assert set(audit.runs.values_list("assistant__slug", "status")) == {
        ("chatgpt", "running"),
        ("perplexity", "finished"),
    }


def test_a_later_audit_repeats_the_requests_unless_told_otherwise(only_keys):
    simulator = only_keys("perplexity")
    first, second = audited(), audited()
    assert (second.request_set, second.previous) == (first.request_set, first)
    assert sum(call.schema == "BuyerRequests" for call in simulator.calls) == 1
    third = audited(new_requests=True)
    assert exports.audit_data(third)["change"]["not_comparable"] == "The two audits share no request."


def test_a_brand_meets_its_industrys_leaders_and_leaves_the_index_as_it_was(only_keys, client):
    only_keys("perplexity")
    brands = ["Fernly", "Aldmoor", "Birchen", "Cedarly", "Dunmere", "Oakwell"]
    window = make_window(make_industry(brands=brands), {"chatgpt": ["Oakwell, Dunmere", "Oakwell", "Fernly"]})
    before = window_json(window)
    audit = audited(products.find_product("fernly"))
    assert [competitor.name for competitor in audit.subject.competitors] == [
        "Oakwell",
        "Dunmere",
        "Aldmoor",
        "Birchen",
    ]
    assert "Fernly is tied for 2nd of 3, with a Visibility Score of 33.3" in client.get(audit.path).text
    assert [result.is_tied for result in window.results.order_by("-mentions")] == [False, True, True] + [
        False
    ] * 3
    assert window_json(window) == before


def test_one_audit_of_a_product_at_a_time(only_keys):
    only_keys("perplexity")
    audit = lifecycle.start_audit(product=parlo())
    with pytest.raises(UserError, match="already under way"):
        lifecycle.start_audit(product=parlo())
    lifecycle.abandon_audit(audit=audit)
    assert audited().status == "finished"
    assert Audit.objects.get(pk=audit.pk).status == "abandoned"


class Outside:
    """A driver whose run something other than a call brings to its end."""

    def estimate(self, subject, repeated):
        return Spend(Decimal(100))

    def begin(self, audit):
        run = add_run(audit, 1, mode="coding", status="running")
        CodingRun.objects.get_or_create(
            run=run, defaults={"starter": "html", "starter_files": {}, "search": False}
        )

    def idle(self, audit):
        pass


def test_an_audit_waits_for_every_run_whatever_drives_it(only_keys, monkeypatch):
    only_keys("perplexity")
    monkeypatch.setitem(DRIVERS, "outside", Outside())
    assert lifecycle.plan(parlo()).cost.known > 100
    audit = audited()
    assert audit.status == "running"
    audit.runs.filter(mode="coding").update(status="finished", picked=PARLO, considered=[PARLO])
    data = exports.audit_data(work_through(audit))
    assert (data["status"], data["picked"]["runs"]) == ("finished", 4)
    assert [row["picked"]["count"] for row in data["by_mode"] if row["id"] == "coding"] == [1]


def test_a_site_check_that_breaks_costs_only_itself(only_keys, monkeypatch, client):
    only_keys("perplexity", sites=True)
    monkeypatch.setattr("audits.sitecheck.check_sites", lambda *_: 1 / 0)
    assert "The check of parlochat.example could not be completed." in client.get(audited().path).text


def test_a_budget_stops_an_audit_and_the_command_resumes_it(only_keys, command):
    simulator = only_keys("perplexity")
    stopped = command("audit", PRODUCT_FILE, "--yes", "--budget", "0.02")
    assert (stopped.code, "stopped at its budget" in stopped.err) == (1, True)
    assert 0 < len(simulator.calls) < 13
    resumed = command("audit", "parlo-chat", "--yes", "--format", "json")
    data = json.loads(resumed.out)
    assert [run["status"] for run in data["runs"]] == ["finished"] * 5
    assert Audit.objects.get().link in resumed.err
    assert len(simulator.calls) == Call.objects.count() == 13


@pytest.mark.parametrize(("option", "code"), [("--dry-run", 0), ("--budget=5", 1)])
def test_nothing_is_kept_or_spent_without_a_yes(only_keys, command, option, code):
    simulator = only_keys("openai")
    ran = command("audit", PRODUCT_FILE, option, typed="n\n")
    assert (ran.code, "10 conversations" in ran.out + ran.err, "Estimated at $" in ran.out + ran.err) == (
        code,
        True,
        True,
    )
    assert (simulator.calls, Product.objects.count()) == ([], 0)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ((), "Name a brand’s slug"),
        (("nobody",), "No product or brand has the slug"),
        (("missing.toml",), "there is no such file"),
        ((PRODUCT_FILE,), "No assistant has a key"),
        ((PRODUCT_FILE, "--abandon"), "has no unfinished audit"),
    ],
)
def test_a_mistake_gets_a_message(db, command, arguments, message):
    ran = command("audit", *arguments)
    assert (ran.code, message in ran.err) == (1, True)


@pytest.mark.slow
def test_a_killed_audit_resumes_without_paying_again(shell):
    with Simulator() as simulator:
        env = {
            name: value
            for name, value in simulator.environ().items()
            if not name.startswith(("OPENAI", "GEM"))
        }
        env |= {"SHORTLIST_AUDIT_REQUESTS": "1", "SHORTLIST_LEASE": "5"}
        hanging = "Which one of those should I take? Please choose one."
        simulator.fail("hang", question=hanging, times=1)
        process = shell.start("audit", PRODUCT_FILE, "--yes", **env)
        # All but the second turn of the shortlist, and its reading.
        deadline = time.monotonic() + 120
        while sum(call.ended is not None for call in simulator.calls) < 11:
            assert time.monotonic() < deadline and process.poll() is None
            time.sleep(0.05)
        with closing(sqlite3.connect(shell.folder / "home" / "shortlist.sqlite3", timeout=60)) as database:
            stored = "SELECT count(*) >= 11 FROM scans_attempt WHERE ended_at IS NOT NULL"
            wait_for(lambda: database.execute(stored).fetchall()[0][0], "the last reply to be stored")
        process.kill()
        process.wait()
        ran = shell("audit", PRODUCT_FILE, "--yes", "--format", "json", **env)
        assert [run["status"] for run in json.loads(ran.out)["runs"]] == ["finished"] * 5
        times = Counter(call.question for call in simulator.calls)
        assert ({text for text, n in times.items() if n > 1}, times.total()) == ({hanging}, 14)
