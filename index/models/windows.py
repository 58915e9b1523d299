"""A window and the rows that belong to it. Once it is published, index.integrity.guards freezes them."""

import hashlib
from typing import Any

from django.db import models
from django.db.models import F, OuterRef, Q, Subquery
from django.urls import reverse

from index.method import matching
from index.method.bundle_types import CardData, SourceData
from index.models import audience
from index.models.catalog import Assistant, Brand, Industry, IndustryQuerySet, Question, QuestionSet, Verdict
from index.models.fields import PackedJSONField

LEADERS = 3  # the ranks that lists of many windows show
REAL = ("up", "down")  # the changes that chance does not explain


class WindowQuerySet(models.QuerySet["Window"]):
    """`published`, `in_use` and `latest_of_each` are for staff, background work, or one industry already in hand.

    Pages start from `on_record`, `public` or `current`, which hold only what the reader may see.
    """

    def published(self) -> "WindowQuerySet":
        """Every window that has pages and a bundle, withdrawn ones included."""
        return self.filter(status=Window.Status.PUBLISHED).exclude(kind=Window.Kind.STUDY)

    def in_use(self) -> "WindowQuerySet":
        return self.published().filter(withdrawal=None)

    def latest_of_each(self, industries: IndustryQuerySet | None = None) -> "WindowQuerySet":
        """The latest window in use of each of these industries, or of all."""
        own = Window.objects.in_use().filter(industry=OuterRef("pk")).newest_first()
        industries = Industry.objects.all() if industries is None else industries
        return self.filter(pk__in=industries.order_by().values_list(Subquery(own.values("pk")[:1])))

    def on_record(self) -> "WindowQuerySet":
        # Not a join: for a total, SQLite would then read every client's windows too.
        return self.published().filter(industry__in=Industry.objects.visible())

    def public(self) -> "WindowQuerySet":
        return self.in_use().filter(audience.may_see("industry__"))

    def current(self) -> "WindowQuerySet":
        """The latest window of each industry that is not retired."""
        return self.latest_of_each(Industry.objects.visible().active())

    def newest_first(self) -> "WindowQuerySet":
        return self.order_by("-date", "-sequence")

    def with_last_withdrawn(self) -> "WindowQuerySet":
        """Adds the key of the last window that was withdrawn after each one was measured against it."""
        since = Withdrawal.objects.filter(
            window__industry=OuterRef("industry"), window__pk__lt=OuterRef("pk"), date__gte=OuterRef("date")
        )
        columns = {"last_withdrawn": Subquery(since.order_by("-window").values("window__key")[:1])}
        found: WindowQuerySet = self.annotate(**columns)  # as a keyword, mypy would see it declared twice
        return found

    def unfinished(self) -> "WindowQuerySet":
        # The second condition follows from the first, and has an index.
        return self.filter(status__in=[Window.Status.RUNNING, Window.Status.HELD], published_at=None)


