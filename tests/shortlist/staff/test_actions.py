"""Actions offer only what can be done, check before they confirm, and report only what happened."""

import re
from datetime import timedelta
from decimal import Decimal

import pytest
from django.utils import timezone

from audits import lifecycle
from audits.models import Audit, AuditRequest
from index.catalog.corrections.models import Correction
from index.jobs.work import work_of
from index.models import Assistant, Brand, Window
from scans import windows
from scans.assistants import Fault
from scans.discovery.models import Candidate, ReadableWindow
from scans.models import Batch, Call
from tests.audits.building import made_audit, parlo
from tests.factories import make_industry, make_window
from tests.forms import filled
from tests.shortlist.staff.test_scans import do
from tests.staff import act, confirm


def page_of(client, row):
    return client.get(f"/admin/{row._meta.app_label}/{row._meta.model_name}/{row.pk}/change/")


def buttons(client, row):
    return re.findall(r'<button name="action" value="(\w+)"', page_of(client, row).text)


def said(page):
    return [(message.level_tag, message.message) for message in page.context["messages"]]


def assert_refused(client, action, row, why):
    """The action is not offered, and asking for it anyway shows only the reason, before or after a confirmation."""
    assert action not in buttons(client, row)
    for fields in ({}, {"confirmed": "1"}):
        page = act(client, action, row, **fields)
        [(level, text)] = said(page)
        assert level == "error" and why in text
        assert 'id="confirmation"' not in page.text and f'<option value="{action}"' not in page.text


def a_request(**fields):
    return AuditRequest.objects.create(
        name="Talktern", domain="talktern.example", kind="software", category="chat", **fields
    )


@pytest.fixture
def running(simulator):
    panel = Assistant.objects.filter(slug="perplexity")
    return windows.open_window(industry=make_industry(open=True), panel=panel)


def hold(window, fault):
    Call.objects.update(state="failed", due_at=None, fault=fault)
    Batch.objects.update(settled=True)
    Window.objects.filter(pk=window.pk).update(status="held")


def test_a_running_window_can_only_be_abandoned(admin_client, running):
    assert buttons(admin_client, running) == ["abandon"]
    assert_refused(admin_client, "retry", running, "is still running")
    assert_refused(admin_client, "retry", Batch.objects.get(), "is still running")
    assert_refused(admin_client, "publish", running, "is not held")


def test_a_held_window_with_nothing_to_ask_or_publish_says_so(admin_client, running):
    hold(running, Fault.REFUSAL)
    assert_refused(admin_client, "retry", running, "no call that is worth sending again")
    assert_refused(admin_client, "publish", running, "no answers to publish")
    assert "no call that is worth sending again" in page_of(admin_client, running).text
    assert Window.objects.get().status == "held"


def test_retry_is_not_offered_without_money_or_time(admin_client, running, settings):
    hold(running, Fault.TIMEOUT)
    assert buttons(admin_client, running) == ["retry", "abandon"]
    settings.MONTHLY_CAP = Decimal(0)
    assert_refused(admin_client, "retry", running, "leaves too little")
    Window.objects.update(started_at=timezone.now() - timedelta(days=3))
    assert_refused(admin_client, "retry", running, "nothing more can be asked")


def test_a_call_in_flight_is_not_of_unknown_cost_until_its_worker_is_lost(admin_client, running, command):
    work = work_of("calls")
    call = work.lock_next("perplexity")
    assert call.claim()
    work.begin(call)
    assert "unknown" not in command("status").out
    assert "Awaiting the reply" in page_of(admin_client, call).text
    Call.objects.filter(pk=call.pk).update(due_at=timezone.now())
    assert "unknown (1 call)" in command("status").out
    assert "Awaiting the reply" not in page_of(admin_client, call).text


def test_pages_wait_only_while_there_is_work(admin_client, running):
    def waiting():
        pages = [page_of(admin_client, row) for row in (running, windows.asks_of(running))]
        return ['id="waiting"' in page.text for page in (*pages, admin_client.get("/admin/index/window/"))]

    assert waiting() == [True, True, True]
    do("calls")
    assert waiting() == [False, False, False]


@pytest.mark.parametrize(
    ("action", "fields", "why"),
    [
        ("abandon", {}, "has ended"),
        ("resume", {}, "has ended"),
        ("revoke", {"token": None}, "has no link"),
        ("list_as_example", {"token": None}, "has no link"),
        ("list_as_example", {"example": True}, "already listed"),
        ("list_as_example", {"status": "failed"}, "no report to list"),
        ("unlist", {}, "is not listed"),
        ("finish", {}, "is not held"),
    ],
)
def test_what_cannot_be_done_to_an_ended_audit(admin_client, action, fields, why):
    made_audit()
    Audit.objects.update(**{"status": "finished", **fields})
    assert_refused(admin_client, action, Audit.objects.get(), why)


