"""What is learned after a window is published: its products, and the stores and pages behind its answers.

None of it is in a bundle, and no score or rank depends on it.
"""

from datetime import datetime
from typing import Any

from django.db import models
from django.db.models import Q

from index.jobs.models import Job, JobQuerySet
from index.method.products.feed import Product
from index.models.catalog import Industry
from index.models.windows import Answer, RosterEntry, Window


class Feed(Job):
    """A store's products as last read. A read that fails leaves them as they were.

    A private industry reads feeds of its own, so that its scans change no one else's matches, prices or dates.
    """

    owner = models.ForeignKey(Industry, models.CASCADE, null=True, editable=False, related_name="+")
    domain = models.CharField(max_length=253)
    requested_at = models.DateTimeField()
    failure = models.TextField(blank=True)  # of the last try

    read_at = models.DateTimeField(null=True)
    host = models.CharField(max_length=253, blank=True)  # that served it
    currency = models.CharField(max_length=3, blank=True)
    complete = models.BooleanField(default=False)
    products: "models.JSONField[list[Product], list[Product]]" = models.JSONField(default=list)

    objects = JobQuerySet["Feed"].as_manager()

    class Meta:
        indexes = [models.Index(fields=["due_at"], name="feed_due")]
        constraints = [
            models.UniqueConstraint(name="public_feed_once", fields=["domain"], condition=Q(owner=None)),
            models.UniqueConstraint(name="feed_once_per_owner", fields=["owner", "domain"]),
        ]

    def __str__(self) -> str:
        return self.domain


class Extraction(Job):
    """The work of finding a window's NamedProducts and OwnCitations."""

    window = models.OneToOneField(Window, models.CASCADE, related_name="extraction")
    done_at = models.DateTimeField(null=True)

    objects = JobQuerySet["Extraction"].as_manager()

    class Meta:
        indexes = [models.Index(fields=["due_at"], name="extraction_due")]

    def __str__(self) -> str:
        return f"Products of {self.window}"


class NamedProductQuerySet(models.QuerySet["NamedProduct"]):
    def public(self) -> "NamedProductQuerySet":
        """Titles, prices and sellers are an answer's text, and are withheld with it. A purge deletes them."""
        return self.filter(answer__member__assistant__public=True)


class NamedProduct(models.Model):
    """A product in an answer, beside what its store said at the time."""

    class Source(models.TextChoices):
        CARD = "card"
        TEXT = "text"

    class Problem(models.TextChoices):
        PRICE = "price", "Price differs"
        SOLD_OUT = "sold_out", "Sold out"

    window = models.ForeignKey(Window, models.CASCADE, related_name="products")
    answer = models.ForeignKey(Answer, models.CASCADE, related_name="products")
    start = models.PositiveIntegerField()  # orders an answer's products
    source = models.CharField(max_length=4, choices=Source)
    title = models.TextField()  # as shown
    entry = models.ForeignKey(RosterEntry, models.CASCADE, null=True, related_name="products")
    price = models.FloatField(null=True)
    currency = models.CharField(max_length=3, blank=True)
    seller = models.TextField(blank=True)
    own_store = models.BooleanField(null=True)

    feed_read_at = models.DateTimeField(null=True)
    product = models.TextField(blank=True)  # the store's title, without its color
    store_url = models.TextField(blank=True)
    store_price = models.FloatField(null=True)
    store_currency = models.CharField(max_length=3, blank=True)
    problem = models.CharField(max_length=8, choices=Problem, blank=True)

    objects = NamedProductQuerySet.as_manager()

    class Meta:
        constraints = [
            models.CheckConstraint(
                name="problem_has_product_and_feed",
                condition=Q(problem="") | (~Q(product="") & Q(feed_read_at__isnull=False)),
            )
        ]

    def __str__(self) -> str:
        return self.product or self.title


class OwnCitation(models.Model):
    """An answer cites a brand's own site. These rows spare a brand's page from reading old answers."""

    answer = models.ForeignKey(Answer, models.CASCADE, related_name="+")
    entry = models.ForeignKey(RosterEntry, models.CASCADE, related_name="own_citations")

    def __str__(self) -> str:
        return f"Answer {self.answer_id} cites {self.entry}"


class CitedPage(Job):
    """Which of an industry's brands a cited page names. Its text is not kept."""

    industry = models.ForeignKey(Industry, models.CASCADE, related_name="+")
    key = models.CharField(max_length=64)  # a hash of PageUrl.key
    url = models.TextField()
    requested_at = models.DateTimeField()

    read_at = models.DateTimeField(null=True)
    failure = models.TextField(blank=True)  # why it could not be read
    is_store = models.BooleanField(default=False)
    # Ids of brands. Nothing is known of one that was not looked for.
    looked_for = models.JSONField(default=list)
    named = models.JSONField(default=list)
    # The readings that this one replaced, oldest first, so that a past month's report stays as it was.
    earlier = models.JSONField(default=list)

    objects = JobQuerySet["CitedPage"].as_manager()

    class Meta:
        indexes = [models.Index(fields=["due_at"], name="cited_page_due")]
        constraints = [models.UniqueConstraint(name="page_once_per_industry", fields=["industry", "key"])]

    def __str__(self) -> str:
        return self.url

    def all_readings(self) -> list[dict[str, Any]]:
        """What `earlier` becomes when the page is read again."""
        if not self.read_at:
            return []
        fields = {name: getattr(self, name) for name in ("failure", "is_store", "looked_for", "named")}
        return [*self.earlier, {"read_at": self.read_at.isoformat(), **fields}]

    def as_read_by(self, moment: datetime) -> "CitedPage | None":
        """An unsaved row with the last reading up to that time, if there was one."""
        for reading in reversed(self.all_readings()):
            if (read_at := datetime.fromisoformat(reading["read_at"])) <= moment:
                return CitedPage(**reading | {"read_at": read_at})
        return None
