"""Weekly industries on the real schedule, through every ordinary trouble, with nobody acting."""

from collections import Counter
from decimal import Decimal
from itertools import pairwise

import pytest
from django.db import connection
from django.db.models import Max, Sum
from django.utils import timezone

from index.models import Answer, Brand, Industry, RosterEntry, Window
from scans import schedule
from scans.models import Alert, Attempt, Month
from tests.scans.unattended import CANNED, DAY, HOUR, MINUTE, NEW_DOMAIN, START, WEEK, next_month
from verification.verdicts import waiting_for_staff

QUESTIONS = 2
COSTLY_SCAN = Decimal("0.35")  # more than any scan here costs, even while replies are three times as long


def add_troubles(world, days, longest=3 * DAY):
    """Most begin in the middle of a scan. `days` gives the day on which each is first possible.

    None but the sleep lasts longer than `longest`, since each retry adds to the time that the test takes.
    """
    world.add("throttled", min(3 * HOUR, longest))  # before any store has a verdict
    troubles = [
        ("outage", 2 * MINUTE, {"provider": "openai", "skip": 1}),
        ("outage", 3 * HOUR, {"skip": 1}),
        ("quota", 9 * HOUR, {"provider": "gemini", "skip": 1}),
        ("offline", DAY, {"skip": 3}),
        ("outage", 3 * DAY, {"provider": "perplexity", "skip": 0}),
        ("no_credit", 30 * HOUR, {"provider": "openai", "skip": 1}),
        ("sleep", 16 * DAY, {"skip": 1}),
    ]
    for day, (kind, lasts, facts) in zip(days, troubles, strict=True):
        world.add(kind, lasts if kind == "sleep" else min(lasts, longest), at=START + day * DAY, **facts)


def impossible_times(world):
    """When no scan could have run: by the troubles, and by the vendors' bill against the cap."""
    spans = [
        (trouble.start, trouble.end)
        for trouble in world.troubles
        if trouble.kind in ("sleep", "offline", "no_credit")
    ]
    totals = Counter()
    for at, dollars, _ in world.bill:
        totals[next_month(at)] += dollars
        if totals[next_month(at)] + COSTLY_SCAN > world.settings.MONTHLY_CAP:
            spans.append((at, next_month(at)))
    return spans


def weeks_missed(world, industry, end):
    """The industry's own weeks without a ranking, although a scan was possible for a day or more of them."""
    published = list(industry.windows.public().values_list("published_at", flat=True))
    spans = impossible_times(world)
    week = schedule.EPOCH + WEEK * (industry.pk * schedule.GOLDEN % 1)
    while (week := week + WEEK) + WEEK <= end:
        if week < START or any(week <= at < week + WEEK for at in published):
            continue
        hours = [week + hour * HOUR for hour in range(7 * 24)]
        if sum(not any(start <= hour < stop for start, stop in spans) for hour in hours) >= 24:
            yield industry.slug, week


def check_guards_were_quiet(world):
    """The guards spoke up for each trouble of their kind, and at no other time."""
    canned = [trouble for trouble in world.troubles if trouble.kind == "canned"]
    alerts = Alert.objects.filter(key__startswith="suspect").values_list("created_at", flat=True)
    assert alerts
    assert all(any(trouble.start <= at <= trouble.end + 2 * DAY for trouble in canned) for at in alerts)
    assert Alert.objects.filter(key__startswith="misdated").count() == Industry.objects.count()
    assert not Alert.objects.filter(key__startswith="unsearched").exists()
    [block] = [trouble for trouble in world.troubles if trouble.kind == "blocked"]
    held = Alert.objects.filter(key__startswith="stores changed").values_list("created_at", flat=True)
    assert len(held) == 1 and block.start <= held[0] <= block.end  # the industries share their stores
    assert not waiting_for_staff()


