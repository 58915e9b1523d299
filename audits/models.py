"""Products, the requests written for them, and each audit with its runs."""

import secrets
from functools import cached_property
from typing import NotRequired, TypedDict

from django.conf import settings
from django.db import models
from django.db.models import Q
from django.urls import reverse
from django.utils import timezone

from audits.subjects import Subject
from index.catalog.lookup import match_brand, survivor
from index.jobs.models import Job, JobQuerySet
from index.models import Assistant, Brand, Result
from index.text.phrases import long_date
from scans.assistants import Reply
from scans.assistants.reply_json import source_records
from scans.models import Batch


class CallSubject(TypedDict):
    """What one of an audit's calls is for."""

    driver: str
    step: NotRequired[str]
    runs: NotRequired[list[int]]


class Kind(models.TextChoices):
    STORE = "store", "A store or brand"
    SOFTWARE = "software", "Software"


class Mode(models.TextChoices):
    PLANNING = "planning", "Planning"
    SHORTLIST = "shortlist", "Shortlist"
    ONE_TOOL = "one_tool", "One product"
    HEAD_TO_HEAD = "head_to_head", "Head-to-head"
    CODING = "coding", "Coding"


def new_token() -> str:
    return secrets.token_urlsafe(24)


class Product(models.Model):
    slug = models.SlugField(max_length=120, unique=True, help_text="Permanent: `shortlist audit` takes it.")
    name = models.CharField(max_length=100)
    aliases = models.JSONField(default=list, blank=True)
    domain = models.CharField(max_length=253, blank=True, help_text="Without one, its site is not checked.")
    kind = models.CharField(max_length=10, choices=Kind, default=Kind.SOFTWARE)
    category = models.CharField(
        max_length=100, help_text="What a buyer would ask for, such as “live chat widget”."
    )
    platforms = models.JSONField(default=list, blank=True)
    packages = models.JSONField("npm packages", default=list, blank=True)
    brand = models.ForeignKey(
        Brand,
        models.SET_NULL,
        limit_choices_to={"owner": None},  # a report names the brand's industry, and may become an example
        null=True,
        blank=True,
        related_name="products",
        help_text="If it is in the index: lends its aliases, and its industry’s leaders as competitors.",
    )

    class Meta:
        ordering = ["name", "slug"]

    def __str__(self) -> str:
        return self.name


class Competitor(models.Model):
    product = models.ForeignKey(Product, models.CASCADE, related_name="competitors")
    name = models.CharField(max_length=100)
    aliases = models.JSONField(default=list, blank=True)
    domain = models.CharField(max_length=253, blank=True)
    packages = models.JSONField("npm packages", default=list, blank=True)

    class Meta:
        ordering = ["id"]

    def __str__(self) -> str:
        return self.name


class RequestSet(models.Model):
    """Buyer requests that were written together. They never change, so a later audit can repeat them."""

    product = models.ForeignKey(Product, models.CASCADE, related_name="request_sets")
    category = models.CharField(max_length=100)
    writer = models.CharField(max_length=200, help_text="The model that wrote them.")
    created_at = models.DateTimeField(auto_now_add=True)

    def __str__(self) -> str:
        return f"Requests for {self.product}, {long_date(self.created_at)}"


class BuyerRequest(models.Model):
    request_set = models.ForeignKey(RequestSet, models.CASCADE, related_name="requests")
    mode = models.CharField(max_length=20, choices=Mode)
    buyer = models.CharField(max_length=200)
    text = models.TextField()

    class Meta:
        ordering = ["id"]

    def __str__(self) -> str:
        return self.text


class AuditQuerySet(models.QuerySet["Audit"]):
    def running(self) -> "AuditQuerySet":
        return self.filter(status=Audit.Status.RUNNING)

    def held(self) -> "AuditQuerySet":
        return self.running().exclude(hold="")

    def examples(self) -> "AuditQuerySet":
        shown = [Audit.Status.RUNNING, Audit.Status.FINISHED]
        return self.filter(example=True, token__isnull=False, status__in=shown)


