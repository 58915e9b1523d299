"""Private reports from the public, and the public log of changes made by staff."""

from django.db import models
from django.db.models import Q

from index.models import Brand, Industry
from index.text.phrases import long_date


class CorrectionQuerySet(models.QuerySet["Correction"]):
    def awaiting_review(self) -> "CorrectionQuerySet":
        return self.filter(status=Correction.Status.OPEN)


class Correction(models.Model):
    """A report as it was submitted. It never appears on a public page."""

    class Kind(models.TextChoices):
        ALIAS = "alias", "A brand goes by another name too"
        NAME = "name", "A brand’s name is wrong"
        BRAND = "brand", "A brand is missing"
        VERDICT = "verdict", "A store’s Shopify verdict is wrong"
        DOMAIN = "domain", "A brand’s domain is wrong or missing"
        EXCEPTION = "exception", "Ordinary words were taken for a brand"
        OTHER = "other", "Something else"

    class Status(models.TextChoices):
        OPEN = "open"
        ACCEPTED = "accepted"
        DECLINED = "declined"

    kind = models.CharField("what is wrong", max_length=10, choices=Kind)
    brand_name = models.CharField("brand, as typed", max_length=100, blank=True)
    brand = models.ForeignKey(Brand, models.SET_NULL, null=True, blank=True, related_name="corrections")
    industry = models.ForeignKey(Industry, models.SET_NULL, null=True, blank=True, related_name="corrections")
    text = models.CharField("proposed wording", max_length=100, blank=True)
    domain = models.CharField(max_length=253, blank=True)
    details = models.TextField(blank=True)
    email = models.EmailField("sender", blank=True)
    created_at = models.DateTimeField("received", auto_now_add=True)

    status = models.CharField(max_length=10, choices=Status, default=Status.OPEN, db_index=True)
    decided_at = models.DateTimeField("decided", null=True, blank=True)
    reply = models.TextField("reply to the sender", blank=True)

    objects = CorrectionQuerySet.as_manager()

    class Meta:
        constraints = [
            models.CheckConstraint(
                name="decided_correction_has_time",
                condition=Q(status="open", decided_at=None)
                | Q(status__in=["accepted", "declined"], decided_at__isnull=False),
            )
        ]

    def __str__(self) -> str:
        return f"Correction {self.pk}"


class Change(models.Model):
    """An entry in the public log."""

    brand = models.ForeignKey(Brand, models.PROTECT, related_name="changes")
    brand_name = models.CharField(max_length=100)
    lines = models.JSONField()  # sentences
    reason = models.CharField("why", max_length=300, help_text="Shown to the public.")
    correction = models.ForeignKey(Correction, models.SET_NULL, null=True, related_name="changes")
    reported = models.BooleanField(help_text="It began as a report from the public.")
    industries = models.ManyToManyField(Industry, related_name="+")
    # An id instead of a time, because an imported window is dated by its answers.
    last_window_id = models.PositiveBigIntegerField(
        help_text="It applies to the windows locked after this one."
    )
    created_at = models.DateTimeField("made", auto_now_add=True)

    class Meta:
        ordering = ["-id"]
        verbose_name = "public log entry"
        verbose_name_plural = "public log"
        constraints = [models.CheckConstraint(name="change_has_reason", condition=~Q(reason=""))]

    def __str__(self) -> str:
        return f"{self.brand_name}, {long_date(self.created_at)}"
