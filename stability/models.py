"""Labels, reports and studies. They refer to windows, but no window refers to them."""

import datetime
import json
from functools import cached_property
from typing import Any

from django.conf import settings
from django.db import models
from django.db.models import Q
from django.urls import reverse

from index.jobs.models import Job, JobQuerySet
from index.models import Answer, Assistant, Industry, Mention, QuestionSet, Window
from stability.analysis.records import LABELS
from stability.analysis.report_types import StabilityReport, upgrade

KINDS = [(label, label.replace("_", " ").capitalize()) for label in LABELS]
STOPPED_EARLY = "Stopped early; waves"  # how the log entry starts, in every release


class Study(models.Model):
    slug = models.SlugField(max_length=120, unique=True, editable=False)
    name = models.CharField(max_length=100, editable=False)
    plan_text = models.TextField(editable=False)  # JSON; the hash is of exactly these bytes
    sha256 = models.CharField("plan’s SHA-256", max_length=64, editable=False)
    frozen_at = models.DateTimeField(editable=False)
    public = models.BooleanField(default=False, help_text="Show its plan and report to the public.")

    class Meta:
        ordering = ["-frozen_at"]
        verbose_name_plural = "studies"

    def __str__(self) -> str:
        return self.name

    def get_absolute_url(self) -> str:
        return reverse("study", args=[self.slug])

    @cached_property
    def plan(self) -> dict[str, Any]:
        plan: dict[str, Any] = json.loads(self.plan_text)
        return plan

    @cached_property
    def stopped_on(self) -> datetime.date | None:
        """The day on which staff stopped the study, which only its deviation log records."""
        entry = self.deviations.filter(key="", text__startswith=STOPPED_EARLY).last()
        return entry.at.date() if entry else None


class Wave(models.Model):
    """One industry on one planned day."""

    study = models.ForeignKey(Study, models.CASCADE, related_name="waves")
    number = models.PositiveIntegerField()
    industry = models.ForeignKey(Industry, models.PROTECT, related_name="waves")
    question_set = models.ForeignKey(QuestionSet, models.PROTECT, related_name="waves")
    planned = models.DateField()
    last_chance = models.DateField(help_text="After this day it is missed, not late.")
    window = models.OneToOneField(Window, models.PROTECT, null=True, related_name="wave")
    missed = models.BooleanField(default=False)
    obstacle = models.TextField(blank=True, help_text="Why it could not start, when last tried.")

    class Meta:
        ordering = ["number", "industry_id"]
        constraints = [
            models.UniqueConstraint(name="wave_once_per_study", fields=["study", "number", "industry"]),
            models.CheckConstraint(
                name="missed_wave_has_no_window", condition=Q(missed=False) | Q(window=None)
            ),
        ]

    def __str__(self) -> str:
        return f"Wave {self.number} of {self.industry}"

    @property
    def state(self) -> str:
        if not self.window:
            if not self.missed:
                return "planned"
            stopped_on = self.study.stopped_on
            return "canceled" if stopped_on and stopped_on <= self.last_chance else "missed"
        return "collected" if self.window.status == Window.Status.PUBLISHED else self.window.status


class Deviation(models.Model):
    """A departure from a study's plan. Entries are never changed or removed."""

    study = models.ForeignKey(Study, models.CASCADE, related_name="deviations")
    key = models.CharField(max_length=64, blank=True)  # so that the product logs each event once
    at = models.DateTimeField()
    text = models.TextField()

    class Meta:
        ordering = ["id"]
        constraints = [
            models.UniqueConstraint(
                name="event_once_per_study", fields=["study", "key"], condition=~Q(key="")
            )
        ]

    def __str__(self) -> str:
        return "Logged automatically" if self.key else "Logged by staff"


class Classifier(models.Model):
    """A pinned model and prompt. An industry uses its newest one, and a study has its own."""

    industry = models.ForeignKey(Industry, models.CASCADE, null=True, related_name="classifiers")
    study = models.OneToOneField(Study, models.CASCADE, null=True, related_name="classifier")
    assistant = models.ForeignKey(Assistant, models.PROTECT, related_name="classifiers")
    provider = models.CharField(max_length=40)
    model = models.CharField(max_length=200)
    prompt_version = models.PositiveIntegerField()
    pinned_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        constraints = [
            models.CheckConstraint(
                name="classifier_has_one_owner", condition=Q(industry=None) ^ Q(study=None)
            )
        ]

    def __str__(self) -> str:
        return f"{self.model}, prompt {self.prompt_version}"