def test_a_running_audit_cannot_be_resumed_or_started_again(admin_client, simulator):
    audit = lifecycle.start_audit(product=parlo())
    assert_refused(admin_client, "resume", audit, "has not stopped")
    assert_refused(admin_client, "audit", audit.product, "already under way")


@pytest.mark.parametrize("action", ["approve", "decline"])
def test_a_decided_request_cannot_be_decided_again(admin_client, simulator, action):
    assert_refused(admin_client, action, a_request(status="declined"), "already been decided")


def test_a_request_cannot_be_approved_without_a_key(admin_client):
    assert_refused(admin_client, "approve", a_request(), "key")


def test_a_confirmation_covers_only_the_rows_that_it_lists(admin_client, simulator):
    waiting, declined = a_request(), a_request(status="declined")
    page = act(admin_client, "approve", waiting, declined, select_across="1")
    assert [level for level, _ in said(page)] == ["error"]
    AuditRequest.objects.update(status="waiting")
    assert said(confirm(admin_client, page)) == [("success", f"The audit of {waiting} has started.")]
    assert AuditRequest.objects.get(audit=None) == declined


def test_many_refusals_are_counted_and_a_deleted_row_is_reported(admin_client):
    assistants = [Assistant.objects.create(slug=f"a{n}", name=f"A{n}") for n in range(7)]
    assert said(act(admin_client, "resume", *assistants))[5:] == [("error", "Others that were left out: 2.")]
    assert "nothing was done" in act(admin_client, "decline", AuditRequest(pk=99)).text


def test_reading_a_window_reports_how_many_names_it_added(admin_client):
    make_window(make_industry(), {"chatgpt": ["- **Quillby**: good"]})
    for count in (1, 0):
        page = act(admin_client, "read_structure", ReadableWindow.objects.get())
        assert f"Names added to Proposed names: {count}." in page.text


def test_a_model_is_not_offered_a_window_that_it_is_reading_or_has_read(admin_client, simulator):
    make_window(make_industry(), {"chatgpt": ["Try Quillby."]})
    window = ReadableWindow.objects.get()
    act(admin_client, "read_with_model", window, confirmed="1")
    assert_refused(admin_client, "read_with_model", window, "already being read")
    for _ in range(2):
        do("calls")
    assert_refused(admin_client, "read_with_model", window, "already read every answer")


def test_a_save_that_changes_nothing_says_so(admin_client):
    page = page_of(admin_client, make_industry())
    for edits, words in (({}, "There were no changes to save."), ({"name": "Tea"}, "changed successfully")):
        saved = admin_client.post(
            page.request["PATH_INFO"], filled(page, "industry_form") | edits, follow=True
        )
        [(_, text)] = said(saved)
        assert words in text


def test_only_the_reports_that_were_declined_are_reported_as_declined(admin_client):
    first, second = (Correction.objects.create(kind="other") for _ in range(2))
    act(admin_client, "decline", first, confirmed="1", reply="No.")
    assert said(act(admin_client, "decline", first, second, confirmed="1", reply="No.")) == [
        ("error", f"{first} was already declined."),
        ("success", f"{second} was declined."),
    ]
    assert_refused(admin_client, "decline", first, "was already declined")


@pytest.mark.parametrize(
    ("action", "status", "why"),
    [
        ("reject", "rejected", "been rejected"),
        ("reject", "joined", "accepted"),
        ("accept", "joined", "accepted"),
    ],
)
def test_a_decided_name_is_not_decided_again(admin_client, action, status, why):
    make_window(make_industry(), {"chatgpt": ["- **Quillby**: good"]})
    act(admin_client, "read_structure", ReadableWindow.objects.get())
    Candidate.objects.update(status=status, brand=Brand.objects.first() if status == "joined" else None)
    chosen = {"action": action, "_selected_action": Candidate.objects.get().pk}
    page = admin_client.post("/admin/discovery/candidate/?status=all", chosen, follow=True)
    [(level, text)] = said(page)
    assert level == "error" and why in text and f'<option value="{action}"' not in page.text


def test_a_scan_that_is_about_to_start_is_not_offered_again(admin_client, simulator):
    industry = make_industry()
    assert buttons(admin_client, industry) == ["scan_now", "run_pilot", "retire"]
    act(admin_client, "scan_now", industry, confirmed="1")
    assert_refused(admin_client, "scan_now", industry, "already about to start")


def test_a_brand_without_a_domain_has_no_store_to_check(admin_client):
    make_industry()
    Brand.objects.update(domain="")
    assert_refused(admin_client, "recheck_store", Brand.objects.first(), "no domain to check")
