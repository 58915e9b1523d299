from django.db import models

from index.models.catalog import Brand


class ConfirmedPhrase(models.Model):
    """Words in which staff agree that a doubtful match is the brand. It only keeps them out of the queue."""

    brand = models.ForeignKey(Brand, models.CASCADE, related_name="confirmed_phrases")
    text = models.CharField(max_length=100)

    class Meta:
        constraints = [models.UniqueConstraint(name="phrase_confirmed_once", fields=["brand", "text"])]

    def __str__(self) -> str:
        return self.text
