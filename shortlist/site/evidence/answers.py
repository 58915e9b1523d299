"""The pages that list a window's answers and show one in full."""

from collections.abc import Callable

from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.views.decorators.http import require_safe

from index.models import Answer, Searches, Window
from index.sources.pooling import plain_line
from index.text.phrases import count_of, listed
from shortlist.site.evidence.answer_grid import Evidence, GridCell
from shortlist.site.evidence.questions import one_question, question_links
from shortlist.site.links import answers_url, window_url
from shortlist.site.markdown import excerpt, highlighted
from shortlist.site.page import Missing, choice, public_window, show, window_context, window_page
from shortlist.site.query import reads
from shortlist.site.window_filters import WindowFilters

PER_PAGE = 120


@require_safe
@reads("brand", "without", "assistant", "question", "source", "page")
def answers(request: HttpRequest, slug: str, key: str = "latest") -> HttpResponse:
    window = public_window(slug, key)
    evidence = Evidence(window)
    questions = {str(asked.question.pk): asked for asked in evidence.questions}
    chosen = WindowFilters(request, window)
    named, left_out, member = chosen.brand(), chosen.brand("without"), chosen.assistant(evidence.panel)
    filters = {
        "brand": named.slug if named else "",
        "without": left_out.slug if left_out else "",
        "assistant": member.slug if member else "",
        "question": chosen.question(questions),
        "source": chosen.source(
            {domain for cell in evidence.answered for domain in cell.domains | cell.sites}
        ),
    }
    brand, without, source = filters["brand"], filters["without"], filters["source"]
    among = [
        cell
        for cell in evidence.answered
        if filters["assistant"] in ("", cell.member.slug)
        and filters["question"] in ("", str(cell.question.pk))
    ]
    found = [
        cell
        for cell in among
        if (not brand or cell.mention_of(brand))
        and (not without or (cell.mentions and not cell.mention_of(without)))
        and (not source or source in cell.domains | cell.sites)
    ]
    pages = Paginator(found, PER_PAGE)
    shown = pages.page(choice(request, "page", [str(number) for number in pages.page_range]) or 1)

    by = f" by {member.name}" if member else ""
    headline = count_of(len(among), "answer") + by + (" to one question" if filters["question"] else "")
    ending = "s" if len(found) == 1 else ""
    conditions = [
        brand and f"name{ending} {evidence.roster[brand].name}",
        source and f"cite{ending} {source}",
        without and f"name{ending} a rival but not {evidence.roster[without].name}",
    ]
    if any(conditions):
        headline = (
            f"{len(found)} of {headline} {listed([condition for condition in conditions if condition])}"
        )
    path = "" if any(filters.values()) or shown.number > 1 else answers_url(window)
    return show(
        request,
        "answers.html",
        window_page(
            window, f"{window.industry.name}: {headline}", f"{headline}, each with its brands.", path
        ),
        **window_context(window, "answers", len(questions), lambda other: answers_url(other, **filters)),
        filter_notices=chosen.notices,
        headline=headline,
        filters=filters,
        brand=evidence.roster.get(brand),
        without=left_out,
        brands=sorted(evidence.roster.values(), key=lambda entry: entry.name.casefold()),
        panel=evidence.panel,
        questions=questions,
        rows=[(questions[str(cell.question.pk)], cell, _excerpt(cell, brand)) for cell in shown.object_list],
        before=shown.has_previous() and answers_url(window, **filters, page=shown.number - 1),
        after=shown.has_next() and answers_url(window, **filters, page=shown.number + 1),
    )


def _answer_links(cell: GridCell) -> Callable[[Window], str]:
    """Returns the date picker's links: to the same assistant's answer, or else to the question."""
    question, assistant = cell.question, cell.member.slug
    given = Answer.objects.filter(question__in=question.spellings(), member__slug=assistant)
    asked_as = dict(given.values_list("window", "question"))
    question_in = question_links(question)
    return lambda window: (
        window_url("answer", window, asked_as[window.pk], assistant)
        if window.pk in asked_as
        else question_in(window)
    )


def _excerpt(cell: GridCell, brand: str) -> str:
    mention = cell.mention_of(brand)
    return excerpt(cell.answer.text, mention) if mention and cell.answer and cell.is_public else ""


@require_safe
def answer(request: HttpRequest, slug: str, key: str, question_id: int, assistant: str) -> HttpResponse:
    window = public_window(slug, key)
    evidence, asked = one_question(window, question_id)
    cell = next((cell for cell in asked.cells if cell.member.slug == assistant), None)
    if not cell or not cell.answer:
        raise Missing("This ranking has no answer from that assistant to that question.")
    searches = Searches.objects.filter(answer=cell.answer).first() if cell.is_public else None
    names = listed([mention.entry.name for mention in cell.mentions]) or "none of the brands we track"
    page = window_page(
        window,
        f"{cell.member.name} on “{asked.question.text}”",
        f"{cell.member.name} named {names}.",
        cell.url,
    )
    return show(
        request,
        "answer.html",
        page,
        **window_context(window, "answers", len(evidence.questions), _answer_links(cell)),
        asked=asked,
        cell=cell,
        searches=[plain_line(query) for query in searches.queries] if searches else [],
        html=highlighted(cell.answer.text, cell.mentions) if cell.is_public else "",
    )
