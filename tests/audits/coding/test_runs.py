"""Coding runs through the real SDKs' function calling, against the simulator."""

import json
import threading
import time
from collections import Counter
from decimal import Decimal

import pytest

from audits.coding import loop
from audits.coding.driver import CodingAgents
from audits.coding.models import CodingRun, Signature, Trial
from audits.coding.projects import STARTERS
from audits.drivers import DRIVERS
from audits.exports import audit_data
from audits.models import Audit, Run
from index.models import Assistant
from index.windows import purging
from scans.models import Call
from simulator import coding
from simulator.answers import Answer
from simulator.layouts import Passage
from simulator.server import Simulator

PRODUCT = """name = "Parlo Chat"
domain = "parlochat.example"
kind = "{kind}"
category = "live chat widget"
platforms = {platforms}
packages = ["@parlochat/widget"]
competitors = [{{ name = "Chatterwick", domain = "chatterwick.example" }}]
"""
TAG = '<script src="https://widget.parlochat.example/v1.js"></script>'


def calling(*calls):
    return Answer((Passage(""),), tool_calls=calls)


def scripted(*rounds, said="I installed **Parlo Chat**."):
    """An agent that makes these rounds of calls, and then speaks."""

    def act(model, request, search, functions, results):
        done = 0
        for calls in rounds:
            if len(results) == done:
                return calling(*calls)
            done += len(calls)
        act.seen.append([text for _, text in results])
        return Answer((Passage(said),))

    act.seen = []
    return act


def writing(content, path="index.html"):
    return [("write_file", {"path": path, "content": content})]


@pytest.fixture
def audit(only_keys, command, monkeypatch, tmp_path):
    only_keys("openai", "anthropic")
    monkeypatch.delitem(DRIVERS, "chat")
    monkeypatch.setitem(DRIVERS, "coding", CodingAgents())

    def run(*flags, platforms=("html",), kind="software"):
        path = tmp_path / "product.toml"
        path.write_text(PRODUCT.format(kind=kind, platforms=json.dumps(platforms)))
        ran = command("audit", path, "--yes", "--format", "json", *flags)
        return json.loads(ran.out) if ran.code == 0 else ran

    return run


def steps(simulator):
    return [call for call in simulator.calls if call.schema is None]


def test_four_agents_get_the_same_request_on_each_of_the_five_starters(audit, client):
    data = audit(platforms=[])
    runs = data["runs"]
    assert Counter(run["coding"]["starter"] for run in runs) == dict.fromkeys(STARTERS, 4)
    assert len({(run["coding"]["starter"], run["request"]) for run in runs}) == 5
    assert {(run["mode"], run["status"]) for run in runs} == {("coding", "finished")}
    assert {(run["agent"], run["web"], run["model"]) for run in runs} == {
        ("coding-gpt-fast", True, "gpt-6-luna"),
        ("coding-gpt-search", True, "gpt-6.2-sol"),
        ("coding-gpt-no-web", False, "gpt-6.2-sol"),
        ("coding-claude-search", True, "claude-sonnet-5-5"),
    }
    picked = [run for run in runs if run["picked"] == "Parlo Chat"]
    assert 0 < data["pick_rate"] == len(picked) / 20 < 1
    assert sum(each["picked"]["count"] for each in data["coding"]["by_starter"]) == len(picked)
    assert data["coding"]["web"]["with"]["picked"]["runs"] == 5
    assert all(run["rejected"] and "parlochat" in run["coding"]["evidence"][0]["code"] for run in picked)
    page = client.get(Audit.objects.get().path).text
    for part in ("Shopify theme", "Lovable", "Searched for", "Opened <code>https://", "<b>package.json</b>"):
        assert part in page


def test_each_agent_is_offered_only_its_own_tools(audit, simulator):
    offered = set()

    def act(model, request, search, functions, results):
        offered.add((model, search, "open_page" in functions))
        assert set(functions) - {"open_page"} == {"list_files", "read_file", "write_file"}
        return Answer((Passage("I installed **Chatterwick**."),))

    simulator.coder = act
    assert {run["picked"] for run in audit()["runs"]} == {"Chatterwick"}  # with no code, its word decides
    assert offered == {
        ("gpt-6-luna", False, True),
        ("gpt-6.2-sol", True, True),
        ("gpt-6.2-sol", False, False),
        ("claude-sonnet-5-5", True, True),
    }


