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
    # The first of the checks that differ from the standing verdict, while they do not apply yet.
    change = models.ForeignKey("StoreCheck", models.SET_NULL, null=True, related_name="+")
    is_held = models.BooleanField(default=False)  # too many of its industry's stores changed with it
    # The verdict that the last change replaced, which comes back if many more stores change that day.
    replaced = models.ForeignKey("StoreCheck", models.SET_NULL, null=True, related_name="+")
    changed_at = models.DateTimeField(null=True)
    # The check that did not find the brand's own site. While there is one, no page links to the domain.
    doubt = models.ForeignKey("StoreCheck", models.SET_NULL, null=True, related_name="+")
    accepted_site = models.CharField(max_length=64, blank=True)  # the `site_mark` that staff vouched for

    objects = JobQuerySet["Store"].as_manager()

    class Meta:
        ordering = ["domain"]
        indexes = [
            models.Index(fields=["due_at"], name="store_due"),
            models.Index(fields=["domain"], condition=Q(doubt__isnull=False), name="store_doubted"),
        ]

    def __str__(self) -> str:
        return self.domain

    @property
    def standing(self) -> "StoreCheck | None":
        """The check whose verdict applies. An unreachable result does not replace a recent definite one."""
        last_word = self.change or self.latest_definite
        is_recent = last_word and timezone.now() - last_word.checked_at < VERDICT_STANDS
        return self.latest_definite if is_recent else self.latest


class StoreCheck(models.Model):
    store = models.ForeignKey(Store, models.CASCADE, related_name="checks")
    checked_at = models.DateTimeField()
    verdict = models.CharField(max_length=12, choices=Verdict)
    evidence = models.JSONField()  # sentences
    final_url = models.TextField(blank=True)
    shop_host = models.CharField(max_length=253, blank=True)
    is_doubtful = models.BooleanField(default=False)  # the site may not be the brand's
    site_mark = models.CharField(max_length=64, blank=True)  # a hash of the site's domain and its own name

    class Meta:
        ordering = ["-checked_at", "-id"]
        constraints = [
            models.CheckConstraint(name="store_verdict_known", condition=Q(verdict__in=Verdict.values))
        ]

    def __str__(self) -> str:
        return f"{self.store}: {self.get_verdict_display()}"


class ShopifyPause(models.Model):
    """Shopify limits a client across all of its stores, so one throttled reply holds back every worker."""

    origin = models.CharField(max_length=300, primary_key=True)  # a simulator's, or "" for the real stores
    until = models.DateTimeField()

    def __str__(self) -> str:
        return f"Pause until {self.until}"
