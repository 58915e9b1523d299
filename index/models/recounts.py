from django.db import models

from index.models.windows import Window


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