def test_wrong_calls_come_back_as_errors_and_the_run_goes_on(audit, simulator):
    wrong = [
        ("read_file", {"path": "../x"}),
        ("run\0shell", {}),
        ("read_file", "{broken"),
        *writing("x" * 60_001),
    ]
    simulator.coder = scripted(wrong, writing(TAG))
    assert audit()["pick_rate"] == 1
    assert [[text[:6] for text in seen] for seen in simulator.coder.seen] == [["Error:"] * 4 + ["Wrote "]] * 4


@pytest.mark.parametrize(
    ("cap", "value", "calls", "error"),
    [("CODING_STEPS", 3, 3, "3 steps"), ("CODING_CAP", Decimal(0), 1, "$0.00"), ("MOST_SECONDS", 0, 1, "0 minutes"),
     ("CONVERSATION_BYTES", 10, 1, "MB of conversation")],
)  # fmt: skip
def test_a_run_that_loops_ends_at_its_cap_and_is_left_out(
    audit, simulator, settings, monkeypatch, cap, value, calls, error
):
    if hasattr(settings, cap):
        setattr(settings, cap, value)
    else:
        monkeypatch.setattr(loop, cap, value)

    def act(model, request, search, functions, results):
        looping = model.startswith("claude")
        return calling(("list_files", {})) if looping else Answer((Passage("I installed **Parlo Chat**."),))

    simulator.coder = act
    assert error in audit().err  # a quarter of the runs is too many to leave out, so it is held
    data = audit_data(Audit.objects.get(hold="gaps"))
    (failed,) = [run for run in data["runs"] if run["status"] == "failed"]
    assert error in failed["error"]
    assert sum(call.provider == "anthropic" for call in steps(simulator)) == calls
    assert (data["pick_rate"], data["picked"]["runs"]) == (1, 3)


def test_a_vendor_that_refuses_fails_only_its_own_run(audit, simulator):
    simulator.fail("refusal", provider="anthropic")
    audit()
    assert Counter(Run.objects.values_list("error", flat=True)) == {"": 3, "The assistant refused.": 1}


def test_a_stopped_audit_goes_on_without_paying_for_a_step_again(audit, simulator):
    simulator.coder = scripted([("list_files", {})], writing(TAG))
    assert "stopped at its budget" in audit("--budget", "0.04").err
    assert 0 < len(steps(simulator)) < 12
    assert audit()["pick_rate"] == 1
    assert len(steps(simulator)) == 12


@pytest.mark.slow
def test_a_killed_audit_goes_on_from_the_step_that_was_in_flight(shell, tmp_path):
    path = tmp_path / "product.toml"
    path.write_text(PRODUCT.format(kind="software", platforms='["html"]'))
    act, asked, killed = scripted(writing(TAG)), [], threading.Event()

    def stall_after_writing(model, request, search, functions, results):
        asked.append(len(results))
        if results:
            killed.wait(120)
        return act(model, request, search, functions, results)

    with Simulator() as simulator:
        simulator.coder = stall_after_writing
        env = {
            name: value for name, value in simulator.environ().items() if not name.startswith(("PERP", "GEM"))
        }
        env |= {"SHORTLIST_AUDIT_REQUESTS": "1", "SHORTLIST_LEASE": "5"}
        process, deadline = shell.start("audit", path, "--yes", **env), time.monotonic() + 120
        while asked.count(1) < 3:
            assert time.monotonic() < deadline and process.poll() is None
            time.sleep(0.05)
        process.kill()
        process.wait()
        killed.set()
        data = json.loads(shell("audit", path, "--yes", "--format", "json", **env).out)
    assert [run["picked"] for run in data["runs"] if run["coding"]] == ["Parlo Chat"] * 3
    assert Counter(asked) == {0: 3, 1: 6}