class Window(models.Model):
    class Kind(models.TextChoices):
        SCAN = "scan"
        IMPORT = "import"
        STUDY = "study", "Study wave"
        PILOT = "pilot"  # never published; see scans.discovery.pilot

    class Status(models.TextChoices):
        RUNNING = "running"
        HELD = "held"
        PUBLISHED = "published"
        ABANDONED = "abandoned"

    industry = models.ForeignKey(Industry, models.PROTECT, related_name="windows")
    key = models.CharField("window", max_length=40, help_text="Its public id, such as 2026-12-25-2.")
    date = models.DateField()
    sequence = models.PositiveIntegerField(default=1, help_text="Its place among that day's windows.")
    kind = models.CharField(max_length=10, choices=Kind)
    status = models.CharField(max_length=10, choices=Status, default=Status.RUNNING)
    simulated = models.BooleanField()
    open = models.BooleanField()
    matcher_version = models.PositiveIntegerField()
    question_set = models.ForeignKey(QuestionSet, models.PROTECT, related_name="windows")
    started_at = models.DateTimeField()
    run = models.CharField(max_length=200, blank=True, help_text="An import's own name for it.")
    fingerprint = models.CharField(max_length=64, blank=True, help_text="Of an import's answers.")
    held_because = models.TextField(blank=True)

    # Set at publishing
    published_at = models.DateTimeField(null=True, blank=True)
    # Two windows have the same previous one when the first of them was withdrawn.
    previous = models.ForeignKey("self", models.PROTECT, null=True, blank=True, related_name="next")
    method_version = models.PositiveIntegerField(default=1)
    history = models.JSONField(default=list, blank=True)  # keys of the windows its trends use, oldest first
    answer_count = models.PositiveIntegerField(default=0)
    error_count = models.PositiveIntegerField(default=0)
    timeout_count = models.PositiveIntegerField(default=0)
    not_asked_count = models.PositiveIntegerField(
        "not asked", null=True
    )  # null: published without this count
    notices = models.JSONField(default=list, blank=True)  # [{kind, text}]
    dropped = models.JSONField(default=list, blank=True)  # [{brand, slug, previous_rank}]

    last_withdrawn: str | None  # not a column: see WindowQuerySet.with_last_withdrawn

    objects = WindowQuerySet.as_manager()

    class Meta:
        indexes = [
            models.Index(fields=["industry", "-date", "-sequence"], name="window_newest_first"),
            models.Index(fields=["published_at"], name="window_published"),
            models.Index(fields=["industry"], condition=Q(simulated=True), name="window_simulated"),
        ]
        constraints = [
            models.UniqueConstraint(name="window_key_once_per_industry", fields=["industry", "key"]),
            models.UniqueConstraint(
                name="one_unfinished_window_per_industry",
                fields=["industry"],
                condition=Q(status__in=["running", "held"]) & ~Q(kind="study"),
            ),
            models.UniqueConstraint(
                name="import_once", fields=["industry", "fingerprint"], condition=~Q(fingerprint="")
            ),
            models.CheckConstraint(
                name="window_kind_known", condition=Q(kind__in=["scan", "import", "study", "pilot"])
            ),
            models.CheckConstraint(
                name="published_window_has_time_and_answers",
                condition=Q(status="published", published_at__isnull=False, answer_count__gt=0)
                | Q(status__in=["running", "held", "abandoned"], published_at__isnull=True),
            ),
        ]

    def __str__(self) -> str:
        return f"{self.industry.slug}/{self.key}"

    def get_absolute_url(self) -> str:
        with audience.of(self.industry):
            return reverse("ranking", args=[self.industry.slug, self.key])

    @property
    def withdrawn(self) -> "Withdrawal | None":
        return getattr(self, "withdrawal", None)

    @property
    def follows_withdrawn(self) -> bool:
        """Whether its movement was measured from a window that has since been withdrawn, and so is no news."""
        return bool(self.previous and self.previous.withdrawn)

    def matcher(self) -> matching.Matcher:
        """Build the matcher of this window: its own roster, under the version that it began with."""
        return matching.Matcher((entry.rules() for entry in self.roster.all()), version=self.matcher_version)


class Withdrawal(models.Model):
    """Why a published window is out of use. It is a row of its own, because the window's row is frozen."""

    window = models.OneToOneField(Window, models.PROTECT, related_name="withdrawal")
    date = models.DateField()
    reason = models.CharField(max_length=300)

    def __str__(self) -> str:
        return f"Withdrawal of {self.window}"


