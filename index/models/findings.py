"""What the findings know of each window. It is derived from published windows, and can be made again."""

from django.db import models

from index.models.windows import Window


class PooledCounts(models.Model):
    """The counts of a window together with the few before it. See index.findings.counting."""

    window = models.OneToOneField(Window, models.CASCADE, primary_key=True, related_name="pooled_counts")
    # The ids of the assistants that were withheld when it was counted. It is of use only while they still are.
    withheld = models.TextField(blank=True)
    counts = models.JSONField()

    class Meta:
        verbose_name_plural = "pooled counts"

    def __str__(self) -> str:
        return f"Pooled counts of window {self.window_id}"
