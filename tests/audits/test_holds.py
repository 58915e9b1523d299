"""Every kind of vendor failure at every stage of an audit, through the real SDKs against the simulator."""

import json
from collections import Counter
from datetime import timedelta
from unittest.mock import patch

import pytest
from django.utils import timezone

from audits import approvals, holds, lifecycle
from audits.coding import requests
from audits.coding.driver import CodingAgents
from audits.coding.loop import ToolUse
from audits.drivers import DRIVERS
from audits.models import Audit, AuditRequest, Run
from index.errors import UserError
from index.jobs.work import drain
from index.models import Assistant
from scans import schedule
from scans.models import Alert, Attempt
from shortlist.demo.audit import PRODUCT_FILE
from tests.audits.building import parlo, work_through
from tests.staff import act, confirm

OUTAGES = (
    "429",
    "500",
    "hang",
    "drop",
    "html",
    "bad_key",
    "no_credit",
    "daily_quota",
    "zero_quota",
    "no_model",
)
FINAL = ("refusal", "incomplete")
STAGES = {  # by what their prompts begin with
    "requests": "Write what real American buyers",
    "first turn": ("I ", "My ", "We "),
    "second turn": ("Which one of those", "I am deciding"),
    "reading": "Read this conversation",
}


def fail_at(simulator, monkeypatch, kind, wanted):
    """Fail the calls whose prompts `wanted` accepts, until the returned function is called."""
    broken = [kind]
    monkeypatch.setattr(
        simulator._faults,
        "strike",
        lambda provider, prompt, *_: broken[0] if broken and wanted(prompt) else None,
    )
    return broken.clear


def work(audit):
    while True:
        audit = work_through(audit)
        if not ToolUse().wanted().get("all"):
            return audit
        drain(ToolUse(), "all", stop=lambda: False)


def later(audit, **delay):
    """Let the schedule run twice: once to find an assistant back, and once to retry."""
    now = timezone.now
    with patch.object(timezone, "now", lambda: now() + timedelta(**delay)):
        for _ in range(2):
            schedule.tick()
            audit = work(audit)
    return audit


def asked_for():
    sent = AuditRequest.objects.create(
        name="Parlo Chat",
        domain="parlochat.example",
        kind="software",
        category="live chat widget",
        competitors=[{"name": "Chatterwick", "domain": "chatterwick.example"}],
        email="owner@parlochat.example",
    )
    return approvals.approve(request=sent, by="editor")


def assert_held(audit, client, hold):
    assert (audit.status, audit.hold) == ("running", hold), audit.failure
    assert Alert.objects.filter(subject__endswith="is held", to="").count() == 1
    assert not Alert.objects.exclude(to="").exists()
    assert "on hold" in client.get(audit.path).text
    assert client.get(f"/audits/{audit.token}.json").status_code == 404


def assert_whole_and_bought_once(audit):
    assert (audit.status, set(audit.runs.values_list("status", flat=True))) == ("finished", {"finished"})
    bought = Counter(
        (
            call.key
            if call.subject.get("step") in ("turn", "step")
            else json.dumps(call.subject, sort_keys=True)
        )
        for call in (attempt.call for attempt in Attempt.objects.filter(call__batch=audit.batch, fault=""))
    )
    assert set(bought.values()) == {1}


@pytest.fixture
def quick(settings):
    settings.CALL_ATTEMPTS, settings.CALL_BACKOFF = 1, 0


@pytest.mark.parametrize("stage", STAGES)
@pytest.mark.parametrize("kind", OUTAGES + FINAL)
def test_a_failure_holds_the_audit_and_an_outage_ends_in_a_whole_report(
    only_keys, quick, settings, monkeypatch, client, kind, stage
):
    simulator = only_keys("openai")
    monkeypatch.setattr("scans.calls.recording.LONGEST_RETRY_AFTER", 0)
    monkeypatch.setattr("scans.calls.retries.SPARE_ROUNDS", 0)
    usual = settings.CALL_TIMEOUT
    if kind == "hang":
        settings.CALL_TIMEOUT = 0.2
    heal = fail_at(simulator, monkeypatch, kind, lambda prompt: prompt.startswith(STAGES[stage]))
    audit = work(asked_for())
    assert_held(audit, client, "gaps" if kind in FINAL else "outage")
    heal()
    settings.CALL_TIMEOUT = usual
    audit = later(audit, hours=26)
    if kind in FINAL:  # asking again would be choosing among an assistant's answers
        assert_held(audit, client, "gaps")
    else:
        assert_whole_and_bought_once(audit)
        assert Alert.objects.filter(to="owner@parlochat.example").count() == 1


