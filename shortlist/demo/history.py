"""The demo's six weeks. The latest is a real scan of the simulator; the earlier ones skip the requests."""

from collections.abc import Sequence

from django.conf import settings
from django.db import transaction
from filelock import FileLock

from index.catalog.changes import change_catalog
from index.catalog.edits import SaveIndustry
from index.catalog.loading import load
from index.files.catalog import read_catalog
from index.jobs.running import run
from index.models import Assistant, CitedPage, Feed, Industry, Window
from scans import windows
from scans.calls import batches
from scans.calls.sending import Calls
from scans.discovery.models import Candidate
from scans.discovery.store_search import StoreSearches
from scans.models import Batch
from scans.panel import choose_panel
from shortlist.cli.terminal import say
from shortlist.cli.watching import read_feeds, read_pages
from shortlist.demo.client import ensure_client
from shortlist.demo.earlier_weeks import publish_week
from shortlist.site.templatetags.site import NOTICE_FILE
from simulator import world
from simulator.server import Simulator
from stability import reports, retesting
from verification import stores

WITH_APP = "mattresses"  # only an app shows product cards


def begin() -> None:
    """Load the catalog, and put up the notice that stands until the history is whole."""
    if not _industries():
        _announce(0)
        with transaction.atomic():
            industries = load(catalog=read_catalog(world.catalog_files())).industries
            Industry.objects.filter(pk__in=[industry.pk for industry in industries]).update(scheduled=True)
            shopping = Industry.objects.get(slug=WITH_APP)
            panel = [*choose_panel(shopping), Assistant.objects.get(slug="chatgpt-app")]
            change_catalog(
                SaveIndustry(shopping, {"panel": panel}), reason="The demo also asks the ChatGPT app."
            )


def ensure_history(simulator: Simulator) -> None:
    notice = settings.HOME / NOTICE_FILE
    with FileLock(settings.HOME / "history.lock"):
        begin()
        if _weeks_published() < world.WEEKS or notice.exists():
            industries = _industries()
            for week in range(min(_weeks_published(), world.LAST_WEEK), world.WEEKS):
                say(_announce(week))
                make_week(simulator, industries, week)
            ensure_client()
            read_feeds(Feed.objects.all())
            read_pages(CitedPage.objects.all())
            notice.unlink()
            reports.compute_due()  # this write also takes the notice off the cached pages
            for industry in industries:
                retesting.start(subject=industry)  # the schedule makes the calls
            say("The demo is complete.")
    simulator.week, simulator.blemishes = _weeks_published(), False


def _industries() -> list[Industry]:
    return list(Industry.objects.filter(slug__in=[industry.slug for industry in world.industries()]))


def _weeks_published() -> int:
    published = Window.objects.public()
    return min(published.filter(industry__slug=industry.slug).count() for industry in world.industries())


def _announce(week: int) -> str:
    text = f"The demo is still being made: week {week + 1} of {world.WEEKS}, then its stability reports and audits."
    (settings.HOME / NOTICE_FILE).write_text(f"{text} Reload to see more.")
    return text


def make_week(simulator: Simulator, industries: Sequence[Industry], week: int) -> None:
    """Publish a window for each industry, then label it and look for new brands in it."""
    simulator.week, simulator.blemishes = week, week == world.LAST_WEEK
    tracked = stores.track(stores.domains_of(industries))
    run([stores.StoreChecks(tracked)], until=lambda: not stores.unchecked(tracked).exists())
    for industry in industries:
        if industry.windows.count() > week:  # an interrupted run got this far
            continue
        if week < world.LAST_WEEK:
            publish_week(industry, week)
        else:
            windows.open_window(industry=industry, panel=choose_panel(industry))
    searching = Candidate.objects.filter(status=Candidate.Status.SEARCHING)
    run(
        [Calls(), StoreSearches()],
        until=lambda: not batches.still_working(Batch.objects.all()) and not searching.exists(),
    )
    read_feeds(Feed.objects.all())
    read_pages(CitedPage.objects.all())
