from django.db import models

from audits.coding.picks import OUTCOMES
from audits.coding.projects import STARTERS
from audits.models import BuyerRequest, Product, Run
from index.jobs.models import Job, JobQuerySet


class Signature(models.Model):
    """How to recognize a product in code, beyond the domain and npm packages that an audit already knows."""

    class Role(models.TextChoices):
        PRODUCT = "product", "A product, which can be the pick"
        SUPPORTING = "supporting", "A supporting service or library, such as storage"
        PLATFORM = "platform", "A feature of the platform"

    name = models.CharField(
        max_length=100, unique=True, help_text="For an audit’s product, its name or an alias."
    )
    role = models.CharField(max_length=10, choices=Role, default=Role.PRODUCT)
    hosts = models.TextField(
        "script hosts", blank=True, help_text="One a line. A host covers its subdomains."
    )
    packages = models.TextField(blank=True, help_text="One a line. @scope/* covers a whole scope.")
    attributes = models.TextField(
        "embed attributes",
        blank=True,
        help_text="One a line, as in the code: data-widget-id, <my-widget, [shortcode.",
    )

    class Meta:
        ordering = ["name"]

    def __str__(self) -> str:
        return self.name


class Assignment(models.Model):
    """The starter project that goes with a coding request, in every audit that repeats it."""

    request = models.OneToOneField(BuyerRequest, models.CASCADE, related_name="assignment")
    starter = models.CharField(max_length=20)

    def __str__(self) -> str:
        return STARTERS[self.starter].name


class CodingRun(Job):
    """A run's workspace. As a job, it is due whenever the agent is waiting for the results of tool calls."""

    run = models.OneToOneField(Run, models.CASCADE, related_name="coding")
    starter = models.CharField(max_length=20)
    starter_files = models.JSONField()  # a copy, so that a later release cannot change the diff
    written = models.JSONField(default=dict)
    search = models.BooleanField()
    steps = models.PositiveSmallIntegerField(default=0)
    seconds = models.FloatField(default=0)  # spent on calls and tools, not in a queue
    pending = models.JSONField(null=True)  # {call, output, tool_calls}
    statement = models.JSONField(null=True)  # {approach, chosen, alternatives: [{name, reason}]}
    outcome = models.CharField(max_length=10, choices=list(OUTCOMES.items()), blank=True)
    reason = models.CharField(max_length=200, blank=True)
    evidence = models.JSONField(default=list)  # the fields of each audits.coding.picks.Evidence

    objects = JobQuerySet["CodingRun"].as_manager()

    class Meta:
        indexes = [models.Index(fields=["due_at"], name="coding_run_due")]

    def __str__(self) -> str:
        return str(self.run)

    @property
    def starter_name(self) -> str:
        return STARTERS[self.starter].name


class Trial(models.Model):
    """A result that staff saw in a tool that audits cannot run. It is shown separately and never counted."""

    product = models.ForeignKey(Product, models.CASCADE, related_name="trials")
    tool = models.CharField(max_length=100, help_text="Such as v0, Lovable or Cursor.")
    date = models.DateField()
    request = models.TextField(max_length=1000, help_text="What was typed.")
    result = models.CharField(max_length=200, help_text="What it installed or did.")
    notes = models.TextField(max_length=2000, blank=True, help_text="Shown in the report.")
    recorded_by = models.CharField(max_length=150, editable=False)

    class Meta:
        ordering = ["-date", "-id"]

    def __str__(self) -> str:
        return f"{self.product} in {self.tool}, {self.date}"
