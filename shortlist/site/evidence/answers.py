"""The pages that list a window's answers and show one in full."""

from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.views.decorators.http import require_safe

from index.models import Searches
from index.sources.pooling import plain_line
from index.text.phrases import count_of, listed
from shortlist.site.evidence.answer_grid import Evidence, GridCell
from shortlist.site.evidence.questions import one_question
from shortlist.site.links import answers_url
from shortlist.site.markdown import excerpt, highlighted
from shortlist.site.page import Missing, choice, public_window, show, window_context, window_page
from shortlist.site.query import reads

PER_PAGE = 120


@require_safe
@reads("brand", "without", "assistant", "question", "source", "page")
def answers(request: HttpRequest, slug: str, key: str = "latest") -> HttpResponse:
    window = public_window(slug, key)
    evidence = Evidence(window)
    panel = {member.slug: member for member in evidence.panel}
    questions = {str(asked.question.pk): asked for asked in evidence.questions}
    allowed = {
        "brand": set(evidence.roster),
        "without": set(evidence.roster),
        "assistant": set(panel),
        "question": set(questions),
        "source": {domain for cell in evidence.answered for domain in cell.domains | cell.sites},
    }
    filters = {name: choice(request, name, values) for name, values in allowed.items()}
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

    by = f" by {panel[filters['assistant']].name}" if filters["assistant"] else ""
    headline = count_of(len(among), "answer") + by + (" to one question" if filters["question"] else "")
    ending = "s" if len(found) == 1 else ""
    conditions = [
        brand and f"name{ending} {evidence.roster[brand].name}",
        source and f"cite{ending} {source}",
        without and f"name{ending} a rival but not {evidence.roster[without].name}",
    ]
    if any(conditions):
        headline = f"{len(found)} of {headline} {listed([each for each in conditions if each])}"
    path = "" if any(filters.values()) or shown.number > 1 else answers_url(window)
    return show(
        request,
        "answers.html",
        window_page(
            window, f"{window.industry.name}: {headline}", f"{headline}, each with its brands.", path
        ),
        **window_context(window, "answers", len(questions)),
        headline=headline,
        filters=filters,
        brand=evidence.roster.get(brand),
        brands=sorted(evidence.roster.values(), key=lambda entry: entry.name.casefold()),
        panel=evidence.panel,
        questions=questions,
        rows=[(questions[str(cell.question.pk)], cell, _excerpt(cell, brand)) for cell in shown.object_list],
        before=shown.has_previous() and answers_url(window, **filters, page=shown.number - 1),
        after=shown.has_next() and answers_url(window, **filters, page=shown.number + 1),
    )


def _excerpt(cell: GridCell, brand: str) -> str:
    mention = cell.mention_of(brand)
    return excerpt(cell.answer.text, mention) if mention and cell.answer and cell.is_public else ""


@require_safe
def answer(request: HttpRequest, slug: str, key: str, question_id: int, assistant: str) -> HttpResponse:
    window = public_window(slug, key)
    evidence, asked = one_question(window, question_id)
    cell = next((each for each in asked.cells if each.member.slug == assistant), None)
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
        **window_context(window, "answers", len(evidence.questions)),
        asked=asked,
        cell=cell,
        searches=[plain_line(query) for query in searches.queries] if searches else [],
        html=highlighted(cell.answer.text, cell.mentions) if cell.is_public else "",
    )
