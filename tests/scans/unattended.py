"""Runs the real schedule and call engine on a moved clock, against simulated vendors that keep their own bill.

Only the network is left out: `assistants.ask` and the store check are replaced.
"""

import random
from collections import Counter, defaultdict
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from decimal import Decimal
from types import SimpleNamespace

from django.db import transaction
from django.db.models import Min
from django.utils import timezone

from audits.models import Audit
from index.jobs.work import all_work, drain
from index.models import Industry, Window
from scans import schedule
from scans.assistants import AskError, Fault, Reply, Usage
from scans.calls.pauses import QUESTION
from scans.models import TIME_LIMIT, Batch, Call, Pause, ScanRequest
from shortlist.backups import automatic
from shortlist.backups.recovery import recover
from simulator import structured
from stability.models import Wave
from tests.factories import make_industry
from verification.models import Store
from verification.shopify import Detection

START = datetime(2027, 1, 4, tzinfo=UTC)
MINUTE, HOUR, DAY, WEEK = (timedelta(minutes=minutes) for minutes in (1, 60, 24 * 60, 7 * 24 * 60))
TICK = timedelta(seconds=schedule.TICK)
NEW_DOMAIN = "getfernly.example"
CANNED = "We are experiencing unusually high demand. Please try again later."
# The vendors' 2027 prices in dollars: a million tokens in, a million out, and a thousand searches.
PRICES = {"openai": ("2", "10", "10"), "perplexity": ("0.25", "2.5", "2.5"), "gemini": ("1.5", "7.5", "14")}


@dataclass
class Trouble:
    """It begins at `start`, or with `skip`, in the middle of the first scan after that."""

    # outage, offline, no_credit, quota, retired, lost, throttled, blocked, moved, sleep, costly, canned or clock
    kind: str
    start: datetime
    lasts: timedelta
    provider: str | None = None
    skip: int | None = None  # calls that still go through first
    model: str | None = None
    struck: int = 0

    @property
    def end(self):
        return self.start + self.lasts

    def is_on(self):
        return self.skip is None and self.start <= timezone.now() < self.end


def next_month(moment):
    return (moment.replace(day=1) + 32 * DAY).replace(day=1, hour=0, minute=0, second=0, microsecond=0)