def check(world, end):
    assert [trouble for trouble in world.troubles if not trouble.struck] == []
    assert [week for industry in Industry.objects.all() for week in weeks_missed(world, industry, end)] == []

    for window in Window.objects.annotate(last=Max("batches__calls__log__started_at")):
        assert window.last - window.started_at <= 2 * DAY
        assert not window.answers.filter(asked_at__gt=window.started_at + 2 * DAY).exists()
    for window in Window.objects.public().filter(answer_count__lt=3 * QUESTIONS):
        assert "Published incomplete" in window.notices[0]["text"]

    # Each window holds one answer per question and assistant, so an answer bought twice would be left over.
    real = Answer.objects.exclude(text=CANNED)
    assert world.answers == Counter(real.values_list("member__provider", flat=True))
    assert not Answer.objects.filter(text=CANNED, window__status="published").exists()
    assert not Window.objects.public().filter(started_at__gt=end).exists()
    check_guards_were_quiet(world)
    assert not RosterEntry.objects.filter(window__status="published").exclude(verdict="shopify").exists()
    assert Brand.objects.get(name="Fernly").domain == NEW_DOMAIN
    assert world.lost_ids and not world.lost_ids & set(map(str, Window.objects.all()))
    delivered = sum(dollars for _, dollars, arrived in world.bill if arrived)
    assert (
        sum(Attempt.objects.exclude(cost=None).values_list("cost", flat=True))
        == delivered - world.lost_dollars
    )
    lost = Attempt.objects.filter(cost=None)
    assert lost.count() == sum(not arrived for _, _, arrived in world.bill) > 0
    against_caps = Month.objects.aggregate(total=Sum("committed"))["total"]
    assert round(against_caps, 6) == delivered + sum(lost.values_list("reserved", flat=True))

    assert Alert.objects.filter(body__contains="left under the monthly cap").exists(), "the cap never bound"
    assert (
        Month.objects.aggregate(most=Max("committed"))["most"] <= world.settings.MONTHLY_CAP + COSTLY_SCAN / 4
    )
    assert max(world.searches.values()) > world.settings.GEMINI_FREE_SEARCHES
    scans = Counter(Window.objects.public().values_list("industry", flat=True))
    assert max(scans.values()) - min(scans.values()) <= 3


def run_with_restore(world, on_day, days):
    kinds = ("stores", "calls")
    world.run(on_day * DAY, kinds=kinds)
    world.lose_a_window_and_restore(kinds=kinds)
    world.run(START + days * DAY - timezone.now(), kinds=kinds)


def test_ten_weeks_with_nobody_watching(world, settings):
    settings.MONTHLY_CAP, settings.GEMINI_FREE_SEARCHES = Decimal("1.30"), 20
    world.schedule(2, QUESTIONS)
    add_troubles(world, days=[0, 3, 8, 14, 20, 26, 33], longest=12 * MINUTE)
    world.add("lost", 2 * WEEK, provider="openai")
    world.add("costly", 20 * DAY, at=START + 52 * DAY)
    world.add("canned", HOUR, at=START + 2 * DAY, provider="openai", skip=0)
    world.add("clock", HOUR, at=START + 24 * DAY)
    world.add("moved", 10 * WEEK, at=START + 10 * DAY)
    world.add("blocked", 8 * DAY, at=START + 58 * DAY)
    run_with_restore(world, on_day=28, days=70)
    check(world, START + 10 * WEEK)


@pytest.mark.slow
@pytest.mark.skipif(
    connection.vendor == "postgresql",
    reason="PostgreSQL cannot vacuum inside the test's one transaction, so only the ten weeks run there",
)
@pytest.mark.timeout(1800)  # it takes minutes of CPU, and far longer on a busy machine
def test_a_year_of_twelve_industries_with_nobody_watching(world, settings):
    settings.MONTHLY_CAP, settings.GEMINI_FREE_SEARCHES = Decimal("8.50"), 150
    world.schedule(12, QUESTIONS)
    add_troubles(world, days=[10, 25, 45, 70, 100, 130, 160])
    world.add("lost", 2 * WEEK, at=START + 200 * DAY, provider="openai")
    world.add("throttled", 8 * DAY, at=START + 220 * DAY)
    world.add("costly", 61 * DAY, at=START + 240 * DAY)
    world.add("canned", 3 * DAY, at=START + 55 * DAY, provider="openai", skip=0)
    world.add("canned", HOUR, at=START + 120 * DAY, skip=0)
    world.add("clock", HOUR, at=START + 310 * DAY)
    world.add("moved", 365 * DAY, at=START + 85 * DAY)
    world.add("blocked", 12 * DAY, at=START + 330 * DAY)
    run_with_restore(world, on_day=90, days=365)
    check(world, START + 365 * DAY)
    for industry in Industry.objects.all():
        starts = industry.windows.public().order_by("started_at").values_list("started_at", flat=True)
        assert min(later - earlier for earlier, later in pairwise(starts)) >= WEEK / 2