class UseCases(models.Model):
    """An industry's use cases, drafted once and then frozen."""

    industry = models.OneToOneField(Industry, models.CASCADE, related_name="use_cases")
    names = models.JSONField()
    drafted_by = models.CharField(max_length=250)
    frozen_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        verbose_name_plural = "use cases"

    def __str__(self) -> str:
        return f"Use cases of {self.industry}"


class Label(models.Model):
    """A classifier's label for a mention. Every mention in an answer that it read has one."""

    mention = models.ForeignKey(Mention, models.CASCADE, related_name="labels", db_index=False)
    classifier = models.ForeignKey(Classifier, models.CASCADE, related_name="labels", db_index=False)
    model = models.TextField(blank=True, help_text="As the API reported it.")
    kind = models.CharField(max_length=20, choices=KINDS, blank=True)  # empty: the model skipped it
    # These two are the assistant's words: they are as public as its answer, and are purged with it.
    phrase = models.TextField("best for", blank=True)
    caution = models.TextField(blank=True)
    wording = models.CharField(max_length=16, blank=True)  # a hash of the phrase, which outlasts a purge
    caution_kind = models.CharField(max_length=30, blank=True)  # from stability.cautions; outlasts a purge
    # Whether its answer had more than two top choices, and so lost them all. Null for older labels.
    capped = models.BooleanField(null=True)
    use_case = models.CharField(max_length=60, null=True)  # null: not sorted yet; empty: none fits
    second_kind = models.CharField(max_length=20, null=True)  # from the retest
    second_use_case = models.CharField(max_length=60, null=True)

    class Meta:
        indexes = [models.Index(fields=["classifier", "use_case", "wording"], name="label_sorting")]
        constraints = [
            models.UniqueConstraint(name="label_once_per_classifier", fields=["mention", "classifier"]),
            models.CheckConstraint(name="label_kind_known", condition=Q(kind__in=["", *LABELS])),
        ]

    def __str__(self) -> str:
        return f"{self.mention}: {self.kind}"


class OffRosterLabel(models.Model):
    """A classifier's label for a brand that a study's answer names and its roster lacks."""

    answer = models.ForeignKey(Answer, models.CASCADE, related_name="+", db_index=False)
    classifier = models.ForeignKey(Classifier, models.CASCADE, related_name="+")
    start = (
        models.PositiveIntegerField()
    )  # of the name in the text, since the brand may not be in the catalog
    kind = models.CharField(max_length=20, choices=KINDS, blank=True)  # empty: the model skipped it

    class Meta:
        constraints = [models.UniqueConstraint(name="off_roster_label_once", fields=["answer", "start"])]

    def __str__(self) -> str:
        return f"Answer {self.answer_id} at {self.start}: {self.kind}"


class Report(Job):
    """The stored analysis of an industry or a study. While a new one is due, the last is still served."""

    industry = models.OneToOneField(Industry, models.CASCADE, null=True, related_name="stability")
    study = models.OneToOneField(Study, models.CASCADE, null=True, related_name="report")
    text = models.TextField(blank=True)  # JSON, as text because PostgreSQL would reorder its keys
    format = models.PositiveIntegerField(default=1)  # of the text, so that outdated reports can be found

    objects = JobQuerySet["Report"].as_manager()

    class Meta:
        constraints = [
            models.CheckConstraint(name="report_has_one_subject", condition=Q(industry=None) ^ Q(study=None))
        ]

    def __str__(self) -> str:
        return f"Stability of {self.industry or self.study}"

    @cached_property
    def data(self) -> StabilityReport | None:
        return upgrade(json.loads(self.text)) if self.text else None


class Sample(models.Model):
    """Answers that staff mark without seeing what the matcher found."""

    matcher_version = models.PositiveIntegerField(editable=False)
    drawn_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        verbose_name = "blind sample"

    def __str__(self) -> str:
        return f"Blind sample {self.pk}"


class Marking(models.Model):
    sample = models.ForeignKey(Sample, models.CASCADE, related_name="markings")
    answer = models.OneToOneField(Answer, models.PROTECT, related_name="marking")
    brands = models.JSONField(default=list)  # slugs of the roster brands that the marker saw
    marked_at = models.DateTimeField(null=True)
    marker = models.ForeignKey(settings.AUTH_USER_MODEL, models.SET_NULL, null=True, related_name="+")
    credit = models.CharField(max_length=100, blank=True)  # the marker's name, as the public sees it

    class Meta:
        ordering = ["id"]

    def __str__(self) -> str:
        return f"Answer {self.answer_id} in {self.sample}"