class World:
    def __init__(self, clock, monkeypatch, settings):
        self.clock, self.settings, self.luck = clock, settings, random.Random(12)
        self.troubles = []
        self.requests = []  # (time, provider, model, question) of each call
        self.answers = Counter()  # delivered, by provider; probes and small models are left out
        self.bill = []  # (time, dollars, whether the reply arrived)
        self.searches = defaultdict(int)  # of Gemini, by month
        self.ahead = timedelta(0)  # of this machine's clock, against the vendors'
        self.lost_ids, self.lost_dollars = set(), Decimal(0)  # in a restore
        self.notes = {}  # what a lookup says about each model
        clock.move_to(START, tick=False)
        settings.CALL_BACKOFF = 2
        settings.ECONOMY = False  # these vendors have no queues; tests/scans/calls/test_queues.py has those
        settings.VENDOR_KEYS = dict.fromkeys(settings.VENDOR_KEYS, "simulated")
        monkeypatch.setattr("scans.assistants.ask", self.ask)
        monkeypatch.setattr("scans.assistants.warm", lambda provider: None)
        monkeypatch.setattr("scans.assistants.check_model", lambda _, key, model: self.notes.get(model, ""))
        monkeypatch.setattr("verification.shopify.check_store", self.check_store)
        monkeypatch.setattr("verification.stores.fetcher", lambda: None)
        monkeypatch.setattr("scans.calls.sending.time", SimpleNamespace(sleep=clock.shift))
        monkeypatch.setattr(
            "index.jobs.models.Job.renew", lambda job: None
        )  # its thread cannot see a test's rows

    def schedule(self, count=1, questions=5):
        made = [make_industry(f"teas{number or ''}", questions=questions) for number in range(count)]
        Industry.objects.update(scheduled=True)
        return made

    def add(self, kind, lasts, *, at=None, **facts):
        self.troubles.append(Trouble(kind, at or timezone.now(), lasts, **facts))
        return self.troubles[-1]

    def striking(self, kind, provider=None, model=None):
        for trouble in self.troubles:
            if trouble.kind == kind and trouble.is_on() and trouble.provider in (None, provider):
                if trouble.model not in (None, model):
                    continue
                trouble.struck += 1
                return trouble
        return None

    def check_store(self, domain, fetcher, **brand):
        if self.striking("offline"):
            return Detection("unreachable", ("No connection.",), "")
        if self.striking("throttled"):
            return Detection("unreachable", ("Throttled.",), "", throttled_until=timezone.now() + 10 * MINUTE)
        if self.striking("blocked"):
            return Detection("unreachable", ("A block page.",), "", is_doubtful=True, site_mark="filter")
        moved_to = NEW_DOMAIN if domain == "fernly.example" and self.striking("moved") else ""
        return Detection(
            "shopify", ("Simulated.",), f"https://{domain}/", site_mark=domain, moved_to=moved_to
        )

    def ask(self, provider, credentials, request):
        now, question = timezone.now(), request.turns[-1].text
        self.requests.append((now, provider, request.model, question))
        if not self.ahead:
            self._start_troubles(provider)
        if self.striking("offline"):
            raise AskError(Fault.NETWORK, "No connection.", sent=False)
        if self.striking("outage", provider):
            raise AskError(Fault.SERVER, "HTTP 503.")
        if self.striking("no_credit", provider):
            raise AskError(Fault.NO_CREDIT, "The balance is empty.")
        if quota := self.striking("quota", provider):
            raise AskError(Fault.NO_CREDIT, "The daily quota is used up.", resumes_at=quota.end)
        if self.striking("retired", provider, request.model):
            raise AskError(Fault.NO_MODEL, "There is no such model.")

        size = 3 if self.striking("costly") else 1
        tokens = (100 * size * self.luck.randint(*bounds) for bounds in ((20, 60), (5, 15)))
        usage = Usage(input_tokens=next(tokens), output_tokens=next(tokens), searches=2 * request.search)
        is_lost = bool(self.striking("lost", provider)) and self.luck.random() < 0.3
        self.bill.append((now, self._price(provider, usage), not is_lost))
        if is_lost:
            raise AskError(Fault.NETWORK, "The connection broke.")
        if sleep := self.striking("sleep"):
            self.clock.move_to(sleep.end)  # with this call in flight
        if request.schema:
            text = structured.write(request.schema["title"], question)
        elif self.striking("canned", provider):
            text = CANNED
        else:
            advice = self.luck.choice(["Try Oakwell, or **Fernly**.", "Mossgrove is good."])
            text = f"{advice} You asked: {question}"
            self.answers[provider] += question != QUESTION
        return Reply(text, request.model, request.search, (), (), usage, raw={}, vendor_time=now - self.ahead)

    def _start_troubles(self, provider):
        for trouble in self.troubles:
            if (
                trouble.skip is not None
                and trouble.start <= timezone.now()
                and trouble.provider in (None, provider)
            ):
                trouble.start, trouble.skip = (
                    (trouble.start, trouble.skip - 1) if trouble.skip else (timezone.now(), None)
                )

    def _price(self, provider, usage):
        searches = usage.searches
        if provider == "gemini":
            month = timezone.now().strftime("%Y-%m")
            self.searches[month] += searches
            searches = min(searches, max(self.searches[month] - self.settings.GEMINI_FREE_SEARCHES, 0))
        tokens_in, tokens_out, search = map(Decimal, PRICES[provider])
        return (
            usage.input_tokens * tokens_in + usage.output_tokens * tokens_out
        ) / 10**6 + searches * search / 1000

    def run(self, duration, kinds=("stores", "calls", "scan_requests", "models")):
        """Let this much time pass with nobody acting. The clock skips the stretches in which nothing is due."""
        end = timezone.now() + duration
        works = [work for work in all_work() if work.kind in kinds]
        next_tick = timezone.now()
        while timezone.now() < end:
            if any(start <= timezone.now() for start in self._clock_faults()) and self.striking("clock"):
                self._work_with_wrong_clock(works)
            if timezone.now() >= next_tick:
                schedule.tick()
                next_tick = end
            before = _obstacles()
            while _do_due(works):
                pass
            next_tick = min(next_tick, _next_event(is_unblocked=_obstacles() != before) + TICK)
            self.clock.move_to(max(min(end, next_tick, *_jobs_due(), *self._clock_faults()), timezone.now()))

    def lose_a_window_and_restore(self, **options):
        """Back up, run until a window is published, and go back to the backup.

        A savepoint stands in for the file, since the test is one transaction. The rest is the real restore's.
        """
        backed_up_at, answers, paid = timezone.now(), self.answers.copy(), len(self.bill)
        with transaction.atomic():
            while not (lost := Window.objects.public().filter(published_at__gt=backed_up_at)):
                self.run(6 * HOUR, **options)
            self.lost_ids |= set(map(str, lost))
            automatic.keep_up()
            transaction.set_rollback(True)
        recover(backed_up_at=backed_up_at)
        self.lost_dollars += sum(dollars for _, dollars, _ in self.bill[paid:])
        self.answers = answers

    def _clock_faults(self):
        return [trouble.start for trouble in self.troubles if trouble.kind == "clock" and not trouble.struck]

    def _work_with_wrong_clock(self, works):
        """The clock jumps over a year ahead, stays there while every industry is scanned, and is set right."""
        self.ahead = 400 * DAY
        self.clock.shift(self.ahead)
        for _ in range(2):  # the store checks, and then the scans
            schedule.tick()
            while _do_due(works):
                pass
        self.clock.shift(-self.ahead)
        self.ahead = timedelta(0)


def _do_due(works):
    """Do the work that is due, and return whether there was any."""
    lanes = [(work, lane) for work in works for lane, room in work.wanted().items() if room > 0]
    for work, lane in lanes:
        drain(work, lane, stop=lambda: False)
    return bool(lanes)


def _jobs_due():
    for rows in (Call.objects.unended(), Store.objects.all(), ScanRequest.objects.all()):
        if due := rows.aggregate(at=Min("due_at"))["at"]:
            yield max(due, timezone.now() + timedelta(seconds=1))


def _obstacles():
    """What a scan that is due may be waiting for. Work that changes any of it calls for another tick."""
    return Store.objects.due().count(), Window.objects.unfinished().count(), Pause.objects.count()


def _next_event(*, is_unblocked):
    """When the schedule next has something to do."""
    now = timezone.now()
    moments = [
        *Batch.objects.filter(retry_at__isnull=False).values_list("retry_at", flat=True),
        *Audit.objects.filter(retry_at__gt=now).values_list("retry_at", flat=True),
        *Pause.objects.exclude(probe_at=None).values_list("probe_at", flat=True),
        next_month(now),
    ]
    for start in Window.objects.unfinished().values_list("started_at", flat=True):
        if start + TIME_LIMIT > now:
            moments.append(start + TIME_LIMIT)
    for turn in schedule.turns(Industry.objects.filter(scheduled=True)):
        if not turn.is_due:
            moments.append(turn.due)
        elif is_unblocked:
            moments.append(now)
    if is_unblocked and Wave.objects.filter(window=None, planned__lte=now.date()).exists():
        moments.append(now)
    return max(min(moments), now)
