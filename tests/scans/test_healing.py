"""What the schedule repairs by itself, one trouble at a time."""

import json
from collections import Counter
from datetime import timedelta
from decimal import Decimal
from itertools import pairwise

import pytest
from django.utils import timezone

from index.errors import UserError
from index.models import Answer, Assistant, Brand, Window
from scans import on_demand, schedule, settling, status
from scans.assistants import Fault
from scans.calls import money
from scans.calls.pauses import QUESTION
from scans.calls.sending import Calls
from scans.models import Alert, Attempt, Batch, Call, Month, ScanRequest
from shortlist.cli import watching
from tests.scans.unattended import DAY, HOUR, MINUTE, START, WEEK
from verification import stores
from verification.models import Store, StoreCheck


def statuses():
    return list(Window.objects.order_by("id").values_list("status", flat=True))


def probes(world):
    return [at for at, _, _, question in world.requests if question == QUESTION]


def next_steps():
    return " ".join(status.gather().windows[0].next_steps)


@pytest.mark.parametrize(("provider", "skip"), [(None, 0), ("openai", 2), ("gemini", 4)])
def test_after_100_seconds_of_outage_the_window_is_whole_within_5_minutes(world, provider, skip):
    """With four of five answered, the window is not held, and it must still not go out with a gap."""
    world.schedule()
    outage = world.add("outage", timedelta(seconds=100), provider=provider, skip=skip)
    world.run(10 * MINUTE)
    window = Window.objects.get()
    assert (window.status, window.answer_count, window.notices) == ("published", 15, [])
    assert outage.end <= window.published_at <= outage.end + 5 * MINUTE
    assert world.answers.total() == 15


def test_a_question_that_always_fails_delays_its_window_only_by_minutes(world):
    world.schedule()
    world.add("outage", WEEK, provider="gemini", skip=4)
    world.run(6 * MINUTE)
    assert Window.objects.values_list("status", "answer_count", "error_count").get() == ("published", 14, 1)


def test_a_held_window_is_retried_with_growing_pauses_and_one_alert(world):
    world.schedule(questions=1)
    world.add("outage", DAY, provider="gemini")
    world.run(20 * MINUTE)
    times = [at for at, provider, _, _ in world.requests if provider == "gemini"]
    assert [gap // MINUTE for earlier, later in pairwise(times) if (gap := later - earlier) > MINUTE] == [
        1,
        2,
        4,
        8,
    ]
    assert Alert.objects.get().subject == "teas/2027-01-04 is held"
    retry_at = status.gather().windows[0].retry_at
    assert next_steps() == (
        f"The schedule retries it on January 4, 2027, at {retry_at:%H:%M} UTC. If no more answers come, the schedule"
        " publishes it with a notice on January 6, 2027, at 00:00 UTC."
    )
    world.run(retry_at - timezone.now() + MINUTE)
    assert [at - retry_at < MINUTE for at, *_ in world.requests if at >= retry_at] == [True, True]


def test_being_offline_costs_nothing(world):
    world.schedule(questions=1)
    world.add("offline", HOUR, skip=0)
    world.run(MINUTE)
    assert Attempt.objects.count() > 3
    assert (money.spent_this_month(), Month.objects.get().committed) == (money.Spend(), 0)


@pytest.mark.parametrize(
    ("skip", "outcome"), [(1, ["abandoned", "published"]), (2, ["published", "published"])]
)
def test_after_a_sleep_nothing_more_is_asked_and_half_decides(world, skip, outcome):
    world.schedule(questions=2)
    world.add("sleep", 16 * DAY, skip=skip)
    world.run(16 * DAY + HOUR)
    late = Window.objects.earliest("id")
    assert (statuses(), late.answers.count()) == (outcome, skip + 1)
    assert late.answers.latest("asked_at").asked_at < START + HOUR
    if late.status == "published":
        assert late.notices[0]["text"].startswith(
            "Published incomplete. 3 of 6 answers came within 48 hours."
        )


def test_a_window_at_its_cap_is_settled_at_48_hours_and_not_bought_over_and_over(world, settings):
    settings.SCAN_CAP = Decimal("0.10")
    world.schedule()
    world.run(47 * HOUR)
    assert (statuses(), "abandons it on January 6" in next_steps()) == (["running"], True)
    world.run(3 * DAY)
    assert statuses() == ["abandoned", "abandoned"]


def test_staff_can_keep_the_decision_but_cannot_ask_late(world, settings):
    settings.HOLD_EXPIRED = True
    world.schedule(questions=1)
    world.add("quota", 3 * DAY, provider="gemini")
    world.run(3 * DAY + 2 * HOUR)
    assert (statuses(), world.answers["gemini"]) == (["held"], 0)
    with pytest.raises(UserError, match="more than 48 hours ago"):
        settling.resume_window(window=Window.objects.get())
    assert settling.publish_held(window=Window.objects.get()).answer_count == 2