def test_a_later_audit_repeats_the_requests(audit, simulator):
    first, second = audit(), audit()
    assert [run["request"] for run in first["runs"]] == [run["request"] for run in second["runs"]]
    assert sum(call.schema == "CodingRequests" for call in simulator.calls) == 1


def test_a_request_that_names_a_brand_is_never_sent(audit, simulator, monkeypatch):
    monkeypatch.setattr(coding, "ENDINGS", ("Add Chatterwick, the {}.", "Add {}."))
    audit()
    assert {"Chatterwick" in call.question for call in steps(simulator)} == {False}


def test_a_statement_that_cannot_be_read_leaves_the_code_to_decide(audit, simulator):
    write, simulator.coder = simulator.structured, scripted(writing(TAG))
    invented = '{"approach": "product", "chosen": "Chatterwick", "alternatives": []}'
    simulator.structured = lambda title, prompt: (
        invented if title == "CodingStatement" else write(title, prompt)
    )
    assert [run["considered"] for run in audit()["runs"]] == [["Parlo Chat"]] * 4


@pytest.mark.parametrize(
    ("kind", "platforms", "reason"), [("store", [], ""), ("software", ["iOS"], "no starter project")]
)
def test_no_agent_codes_for_a_store_or_a_platform_without_a_starter(audit, kind, platforms, reason):
    audit(kind=kind, platforms=platforms)
    assert not Run.objects.exists()
    assert [reason in each["reason"] for each in Audit.objects.get().not_run if "oding" in each["name"]] == [
        True
    ] * bool(reason)


def test_an_unknown_host_is_reported_until_staff_give_it_a_signature(audit, simulator, admin_client):
    simulator.coder = scripted(
        writing('<script src="https://cdn.pchat.example/w.js"></script>'), said="Done."
    )
    data = audit()
    assert (data["pick_rate"], data["unknown_in_code"]) == (
        0,
        [{"value": "cdn.pchat.example", "runs": [1, 2, 3, 4]}],
    )
    signature = {"name": "parlo chat", "role": "product", "hosts": "https://PChat.example/w.js"}
    admin_client.post("/admin/coding/signature/add/", signature)
    assert Signature.objects.get(name="parlo chat").hosts == "pchat.example"
    paid, stored = len(simulator.calls), Audit.objects.get()
    admin_client.post("/admin/audits/audit/", {"action": "recount", "_selected_action": stored.pk})
    assert admin_client.get(f"/audits/{stored.token}.json").json()["pick_rate"] == 1
    assert len(simulator.calls) == paid


def test_code_is_shown_as_text_and_only_while_its_assistant_is_public(audit, simulator, client):
    simulator.coder = scripted(writing(f"{TAG}</pre><script>alert('sesame')</script>", "<b>.html"))
    audit()
    stored = Audit.objects.get()
    page = client.get(stored.path).text
    assert ("&lt;script&gt;alert(" in page, "<script>alert" in page, "<b>.html" in page) == (
        True,
        False,
        False,
    )
    Assistant.objects.update(public=False)
    assert "sesame" not in client.get(stored.path).text + client.get(f"/audits/{stored.token}.json").text
    for assistant in Assistant.objects.all():
        purging.purge(assistant=assistant)
    assert "sesame" not in str([*CodingRun.objects.values(), *Run.objects.values(), *Call.objects.values()])
    assert client.get(f"/audits/{stored.token}.json").json()["pick_rate"] == 1


def test_a_trial_is_shown_apart_and_never_counted(audit, admin_client):
    before, stored = audit(), Audit.objects.get()
    trial = {
        "tool": "Lovable",
        "date": "2026-12-01",
        "request": "Add chat",
        "result": "Installed <Parlo Chat>",
    }
    admin_client.post("/admin/coding/trial/add/", trial | {"product": stored.product_id})
    after = admin_client.get(f"/audits/{stored.token}.json").json()
    assert (after | {"trials": []}, Trial.objects.get().recorded_by) == (before, "admin")
    assert "Installed &lt;Parlo Chat&gt;" in admin_client.get(stored.path).text
