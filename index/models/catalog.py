"""The catalog that staff edit. A window copies what it needs, so later edits never change it."""

import secrets
from datetime import date
from typing import Any

from django.core.validators import MaxValueValidator, MinValueValidator
from django.db import models
from django.db.models import F, Q
from django.db.models.functions import Coalesce
from django.urls import reverse

from index.method import matching
from index.method.names import fold
from index.models import audience
from index.models.recorded import RecordedQuerySet

CASE_RULES = [(None, "By the word list"), (True, "Only in this case"), (False, "In any case")]
STRICT_HELP = "For a very common word, such as On or July: count it only where the text uses it as a name."


class Verdict(models.TextChoices):
    SHOPIFY = "shopify", "Shopify"
    NOT_SHOPIFY = "not_shopify", "Not Shopify"
    UNREACHABLE = "unreachable", "Unreachable"


def new_secret() -> str:
    return secrets.token_hex(16)


class IndustryQuerySet(RecordedQuerySet["Industry"]):
    def visible(self) -> "IndustryQuerySet":
        """The industries that the reader may see. Every page, file and feed starts from these."""
        return self.filter(audience.may_see())

    def active(self) -> "IndustryQuerySet":
        return self.filter(retired_on=None)


class Industry(models.Model):
    slug = models.SlugField(max_length=120, unique=True, help_text="Permanent: URLs and exports carry it.")
    name = models.CharField(max_length=100)
    description = models.CharField(max_length=500, blank=True)
    group = models.CharField(
        max_length=100, blank=True, default="", help_text="Its heading on the home page, such as “Home”."
    )
    open = models.BooleanField(default=False, help_text="Skip the store check and rank every listed brand.")
    simulated = models.BooleanField(default=False, editable=False)
    scheduled = models.BooleanField(default=False, help_text="Rescan on the schedule. This spends money.")
    cadence_days = models.PositiveSmallIntegerField(
        "days between scans", default=7, validators=[MinValueValidator(1)]
    )
    panel: "models.ManyToManyField[Assistant, Any]" = models.ManyToManyField(
        "index.Assistant",
        blank=True,
        related_name="industries",
        help_text="The assistants that its scans ask. With none checked, they ask the enabled ones.",
    )
    retired_on = models.DateField(null=True, blank=True, editable=False)
    # [[retired on, brought back on]], so that the findings of those weeks stay as they were.
    past_retirements = models.JSONField(default=list, blank=True, editable=False)

    private = models.BooleanField(default=False, editable=False)
    secret = models.CharField(max_length=32, blank=True, default="", db_index=True, editable=False)
    client = models.ForeignKey("index.Brand", models.SET_NULL, null=True, blank=True, related_name="+")
    monthly_budget = models.DecimalField(
        max_digits=8,
        decimal_places=2,
        null=True,
        blank=True,
        validators=[MinValueValidator(0)],
        help_text="In dollars. It counts toward the monthly cap, which is the only limit if this is empty.",
    )
    # They are asked after each scan, and are in no question set, so that no score counts them.
    reputation_questions: "models.ManyToManyField[Question, Any]" = models.ManyToManyField(
        "index.Question", blank=True, editable=False, related_name="+"
    )

    objects = IndustryQuerySet.as_manager()

    class Meta:
        ordering = ["name", "slug"]
        verbose_name_plural = "industries"
        constraints = [
            models.CheckConstraint(name="industry_has_cadence", condition=Q(cadence_days__gte=1)),
            models.CheckConstraint(
                name="only_private_industry_has_secret",
                condition=Q(private=False, secret="") | Q(private=True) & ~Q(secret=""),
            ),
        ]

    def __str__(self) -> str:
        return self.name

    def get_absolute_url(self) -> str:
        with audience.of(self):
            return reverse("ranking", args=[self.slug])

    def was_retired_before(self, day: date) -> bool:
        """Whether it stood retired when this day began."""
        earlier = any(start < day.isoformat() <= end for start, end in self.past_retirements)
        return earlier or bool(self.retired_on and self.retired_on < day)

    def current_questions(self) -> "QuestionSet | None":
        return self.question_sets.order_by("-version").first()

    def all_questions(self) -> list["Question"]:
        """What its next scan asks: the questions that are scored, and then any reputation questions."""
        current = self.current_questions()
        reputation = self.reputation_questions.order_by("pk") if self.private else ()
        return [*(current.questions() if current else ()), *reputation]


class Question(models.Model):
    """A shopper's question. Its text never changes, so a fix of capitals or quotes makes a new row."""

    class Form(models.TextChoices):
        NEED = "need", "The best product for a need"
        BRAND = "brand", "Which brand makes the best"
        SWITCH = "switch", "What to switch to"
        REPUTATION = "reputation", "About a brand, in a private industry"

    industry = models.ForeignKey(Industry, models.CASCADE, related_name="questions")
    text = models.CharField(max_length=500)
    form = models.CharField(max_length=10, choices=Form, blank=True)
    # The row that this one is another spelling of.
    first_spelling = models.ForeignKey("self", models.CASCADE, null=True, editable=False, related_name="+")

    class Meta:
        constraints = [
            models.UniqueConstraint(name="question_once_per_industry", fields=["industry", "text"]),
            models.CheckConstraint(name="question_has_text", condition=~Q(text="")),
        ]

    def __str__(self) -> str:
        return self.text

    @property
    def lasting_id(self) -> int:
        """The id that all spellings of the question share, in lasting URLs and open data."""
        return self.first_spelling_id or self.pk

    def spellings(self) -> "models.QuerySet[Question]":
        return Question.objects.filter(Q(pk=self.lasting_id) | Q(first_spelling=self.lasting_id))