@pytest.mark.parametrize("stage", ["requests", "step", "statement"])
@pytest.mark.parametrize("kind", ["500", "no_credit", "no_model", "refusal"])
def test_the_same_holds_for_coding_runs(only_keys, quick, monkeypatch, client, kind, stage):
    simulator = only_keys("openai")
    monkeypatch.delitem(DRIVERS, "chat")
    monkeypatch.setitem(DRIVERS, "coding", CodingAgents())
    starts = {"requests": requests.INSTRUCTIONS.strip()[:40], "statement": "A coding agent was asked"}

    def wanted(prompt):
        is_step = not prompt.startswith((*starts.values(), STAGES["requests"], "What is the capital"))
        return is_step if stage == "step" else prompt.startswith(starts[stage])

    heal = fail_at(simulator, monkeypatch, kind, wanted)
    product = parlo()
    product.platforms = ["html"]
    audit = work(lifecycle.start_audit(product=product))
    if (kind, stage) == ("refusal", "statement"):  # the code alone shows each pick
        assert_whole_and_bought_once(audit)
        return
    assert_held(audit, client, "gaps" if kind == "refusal" else "outage")
    heal()
    if kind != "refusal":
        assert_whole_and_bought_once(later(audit, hours=2))


def test_a_second_reading_that_fails_holds_nothing(only_keys, quick, monkeypatch):
    simulator, read = only_keys("openai"), set()
    monkeypatch.setattr("audits.conversations.modes_asked", lambda *_: ["one_tool"])

    def was_read(prompt):
        is_repeat = prompt.startswith(STAGES["reading"]) and prompt in read
        read.add(prompt)
        return is_repeat

    fail_at(simulator, monkeypatch, "500", was_read)
    audit = work(lifecycle.start_audit(product=parlo()))
    assert_whole_and_bought_once(audit)
    assert not audit.runs.filter(second_reading__isnull=False).exists()


def test_the_command_holds_through_500s_and_buys_only_the_rest(only_keys, quick, command):
    simulator = only_keys("openai", "perplexity")
    simulator.fail("500", provider="openai")
    held = command("audit", PRODUCT_FILE, "--yes")
    assert (held.code, "is held. It is waiting for ChatGPT" in held.err) == (1, True)
    assert "10 of its 15 runs are missing" in command("audit", "parlo-chat", "--finish").err
    simulator.heal()
    assert command("audit", "parlo-chat", "--yes").code == 0
    assert_whole_and_bought_once(Audit.objects.get())


def test_approving_while_an_assistant_is_paused_waits_for_it(only_keys, quick, client):
    only_keys("openai", "anthropic", "gemini", "perplexity")
    Assistant.objects.filter(slug="gemini").update(paused="Its credit ran out.")
    assert lifecycle.plan(parlo()).paused == ["Gemini"]
    audit = work(asked_for())
    assert_held(audit, client, "outage")
    assert audit.failure == "It is waiting for Gemini: Its credit ran out."
    assert_whole_and_bought_once(later(audit, minutes=5))


@pytest.mark.parametrize(("down", "status"), [("gemini", "finished"), ("openai", "running")])
def test_after_two_days_it_finishes_only_if_at_most_a_fifth_is_missing(
    only_keys, quick, client, down, status
):
    only_keys("openai", "anthropic", "gemini", "perplexity").fail("500", provider=down)
    audit = later(work(lifecycle.start_audit(product=parlo())), hours=47)
    assert audit.hold == "outage"
    audit = later(audit, hours=49)
    assert (audit.status, Alert.objects.filter(subject__endswith="still held").exists()) == (
        status,
        down == "openai",
    )
    if status == "finished":
        assert "was unavailable, and the audit finished without it. (5 runs)" in client.get(audit.path).text
    else:
        with pytest.raises(UserError, match="10 of its 25 runs are missing"):
            holds.stop_waiting(audit=audit)


def test_a_retired_model_is_replaced_by_the_one_that_staff_chose(only_keys, quick, monkeypatch):
    heal = fail_at(
        only_keys("openai"), monkeypatch, "no_model", lambda text: text.startswith(STAGES["first turn"])
    )
    Assistant.objects.filter(slug="chatgpt").update(model="gpt-old")
    audit = work(lifecycle.start_audit(product=parlo()))
    Assistant.objects.filter(slug="chatgpt").update(model="gpt-6.2-sol")
    heal()
    audit = later(audit, hours=1)
    assert_whole_and_bought_once(audit)
    assert set(audit.runs.values_list("model", flat=True)) == {"gpt-6.2-sol"}


def test_staff_resume_failed_readings_without_buying_the_answers_again(only_keys, admin_client):
    simulator = only_keys("perplexity")
    audit, usual = lifecycle.start_audit(product=parlo()), simulator.structured
    simulator.structured = lambda title, prompt: (
        "{}" if title == "ConversationReading" else usual(title, prompt)
    )
    audit = work(audit)
    assert audit.hold == "gaps" and str(audit) in admin_client.get("/admin/audits/audit/?held=yes").text
    assert "cannot be finished" in act(admin_client, "finish", audit).text
    simulator.structured = usual
    assert "was resumed" in confirm(admin_client, act(admin_client, "resume", audit)).text
    assert_whole_and_bought_once(work(audit))
    assert not Run.objects.exclude(error="").exists()
