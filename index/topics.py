"""Finds the industries and published questions that a shopper's words are about."""

import operator
from collections.abc import Iterable
from dataclasses import dataclass
from functools import reduce
from typing import Any

from django.db.models import BooleanField, Case, Exists, Func, OuterRef, Q, Value, When

from index.models import Industry, Question, QuestionSetItem, Window
from index.text.search_words import terms_in, terms_of

CANDIDATES = 100  # questions that the database passes on to be matched word by word
ACCENTED = "[À-ɏ\u0300-\u036fḀ-ỿ]"  # Latin letters with accents, and accents typed apart from their letter


class HasAccent(Func):
    """Whether a field has an accent. Django's regex lookup would call Python for each row on SQLite."""

    output_field = BooleanField()
    template = f"%(expressions)s ~ '{ACCENTED}'"

    def as_sqlite(self, compiler: Any, connection: Any, **context: Any) -> Any:
        return self.as_sql(compiler, connection, template=f"%(expressions)s GLOB '*{ACCENTED}*'", **context)


@dataclass(frozen=True)
class Topics:
    industries: list[Industry]
    questions: list[Question]
    is_complete: bool  # they hold every word; otherwise they are only the nearest


def find_topics(text: str) -> Topics:
    """Return what holds every word of the text or, failing that, what holds the most and at least half. Best first."""
    if not (terms := terms_of(text)):
        return Topics([], [], is_complete=False)
    # Terms have lost their accents, which the database does not ignore. So it passes on any text with one,
    # and for other alphabets, looks for the words as typed too.
    spellings = [*terms, *(word for word in text.lower().split() if not word.isascii())]
    may_match = (
        _holds_any(spellings, "name", "description") | Q(HasAccent("name")) | Q(HasAccent("description"))
    )
    industries = list(Industry.objects.filter(may_match))
    in_name = {industry.pk: terms_in(industry.name, terms) for industry in industries}
    described = [
        industry
        for industry in industries
        if terms_in(f"{industry.name}. {industry.description}", terms) >= {*terms}
    ]

    # An industry's name counts toward its questions, which seldom repeat it: "cold brew coffee".
    hits = {}
    for question in _candidates(terms, spellings):
        if own := terms_in(question.text, terms):
            hits[question] = (len(own | in_name.get(question.industry_id, set())), len(own))
    most = len(terms) if described else max((count for count, _ in hits.values()), default=0)
    is_complete = most == len(terms)
    questions = [
        question for question, (count, _) in hits.items() if count == most and 2 * count >= len(terms)
    ]
    questions.sort(
        key=lambda question: (
            text.lower() not in question.text.lower(),
            -hits[question][1],
            len(question.text),
        )
    )

    named = described if is_complete else [industry for industry in industries if in_name[industry.pk]]
    named.sort(key=lambda industry: -len(in_name[industry.pk]))
    found = dict.fromkeys([*named, *(question.industry for question in questions)])
    return Topics(list(found), questions, is_complete)


def _candidates(terms: list[str], spellings: list[str]) -> list[Question]:
    """Return the questions of the latest public windows that look most like the terms."""
    # Tested only for the questions that have a word, so that a search for a brand does not pay for it.
    current = Window.objects.current().values("question_set")
    is_asked = Exists(QuestionSetItem.objects.filter(question=OuterRef("pk"), question_set__in=current))
    signs = [_holds_any([term], "text", "industry__name") for term in terms]
    signs += [Q(text__icontains=term) for term in terms]
    signs.append(Q(HasAccent("text")))
    shared: Any = sum((Case(When(sign, then=1), default=0) for sign in signs), Value(0))
    questions = Question.objects.filter(_holds_any(spellings, "text") | Q(HasAccent("text")), is_asked)
    return list(questions.select_related("industry").order_by(shared.desc(), "pk")[:CANDIDATES])


def _holds_any(words: Iterable[str], *fields: str) -> Q:
    """A loose test by each word's first letters, which its plural and its two-word spelling share."""
    starts = {word.removesuffix("y")[:3] or word for word in words}
    return reduce(operator.or_, (Q(**{f"{field}__icontains": start}) for field in fields for start in starts))