def lasting_id_of(question: str) -> Coalesce:
    """`Question.lasting_id` in a query. `question` is the path to the question."""
    return Coalesce(f"{question}__first_spelling", question, output_field=models.BigIntegerField())


class QuestionSet(models.Model):
    industry = models.ForeignKey(Industry, models.CASCADE, related_name="question_sets")
    version = models.PositiveIntegerField()
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        constraints = [
            models.UniqueConstraint(name="version_once_per_industry", fields=["industry", "version"])
        ]

    def __str__(self) -> str:
        return f"{self.industry}, version {self.version}"

    def questions(self) -> list[Question]:
        return [item.question for item in self.items.select_related("question")]


class QuestionSetItem(models.Model):
    question_set = models.ForeignKey(QuestionSet, models.CASCADE, related_name="items")
    question = models.ForeignKey(Question, models.RESTRICT, related_name="items")
    number = models.PositiveIntegerField()

    class Meta:
        ordering = ["number"]
        constraints = [
            models.UniqueConstraint(name="question_once_per_set", fields=["question_set", "question"]),
            models.UniqueConstraint(name="number_once_per_set", fields=["question_set", "number"]),
        ]

    def __str__(self) -> str:
        return f"{self.number}. {self.question}"


class BrandQuerySet(RecordedQuerySet["Brand"]):
    def with_rules(self) -> "BrandQuerySet":
        return self.prefetch_related("aliases", "exceptions")


class ReadersBrands(models.Manager["Brand"]):
    """The brands that the reader may see. Among these, a slug is unique."""

    def get_queryset(self) -> BrandQuerySet:
        return Brand.all_objects.filter(owner=audience.private_industry())

    def with_rules(self) -> BrandQuerySet:
        return self.get_queryset().with_rules()

    def listed_in(self, industry: Industry) -> BrandQuerySet:
        """Whoever holds an industry may see its brands."""
        return Brand.all_objects.filter(listings__industry=industry, merged_into=None)


class Brand(models.Model):
    """A private industry has brands of its own, so that it shares no name or rule with any other industry."""

    owner = models.ForeignKey(
        Industry,
        models.CASCADE,
        null=True,
        blank=True,
        editable=False,
        related_name="own_brands",
        db_index=False,
    )
    slug = models.SlugField(max_length=120, help_text="Permanent: rosters and exports carry it.")
    name = models.CharField(max_length=100)
    folded_name = models.TextField(db_index=True, editable=False)
    case_sensitive = models.BooleanField("the name matches", null=True, blank=True, choices=CASE_RULES)
    strict = models.BooleanField("the name is strict", default=False, help_text=STRICT_HELP)
    domain = models.CharField(max_length=253, blank=True, db_index=True)
    verdict_override = models.CharField(max_length=12, blank=True, choices=Verdict.choices[:2])
    override_reason = models.CharField(max_length=300, blank=True, help_text="Shown to the public.")
    merged_into = models.ForeignKey(
        "self", models.PROTECT, null=True, blank=True, editable=False, related_name="absorbed", db_index=False
    )

    all_objects = BrandQuerySet.as_manager()  # first, so that the admin, relations and backups use it
    objects = ReadersBrands()

    class Meta:
        ordering = ["folded_name", "slug"]
        # No index holds the rows without an owner or a survivor. They are nearly all, yet SQLite would choose it.
        indexes = [
            models.Index(fields=["merged_into"], condition=Q(merged_into__isnull=False), name="brand_merged"),
            # A search reads every name and domain, and from here need not visit the table.
            models.Index(
                fields=["folded_name", "domain", "owner"], condition=Q(owner=None), name="brand_searched"
            ),
        ]
        constraints = [
            models.UniqueConstraint(name="public_brand_slug_once", fields=["slug"], condition=Q(owner=None)),
            models.UniqueConstraint(
                name="brand_slug_once_per_owner", fields=["owner", "slug"], condition=Q(owner__isnull=False)
            ),
            models.CheckConstraint(name="brand_has_name", condition=~Q(name="") & ~Q(slug="")),
            models.CheckConstraint(
                name="override_has_reason",
                condition=Q(verdict_override="") | ~Q(override_reason=""),
                violation_error_message="Overriding a verdict needs a public reason.",
            ),
            models.CheckConstraint(name="brand_not_merged_into_itself", condition=~Q(merged_into=F("id"))),
        ]

    def __str__(self) -> str:
        return self.name

    def save(self, *args: Any, **kwargs: Any) -> None:
        self.folded_name = fold(self.name)
        if "name" in (kwargs.get("update_fields") or ()):
            kwargs["update_fields"] = [*kwargs["update_fields"], "folded_name"]
        super().save(*args, **kwargs)

    def get_absolute_url(self) -> str:
        with audience.of(self.owner):
            return reverse("brand", args=[self.slug])

    def move_to(self, domain: str) -> None:
        """Set the domain, without saving. An override is about one store, so it ends with the old domain."""
        if domain != self.domain:
            self.domain, self.verdict_override, self.override_reason = domain, "", ""

    def rules(self) -> matching.BrandRules:
        aliases = [
            matching.Alias(alias.text, alias.case_sensitive, alias.strict) for alias in self.aliases.all()
        ]
        return matching.BrandRules(
            self.slug,
            (matching.Alias(self.name, self.case_sensitive, self.strict), *aliases),
            tuple(exception.text for exception in self.exceptions.all()),
        )


