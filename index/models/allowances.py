from django.db import models


class Allowance(models.Model):
    """How often one visitor has sent one form lately. shortlist.site.ratelimit keeps it."""

    key = models.CharField(max_length=64, primary_key=True)  # a keyed hash, never the address
    used = models.PositiveIntegerField(default=0)
    expires_at = models.DateTimeField(db_index=True)

    def __str__(self) -> str:
        return self.key