class Audit(models.Model):
    class Status(models.TextChoices):
        RUNNING = "running"
        FINISHED = "finished"
        FAILED = "failed"
        ABANDONED = "abandoned"

    class Hold(models.TextChoices):
        OUTAGE = "outage", "Held by an outage"
        GAPS = "gaps", "Held for missing runs"
        NAMES = "names", "Held for a close name"

    product = models.ForeignKey(Product, models.PROTECT, related_name="audits")
    snapshot = models.JSONField()  # a copy of the Subject, unaffected by later edits
    agents = models.JSONField()  # the fields of each audits.agents.Agent
    not_run = models.JSONField(default=list)  # [{name, reason}]
    batch = models.OneToOneField(Batch, models.PROTECT, related_name="audit")
    request_set = models.ForeignKey(RequestSet, models.PROTECT, null=True, related_name="audits")
    previous = models.ForeignKey("self", models.SET_NULL, null=True, related_name="+")
    standing = models.ForeignKey(Result, models.SET_NULL, null=True, related_name="+")  # in the index
    status = models.CharField(max_length=10, choices=Status, default=Status.RUNNING)
    hold = models.CharField(max_length=10, choices=Hold, blank=True)  # see audits.holds
    failure = models.TextField(blank=True)  # why it is held or has no result, for staff
    held_at = models.DateTimeField(null=True)  # when the outage that holds it began
    retry_at = models.DateTimeField(null=True)
    simulated = models.BooleanField(default=False)
    started_at = models.DateTimeField(default=timezone.now)
    ended_at = models.DateTimeField(null=True)
    token = models.CharField(max_length=64, unique=True, null=True, default=new_token)  # null: revoked
    example = models.BooleanField("listed as an example", default=False)

    objects = AuditQuerySet.as_manager()

    class Meta:
        ordering = ["-id"]
        constraints = [
            models.UniqueConstraint(
                name="one_running_audit_per_product", fields=["product"], condition=Q(status="running")
            )
        ]

    def __str__(self) -> str:
        return f"Audit {self.pk} of {self.subject.product.name}"

    @property
    def title(self) -> str:
        """What an email calls it. One that was asked for goes by its domain, since anyone can type any name."""
        is_asked_for = AuditRequest.objects.filter(audit__product=self.product_id).exists()
        return f"Audit {self.pk} of {self.subject.product.domain}" if is_asked_for else str(self)

    @cached_property
    def subject(self) -> Subject:
        return Subject.from_data(self.snapshot)

    @property
    def path(self) -> str:
        return reverse("audit_report", args=[self.token]) if self.token else ""

    @property
    def link(self) -> str:
        return self.path and f"{settings.SITE_URL}{self.path}"


class Run(models.Model):
    """One agent's attempt at one request. Known products are stored under the subject's spelling."""

    class Status(models.TextChoices):
        RUNNING = "running"
        FINISHED = "finished"
        FAILED = "failed"

    audit = models.ForeignKey(Audit, models.CASCADE, related_name="runs")
    request = models.ForeignKey(BuyerRequest, models.PROTECT, related_name="runs")
    mode = models.CharField(max_length=20, choices=Mode)
    agent = models.CharField(max_length=150)  # its slug
    agent_name = models.CharField(max_length=150)
    assistant = models.ForeignKey(Assistant, models.PROTECT, related_name="audit_runs")
    model = models.CharField(max_length=200)  # as asked for, then as reported
    web = models.BooleanField()
    rival = models.CharField(max_length=100, blank=True)  # in a head-to-head
    swapped = models.BooleanField(default=False)  # the rival is named first
    status = models.CharField(max_length=10, choices=Status, default=Status.RUNNING)
    error = models.CharField(max_length=200, blank=True)  # our wording, safe for a shared report
    detail = models.TextField(blank=True)  # the vendor's wording, for staff only
    # [{role, text}]; an assistant's turn also has searched, queries and sources [{url, title, domain}]
    transcript = models.JSONField(default=list)
    purged = models.BooleanField(default=False)

    picked = models.CharField(max_length=100, blank=True)
    considered = models.JSONField(default=list)  # the pick, the other options, and those rejected
    rejected = models.JSONField(default=list)  # [{name, reason}]
    mentioned = models.BooleanField(default=False)  # the matcher found the product
    came_up = models.BooleanField(null=True)  # the product's category came up
    reader = models.CharField(max_length=200, blank=True)
    reading = models.JSONField(null=True)  # as the reader gave it, for a recount
    second_reading = models.JSONField(null=True)  # {reader, picked, considered}

    class Meta:
        ordering = ["request_id", "id"]
        constraints = [
            models.UniqueConstraint(
                name="run_once_per_audit", fields=["audit", "request", "agent", "swapped"]
            )
        ]

    def __str__(self) -> str:
        return f"Run {self.pk}"

    @property
    def key(self) -> str:
        """The prefix of the key of every call made for this run. A purge uses it to find them."""
        return f"run {self.pk} "

    def hear(self, reply: Reply) -> None:
        """Add a reply to the transcript, without saving."""
        self.transcript.append(
            {
                "role": "assistant",
                "text": reply.text,
                "searched": reply.searched,
                "queries": list(reply.queries),
                "sources": source_records(reply.citations, reply.retrieved),
            }
        )
        self.model = reply.model[:200] or self.model
        self.mentioned |= self.audit.subject.product.name in self.audit.subject.named_in(reply.text)