def test_a_window_that_staff_abandon_waits_for_its_usual_time(world):
    world.schedule(questions=1)
    world.add("no_credit", MINUTE, provider="gemini")
    world.run(MINUTE)
    settling.abandon(window=Window.objects.get())
    world.run(3 * DAY)
    assert statuses() == ["abandoned"]


def test_a_paused_assistant_is_probed_and_no_other_window_opens_meanwhile(world):
    world.schedule(questions=2)
    world.add("no_credit", 20 * MINUTE, provider="openai")
    world.run(MINUTE)
    world.schedule(2, questions=2)
    world.run(19 * MINUTE)
    assert [(later - earlier) // MINUTE for earlier, later in pairwise(probes(world))] == [2, 4, 8]
    now = status.gather()
    assert (statuses(), now.industries[1].waiting_for[:18]) == (["held"], "ChatGPT is paused.")
    assert "The schedule asks ChatGPT again when its pause ends." in next_steps()
    world.run(now.paused[0].probe_at - timezone.now() + MINUTE)
    assert (statuses(), len(probes(world)), world.answers.total()) == (["published"] * 2, 5, 12)


def test_a_quota_is_probed_only_at_the_time_that_the_vendor_names(world):
    world.schedule(questions=1)
    quota = world.add("quota", 9 * HOUR, provider="gemini")
    world.run(10 * HOUR)
    assert [timedelta(0) <= at - quota.end < MINUTE for at in probes(world)] == [True]
    assert statuses() == ["published"]


def test_an_assistant_that_the_release_paused_is_probed(world):
    Assistant.objects.filter(slug="gemini").update(paused="Its key was refused.")
    world.run(MINUTE)
    assert not Assistant.objects.exclude(paused="").exists()


@pytest.mark.parametrize(("lasts", "opened"), [(DAY, []), (timedelta(0), ["published"])])
def test_scan_now_tests_a_paused_assistant_before_paying_the_others(world, lasts, opened):
    industry = world.schedule(questions=1)[0]
    industry.scheduled = False
    industry.save()
    Assistant.objects.filter(slug="gemini").update(paused="Its key was refused.")
    world.add("no_credit", lasts, provider="gemini")
    on_demand.request_scan(industry=industry)
    world.run(MINUTE / 2)
    assert (statuses(), "Gemini is paused" in ScanRequest.objects.get().refusal) == (opened, not opened)


def retire_chatgpts_model(world, *, skip):
    world.schedule()
    world.run(HOUR)
    world.add("retired", 52 * WEEK, provider="openai", model="gpt-6.2-sol", skip=skip)
    world.run(schedule.turn_of(Window.objects.get().industry).due - timezone.now() + HOUR)
    Assistant.objects.filter(slug="chatgpt").update(model="gpt-6.1-terra")
    return Window.objects.latest("id")


@pytest.mark.parametrize("by_staff", [False, True])
def test_an_assistant_without_answers_takes_its_new_model(world, by_staff):
    window = retire_chatgpts_model(world, skip=0)
    if by_staff:
        settling.resume_window(window=window)
    world.run(MINUTE)
    window.refresh_from_db()
    assert (window.answer_count, window.panel.get(slug="chatgpt").model) == (15, "gpt-6.1-terra")
    assert window.notices[0]["text"] == "ChatGPT’s model changed from gpt-6.2-sol to gpt-6.1-terra."


def test_a_window_never_mixes_two_models_and_a_fresh_one_is_offered(world):
    window = retire_chatgpts_model(world, skip=2)
    world.run(HOUR)
    with pytest.raises(UserError, match=r"For a fresh window with gpt-6\.1-terra"):
        settling.resume_window(window=window)
    assert "fresh window" in next_steps() and "retries it" not in next_steps()
    assert not Answer.objects.filter(model="gpt-6.1-terra").exists()


def test_a_shutdown_date_is_reported_ahead_until_the_model_is_replaced(world, admin_client):
    world.schedule(questions=1)
    world.notes["gpt-6.2-sol"] = note = "gpt-6.2-sol will be shut down on 2027-03-01."
    world.run(3 * DAY)
    assert Alert.objects.get().subject == note
    assert note in admin_client.get("/admin/").text
    Assistant.objects.filter(slug="chatgpt").update(model="gpt-6.1-terra")
    assert status.gather().warnings == []


def test_under_a_tight_cap_the_industries_take_turns(world, settings):
    settings.MONTHLY_CAP = Decimal("0.13")
    world.schedule(4, questions=1)
    world.run(12 * WEEK)
    scans = Counter(Window.objects.public().values_list("industry", flat=True))
    assert len(scans) == 4 and max(scans.values()) - min(scans.values()) <= 1
    assert "more than is left under the monthly cap" in status.gather().industries[0].waiting_for


def test_throttled_stores_delay_a_scan_only_until_the_pause_ends(world):
    world.schedule(questions=1)
    world.add("throttled", 5 * MINUTE)
    world.run(9 * MINUTE)
    assert (world.requests, StoreCheck.objects.count()) == ([], 3)
    why = status.gather().industries[0].waiting_for
    assert "The most common cause: Throttled. The next check is at 2027-01-04 00:10 UTC" in why
    world.run(2 * MINUTE)
    assert statuses() == ["published"]


def test_a_short_time_offline_delays_the_first_scan_only_by_minutes(world):
    world.schedule(questions=1)
    world.add("offline", MINUTE)
    world.run(6 * MINUTE)
    assert statuses() == ["published"]


def test_stores_that_never_answer_are_checked_less_and_less_until_daily(world):
    world.schedule(questions=1)
    world.add("offline", WEEK)
    world.run(3 * DAY)
    times = sorted(
        StoreCheck.objects.filter(store__domain="fernly.example").values_list("checked_at", flat=True)
    )
    gaps = [(later - earlier) // MINUTE for earlier, later in pairwise(times)]
    assert gaps == [5, 15, 60, 240, 960, 1440, 1440]


def test_progress_stays_at_zero_when_more_stores_fall_due(db, monkeypatch, capsys):
    later = stores.track(["fernly.example", "oakwell.example"])
    later.update(due_at=timezone.now() + HOUR)
    stores.track(["mossgrove.example"])

    def run(works, until):
        later.update(due_at=timezone.now())
        until()

    monkeypatch.setattr(watching, "run", run)
    watching.check_stores(Store.objects.all())
    assert capsys.readouterr().err == "Checking stores: 0 of 1\n"


def test_labels_that_an_outage_failed_are_retried_for_a_week_at_most(world, settings):
    settings.FOLLOW_UPS = ["labels"]
    Assistant.objects.update(public=True)  # so that OpenAI labels them all
    world.schedule(questions=1)
    world.add("outage", 10 * MINUTE, provider="openai", skip=1)
    world.run(5 * MINUTE)
    labels = Batch.objects.get(purpose="labels")
    assert (statuses(), set(labels.calls.values_list("fault", flat=True))) == (["published"], {Fault.SERVER})
    world.run(20 * MINUTE)
    assert set(labels.calls.values_list("state", flat=True)) == {"done"}

    labels.calls.update(state="failed", fault=Fault.SERVER)
    Batch.objects.filter(pk=labels.pk).update(retry_at=timezone.now())
    world.clock.shift(WEEK)
    schedule.tick()
    assert not labels.calls.unended().exists()


def test_status_does_not_count_a_call_in_flight_as_of_unknown_cost(world, monkeypatch, command):
    world.schedule(questions=1)
    seen = []

    def ask(*arguments):
        seen.append(json.loads(command("status", "--format", "json").out)["month"]["cost"]["unknown_calls"])
        return world.ask(*arguments)

    monkeypatch.setattr("scans.assistants.ask", ask)
    world.run(MINUTE)
    assert seen == [0, 0, 0]
    Call.objects.update(state="running", due_at=timezone.now())  # as after a crash
    Attempt.objects.update(ended_at=None, cost=None)
    assert money.spent_this_month().unknown == 3


def test_looking_for_work_changes_nothing(world, django_assert_max_num_queries):
    Batch.objects.create(purpose="probe", cap=1)
    with django_assert_max_num_queries(20) as queries:
        assert Calls().wanted()[":finishing"] == 1
    assert all(query["sql"].startswith("SELECT") for query in queries)


@pytest.mark.parametrize(("unreachable", "limit", "code"), [(1, 50, 0), (2, 50, 1), (2, 70, 0)])
def test_a_scan_is_refused_while_most_stores_have_no_verdict(
    teas, simulator, command, settings, unreachable, limit, code
):
    teas(1)
    settings.UNVERIFIED_LIMIT = limit
    for domain in ["fernly.example", "mossgrove.example"][:unreachable]:
        del simulator.stores[domain]
    ran = command("scan", "teas", "--yes")
    assert (ran.code, len(simulator.calls)) == (code, 0 if code else 3)
    if code:
        assert "2 of the 3 stores of teas could not be checked" in ran.err
        Brand.objects.filter(name="Fernly").update(verdict_override="shopify", override_reason="Checked.")
        assert command("scan", "teas", "--yes").code == 0


def test_the_scan_command_tests_a_paused_assistant_before_paying_the_others(teas, simulator, command):
    teas(1)
    Assistant.objects.filter(slug="chatgpt").update(paused="Its key was refused.")
    simulator.fail("no_credit", provider="openai")
    ran = command("scan", "teas", "--yes")
    assert (ran.code, len(simulator.calls), "Add credit" in ran.err, statuses()) == (1, 1, True, [])
    simulator.heal()
    assert command("scan", "teas", "--yes").code == 0


def test_the_scan_command_settles_a_late_window_and_scans_anew(teas, simulator, command):
    teas(1)
    command("scan", "teas", "--yes", "--budget", "0")
    Window.objects.update(started_at=timezone.now() - 3 * DAY)
    assert "would be abandoned" in command("scan", "teas", "--dry-run").err
    assert statuses() == ["running"]
    assert command("scan", "teas", "--yes").code == 0
    assert (statuses(), len(simulator.calls)) == (["abandoned", "published"], 3)
