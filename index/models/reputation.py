"""Answers to the questions that name a brand. They have a table of their own, so that no score can count them."""

from typing import TypedDict

from django.db import models

from index.method.bundle_types import SourceData
from index.models.catalog import Question
from index.models.windows import PanelMember, Window


class Caution(TypedDict):
    kind: str  # see stability.cautions
    text: str  # the answer's own words


class Opinion(TypedDict):
    """What a small model found that an answer says of one brand."""

    slug: str
    name: str
    label: str
    quote: str  # the answer's own words
    cautions: list[Caution]


class ReputationAnswer(models.Model):
    window = models.ForeignKey(Window, models.CASCADE, related_name="reputation_answers")
    member = models.ForeignKey(PanelMember, models.CASCADE, related_name="reputation_answers")
    question = models.ForeignKey(Question, models.CASCADE, related_name="reputation_answers")
    text = models.TextField(blank=True)  # empty once purged
    model = models.TextField(blank=True, help_text="As the API reported it.")
    asked_at = models.DateTimeField(null=True)
    citations: "models.JSONField[list[SourceData], list[SourceData]]" = models.JSONField(default=list)
    # Null until a small model has read the answer.
    opinions: "models.JSONField[list[Opinion] | None, list[Opinion] | None]" = models.JSONField(null=True)

    class Meta:
        ordering = ["id"]
        constraints = [
            models.UniqueConstraint(name="one_reputation_answer_per_ask", fields=["member", "question"])
        ]

    def __str__(self) -> str:
        return f"{self.member}: {self.question}"

    @property
    def is_public(self) -> bool:
        """Whether the client's pages may quote its text or sources."""
        return bool(self.text) and self.member.assistant.public