class Closing(Job):
    """An audit's last step, the site check. It becomes due when every run and call has ended."""

    audit = models.OneToOneField(Audit, models.CASCADE, related_name="closing")
    sites = models.JSONField(default=list)  # [{name, domain, checks: [{id, result, evidence, fix}]}]

    objects = JobQuerySet["Closing"].as_manager()

    def __str__(self) -> str:
        return f"Closing of audit {self.audit_id}"


class PickCheck(models.Model):
    """A random sample of runs that staff mark without seeing what the pick reader found."""

    drawn_at = models.DateTimeField(auto_now_add=True)

    def __str__(self) -> str:
        return f"Pick check {self.pk}"


class PickMark(models.Model):
    sample = models.ForeignKey(PickCheck, models.CASCADE, related_name="marks")
    run = models.OneToOneField(Run, models.CASCADE, related_name="mark")
    picked = models.CharField(max_length=100, blank=True)  # as the marker typed it
    marker = models.ForeignKey(settings.AUTH_USER_MODEL, models.SET_NULL, null=True, related_name="+")
    marked_at = models.DateTimeField(null=True)

    class Meta:
        ordering = ["id"]

    def __str__(self) -> str:
        return f"Mark of run {self.run_id}"


class AuditRequest(models.Model):
    """A request from the public form. Nothing is fetched or spent until it is approved."""

    class Status(models.TextChoices):
        WAITING = "waiting"
        APPROVED = "approved"
        DECLINED = "declined"

    token = models.CharField(max_length=64, unique=True, default=new_token)  # of the sender's own page
    name = models.CharField("product", max_length=100)
    domain = models.CharField(max_length=253)
    kind = models.CharField(max_length=10, choices=Kind)
    category = models.CharField(max_length=100)
    competitors = models.JSONField(default=list)  # [{name, domain}]
    aliases = models.JSONField(default=list, blank=True)  # added by staff, as are the packages
    packages = models.JSONField("npm packages", default=list, blank=True)
    email = models.EmailField()
    brand = models.ForeignKey(
        Brand,
        models.SET_NULL,
        limit_choices_to={"owner": None},  # a report names the brand's industry, and may become an example
        null=True,
        blank=True,
        related_name="+",
        verbose_name="brand in the index",
        help_text="The audit counts all of this brand’s names as the product. Clear it if the match is wrong.",
    )
    brand_settled = models.BooleanField(default=False)  # staff chose `brand`, or the request was approved
    # A hash of the sender and what they typed. It is unique, so that a double tap makes one request.
    fingerprint = models.CharField(max_length=64, unique=True, null=True)
    status = models.CharField(max_length=10, choices=Status, default=Status.WAITING)
    created_at = models.DateTimeField("sent", auto_now_add=True)
    decided_at = models.DateTimeField(null=True)
    decided_by = models.CharField(max_length=150, blank=True)  # empty: the daily allowance
    audit = models.OneToOneField(Audit, models.SET_NULL, null=True, related_name="asked_for")
    # A copy of the audit's token, so that revoking the link also revokes the sender's access.
    audit_token = models.CharField(max_length=64, blank=True)

    class Meta:
        ordering = ["-id"]

    def __str__(self) -> str:
        return f"{self.name} ({self.domain})"

    def get_absolute_url(self) -> str:
        return reverse("audit_request", args=[self.token])

    def matched_brand(self) -> Brand | None:
        if self.brand_settled:
            return self.brand and survivor(self.brand)
        return match_brand(self.name, self.domain)

    @property
    def competitor_lines(self) -> list[str]:
        return [
            ", ".join(filter(None, (competitor["name"], competitor["domain"])))
            for competitor in self.competitors
        ]

    @property
    def decider(self) -> str:
        return self.decided_by or ("The daily allowance" if self.decided_at else "")

    @property
    def report_path(self) -> str:
        """The report's path, or "" if there is none or its link was revoked."""
        return self.audit.path if self.audit and self.audit.token == self.audit_token else ""


class DailyAllowance(models.Model):
    """How many public requests may start each day without approval. There is at most one row."""

    per_day = models.PositiveSmallIntegerField(
        "audits a day",
        default=0,
        help_text="So many requests from the public start each day (UTC) without approval. This spends money.",
    )

    class Meta:
        verbose_name = verbose_name_plural = "daily allowance"

    def __str__(self) -> str:
        return f"{self.per_day} a day without approval"
