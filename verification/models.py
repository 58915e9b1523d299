from datetime import timedelta

from django.db import models
from django.db.models import Q
from django.utils import timezone

from index.jobs.models import Job, JobQuerySet
from index.models import Verdict

VERDICT_STANDS = timedelta(days=30)


class Store(Job):
    """A domain that is checked regularly. Brands that share a domain share its verdict."""

    domain = models.CharField(max_length=253, unique=True)
    latest = models.ForeignKey("StoreCheck", models.SET_NULL, null=True, related_name="+")
    latest_definite = models.ForeignKey("StoreCheck", models.SET_NULL, null=True, related_name="+")

    objects = JobQuerySet["Store"].as_manager()

    class Meta:
        ordering = ["domain"]
        indexes = [models.Index(fields=["due_at"], name="store_due")]

    def __str__(self) -> str:
        return self.domain

    @property
    def standing(self) -> "StoreCheck | None":
        """The check whose verdict applies. An unreachable result does not replace a recent definite one."""
        definite = self.latest_definite
        return definite if definite and timezone.now() - definite.checked_at < VERDICT_STANDS else self.latest


class StoreCheck(models.Model):
    store = models.ForeignKey(Store, models.CASCADE, related_name="checks")
    checked_at = models.DateTimeField()
    verdict = models.CharField(max_length=12, choices=Verdict)
    evidence = models.JSONField()  # sentences
    final_url = models.TextField(blank=True)
    shop_host = models.CharField(max_length=253, blank=True)

    class Meta:
        ordering = ["-checked_at", "-id"]
        constraints = [
            models.CheckConstraint(name="store_verdict_known", condition=Q(verdict__in=Verdict.values))
        ]

    def __str__(self) -> str:
        return f"{self.store}: {self.get_verdict_display()}"
