"""The pages that list a window's questions and show who was named for one."""

from collections.abc import Callable

from django.http import HttpRequest, HttpResponse
from django.views.decorators.http import require_safe

from index.models import Question, QuestionSetItem, Window
from index.text.phrases import count_of, listed
from shortlist.site.evidence.answer_grid import Evidence, GridRow
from shortlist.site.links import canonical_url, question_url, window_url
from shortlist.site.page import Missing, public_window, show, window_context, window_page


def one_question(window: Window, question_id: int) -> tuple[Evidence, GridRow]:
    if not window.question_set.items.filter(question__pk=question_id).exists():
        raise Missing("That question was not asked for this ranking.")
    evidence = Evidence(window, question_id)
    return evidence, next(asked for asked in evidence.questions if asked.question.pk == question_id)


def question_links(question: Question) -> Callable[[Window], str]:
    """Returns the date picker's links: to the question where it was asked, and otherwise to the list."""
    items = QuestionSetItem.objects.filter(question__in=question.spellings())
    asked_as = dict(items.values_list("question_set__windows", "question"))
    return lambda window: (
        window_url("question", window, asked_as[window.pk])
        if window.pk in asked_as
        else window_url("questions", window)
    )


@require_safe
def questions(request: HttpRequest, slug: str, key: str = "latest") -> HttpResponse:
    window = public_window(slug, key)
    asked = Evidence(window).questions
    page = window_page(
        window,
        f"{window.industry.name}: the questions",
        f"{count_of(len(asked), 'shopping question')}, and the brands that AI assistants named for each.",
        canonical_url("questions", window, key),
    )
    return show(
        request,
        "questions.html",
        page,
        **window_context(window, "questions", len(asked)),
        questions=asked,
        agreed_count=sum(bool(question.agreed) for question in asked),
        can_agree=any(len(question.answered) > 1 for question in asked),
    )


@require_safe
def question(request: HttpRequest, slug: str, key: str, question_id: int) -> HttpResponse:
    window = public_window(slug, key)
    evidence, asked = one_question(window, question_id)
    summary = summary_of(asked)
    return show(
        request,
        "question.html",
        window_page(
            window, f"“{asked.question.text}”", summary, question_url(window.industry, asked.question)
        ),
        **window_context(window, "questions", len(evidence.questions), question_links(asked.question)),
        asked=asked,
        summary=summary,
        agreed={pick.entry.slug for pick in asked.agreed},
        before=evidence.questions[asked.number - 2] if asked.number > 1 else None,
        after=next(iter(evidence.questions[asked.number :]), None),
    )


def summary_of(asked: GridRow) -> str:
    assistants = listed([cell.member.name for cell in asked.answered])
    if not asked.answered:
        return "No assistant answered this question."
    if not asked.picks:
        return f"{assistants} named none of the brands we track."
    if len(asked.answered) == 1:
        return f"Only {assistants} answered, and named {asked.picks[0].entry.name} first."
    if asked.agreed:
        names = listed([pick.entry.name for pick in asked.agreed])
        return f"{assistants} {'both' if len(asked.answered) == 2 else 'all'} named {names}."
    return f"{assistants} did not agree: no brand is in every answer."
