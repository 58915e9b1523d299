"""Paid calls, what they cost, and what staff must be told."""

from collections.abc import Mapping
from datetime import datetime, timedelta
from decimal import Decimal
from typing import Any, Self, TypeVar, cast

from django.db import models
from django.db.models import Q
from django.utils import timezone

from index.jobs.models import Job, JobQuerySet
from index.models import Assistant, Industry, Window

# A window is one moment, so nothing is asked for it later than this after it opened.
TIME_LIMIT = timedelta(hours=48)
S = TypeVar("S", bound=Mapping[str, object])


def dollars(**options: Any) -> "models.DecimalField[Any, Any]":
    return models.DecimalField(max_digits=14, decimal_places=6, **options)


class Batch(models.Model):
    """Calls made for one purpose and under one cap, such as the asks of a window."""

    class Cap(models.TextChoices):
        OWN = "own", "its own cap"
        MONTH = "month", "the monthly cap"
        OWNER = "owner", "its client’s monthly budget"

    purpose = models.CharField(max_length=20)  # a key of scans.calls.batches.PURPOSES
    window = models.ForeignKey(Window, models.PROTECT, null=True, blank=True, related_name="batches")
    # The private industry that it works for, whose monthly budget it must fit.
    owner = models.ForeignKey(Industry, models.CASCADE, null=True, editable=False, related_name="+")
    cap = dollars()
    committed = dollars(default=Decimal(0), help_text="Costs, and estimates where the cost is not known.")
    stopped_by = models.CharField(max_length=5, choices=Cap, blank=True)
    settled = models.BooleanField(default=False, db_index=True)
    finish_errors = models.PositiveIntegerField(default=0, editable=False)  # failed tries to finish it
    retry_at = models.DateTimeField(null=True, editable=False, db_index=True)  # the schedule's next retry
    retries = models.PositiveIntegerField(default=0, editable=False)  # by the schedule, so far
    spare_rounds = models.PositiveIntegerField(default=0, editable=False)  # see retries.use_spare_round
    expired = models.BooleanField(default=False, editable=False)  # its window ran out of time
    economy = models.BooleanField("uses the cheaper queues", default=False, editable=False)

    class Meta:
        verbose_name_plural = "batches"
        permissions = [("spend", "Can start work that costs money")]
        constraints = [models.UniqueConstraint(name="purpose_once_per_window", fields=["window", "purpose"])]

    def __str__(self) -> str:
        audit = getattr(self, "audit", None) if self.purpose == "audit" else None  # staff know its number
        return f"{self.purpose} {self.window or (audit or self).pk}"

    def save(self, *args: Any, **kwargs: Any) -> None:
        if self._state.adding and self.window and self.window.industry.private:
            self.owner = self.window.industry
        super().save(*args, **kwargs)

    @property
    def deadline(self) -> datetime | None:
        """When its calls may no longer be sent. Only a window's own asks have a deadline."""
        return self.window.started_at + TIME_LIMIT if self.purpose == "scan" and self.window else None

    @property
    def is_past_deadline(self) -> bool:
        return self.deadline is not None and self.deadline <= timezone.now()


class CallQuerySet(JobQuerySet["Call"]):
    def unended(self) -> Self:
        return self.filter(state__in=[Call.State.WAITING, Call.State.RUNNING, Call.QUEUED])

    def queued(self) -> Self:
        return self.filter(state=Call.QUEUED)

    def unqueued(self) -> Self:
        """The unended calls that are not in a vendor's queue."""
        return super().unended()


class Call(Job):
    """One request to an assistant. A scan's calls are its asks."""

    QUEUED = "queued"  # one more state: it waits at the vendor, and its Submission is what falls due

    state = models.CharField(
        max_length=10, choices=[*Job.State.choices, (QUEUED, "Queued")], default=Job.State.WAITING
    )
    batch = models.ForeignKey(Batch, models.CASCADE, related_name="calls", db_index=False)
    key = models.CharField(max_length=200)
    assistant = models.ForeignKey(Assistant, models.PROTECT, related_name="calls", db_index=False)
    provider = models.CharField(max_length=40)
    model = models.CharField(max_length=200)
    request = models.JSONField()
    subject = models.JSONField(default=dict)  # what its purpose needs to store the reply; see subject_as
    estimate = dollars(null=True)  # null: the price is unknown
    economy = models.BooleanField("uses the cheaper queue", default=False)
    attempt_limit = models.PositiveIntegerField()
    fault = models.CharField(max_length=20, blank=True)
    detail = models.TextField(blank=True)

    attempt: "Attempt"  # not a column: the attempt that this process has claimed

    objects = CallQuerySet.as_manager()

    class Meta:
        indexes = [
            models.Index(fields=["assistant", "due_at"], name="call_due"),
            models.Index(fields=["assistant", "state"], name="call_state"),
            models.Index(fields=["batch", "state"], name="call_progress"),
        ]
        constraints = [
            models.UniqueConstraint(name="call_once_per_batch", fields=["batch", "key"]),
            models.CheckConstraint(
                name="ended_call_is_not_due", condition=Q(state__in=["waiting", "running"]) | Q(due_at=None)
            ),
        ]

    def __str__(self) -> str:
        return f"Call {self.pk}"

    def subject_as(self, shape: type[S]) -> S:
        """Return the subject, typed as the TypedDict that the call's purpose stored."""
        return cast(S, self.subject)


