"""The pages that list a window's questions and show who was named for one, over recent windows."""

from collections.abc import Callable

from django.db.models import Q
from django.http import HttpRequest, HttpResponse, HttpResponsePermanentRedirect
from django.views.decorators.http import require_safe

from index.models import Question, QuestionSetItem, Window
from index.sources.recent import RECENT
from index.text.phrases import count_of, listed
from shortlist.site.evidence.answer_grid import Evidence, GridRow
from shortlist.site.evidence.pooled_question import PooledQuestion, pool_question
from shortlist.site.links import canonical_url, question_slug, question_url, window_url
from shortlist.site.page import Missing, public_window, show, window_context, window_page

NOT_ASKED = "That question was not asked for this ranking."


def spellings_of(window: Window, question_id: int) -> list[Question]:
    """A question whose capitals or quotes were changed has several ids, and any of them finds it."""
    question = window.industry.questions.filter(pk=question_id).first()
    return list(question.spellings()) if question else []


def _as_asked(window: Window, spellings: list[Question]) -> tuple[Evidence, GridRow]:
    if not (item := window.question_set.items.filter(question__in=spellings).first()):
        raise Missing(NOT_ASKED)
    evidence = Evidence(window, item.question_id)
    return evidence, next(asked for asked in evidence.questions if asked.question.pk == item.question_id)


def one_question(window: Window, question_id: int) -> tuple[Evidence, GridRow]:
    return _as_asked(window, spellings_of(window, question_id))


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
def question(
    request: HttpRequest, slug: str, question_id: int, key: str = "", words: str = ""
) -> HttpResponse:
    """Pools the recent windows that asked the question, up to `key` or else up to the last that did."""
    newest = public_window(slug, key or "latest")
    spellings = spellings_of(newest, question_id)
    windows = recently_asked(newest, spellings)
    if not windows or (key and windows[-1] != newest):
        raise Missing(NOT_ASKED if key else "No published ranking asked that question.")
    window = newest if windows[-1] == newest else windows[-1]
    evidence, asked = _as_asked(window, spellings)
    path = question_url(window.industry, asked.question)
    if words and words != question_slug(asked.question):
        return HttpResponsePermanentRedirect(path)

    def link(row: GridRow | None) -> tuple[str, str] | None:
        return (
            (row.question.text, row.url if key else question_url(window.industry, row.question))
            if row
            else None
        )

    pool = pool_question(asked.question, windows)
    summary = summary_of(pool)
    return show(
        request,
        "question.html",
        window_page(window, f"“{asked.question.text}”: the brands that AI assistants name", summary, path),
        **window_context(window, "questions", url_in=question_links(asked.question), covers=windows),
        is_retired=window != newest,
        asked=asked,
        pool=pool,
        summary=summary,
        answers=[
            (cell, [brand.name for brand in pool.named_in[cell.answer.pk]] if cell.answer else [])
            for cell in asked.cells
        ],
        has_late_brands=any(brand.answers < len(pool.answers) for brand in pool.brands),
        before=link(evidence.questions[asked.number - 2] if asked.number > 1 else None),
        after=link(next(iter(evidence.questions[asked.number :]), None)),
    )


def recently_asked(newest: Window, spellings: list[Question]) -> list[Window]:
    """Returns the last few windows that asked the question, up to `newest`, oldest first."""
    asking = newest.industry.windows.on_record().filter(
        Q(withdrawal=None) | Q(pk=newest.pk),
        Q(date__lt=newest.date) | Q(date=newest.date, sequence__lte=newest.sequence),
        question_set__items__question__in=spellings,
    )
    return list(asking.select_related("question_set", "withdrawal").newest_first()[:RECENT])[::-1]


def summary_of(pool: PooledQuestion) -> str:
    if not pool.answers:
        return "No assistant has answered this question recently."
    if not pool.brands:
        return f"{listed(pool.assistants)} named none of the brands we track."
    first, names = pool.leaders[0], [leader.brand.name for leader in pool.leaders]
    share = f"{first.named} of {count_of(first.answers, 'answer')}{' each' if names[1:] else ''}"
    return f"{listed(pool.assistants)} named {listed(names, most=4)} most often: in {share}."
