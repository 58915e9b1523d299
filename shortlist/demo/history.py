"""The demo's six weeks, made by running the real pipeline against the simulator with the clock set back."""

import gc
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from datetime import timedelta
from unittest.mock import patch

from django.conf import settings
from django.db import connection
from django.utils import timezone
from filelock import FileLock

from discovery.models import Candidate
from discovery.store_search import StoreSearches
from index.brands.loading import load
from index.files.catalog import read_catalog
from index.models import Industry, Window
from jobs.work import Work, drain
from scans import windows
from scans.calls import batches
from scans.calls.sending import Calls
from scans.models import Batch
from scans.panel import choose_panel
from shortlist.cli.terminal import progress, say
from shortlist.demo.stability import finish_stability
from simulator import world
from simulator.server import Simulator
from verification import stores


def ensure_history(simulator: Simulator) -> None:
    with FileLock(settings.HOME / "history.lock"):
        if _weeks_published() < world.WEEKS:
            with _hurrying():
                _make_history(simulator)
    simulator.week = _weeks_published()


def _weeks_published() -> int:
    published = Window.objects.public()
    return min(published.filter(industry__slug=industry.slug).count() for industry in world.industries())


def _make_history(simulator: Simulator) -> None:
    say("Making the demo: invented brands and simulated assistants, through the real pipeline.")
    industries = load(catalog=read_catalog(world.catalog_files())).industries
    Industry.objects.filter(pk__in=[industry.pk for industry in industries]).update(scheduled=True)
    simulator.blemishes = True
    with progress("Scanning weeks") as report:
        for week in range(_weeks_published(), world.WEEKS):
            report(week, world.WEEKS)
            simulator.week = week
            with _clock_set_back(timedelta(weeks=world.LAST_WEEK - week)):
                _scan(industries, week)
        report(world.WEEKS, world.WEEKS)
    simulator.blemishes = False
    finish_stability(industries)


def _scan(industries: Sequence[Industry], week: int) -> None:
    tracked = stores.track(stores.domains_of(industries))
    if week not in (0, world.LAST_WEEK):
        tracked = tracked.filter(latest=None)  # no simulated store changes, and a verdict stands meanwhile
    _do(stores.StoreChecks(tracked), while_=stores.unchecked(tracked).exists)
    for industry in industries:
        if industry.windows.count() == week:  # else an interrupted run has opened it
            windows.open_window(industry=industry, panel=choose_panel(industry))
    _do(Calls(), while_=lambda: batches.still_working(Batch.objects.all()))
    _do(StoreSearches(), while_=Candidate.objects.filter(status=Candidate.Status.SEARCHING).exists)


def _do(work: Work, *, while_: Callable[[], bool]) -> None:
    """In this one thread: the simulator answers at once, so more would only take turns at the interpreter."""
    while while_():
        for lane, room in work.wanted().items():
            if room > 0:
                drain(work, lane, stop=lambda: False)
        time.sleep(0.02)  # until a retry is due


@contextmanager
def _hurrying() -> Iterator[None]:
    """A newcomer is waiting, and all of this can be made again."""
    with connection.cursor() as cursor:
        cursor.execute("PRAGMA synchronous=OFF")
    thresholds = gc.get_threshold()
    gc.set_threshold(200_000)  # the SDKs leave very many objects for each collection to walk
    try:
        yield
    finally:
        gc.set_threshold(*thresholds)
        connection.close()


@contextmanager
def _clock_set_back(by: timedelta) -> Iterator[None]:
    now = timezone.now
    with patch.object(timezone, "now", lambda: now() - by):
        yield
