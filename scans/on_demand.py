"""Paid work that staff start from the admin. A web request only writes rows; workers do the rest."""

from datetime import timedelta

from django.conf import settings
from django.db import transaction
from django.db.models import Exists, OuterRef, QuerySet
from django.utils import timezone

from index.errors import UserError
from index.jobs.claiming import JobWork
from index.locks import lock_industry
from index.models import Assistant, Industry, Window
from scans import readiness, settling, windows
from scans.alerts import alert
from scans.calls import batches, money, pauses
from scans.calls.keys import require_keys
from scans.calls.small_model import INVALID
from scans.models import Batch, Call, ScanRequest
from scans.panel import choose_panel
from verification import stores

CHECK_AGAIN = timedelta(seconds=1)
UNEXPECTED = "An unexpected error occurred. The log has the cause."


def panel_for(industry: Industry) -> list[Assistant]:
    """The panel that a new scan would ask. A UserError says why none can start."""
    if unfinished := industry.windows.exclude(kind=Window.Kind.STUDY).unfinished().first():
        raise UserError(f"{unfinished} is unfinished. Let it end, or retry, publish or abandon it first.")
    windows.questions_to_ask(industry)
    panel = choose_panel(industry)
    windows.require_budget(industry, panel)
    return panel


def require_scannable(industry: Industry) -> list[Assistant]:
    """Return the panel for a scan that staff could request now. A UserError says why they cannot."""
    if ScanRequest.objects.unended().filter(industry=industry).exists():
        raise UserError(f"A scan of {industry} is already about to start.")
    return panel_for(industry)


@transaction.atomic
def request_scan(*, industry: Industry) -> None:
    industry = lock_industry(industry.pk)
    for assistant in require_scannable(industry):
        pauses.probe(assistant=assistant)  # if it is paused, since staff may have just fixed it
    stores.track(stores.domains_of([industry]))
    ScanRequest.objects.update_or_create(
        industry=industry,
        defaults={
            "state": ScanRequest.State.WAITING,
            "due_at": timezone.now(),
            "requested_at": timezone.now(),
            "refusal": "",
        },
    )


class ScanRequests(JobWork[ScanRequest, bool]):
    """Opens each requested window, once its stores have been checked."""

    kind = "scan_requests"

    def __init__(self) -> None:
        super().__init__(ScanRequest.objects.all())

    def perform(self, job: ScanRequest) -> bool:
        """Returns whether the scan is ready to start."""
        probes = Batch.objects.filter(purpose=pauses.PURPOSE, settled=False, stopped_by="", finish_errors=0)
        checks = stores.unchecked(stores.track(stores.domains_of([job.industry])))
        return not probes.exists() and not checks.exists()

    @transaction.atomic
    def record(self, job: ScanRequest, result: bool) -> None:
        industry = lock_industry(job.industry_id)
        if not result:
            job.release(ScanRequest.State.WAITING, timezone.now() + CHECK_AGAIN)
            return
        try:
            with transaction.atomic():
                if job.release(ScanRequest.State.DONE):
                    _open(job, industry)
        except UserError as error:
            _refuse(job, str(error))

    def give_up(self, job: ScanRequest, error: Exception | None) -> None:
        _refuse(job, UNEXPECTED)


@transaction.atomic
def _refuse(request: ScanRequest, why: str) -> None:
    request.release(ScanRequest.State.FAILED, refusal=why)
    alert(
        key=f"requested scan {request.pk} {request.attempts}",
        about=request.industry,
        subject=f"The scan of {request.industry} could not start",
        body=why,
    )


def standing_refusals() -> list[tuple[Industry, str]]:
    """The industries whose requested scan was refused in the past day and still would be, each with today's reason."""
    scanned_since = Window.objects.filter(
        industry=OuterRef("industry"), kind=Window.Kind.SCAN, started_at__gte=OuterRef("requested_at")
    )
    refused = ScanRequest.objects.filter(
        ~Exists(scanned_since),
        state=ScanRequest.State.FAILED,
        requested_at__gte=timezone.now() - timedelta(days=1),
    )
    standing = []
    for request in refused.select_related("industry"):
        try:
            readiness.require_unpaused(panel_for(request.industry))
            readiness.require_verdicts(request.industry)
        except UserError as error:
            standing.append((request.industry, str(error)))
        else:
            if request.refusal == UNEXPECTED:
                standing.append((request.industry, UNEXPECTED))
    return standing


def _open(request: ScanRequest, industry: Industry) -> None:
    if industry.windows.filter(kind=Window.Kind.SCAN, started_at__gte=request.requested_at).exists():
        return  # the schedule was waiting for the same stores, and came first
    windows.open_window(industry=industry, panel=panel_for(industry), unattended=True)


def calls_to_retry(batch: Batch) -> QuerySet[Call]:
    """What retrying the batch would send. A UserError says why it cannot be retried."""
    if batch.calls.filter(fault=batches.CANCELED).exists():
        raise UserError(f"The {batch} was given up, so it cannot be retried.")
    if batch.purpose == windows.PURPOSE and batch.window:
        settling.require_unfinished(batch.window)
        settling.require_resumable(batch.window)
        calls = windows.missing_asks(batch.window)
    elif batch.window:
        calls = batch.calls.unended() | batches.worth_retrying(batch)
    else:  # such as an audit, whose failed calls are sent again from its own page
        calls = batch.calls.unended()
    if batch.settled and not calls.exists():
        raise UserError(f"The {batch} has no call that is worth sending again.")
    if batches.under_way(Batch.objects.filter(pk=batch.pk)).exists():
        raise UserError(f"The {batch} is still running, so there is nothing to retry.")
    require_keys(calls.values_list("provider", flat=True))
    if (first := calls.order_by("id").first()) and money.reservation(first) > money.left_this_month():
        raise UserError(
            f"The monthly cap of {money.in_dollars(money.monthly_cap())} leaves too little to retry the {batch}."
            " Raise the cap, or wait until next month."
        )
    if first and (why := batches.over_budget(batch.owner, money.reservation(first))):
        raise UserError(why)
    return calls


@transaction.atomic
def retry_batch(*, batch: Batch) -> None:
    """Send what a cap or an error left unanswered, spending up to one more scan's cap."""
    batch = batches.lock(batch)
    calls = calls_to_retry(batch)
    if batch.purpose == windows.PURPOSE and batch.window:
        settling.resume_window(window=batch.window)
    else:
        pauses.unpause(assistants=Assistant.objects.filter(pk__in=calls.values("assistant")))
        batches.resume(batch=batch, budget=settings.SCAN_CAP, retry=batch.window is not None)


def stalled_batches() -> QuerySet[Batch]:
    """Batches at a cap, and follow-ups that recently ended with replies missing. Scans are listed elsewhere."""
    lately = timezone.now() - timedelta(days=7)
    failed = Call.objects.filter(state=Call.State.FAILED)
    retriable = failed.exclude(fault__in=[*batches.FINAL_FAULTS, INVALID]).filter(log__started_at__gte=lately)
    others = Batch.objects.exclude(purpose__in=[windows.PURPOSE, pauses.PURPOSE])
    stalled = others.exclude(stopped_by="") | others.exclude(window=None).filter(
        settled=True, pk__in=retriable.values("batch")
    )
    return stalled.exclude(pk__in=failed.filter(fault=batches.CANCELED).values("batch"))
