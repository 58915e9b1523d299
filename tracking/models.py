"""What staff record for a client: the work that was done, and who gets the monthly report."""

import datetime
import hashlib

from django.db import models
from django.db.models.functions import Lower
from django.utils import timezone

from index.models import Industry, Question
from index.models.catalog import new_secret


def _client_field(related_name: str) -> "models.ForeignKey[Industry, Industry]":
    return models.ForeignKey(
        Industry,
        models.CASCADE,
        related_name=related_name,
        verbose_name="client",
        limit_choices_to={"private": True},
    )


def this_month() -> datetime.date:
    return timezone.now().date().replace(day=1)


class Action(models.Model):
    """A dated note of work done for a client. Only that client's pages show it."""

    industry = _client_field("actions")
    date = models.DateField(help_text="The day that the change went live.")
    text = models.CharField(
        "what was done", max_length=200, help_text="The client reads this, such as “Rewrote the size guide”."
    )
    questions = models.ManyToManyField(
        Question,
        blank=True,
        related_name="+",
        help_text="The questions that it should help with. With none checked, it is judged on all of them.",
    )

    class Meta:
        ordering = ["date", "id"]

    def __str__(self) -> str:
        return self.text


class Recipient(models.Model):
    """An address that gets a client's report each month."""

    industry = _client_field("recipients")
    address = models.EmailField("email address")
    token = models.CharField(max_length=32, unique=True, default=new_secret, editable=False)  # to unsubscribe
    # The first day of the earliest month that may still be mailed.
    next_month = models.DateField(default=this_month, db_index=True, editable=False)

    class Meta:
        verbose_name = "report recipient"
        constraints = [models.UniqueConstraint("industry", Lower("address"), name="address_once_per_client")]

    def __str__(self) -> str:
        return f"Recipient {self.pk}"  # the admin's log keeps this after the address is removed

    @property
    def digest(self) -> str:
        return hashlib.sha256(self.address.lower().encode()).hexdigest()


class Unsubscription(models.Model):
    """An address asked for no more of a client's reports. Only a hash is kept, so it can outlast the address."""

    industry = _client_field("unsubscriptions")
    digest = models.CharField(max_length=64)
    date = models.DateField()

    class Meta:
        constraints = [models.UniqueConstraint(name="unsubscribed_once", fields=["industry", "digest"])]

    def __str__(self) -> str:
        return f"Unsubscription of {self.date}"