class Attempt(models.Model):
    """One try at sending a call. It is written first, so that one lost in a crash still counts."""

    call = models.ForeignKey(Call, models.CASCADE, related_name="log", db_index=False)
    number = models.PositiveIntegerField()
    started_at = models.DateTimeField(db_index=True)
    ended_at = models.DateTimeField(null=True)
    vendor_time = models.DateTimeField(null=True)  # from the reply's Date header
    reserved = dollars()
    cost = dollars(null=True)  # null: unknown
    usage = models.JSONField(null=True)
    fault = models.CharField(max_length=20, blank=True)
    detail = models.TextField(blank=True)
    raw = models.JSONField("reply not stored elsewhere", null=True)

    class Meta:
        constraints = [models.UniqueConstraint(name="attempt_once_per_call", fields=["call", "number"])]

    def __str__(self) -> str:
        return f"{self.call}, attempt {self.number}"


class Submission(Job):
    """An attempt in a vendor's queue. It falls due each time that its result is to be looked for."""

    attempt = models.OneToOneField(Attempt, models.CASCADE, related_name="submission")
    tag = models.CharField(max_length=32)  # our name for it, by which a lost ticket can be found
    ticket = models.TextField(blank=True)  # the vendor's name for it
    cost = dollars(null=True)  # where the vendor charges on submission
    late_at = models.DateTimeField()

    objects = JobQuerySet["Submission"].as_manager()

    class Meta:
        indexes = [models.Index(fields=["due_at"], name="submission_due")]

    def __str__(self) -> str:
        return f"Submission of {self.attempt}"


class ClosedQueue(models.Model):
    """A queue that refused calls of one kind, or was too late with them, and is not used for a while."""

    provider = models.CharField(max_length=40)
    model = models.CharField(max_length=200)
    search = models.BooleanField()
    reason = models.TextField()
    until = models.DateTimeField()

    class Meta:
        constraints = [
            models.UniqueConstraint(name="queue_closed_once", fields=["provider", "model", "search"])
        ]

    def __str__(self) -> str:
        return f"Queue of {self.model}"


class Month(models.Model):
    """A running total, so that the monthly cap is one conditional update."""

    first_day = models.DateField(primary_key=True)
    committed = dollars(default=Decimal(0))
    lost = dollars(default=Decimal(0))  # the part of that whose calls were deleted, or lost in a restore
    gemini_searches = models.PositiveIntegerField(default=0)  # counted against Google's free allowance

    def __str__(self) -> str:
        return f"{self.first_day:%B %Y}"


class Budget(models.Model):
    """The monthly cap that the operator gave to `shortlist up`. SHORTLIST_MONTHLY_CAP overrides it."""

    monthly_cap = dollars()

    def __str__(self) -> str:
        return f"${self.monthly_cap:.2f} a month"


class Pause(models.Model):
    """The probing of a paused assistant. The row is deleted when the assistant resumes."""

    assistant = models.OneToOneField(Assistant, models.CASCADE, related_name="+")
    model = models.CharField(max_length=200, blank=True)  # the one that failed
    probes = models.PositiveIntegerField(default=0)
    probe_at = models.DateTimeField(null=True)  # null while a probe is under way
    batch = models.OneToOneField(Batch, models.SET_NULL, null=True, related_name="+")

    def __str__(self) -> str:
        return f"Pause of {self.assistant}"


class ModelCheck(Job):
    """A daily lookup of a model in use, for news of its shutdown."""

    provider = models.CharField(max_length=40)
    model = models.CharField(max_length=200)
    warning = models.TextField(blank=True)

    objects = JobQuerySet["ModelCheck"].as_manager()

    class Meta:
        constraints = [models.UniqueConstraint(name="model_checked_once", fields=["provider", "model"])]

    def __str__(self) -> str:
        return self.model


class Heartbeat(models.Model):
    """When a process last ran the schedule, or was last available for work."""

    class Role(models.TextChoices):
        SCHEDULE = "schedule"
        WORKER = "worker"

    role = models.CharField(max_length=10, choices=Role)
    host = models.CharField(max_length=255)
    pid = models.PositiveIntegerField()
    at = models.DateTimeField()

    class Meta:
        db_table = "scans_pulse"

    def __str__(self) -> str:
        return f"{self.role} {self.pid}@{self.host}"


class ScanRequest(Job):
    """An industry's latest "scan now". It waits for the store checks, and then opens a window."""

    industry = models.OneToOneField(Industry, models.CASCADE, related_name="scan_request")
    requested_at = models.DateTimeField()
    refusal = models.TextField(blank=True)

    objects = JobQuerySet["ScanRequest"].as_manager()

    def __str__(self) -> str:
        return f"Scan of {self.industry}"


class Alert(models.Model):
    """An email. It is stored with its event and mailed afterward, once for its key."""

    key = models.CharField(max_length=200, unique=True)
    to = models.EmailField(blank=True, help_text="Empty for a message to staff.")
    refusal = models.TextField(blank=True, help_text="Why the mail server would never take it.")
    # The private industry that it is about, so that it is deleted with that.
    owner = models.ForeignKey(Industry, models.CASCADE, null=True, editable=False, related_name="+")
    subject = models.CharField(max_length=300)
    body = models.TextField()
    unsubscribe_url = models.TextField(blank=True, default="")  # for a message that comes regularly
    created_at = models.DateTimeField(auto_now_add=True)
    sent_at = models.DateTimeField(null=True, db_index=True)
    posted_at = models.DateTimeField(null=True)  # to the webhook

    def __str__(self) -> str:
        return self.subject
