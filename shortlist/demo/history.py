"""The demo's six weeks. The latest is a real scan of the simulator; the earlier ones skip the requests."""

import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from datetime import timedelta
from unittest.mock import patch

from django.conf import settings
from django.db import connection
from django.utils import timezone
from filelock import FileLock

from index.catalog.loading import load
from index.files.catalog import read_catalog
from index.jobs.work import Work, drain
from index.models import Industry, Window
from scans import windows
from scans.calls import batches
from scans.calls.sending import Calls
from scans.discovery.models import Candidate
from scans.discovery.store_search import StoreSearches
from scans.models import Batch
from scans.panel import askable, choose_panel
from shortlist.cli.terminal import progress, say
from shortlist.demo import replies
from shortlist.demo.earlier_weeks import publish_week
from shortlist.demo.stability import finish_stability
from shortlist.garbage import uncollected
from simulator import world
from simulator.server import Simulator
from verification import stores


def ensure_history(simulator: Simulator) -> None:
    with FileLock(settings.HOME / "history.lock"):
        if _weeks_published() < world.WEEKS:
            with _without_disk_syncs(), uncollected():
                _make_history()
    simulator.week = _weeks_published()


def _weeks_published() -> int:
    published = Window.objects.public()
    return min(published.filter(industry__slug=industry.slug).count() for industry in world.industries())


def _make_history() -> None:
    say("Making the demo, with invented brands and simulated assistants.")
    with replies.fetching(all_asks()) as weeks, replies.answering_from(weeks[-1]):
        industries = load(catalog=read_catalog(world.catalog_files())).industries
        Industry.objects.filter(pk__in=[industry.pk for industry in industries]).update(scheduled=True)
        _check_stores(industries)  # today, so that no check is due again during the earlier weeks
        with progress("Scanning weeks") as report:
            for week in range(_weeks_published(), world.WEEKS):
                report(week, world.WEEKS)
                with _clock_set_back(timedelta(weeks=world.LAST_WEEK - week)):
                    make_week(industries, week, weeks[week].result())
            report(world.WEEKS, world.WEEKS)
    finish_stability(industries)


def all_asks() -> list[replies.Ask]:
    questions = [question for industry in world.industries() for question in industry.questions]
    return [
        replies.Ask(assistant.provider, assistant.model, assistant.search, question)
        for assistant in askable()
        for question in questions
    ]


def make_week(industries: Sequence[Industry], week: int, written: replies.Replies) -> None:
    """Publish a window for each industry, then label it and look for new brands in it."""
    _check_stores(industries)
    for industry in industries:
        if industry.windows.count() > week:  # an interrupted run got this far
            continue
        if week < world.LAST_WEEK:
            publish_week(industry, week, written)
        else:
            windows.open_window(industry=industry, panel=choose_panel(industry))
    _do(Calls(), while_=lambda: batches.still_working(Batch.objects.all()))
    _do(StoreSearches(), while_=Candidate.objects.filter(status=Candidate.Status.SEARCHING).exists)


def _check_stores(industries: Sequence[Industry]) -> None:
    tracked = stores.track(stores.domains_of(industries))
    _do(stores.StoreChecks(tracked), while_=stores.unchecked(tracked).exists)


def _do(work: Work, *, while_: Callable[[], bool]) -> None:
    """Do the work in this thread. The simulator answers at once, so more threads would not be faster."""
    while while_():
        lanes = [lane for lane, room in work.wanted().items() if room > 0]
        for lane in lanes:
            drain(work, lane, stop=lambda: False)
        if not lanes:
            time.sleep(0.02)  # until a retry is due


@contextmanager
def _without_disk_syncs() -> Iterator[None]:
    """Skip SQLite's waits for the disk. After a power cut, the demo can simply be made again."""
    with connection.cursor() as cursor:
        cursor.execute("PRAGMA synchronous=OFF")
    try:
        yield
    finally:
        connection.close()


@contextmanager
def _clock_set_back(by: timedelta) -> Iterator[None]:
    now = timezone.now
    with patch.object(timezone, "now", lambda: now() - by):
        yield
