"""Runs store checks and paid calls from a command, and shows their progress."""

import time
from collections.abc import Callable, Iterable, Sequence

from django.conf import settings
from django.db.models import QuerySet
from django.urls import reverse

from index.jobs.models import J, JobQuerySet
from index.jobs.running import run
from index.jobs.work import Work
from index.models import Assistant, Brand, CitedPage, Feed, RosterEntry, Verdict, Window
from index.products import extracting
from index.text.phrases import count_of
from scans import heartbeats, settling, status, windows
from scans.calls import batches, money, pauses
from scans.calls.sending import Calls
from scans.discovery.models import Candidate
from scans.discovery.store_search import StoreSearches
from scans.models import Batch, Call, Heartbeat
from shortlist.cli import watching
from shortlist.cli.terminal import progress, say, table, warn
from stability import reports
from verification.cited_pages import PageReads
from verification.feeds import FeedReads
from verification.models import Store
from verification.stores import StoreChecks, verdicts_for

TOP = 10
PATIENCE = 30  # seconds without any progress, after which the workers may be out of reach


def check_stores(stores: JobQuerySet[Store]) -> None:
    _work_through("Checking stores", StoreChecks(stores), stores)


def read_feeds(feeds: JobQuerySet[Feed]) -> None:
    """Read those that are due, and then find the products of every window that is waiting for that."""
    _work_through("Reading stores’ feeds", FeedReads(feeds), feeds)
    extracting.extract_due()


def read_pages(pages: JobQuerySet[CitedPage]) -> None:
    _work_through("Reading cited pages", PageReads(pages), pages)


def _work_through(label: str, work: Work, jobs: JobQuerySet[J]) -> None:
    def left() -> int:
        return (jobs.due() | jobs.in_flight()).count()

    if total := left():
        # More rows can fall due meanwhile, such as those whose pause has ended.
        _watch(label, work, lambda: (max(total - left(), 0), total))


def find_stores(read: Sequence[Window]) -> None:
    """Find and check the stores of the brands discovered in these windows, and say who joins."""
    found = Candidate.objects.named_in(*read)
    searching = found.filter(status=Candidate.Status.SEARCHING)
    if total := searching.count():
        _watch("Finding new brands’ stores", StoreSearches(found), lambda: (total - searching.count(), total))
    check_stores(
        Store.objects.filter(domain__in=found.filter(status=Candidate.Status.JOINED).values("domain"))
    )
    for line in watching.outcome(read):
        say(line)


def make_calls(
    among: QuerySet[Batch], label: str = "Asking", enough: Callable[[], bool] | None = None
) -> None:
    calls = Call.objects.filter(batch__in=among)

    def counts() -> tuple[int, int]:
        left, total = calls.unended().count(), calls.count()
        return total - left, total

    def finished() -> bool:
        return not batches.still_working(among) or bool(enough and enough())

    economy = among.filter(economy=True).exists()
    if economy:
        say(
            "The cheaper queues can take hours. If you stop this command, the schedule or the same command goes on."
        )
    try:
        _watch(label, Calls(among), counts, finished=finished, is_slow=economy)
    finally:
        if in_flight := calls.in_flight().count():
            say(f"{count_of(in_flight, 'call')} had not come back.")


def probe_paused(panel: Iterable[Assistant]) -> list[Batch]:
    """Test each paused assistant with one call, since the operator may have just fixed it."""
    paused = [assistant for assistant in panel if assistant.paused]
    for assistant in paused:
        pauses.probe(assistant=assistant)
    if probes := list(pauses.probes_of(paused)):
        make_calls(Batch.objects.filter(pk__in=[probe.pk for probe in probes]), "Testing paused assistants")
    return probes


def _watch(
    label: str,
    work: Work,
    counts: Callable[[], tuple[int, int]],
    finished: Callable[[], bool] | None = None,
    *,
    is_slow: bool = False,
) -> None:
    began, at_first = time.monotonic(), counts()
    warned = is_slow or not settings.REDIS_URL
    with progress(label) as report:

        def until() -> bool:
            nonlocal warned
            over = finished and finished()
            done, total = counts()
            report(done, total)
            if not warned and (done, total) == at_first and time.monotonic() - began > PATIENCE:
                warned = True
                warn("Nothing is done yet. Is `shortlist worker` still running, and with the same REDIS_URL?")
            return done == total if over is None else over

        run([work], until=until)