class PanelMember(models.Model):
    """An assistant as the window asked it."""

    window = models.ForeignKey(Window, models.CASCADE, related_name="panel")
    assistant = models.ForeignKey(Assistant, models.PROTECT, related_name="memberships")
    slug = models.SlugField(max_length=120, db_index=False)
    name = models.CharField(max_length=100)
    provider = models.CharField(max_length=40, blank=True)
    model = models.CharField(max_length=200, blank=True)
    search = models.BooleanField(null=True)  # unknown for an import

    # Set at publishing
    answer_count = models.PositiveIntegerField(default=0)
    error_count = models.PositiveIntegerField(default=0)
    timeout_count = models.PositiveIntegerField(default=0)
    not_asked_count = models.PositiveIntegerField("not asked", null=True)
    searched_count = models.PositiveIntegerField(null=True)  # null when no answer says
    reported_models = models.JSONField(default=list)

    class Meta:
        ordering = ["id"]
        constraints = [
            models.UniqueConstraint(name="assistant_once_per_window", fields=["window", "assistant"])
        ]

    def __str__(self) -> str:
        return self.name

    @classmethod
    def copy_of(cls, assistant: Assistant) -> "PanelMember":
        """Return an unsaved member with the assistant's current settings."""
        return cls(
            assistant=assistant,
            slug=assistant.slug,
            name=assistant.name,
            provider=assistant.provider,
            model=assistant.model,
            search=assistant.search,
        )


class RosterEntry(models.Model):
    """A brand as it stood when the window began."""

    window = models.ForeignKey(Window, models.CASCADE, related_name="roster")
    brand = models.ForeignKey(Brand, models.PROTECT, related_name="entries")
    slug = models.SlugField(max_length=120, db_index=False)
    name = models.CharField(max_length=100)
    domain = models.CharField(max_length=253, blank=True)
    aliases = models.JSONField()  # [{text, case_sensitive, strict}], name first; no strict in matcher 1
    exceptions = models.JSONField(default=list)
    absorbed = models.JSONField(default=list)  # slugs of brands merged into it
    verdict = models.CharField(max_length=12, choices=Verdict, blank=True)  # empty: not checked
    override_reason = models.CharField(max_length=300, blank=True)

    class Meta:
        ordering = ["id"]
        verbose_name_plural = "roster"
        constraints = [
            models.UniqueConstraint(name="brand_once_per_roster", fields=["window", "brand"]),
            models.CheckConstraint(
                name="roster_verdict_known", condition=Q(verdict__in=["", *Verdict.values])
            ),
        ]

    def __str__(self) -> str:
        return self.name

    def rules(self) -> matching.BrandRules:
        aliases = tuple(matching.Alias(**alias) for alias in self.aliases)
        return matching.BrandRules(self.slug, aliases, tuple(self.exceptions))


