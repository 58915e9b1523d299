"""What search knows of each industry. It is derived from published windows, and can be made again."""

from django.db import models

from index.models.catalog import Industry


class SearchWords(models.Model):
    """An industry's current questions, and the commonest words of their recent answers."""

    industry = models.OneToOneField(Industry, models.CASCADE, primary_key=True, related_name="search_words")
    # Of `questions`. Every search reads it, so it comes first: SQLite reads a row's columns in order.
    digest = models.CharField(max_length=64)
    # [{id, text, words: {assistant id: {word: count}}}]. Each assistant is apart, since it may be withheld.
    questions = models.JSONField()

    class Meta:
        verbose_name_plural = "search words"

    def __str__(self) -> str:
        return f"Search words of industry {self.industry_id}"