def scan_windows(opened: Sequence[Window]) -> bool:
    """Ask what these windows lack, and print how each ended. Returns whether all were published."""
    make_calls(Batch.objects.filter(purpose=windows.PURPOSE, window__in=opened))
    for window in opened:
        try:
            window.refresh_from_db()
        except Window.DoesNotExist:
            say(f"{window} was deleted with its client.")
            continue
        if window.status == Window.Status.PUBLISHED:
            for cause in settling.causes(window):
                warn(f"Some requests got no answer. {cause}")
            print(top_of_ranking(window), flush=True)
        else:
            say(_why_unpublished(window))
    follow_ups = Batch.objects.filter(window__in=opened).exclude(purpose=windows.PURPOSE)
    if batches.still_working(follow_ups):
        make_calls(follow_ups, "Reading the answers")
    find_stores(opened)
    read_feeds(Feed.objects.all())
    read_pages(CitedPage.objects.all())
    reports.compute_due()
    return all(window.status == Window.Status.PUBLISHED for window in opened)


def top_of_ranking(window: Window) -> str:
    results = list(window.results.select_related("entry").exclude(mentions=0))
    rows = [
        (result.rank, result.entry.name, result.score, result.mentions, _movement(window, result.movement))
        for result in results[:TOP]
        if result.rank
    ]
    facts = [
        count_of(window.answer_count, "answer"),
        count_of(window.error_count, "error"),
        count_of(window.timeout_count, "timeout"),
        *([f"{window.not_asked_count} not asked"] if window.not_asked_count else []),
        f"cost {money.spent_on([windows.asks_of(window)])}",
    ]
    lines = [
        f"\n{window.industry}, {window.key}{' (simulated)' if window.simulated else ''}: {', '.join(facts)}",
        table([("Rank", "Brand", "Score", "Mentions", "Move"), *rows], right=(0, 2, 3, 4))
        if rows
        else "No answer named a brand that can be ranked.",
    ]
    if waiting := [
        result.entry.name
        for result in results
        if not result.rank and result.entry.verdict != Verdict.NOT_SHOPIFY
    ]:
        lines.append(f"Named, but awaiting a store check: {', '.join(waiting)}")
    return "\n".join([*lines, f"{settings.SITE_URL}{window.get_absolute_url()}"])


def _movement(window: Window, movement: int | None) -> str:
    if movement is None:
        return "new" if window.previous_id else ""
    return f"{movement:+}" if movement else "0"


def _why_unpublished(window: Window) -> str:
    batch, scan = windows.asks_of(window), f"shortlist scan {window.industry.slug}"
    if window.status == Window.Status.ABANDONED:
        return f"{window} was abandoned. {window.held_because}".strip()
    if window.status == Window.Status.HELD:
        lines = [f"{window} is held. {window.held_because}", *settling.causes(window)]
    else:
        caps = {Batch.Cap.MONTH.value: "SHORTLIST_MONTHLY_CAP", Batch.Cap.OWNER.value: Batch.Cap.OWNER.label}
        cap = caps.get(batch.stopped_by, "its budget")
        lines = [
            f"{window} stopped at {cap}, with {count_of(batch.calls.unqueued().count(), 'request')} to go."
        ]
    choices = []
    if not batch.is_past_deadline:
        choices.append((f"  {scan}", "asks only what is missing"))
    if window.answers.exists():
        choices.append((f"  {scan} --publish", "publishes it as it is, with a notice"))
    choices.append((f"  {scan} --abandon", "gives it up"))
    if heartbeats.alive(Heartbeat.Role.SCHEDULE).exists():
        lines += status.next_steps(batch)
    elif batch.deadline and not batch.is_past_deadline:
        if batch.retry_at:
            lines.append("While `shortlist up` or `shortlist beat` runs, the schedule retries it.")
        lines.append(f"Nothing is asked for it after {batch.deadline:%Y-%m-%d %H:%M} UTC.")
    return "\n".join(["", *lines, table(choices)])


def joining(window: Window) -> list[Brand]:
    """Return the brands discovered in this window that are listed but not yet on the latest roster."""
    joined = Candidate.objects.named_in(window).filter(status=Candidate.Status.JOINED)
    brands = Brand.objects.listed_in(window.industry).filter(pk__in=joined.values("brand"))
    rosters = RosterEntry.objects.filter(window__in=window.industry.windows.latest_of_each())
    return list(brands.exclude(pk__in=rosters.values("brand")))


def outcome(windows: Sequence[Window]) -> list[str]:
    lines = []
    for window in windows:
        verdicts = verdicts_for(window.industry)
        if brands := [_describe(brand, verdicts) for brand in joining(window)]:
            lines.append(f"Joining {window.industry} from the next window: {', '.join(brands)}")
    if waiting := Candidate.objects.named_in(*windows).awaiting_review().count():
        queue = settings.SITE_URL + reverse("admin:discovery_candidate_changelist")
        lines.append(f"{count_of(waiting, 'name')} to review: {queue}")
    return lines


def _describe(brand: Brand, verdicts: dict[str, str]) -> str:
    verdict = brand.verdict_override or verdicts.get(brand.domain)
    facts = ", ".join(filter(None, [brand.domain, verdict and Verdict(verdict).label]))
    return f"{brand.name} ({facts})" if facts else brand.name
