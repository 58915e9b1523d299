"""What is known about answers' sources. It is in no bundle, and no figure depends on it."""

from django.db import models

from index.models.catalog import Brand
from index.models.windows import Answer


class Searches(models.Model):
    """The web searches that an assistant reported for one answer. A purge deletes them."""

    answer = models.OneToOneField(Answer, models.CASCADE, primary_key=True, related_name="searches")
    queries = models.JSONField()  # in the order they ran

    class Meta:
        verbose_name_plural = "searches"

    def __str__(self) -> str:
        return f"Searches for answer {self.answer_id}"


class SiteLabel(models.Model):
    """Staff's decision on what kind of site a cited domain is. It overrides the rules."""

    class Kind(models.TextChoices):
        BRAND = "brand", "A brand’s site"
        RETAILER = "retailer", "Retailer"
        FORUM = "forum", "Forum or social network"
        EDITORIAL = "editorial", "Editorial"

    domain = models.CharField(max_length=253, unique=True)
    kind = models.CharField(max_length=10, choices=Kind)
    brand = models.ForeignKey(
        Brand,
        models.SET_NULL,
        null=True,
        blank=True,
        related_name="+",
        help_text="For a brand’s site: whose it is, if we track that brand.",
    )

    class Meta:
        ordering = ["domain"]

    def __str__(self) -> str:
        return self.domain
