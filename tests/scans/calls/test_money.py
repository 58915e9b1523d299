from decimal import Decimal

import pytest
from django.utils import timezone

from index.models import Assistant, Window
from scans.calls import money
from scans.models import Alert, Attempt, Batch, Call, Month


def test_a_dry_run_estimates_and_touches_nothing(teas, simulator, command):
    teas()
    assert "15 requests, estimated at $0." in command("scan", "teas", "--dry-run").out
    assert (simulator.calls, Window.objects.count()) == ([], 0)


def test_a_call_costs_its_tokens_and_searches_and_a_window_their_sum(teas, command):
    teas(2)
    ran = command("scan", "teas", "--yes", "--assistants", "chatgpt")
    for attempt in Attempt.objects.all():
        usage = attempt.usage
        assert (usage["cached_tokens"], usage["searches"] > 0) == (0, True)
        tokens = Decimal(2 * usage["input_tokens"] + 10 * usage["output_tokens"]) / 1_000_000
        assert attempt.cost == tokens + Decimal("0.01") * usage["searches"]
    total = sum(attempt.cost for attempt in Attempt.objects.all())
    assert f"cost ${total:.2f}" in ran.out
    assert Month.objects.get().committed == total
    assert abs(money.estimate_ask("openai", "gpt-6.2-sol", True) - total / 2) <= money.MICRO


def test_an_unknown_price_is_shown_as_unknown_and_still_meets_the_cap(teas, simulator, command):
    teas()
    Assistant.objects.filter(slug="gemini").update(model="gemini-helium")
    assert (
        "estimated at unknown (5 calls)" in command("scan", "teas", "--dry-run", "--assistants", "gemini").out
    )
    command("scan", "teas", "--yes", "--assistants", "gemini", "--budget", str(2 * money.STAND_IN))
    assert len(simulator.calls) == 2
    assert "cost unknown (5 calls)" in command("scan", "teas", "--yes").out


def test_a_budget_stops_new_calls_and_leaves_the_window_resumable(teas, simulator, command):
    teas(10)
    stopped = command("scan", "teas", "--yes", "--budget", "0.10")
    assert stopped.code == 1
    assert "stopped at its budget" in stopped.err
    assert 0 < len(simulator.calls) < 30
    assert money.spent_this_month().known <= Decimal("0.10")
    assert "stopped at its cap" in Alert.objects.get().subject
    assert command("scan", "teas", "--yes").code == 0
    assert (len(simulator.calls), Window.objects.get().answer_count) == (30, 30)


def test_a_budget_covers_all_the_industries_of_the_command(teas, command):
    teas(10), teas(10, "soaps")
    command("scan", "--all", "--yes", "--budget", "0.15")
    assert 0 < money.spent_this_month().known <= Decimal("0.15")


def test_the_monthly_cap_holds_against_a_larger_budget(teas, simulator, command, settings):
    teas(10)
    settings.MONTHLY_CAP = Decimal("0.10")
    assert "stopped at SHORTLIST_MONTHLY_CAP" in command("scan", "teas", "--yes", "--budget", "9").err
    assert money.spent_this_month().known <= settings.MONTHLY_CAP
    assert "monthly cap" in Alert.objects.get().subject
    settings.MONTHLY_CAP = Decimal(50)
    assert command("scan", "teas", "--yes").code == 0
    assert len(simulator.calls) == 30


def test_a_server_error_is_free_but_a_lost_reply_may_not_be(teas, simulator, command):
    teas(1)
    simulator.fail("500", provider="openai", times=1)
    simulator.fail("drop", provider="gemini", times=1)
    assert "plus 1 call of unknown cost" in command("scan", "teas", "--yes").out
    assert dict(Attempt.objects.exclude(fault="").values_list("fault", "cost")) == {
        "server": 0,
        "network": None,
    }


@pytest.mark.timeout(120)
def test_a_resumed_budget_that_is_met_exactly_is_spent_and_then_stops(teas, simulator, command):
    teas(10)
    Assistant.objects.filter(slug="gemini").update(model="gemini-helium")
    for budget, calls in (("0.35", 7), ("0.10", 9)):  # in floating point, these add up to under 0.45
        assert command("scan", "teas", "--yes", "--assistants", "gemini", "--budget", budget).code == 1
        assert len(simulator.calls) == calls


@pytest.mark.timeout(120)
def test_a_free_call_stops_in_a_month_that_is_overspent(teas, simulator, command, settings):
    teas(1)
    command("scan", "teas", "--yes", "--budget", "0")
    Call.objects.update(estimate=0)
    Month.objects.create(first_day=money.first_day(timezone.now()), committed=settings.MONTHLY_CAP + 1)
    assert command("scan", "teas", "--yes").code == 1
    assert (simulator.calls, Batch.objects.get().stopped_by) == ([], "month")


def test_a_crash_on_a_billed_reply_has_an_unknown_cost_and_is_not_paid_for_again(
    teas, simulator, command, monkeypatch
):
    teas(1)
    monkeypatch.setattr("scans.assistants.openai.parse", lambda body: 1 / 0)
    command("scan", "teas", "--yes", "--assistants", "chatgpt")
    assert (len(simulator.calls), Attempt.objects.values_list("fault", "cost").get()) == (
        1,
        ("internal", None),
    )
