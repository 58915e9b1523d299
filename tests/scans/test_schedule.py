from datetime import timedelta
from decimal import Decimal
from itertools import pairwise

import pytest
from django.utils import timezone

from index.jobs.running import run
from index.jobs.work import all_work
from index.models import Industry, Window
from scans import on_demand, schedule, windows
from scans.calls import batches
from scans.models import Alert, Batch, ScanRequest
from verification import stores
from verification.models import Store

WEEK = timedelta(days=7)


def work_until_idle():
    def idle():
        return not stores.unchecked(Store.objects.all()).exists() and not batches.still_working(
            Batch.objects.all()
        )

    for _ in range(2):  # stores first, then the window
        schedule.tick()
        run(all_work(), until=idle, poll=0.02)


@pytest.fixture
def later(monkeypatch):
    now = timezone.now
    return lambda by: monkeypatch.setattr(timezone, "now", lambda: now() + by)


@pytest.fixture
def scheduled(teas):
    teas(2), teas(2, "soaps")
    Industry.objects.filter(slug="teas").update(scheduled=True)


def test_only_industries_that_are_switched_on_are_scanned_and_only_once(scheduled, simulator):
    work_until_idle()
    work_until_idle()
    assert [(window.industry.slug, window.status) for window in Window.objects.all()] == [
        ("teas", "published")
    ]
    assert len(simulator.calls) == 6


def test_after_downtime_it_catches_up_once(scheduled, later):
    work_until_idle()
    later(5 * WEEK)
    work_until_idle()
    work_until_idle()
    assert Window.objects.public().count() == 2


def slot_after(industry, moment):
    """Three scans later, an industry is back in its own slot."""
    for _ in range(3):
        moment = schedule.next_scan(industry, moment)
    return moment - (moment - timezone.now()) // WEEK * WEEK


def test_rescans_keep_their_cadence_and_are_spread_over_it():
    now = timezone.now()
    moments = sorted(schedule.next_scan(Industry(pk=pk), now) for pk in range(1, 13))
    assert now + WEEK / 2 <= moments[0] and moments[-1] <= now + WEEK
    slots = sorted(slot_after(Industry(pk=pk), now) for pk in range(1, 13))
    assert min(b - a for a, b in pairwise(slots)) > timedelta(hours=6)
    first = slot_after(Industry(pk=1), now)
    assert schedule.next_scan(Industry(pk=1), first + timedelta(hours=3)) == first + WEEK


@pytest.mark.parametrize("days", [14, 28])
def test_a_longer_cadence_is_kept_from_the_first_scan(days):
    for pk in range(1, 13):
        last = timezone.now()
        for _ in range(20):
            due = schedule.next_scan(Industry(pk=pk, cadence_days=days), last)
            last, gap = due, due - last
            assert timedelta(days=days - 3.5) <= gap <= timedelta(days=days)
        assert gap == timedelta(days=days)


def test_a_window_left_to_staff_is_not_scanned_over_and_becomes_overdue(
    scheduled, simulator, later, settings
):
    settings.HOLD_EXPIRED = True
    simulator.fail("refusal")
    work_until_idle()
    later(2 * WEEK)
    work_until_idle()
    assert len(simulator.calls) == 6
    assert Alert.objects.filter(subject="Teas is overdue").count() == 1


def test_a_scan_that_the_month_cannot_pay_for_waits_whole(scheduled, simulator, settings):
    settings.MONTHLY_CAP = Decimal("0.10")
    work_until_idle()
    assert (simulator.calls, Window.objects.count()) == ([], 0)
    assert "monthly cap" in Alert.objects.get().body
    settings.MONTHLY_CAP = Decimal(50)
    work_until_idle()
    assert Window.objects.public().count() == 1


def test_a_requested_scan_that_breaks_is_refused_and_not_tried_for_ever(teas, monkeypatch):
    on_demand.request_scan(industry=teas(1))
    Store.objects.update(due_at=None)
    monkeypatch.setattr(windows, "open_window", lambda **facts: 1 / 0)
    work = on_demand.ScanRequests()
    assert work.step("all") and not work.step("all")
    assert "unexpected" in ScanRequest.objects.get().refusal
    assert Alert.objects.get().subject == "The scan of Teas could not start"
