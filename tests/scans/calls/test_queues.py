"""The cheaper queues in the call engine, through the real SDKs, on a moved clock."""

import re
from collections import Counter
from datetime import UTC, datetime, timedelta
from decimal import Decimal

import pytest
from django.utils import timezone

from index.jobs.work import drain
from index.models import Assistant, Industry, Window
from scans import schedule, settling, status, windows
from scans.calls import batches, money, queues
from scans.calls.sending import Calls
from scans.models import Alert, Attempt, Batch, Call, Month
from scans.panel import apps, choose_panel
from simulator import world
from simulator.server import Simulator
from tests.factories import advising, make_industry

HOUR = timedelta(hours=1)
APPS = "chatgpt-app,gemini-app,google-ai-mode"


@pytest.fixture
def teas(simulator, settings, time_machine):
    time_machine.move_to(datetime(2027, 1, 4, tzinfo=UTC), tick=False)
    settings.VENDOR_KEYS["ANTHROPIC_API_KEY"] = simulator.key("anthropic")
    settings.VENDOR_URLS["ANTHROPIC_BASE_URL"] = f"{simulator.origin}/anthropic"
    simulator.answer, simulator.queue_delay = advising("Try Fernly."), 1800
    return make_industry(open=True)


@pytest.fixture
def wait(time_machine):
    def work_for(hours):
        for step in range(2 * hours + 1):
            time_machine.shift(HOUR / 2 if step else 0)
            while lanes := [lane for lane, room in Calls().wanted().items() if room > 0]:
                for lane in lanes:
                    drain(Calls(), lane, stop=lambda: False)

    return work_for


def queue(industry, slug, **options):
    return windows.open_window(
        industry=industry, panel=choose_panel(industry, [slug]), economy=True, **options
    )


def is_published(window):
    window.refresh_from_db()
    return window.status == Window.Status.PUBLISHED


def bills(simulator):
    """How many requests were billed in a queue, and how many at the normal price."""
    paid = Counter(call.queued for call in simulator.calls if not call.fault)
    return paid[True], paid[False]


def cost_of(window):
    return money.spent_on(window.batches.all()).known


def test_at_typical_usage_the_default_panel_costs_under_three_quarters(teas):
    at_once, queued = (
        windows.estimate(teas, choose_panel(teas), economy=economy) for economy in (False, True)
    )
    assert queued.known / at_once.known == pytest.approx(Decimal("0.71"), abs=Decimal("0.005"))


# The simulator's answers have few tokens, so more of their cost is search fees, which no queue discounts.
@pytest.mark.slow
@pytest.mark.parametrize(("panel", "most"), [("chatgpt,perplexity,gemini", "0.81"), (APPS, "0.35")])
def test_a_scheduled_window_costs_less_than_the_first(simulator, command, time_machine, wait, panel, most):
    time_machine.move_to(datetime(2027, 1, 4, tzinfo=UTC), tick=False)
    command("load", world.catalog_files()[0])
    coffee = Industry.objects.get()
    coffee.panel.set(Assistant.objects.filter(slug__in=panel.split(",")))
    Industry.objects.update(scheduled=True)
    command("stores", "--all")
    first = schedule.open_if_due(coffee)
    wait(0)
    assert is_published(first) and bills(simulator) == (0, 90)
    time_machine.move_to(schedule.turn_of(coffee).due + HOUR)
    command("stores", "--all")
    expected = windows.estimate(coffee, choose_panel(coffee), economy=True).known
    second = schedule.open_if_due(coffee)
    wait(1)
    assert is_published(second) and second.answer_count == 90
    print(f"{panel}: {cost_of(second)} / {cost_of(first)} = {cost_of(second) / cost_of(first):.3f}")
    assert cost_of(second) <= Decimal(most) * cost_of(first)
    assert cost_of(second) == pytest.approx(expected, rel=Decimal("0.02"))


@pytest.mark.parametrize("slug", ["chatgpt", "gemini", "claude", "google-ai-mode"])
def test_a_queued_call_holds_no_worker_and_is_paid_once(teas, simulator, wait, slug):
    window = queue(teas, slug)
    wait(0)
    asks = windows.asks_of(window)
    assert asks.calls.queued().count() == 3 and not Call.objects.in_flight()
    assert money.spent_on([asks]) == money.Spend() and asks.committed > 0
    assert "waits for 3 answers" in status.next_steps(asks)[0]
    settling.resume_window(window=window)
    wait(1)
    assert is_published(window) and bills(simulator) == (3, 0)
    assert Month.objects.get().committed == cost_of(window) > 0


def test_a_refusing_queue_is_remembered_and_tried_again_later(teas, simulator, wait, time_machine, command):
    simulator.fail("no_queue")
    window = queue(teas, "chatgpt")
    wait(0)
    assert is_published(window) and (len(simulator.calls), bills(simulator)) == (4, (0, 3))
    assert {attempt.reserved for attempt in Attempt.objects.filter(fault="")} == {Decimal("0.065")}
    assert Alert.objects.filter(subject="ChatGPT is asked at the normal price for now").count() == 1
    assert "pay the normal price until January 18, 2027" in command("status").out
    panel = choose_panel(teas, ["chatgpt"])
    assert windows.estimate(teas, panel, economy=True) == windows.estimate(teas, panel)
    queue(teas, "chatgpt")
    wait(0)
    assert len(simulator.calls) == 7
    simulator.heal()
    time_machine.shift(queues.CLOSED_FOR)
    queue(teas, "chatgpt")
    wait(1)
    assert bills(simulator) == (3, 6)


