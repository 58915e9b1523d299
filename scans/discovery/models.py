"""Names that appear in answers but not in the catalog, and industries that are still drafts."""

from django.conf import settings
from django.db import models
from django.db.models import Q

from index.jobs.models import Job, JobQuerySet
from index.models import Answer, Brand, Industry, Window
from scans.models import Batch


class CandidateQuerySet(JobQuerySet["Candidate"]):
    def awaiting_review(self) -> "CandidateQuerySet":
        return self.filter(status=Candidate.Status.REVIEW)

    def undecided(self) -> "CandidateQuerySet":
        return self.filter(status__in=[Candidate.Status.SEARCHING, Candidate.Status.REVIEW])

    def named_in(self, *windows: Window) -> "CandidateQuerySet":
        return self.filter(pk__in=Sighting.objects.filter(answer__window__in=windows).values("candidate"))


class Candidate(Job):
    """A name that may be a brand of an industry. As a job, it is the search for its store."""

    class Status(models.TextChoices):
        SEARCHING = "searching", "Looking for its store"
        REVIEW = "review", "Awaiting review"
        JOINED = "joined", "Joined"
        ALIAS = "alias", "Became an alias"
        REJECTED = "rejected", "Rejected"

    class Kind(models.TextChoices):
        BRAND = "brand", "A brand, says a model"
        LINE = "line", "A product line, says a model"
        CARD = "card", "A brand, says a product card"
        GUESS = "guess", "A guess from the answers’ structure"
        ALIAS = "alias", "A near miss of a listed brand"

    industry = models.ForeignKey(Industry, models.CASCADE, related_name="candidates")
    name = models.CharField(max_length=100)
    key = models.TextField(help_text="The same for every spelling of the name.")
    kind = models.CharField(max_length=5, choices=Kind)
    status = models.CharField(max_length=10, choices=Status, default=Status.REVIEW)
    named = models.PositiveIntegerField("answers", default=0, help_text="That name it, in all windows read.")
    domain = models.CharField(max_length=253, blank=True, help_text="Only a suggestion until it joins.")
    model_domain = models.CharField(max_length=253, blank=True)
    parent = models.CharField(max_length=100, blank=True, help_text="The brand that it may be an alias of.")
    strict = models.BooleanField(default=False, help_text="Whether it is proposed as a strict alias.")
    reason = models.TextField(blank=True, help_text="Why it waits, or why it joined.")
    brand = models.ForeignKey(Brand, models.SET_NULL, null=True, blank=True, related_name="+")
    decided_by = models.ForeignKey(
        settings.AUTH_USER_MODEL, models.SET_NULL, null=True, blank=True, related_name="+"
    )
    decided_at = models.DateTimeField(null=True, blank=True)

    objects = CandidateQuerySet.as_manager()

    class Meta:
        ordering = ["-named", "key", "id"]
        verbose_name = "proposed name"
        indexes = [models.Index(fields=["due_at"], name="candidate_due")]
        constraints = [
            models.UniqueConstraint(name="candidate_once_per_industry", fields=["industry", "key"]),
            models.CheckConstraint(
                name="only_a_search_is_due", condition=Q(status="searching") | Q(due_at=None)
            ),
        ]

    def __str__(self) -> str:
        return self.name


class Sighting(models.Model):
    """The first place in an answer where the name appears. No text is copied, so purging the answer leaves none here."""

    candidate = models.ForeignKey(Candidate, models.CASCADE, related_name="sightings", db_index=False)
    answer = models.ForeignKey(Answer, models.CASCADE, related_name="+")
    start = models.PositiveIntegerField()  # characters into the answer's text
    end = models.PositiveIntegerField()

    class Meta:
        default_permissions = ()
        constraints = [
            models.UniqueConstraint(name="candidate_once_per_answer", fields=["candidate", "answer"])
        ]

    def __str__(self) -> str:
        return f"{self.candidate} in answer {self.answer_id}"


class ReadableWindow(Window):
    """Gives the admin a list of windows to look for brands in."""

    class Meta:
        proxy = True
        default_permissions = ()
        verbose_name = "window to read"
        verbose_name_plural = "windows to read"


class DraftQuerySet(models.QuerySet["Draft"]):
    def awaiting_review(self) -> "DraftQuerySet":
        return self.filter(status=Draft.Status.REVIEW)


class Draft(models.Model):
    """An industry that a model wrote and staff edit. Nothing else sees it until they accept it."""

    class Status(models.TextChoices):
        WRITING = "writing", "Being written"
        REVIEW = "review", "Awaiting review"
        ACCEPTED = "accepted", "Accepted"

    name = models.CharField(max_length=100)
    description = models.CharField(max_length=500, help_text="One sentence on what shoppers buy here.")
    status = models.CharField(max_length=10, choices=Status, default=Status.WRITING)
    need_questions = models.TextField("the best product for a need", blank=True)
    brand_questions = models.TextField("which brand makes the best", blank=True)
    switch_questions = models.TextField("what to switch to", blank=True)
    brands = models.TextField(blank=True, help_text="One a line: name | domain | alias | alias …")
    failure = models.TextField(blank=True, help_text="Why the model wrote nothing.")
    batch = models.OneToOneField(Batch, models.PROTECT, related_name="+")
    industry = models.OneToOneField(Industry, models.SET_NULL, null=True, blank=True, related_name="+")
    created_at = models.DateTimeField(auto_now_add=True)

    objects = DraftQuerySet.as_manager()

    class Meta:
        ordering = ["-id"]
        verbose_name = "drafted industry"
        verbose_name_plural = "drafted industries"

    def __str__(self) -> str:
        return self.name
