import re

import pytest
from django.utils import timezone

from index.jobs.work import drain, work_of
from index.models import Assistant, Industry, Window
from scans import healing, on_demand, windows
from scans.assistants import Fault
from scans.calls import pauses
from scans.models import Attempt, Batch, Call, ScanRequest
from tests.factories import advising, make_industry
from tests.forms import filled
from tests.staff import act, confirm
from verification.models import Store, StoreCheck


@pytest.fixture
def simulator(simulator):
    simulator.answer = advising("Try Fernly.")
    return simulator


def do(kind):
    work = work_of(kind)
    for lane in work.wanted():
        drain(work, lane, stop=lambda: False)


def check_stores(verdict):
    for store in Store.objects.all():
        check = store.checks.create(checked_at=store.due_at, verdict=verdict, evidence=[])
        Store.objects.filter(pk=store.pk).update(latest=check, due_at=None)
    ScanRequest.objects.update(due_at=check.checked_at)


def test_scan_now_estimates_asks_and_waits_for_the_stores(admin_client, simulator):
    page = act(admin_client, "scan_now", make_industry())
    assert "Teas: 9 requests to ChatGPT, Perplexity, Gemini, estimated at $" in page.text
    assert not ScanRequest.objects.exists()
    assert "checking stores" in confirm(admin_client, page).text
    assert "already about to start" in confirm(admin_client, page).text
    do("scan_requests")
    assert (Window.objects.count(), StoreCheck.objects.count(), Store.objects.due().count()) == (0, 0, 3)
    check_stores("shopify")
    do("scan_requests")
    progress = admin_client.get("/admin/index/window/progress/").text
    assert "0 of 9 answered" in progress and "every 2s" in progress
    assert "is unfinished" in act(admin_client, "scan_now", Industry.objects.get()).text
    do("calls")
    assert Window.objects.get().status == "published"


def test_a_scan_that_cannot_start_says_why_until_one_does(admin_client, simulator):
    on_demand.request_scan(industry=make_industry())
    check_stores("unreachable")
    do("scan_requests")
    assert "No store of teas could be checked" in admin_client.get("/admin/").text
    assert not Window.objects.exists()
    Industry.objects.update(open=True)
    windows.open_window(industry=Industry.objects.get(), panel=Assistant.objects.filter(slug="gemini"))
    assert "could not start" not in admin_client.get("/admin/").text


def test_a_refusal_goes_once_its_cause_does(admin_client, simulator):
    on_demand.request_scan(industry=make_industry())
    check_stores("unreachable")
    do("scan_requests")
    page = admin_client.get("/admin/").text
    assert "<code>shortlist stores --all</code>" in page and "`" not in page
    Industry.objects.update(open=True)
    assert "could not start" not in admin_client.get("/admin/").text


def test_a_resumed_assistant_is_not_called_paused(admin_client, simulator):
    on_demand.request_scan(industry=make_industry())
    check_stores("shopify")
    Assistant.objects.filter(slug="gemini").update(paused="No credit.")
    do("scan_requests")
    assert "could not start" in admin_client.get("/admin/").text
    pauses.unpause(assistants=Assistant.objects.all())
    assert "paused" not in admin_client.get("/admin/").text


def test_scan_now_without_a_key_says_which_to_set(admin_client):
    assert "Set OPENAI_API_KEY" in act(admin_client, "scan_now", make_industry()).text


def test_switching_on_the_schedule_shows_an_estimate_first(admin_client, simulator):
    address = f"/admin/index/industry/{make_industry().pk}/change/"
    page = admin_client.post(
        address, filled(admin_client.get(address), "industry_form") | {"scheduled": "on"}
    )
    assert "Each scan should cost about $" in page.text
    assert not Industry.objects.get().scheduled
    confirm(admin_client, page)
    assert Industry.objects.get().scheduled


def test_a_paused_assistant_shows_and_is_resumed(admin_client):
    Assistant.objects.filter(slug="gemini").update(paused="Its key was refused.")
    assert "Gemini is paused" in admin_client.get("/admin/").text
    act(admin_client, "resume", Assistant.objects.get(slug="gemini"))
    assert not Assistant.objects.exclude(paused="").exists()