def text_hash(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()


class Answer(models.Model):
    window = models.ForeignKey(Window, models.CASCADE, related_name="answers")
    member = models.ForeignKey(PanelMember, models.CASCADE, related_name="answers")
    question = models.ForeignKey(Question, models.PROTECT, related_name="answers")
    text = models.TextField(blank=True)  # empty once purged
    sha256 = models.CharField(max_length=64)
    model = models.TextField(blank=True, help_text="As the API reported it.")
    searched = models.BooleanField(null=True)
    asked_at = models.DateTimeField(null=True)
    citations: "models.JSONField[list[SourceData], list[SourceData]]" = models.JSONField(default=list)
    # Null if the answer is from before cards were kept.
    cards: "models.JSONField[list[CardData] | None, list[CardData] | None]" = models.JSONField(
        null=True, default=list
    )
    usage = models.JSONField(null=True)
    raw = PackedJSONField("raw reply", null=True)

    class Meta:
        constraints = [
            models.UniqueConstraint(
                name="one_answer_per_question_and_assistant", fields=["member", "question"]
            ),
            models.CheckConstraint(name="answer_has_hash", condition=~Q(sha256="")),
        ]

    def __str__(self) -> str:
        return f"{self.member}: {self.question}"

    def save(self, *args: Any, **kwargs: Any) -> None:
        self.sha256 = self.sha256 or text_hash(self.text)
        super().save(*args, **kwargs)

    @property
    def is_public(self) -> bool:
        """Whether anything public may quote its text or sources."""
        return bool(self.text) and self.member.assistant.public


class Mention(models.Model):
    answer = models.ForeignKey(Answer, models.CASCADE, related_name="mentions")
    entry = models.ForeignKey(RosterEntry, models.CASCADE, related_name="mentions")
    position = models.PositiveIntegerField()
    text = models.TextField()
    start = models.PositiveIntegerField()  # characters into the answer's text
    end = models.PositiveIntegerField()
    doubtful = models.BooleanField(default=False)

    class Meta:
        ordering = ["position"]
        constraints = [
            models.UniqueConstraint(name="brand_once_per_answer", fields=["answer", "entry"]),
            models.UniqueConstraint(name="position_once_per_answer", fields=["answer", "position"]),
            models.CheckConstraint(
                name="mention_has_place", condition=Q(position__gte=1, end__gt=F("start"))
            ),
        ]

    def __str__(self) -> str:
        return self.text


class Result(models.Model):
    """The published figures of one roster entry. Only brands eligible for a rank have a score."""

    class Change(models.TextChoices):
        UP = "up"
        DOWN = "down"
        NOISE = "noise"

    window = models.ForeignKey(Window, models.CASCADE, related_name="results")
    entry = models.OneToOneField(RosterEntry, models.CASCADE, related_name="result")
    order = models.PositiveIntegerField(help_text="Its row in the published table.")
    mentions = models.PositiveIntegerField()
    questions_hit = models.PositiveIntegerField()
    average_position = models.FloatField(null=True)
    score = models.FloatField(null=True)
    rank = models.PositiveIntegerField(null=True)
    previous_rank = models.PositiveIntegerField(null=True)
    by_assistant = models.JSONField()  # {slug: {mentions, score, rank, average_position, questions_hit}}
    interval = models.JSONField(null=True)  # [low, high] of the score
    rank_interval = models.JSONField(null=True)  # [best, worst]
    change = models.CharField(max_length=5, choices=Change, blank=True)  # empty: not comparable
    trend = models.JSONField(null=True)  # {change, windows, before, after, interval}
    long_trend = models.JSONField(null=True)
    # See `could_be_news`. Pages about many windows read only these rows. Null means false.
    notable = models.BooleanField(null=True)

    class Meta:
        ordering = ["order"]
        indexes = [models.Index(fields=["window", "order"], condition=Q(notable=True), name="result_notable")]
        constraints = [
            models.UniqueConstraint(name="row_once_per_window", fields=["window", "order"]),
            models.CheckConstraint(name="score_is_a_percentage", condition=Q(score__gte=0, score__lte=100)),
            models.CheckConstraint(
                name="rank_needs_score_and_mention",
                condition=Q(rank=None) | Q(rank__gte=1, score__isnull=False, mentions__gte=1),
            ),
            models.CheckConstraint(
                name="questions_hit_within_mentions", condition=Q(questions_hit__lte=F("mentions"))
            ),
        ]

    def __str__(self) -> str:
        return f"{self.entry} in {self.window}"

    def could_be_news(self) -> bool:
        """Whether the brand is a leader, has entered the ranking, or has any change that chance does not explain."""
        changes = [self.change, *(span["change"] for span in (self.trend, self.long_trend) if span)]
        is_placed = self.rank and (self.rank <= LEADERS or not self.previous_rank)
        return bool(is_placed) or any(change in REAL for change in changes)

    @property
    def is_tied(self) -> bool:
        return self.rank is not None and self.window.results.filter(rank=self.rank).count() > 1

    @property
    def movement(self) -> int | None:
        return None if self.rank is None or self.previous_rank is None else self.previous_rank - self.rank


class Recount(models.Model):
    """The brands that a window's answers name under one set of matching rules, which may be a later window's.

    Trends and bundles are made from these rows, so they never change, even if the text is purged later.
    """

    window = models.ForeignKey(Window, models.CASCADE, related_name="recounts")
    rules = models.CharField(max_length=64, help_text="The SHA-256 of the matcher version and roster rules.")
    questions = models.JSONField()  # their texts
    assistants = models.JSONField()  # see index.method.trends_format

    class Meta:
        constraints = [models.UniqueConstraint(name="recount_once_per_rules", fields=["window", "rules"])]

    def __str__(self) -> str:
        return f"{self.window} under rules {self.rules[:8]}"