class Alias(models.Model):
    brand = models.ForeignKey(Brand, models.CASCADE, related_name="aliases")
    text = models.CharField(max_length=100)
    case_sensitive = models.BooleanField("matches", null=True, blank=True, choices=CASE_RULES)
    strict = models.BooleanField(default=False, help_text=STRICT_HELP)

    class Meta:
        ordering = ["id"]
        verbose_name_plural = "aliases"
        constraints = [
            models.UniqueConstraint(name="alias_once_per_brand", fields=["brand", "text"]),
            models.CheckConstraint(name="alias_has_text", condition=~Q(text="")),
        ]

    def __str__(self) -> str:
        return self.text


class ExceptionPhrase(models.Model):
    """A phrase inside which the brand does not count, such as "Seed oils"."""

    brand = models.ForeignKey(Brand, models.CASCADE, related_name="exceptions")
    text = models.CharField(max_length=100)

    class Meta:
        ordering = ["id"]
        verbose_name = "exception"
        constraints = [models.UniqueConstraint(name="exception_once_per_brand", fields=["brand", "text"])]

    def __str__(self) -> str:
        return self.text


class Listing(models.Model):
    """A brand's place in an industry."""

    industry = models.ForeignKey(Industry, models.CASCADE, related_name="listings")
    brand = models.ForeignKey(Brand, models.CASCADE, related_name="listings")
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        constraints = [models.UniqueConstraint(name="brand_once_per_industry", fields=["industry", "brand"])]

    def __str__(self) -> str:
        return f"{self.brand} in {self.industry}"


class StarterRecord(models.Model):
    """What the starter catalog last gave an industry, so that an update can tell it from staff's edits."""

    industry = models.OneToOneField(Industry, models.CASCADE, related_name="starter_record")
    contents = models.JSONField()

    def __str__(self) -> str:
        return f"Starter catalog of {self.industry}"


class Assistant(models.Model):
    slug = models.SlugField(max_length=120, unique=True, help_text="Permanent: exports carry it.")
    name = models.CharField(max_length=100)
    provider = models.CharField(max_length=40, blank=True, help_text="Empty if known only from imports.")
    model = models.CharField(max_length=200, blank=True)
    small_model = models.CharField(
        max_length=200, blank=True, help_text="A cheap model of this provider, to read and label answers."
    )
    search = models.BooleanField(default=True, help_text="Let it search the web.")
    enabled = models.BooleanField(
        default=False, help_text="Ask it in the industries that have no panel of their own."
    )
    public = models.BooleanField(default=True, help_text="Show its answers' text and sources to the public.")
    concurrency = models.PositiveSmallIntegerField(
        default=8,
        validators=[MinValueValidator(1), MaxValueValidator(64)],
        help_text="Calls at once, across all workers.",
    )
    rate = models.PositiveIntegerField(
        null=True,
        blank=True,
        validators=[MinValueValidator(1)],
        help_text="Calls a minute; empty for no limit.",
    )
    paused = models.TextField(blank=True, editable=False, help_text="Why it is not being asked.")
    next_call_at = models.DateTimeField(null=True, editable=False)

    objects = RecordedQuerySet["Assistant"].as_manager()

    class Meta:
        ordering = ["id"]
        constraints = [
            models.CheckConstraint(
                name="enabled_assistant_has_model",
                condition=Q(enabled=False) | (~Q(provider="") & ~Q(model="")),
                violation_error_message="An enabled assistant needs a provider and a model.",
            ),
            models.CheckConstraint(name="assistant_has_concurrency", condition=Q(concurrency__gte=1)),
        ]

    def __str__(self) -> str:
        return self.name


class ConfirmedPhrase(models.Model):
    """Words in which staff agree that a doubtful match is the brand. It only keeps them out of the queue."""

    brand = models.ForeignKey(Brand, models.CASCADE, related_name="confirmed_phrases")
    text = models.CharField(max_length=100)

    class Meta:
        constraints = [models.UniqueConstraint(name="phrase_confirmed_once", fields=["brand", "text"])]

    def __str__(self) -> str:
        return self.text