def test_a_capped_scan_shows_and_is_retried(admin_client, simulator, command):
    make_industry(open=True)
    command("scan", "teas", "--yes", "--budget", "0")
    assert "It stopped at its own cap" in admin_client.get("/admin/").text
    page = act(admin_client, "retry", Batch.objects.get())
    assert "9 calls, estimated at $" in page.text
    confirm(admin_client, page)
    do("calls")
    assert (Window.objects.get().status, Attempt.objects.count()) == ("published", 9)
    assert "already published" in act(admin_client, "retry", Batch.objects.get()).text


def test_other_work_that_failed_is_queued_and_retried(admin_client, simulator, command):
    make_industry(open=True)
    simulator.fail("bad_key", provider="gemini")
    command("scan", "teas", "--yes")
    assert "Gemini answered 0 of 3" in admin_client.get("/admin/").text
    Batch.objects.update(purpose="audit", window=None)
    assert not on_demand.stalled_batches().exists()
    assert "no call that is worth sending again" in act(admin_client, "retry", Batch.objects.get()).text
    Batch.objects.update(purpose="discovery", window=Window.objects.get())
    batch = on_demand.stalled_batches().get()
    confirm(admin_client, act(admin_client, "retry", batch))
    assert (batch.calls.due().count(), Assistant.objects.get(slug="gemini").paused) == (3, "")
    assert not on_demand.stalled_batches().exists()


@pytest.fixture
def held(simulator, command, settings):
    settings.CALL_ATTEMPTS = 1
    make_industry(open=True)
    simulator.fail("500", provider="gemini")
    command("scan", "teas", "--yes")
    return Window.objects.get()


def test_a_held_windows_page_shows_its_answers_and_what_happens_next(admin_client, held):
    page = admin_client.get(f"/admin/index/window/{held.pk}/change/").text
    assert re.findall(r'field-answers_so_far">\s*<p>(\d+)', page) == ["3", "3", "0"]
    assert "The schedule retries it on" in page


def test_the_list_counts_a_windows_answers_before_it_is_published(admin_client, held):
    def counts():
        page = admin_client.get("/admin/index/window/").text
        return re.findall(r'data-label="(?:Answer|Error|Timeout)[^>]*>(\d+)', page)

    Call.objects.filter(pk=Call.objects.filter(state="failed").first().pk).update(fault=Fault.TIMEOUT)
    assert counts() == ["6", "2", "1"]
    act(admin_client, "publish", held, confirmed="1")
    assert (Window.objects.get().status, counts()) == ("published", ["6", "2", "1"])


def test_a_held_window_can_be_published_while_the_schedule_retries_it(admin_client, held):
    page = act(admin_client, "publish", held)
    Batch.objects.update(retry_at=timezone.now())
    healing.retry(batch=Batch.objects.get())
    assert Window.objects.get().status == "running"
    assert "is now published" in confirm(admin_client, page).text
    assert "Gemini answered 0 of 3" in Window.objects.get().notices[0]["text"]


@pytest.mark.parametrize(("first", "outcome"), [("publish", "published"), ("abandon", "abandoned")])
def test_the_first_decision_on_a_held_window_stands(admin_client, held, first, outcome):
    pages = {action: act(admin_client, action, held) for action in ("retry", "publish", "abandon")}
    confirm(admin_client, pages[first])
    for action, page in pages.items():
        for late in (confirm(admin_client, page), act(admin_client, action, held)):
            assert f"is already {outcome}" in late.text and 'id="confirmation"' not in late.text
    assert (Window.objects.get().status, Call.objects.unended().count()) == (outcome, 0)


def test_a_second_click_on_retry_buys_nothing_twice(admin_client, held, simulator):
    page = act(admin_client, "retry", held)
    simulator.heal()
    simulator.calls.clear()
    for _ in range(2):
        confirm(admin_client, page)
    do("calls")
    assert (Window.objects.get().answer_count, len(simulator.calls)) == (9, 3)
