"""Finds the industries and published questions that a shopper's words are about."""

import threading
from collections import Counter
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from cachetools import LRUCache, cached

from index.models import Assistant, Industry, Question, SearchWords

if TYPE_CHECKING:
    from index.search.ranking import Ranker

QUESTIONS = 8


@dataclass(frozen=True)
class Topics:
    industries: list[Industry] = field(default_factory=list)  # up to three, best first
    questions: list[Question] = field(default_factory=list)  # of those industries, best first
    is_match: bool = False  # otherwise no word was found, and the industry is only the one most alike in name
    is_complete: bool = False  # an industry or a question has every word in its own text
    corrected: dict[str, str] = field(default_factory=dict)  # what was looked for, by the word as typed


def find_topics(text: str) -> Topics:
    """Rank by the words of each industry, of its questions and of their public answers."""
    if not text:
        return Topics()
    active = Industry.objects.visible().active()
    searched = active.order_by("pk").values_list("pk", "name", "description", "search_words__digest")
    public = Assistant.objects.filter(public=True).order_by("pk").values_list("pk", flat=True)
    ranked = _ranker(tuple(searched), tuple(public)).rank(text, QUESTIONS)
    industries = active.in_bulk(ranked.industries)
    questions = Question.objects.select_related("industry").in_bulk(ranked.questions)
    return Topics(
        industries=[industries[pk] for pk in ranked.industries if pk in industries],
        questions=[questions[pk] for pk in ranked.questions if pk in questions],
        is_match=ranked.is_match,
        is_complete=ranked.is_complete,
        corrected=ranked.corrected,
    )


@cached(LRUCache(1), condition=threading.Condition())
def _ranker(industries: tuple[tuple[int, str, str, str | None], ...], public: tuple[int, ...]) -> "Ranker":
    """Load the stored words. A process does this again only when one of the arguments has changed."""
    from index.search.ranking import IndustryText, QuestionText, Ranker  # slow to import

    questions: dict[int, list[QuestionText]] = {}
    searched = SearchWords.objects.filter(industry__in=[pk for pk, *_ in industries])
    for industry, stored in searched.values_list("industry", "questions").iterator(10):
        for question in stored:
            words: Counter[str] = Counter()
            for assistant in public:
                words.update(question["words"].get(str(assistant), {}))
            questions.setdefault(industry, []).append(QuestionText(question["id"], question["text"], words))
    return Ranker([IndustryText(pk, name, about, questions.get(pk, [])) for pk, name, about, _ in industries])
