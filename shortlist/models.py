"""What the backups must know about the database's past, and the admin's name for a private industry."""

from django.db import models
from django.utils import timezone

from index.models import Industry


class Restore(models.Model):
    """A restore of this database. Whatever the old site did between these two times is lost."""

    backed_up_at = models.DateTimeField()
    restored_at = models.DateTimeField()

    def __str__(self) -> str:
        return f"Restore of {self.restored_at:%Y-%m-%d}"


class Erasure(models.Model):
    """Something was erased for good, so the automatic backups from before it must be replaced."""

    at = models.DateTimeField(default=timezone.now)
    # Of a purge, so that a restore can repeat it.
    assistant = models.SlugField(max_length=120, blank=True, db_index=False)
    before = models.DateField(null=True)
    places = models.JSONField(default=list)  # the same, of a sender's address; see shortlist.senders.Place
    client = models.CharField(max_length=64, blank=True, default="")  # of a client; see deleting.mark_of

    def __str__(self) -> str:
        return f"Erasure of {self.at:%Y-%m-%d}"


class Client(Industry):
    class Meta:
        proxy = True

    def __str__(self) -> str:
        return f"{self.client}: {self.name}" if self.client else self.name