@pytest.mark.parametrize("slug", ["chatgpt", "claude", "chatgpt-app"])
def test_a_late_queue_is_left_in_time_for_the_window(teas, simulator, wait, slug):
    simulator.queue_delay = 10**6
    window = queue(teas, slug)
    wait(26)
    assert is_published(window) and window.answer_count == 3 and queues.closed().count() == 1
    if slug == "chatgpt-app":
        assert cost_of(window) == 3 * Decimal("0.0052")
    else:
        assert {order.status for order in simulator.orders.values()} == {"canceled"}


def test_a_queue_that_keeps_turning_a_call_away_stays_open(teas, simulator, wait):
    simulator.fail("500", question="Which tea suits need 1?", times=5)
    window = queue(teas, "gemini")
    wait(3)
    assert is_published(window) and bills(simulator) == (2, 1) and not queues.closed()


def test_answers_that_were_ready_are_collected_after_days_switched_off(teas, simulator, wait, time_machine):
    window = queue(teas, "chatgpt")
    wait(0)
    time_machine.shift(72 * HOUR)
    schedule.tick()
    wait(0)
    assert is_published(window) and window.answer_count == 3 and bills(simulator) == (3, 0)


def test_the_last_hours_of_a_window_ask_at_once(teas, simulator, wait, time_machine):
    window = queue(teas, "chatgpt")
    time_machine.shift(44 * HOUR)
    wait(0)
    assert is_published(window) and bills(simulator) == (0, 3) and not queues.closed()


def test_a_cap_counts_queued_calls_and_resuming_sends_only_the_rest(teas, simulator, wait):
    window = queue(teas, "chatgpt-app", budget=Decimal("0.0024"))
    wait(0)
    assert windows.asks_of(window).stopped_by == Batch.Cap.OWN and bills(simulator) == (2, 0)
    settling.resume_window(window=window)
    wait(1)
    assert is_published(window) and bills(simulator) == (3, 0)


def test_an_abandoned_windows_calls_are_canceled_and_not_asked_again(teas, simulator, wait):
    simulator.queue_delay = 10**6
    window = queue(teas, "claude")
    wait(0)
    settling.abandon(window=window)
    wait(1)
    assert set(Call.objects.values_list("fault", flat=True)) == {batches.CANCELED}
    assert bills(simulator) == (3, 0) and Month.objects.get().committed == 0


@pytest.mark.parametrize("slug", ["claude", "gemini-app"])
def test_a_submission_whose_receipt_is_lost_is_found(teas, simulator, wait, monkeypatch, slug):
    paid_call = Simulator._paid_call
    monkeypatch.setattr(Simulator, "_paid_call", lambda *request: paid_call(*request) and None)
    window = queue(teas, slug)
    wait(1)
    assert is_published(window) and bills(simulator) == (3, 0)


def test_a_bad_key_still_pauses_the_assistant(teas, simulator, wait):
    simulator.fail("bad_key")
    queue(teas, "chatgpt")
    wait(0)
    assert Assistant.objects.get(slug="chatgpt").paused and not queues.closed()


def test_scan_economy_queues_the_asks_and_the_follow_ups(simulator, command, settings):
    settings.FOLLOW_UPS = ["discovery", "labels"]
    simulator.answer = advising("Try Fernly.")
    make_industry(open=True)
    ran = command("scan", "teas", "--assistants", APPS, "--economy", "--yes")
    assert ran.code == 0 and "9 answers, 0 errors, 0 timeouts, cost $0.01" in ran.out
    assert all(call.queued for call in simulator.calls) and any(call.schema for call in simulator.calls)


def test_the_dataforseo_key_alone_is_enough(simulator, command, settings):
    settings.VENDOR_KEYS |= {"OPENAI_API_KEY": "", "PERPLEXITY_API_KEY": "", "GEMINI_API_KEY": ""}
    simulator.answer = advising("Try Fernly.")
    teas = make_industry(open=True)
    assert choose_panel(teas) == apps()
    assert "ChatGPT app: app: The login works" in command("doctor").out
    assert command("scan", "teas", "--yes").code == 0 and bills(simulator) == (0, 9)


def test_the_live_check_tries_each_queue_and_does_not_wait_for_it(simulator, command, time_machine, wait):
    simulator.queue_delay = 1800
    simulator.fail("no_queue", provider="gemini")
    out = command("doctor", "--live", "--yes").out
    assert "ChatGPT, cheaper queue: The 8-hour background window took the question" in out
    assert "Scans pay the normal price instead" in out and queues.closed().get().provider == "gemini"
    time_machine.move_to(timezone.now())
    wait(1)
    assert re.search(
        r"Last live check, ChatGPT, cheaper queue .*: gpt-6.2-sol gave \d+ words", command("doctor").out
    )
    simulator.heal()
    simulator.queue_delay = 0
    command("doctor", "--live", "--yes")
    wait(1)
    assert not queues.closed()


def test_canned_replies_from_a_queue_are_asked_again_in_it(teas, simulator, wait):
    real, simulator.answer = simulator.answer, lambda *_, **__: "We are busy. Please come back in a while."
    window = queue(teas, "chatgpt-app")
    wait(0)
    simulator.answer = real
    wait(2)
    assert Attempt.objects.filter(fault="canned").count() == 3
    assert is_published(window) and bills(simulator) == (6, 0)


@pytest.mark.parametrize("slug", ["chatgpt", "gemini", "chatgpt-app"])
def test_a_result_that_the_vendor_has_dropped_is_asked_once_more(teas, simulator, wait, slug):
    window = queue(teas, slug)
    wait(0)
    simulator.orders.clear()
    wait(1)
    assert is_published(window) and bills(simulator) == (3, 3)
