from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.views.decorators.http import require_safe

from index.text.phrases import count_of, listed
from shortlist.site.evidence.answer_grid import Ask, Evidence
from shortlist.site.evidence.questions import one_question
from shortlist.site.links import answers_url
from shortlist.site.markdown import excerpt, highlighted
from shortlist.site.page import Missing, choice, public_window, show, window_context, window_page

PER_PAGE = 120


@require_safe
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
        "source": {domain for ask in evidence.answered for domain in ask.domains},
    }
    filters = {name: choice(request, name, values) for name, values in allowed.items()}
    brand, without, source = filters["brand"], filters["without"], filters["source"]
    among = [
        ask
        for ask in evidence.answered
        if filters["assistant"] in ("", ask.member.slug) and filters["question"] in ("", str(ask.question.pk))
    ]
    found = [
        ask
        for ask in among
        if (not brand or ask.mention_of(brand))
        and (not without or (ask.mentions and not ask.mention_of(without)))
        and (not source or source in ask.domains)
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
        rows=[(questions[str(ask.question.pk)], ask, _excerpt(ask, brand)) for ask in shown.object_list],
        before=shown.has_previous() and answers_url(window, **filters, page=shown.number - 1),
        after=shown.has_next() and answers_url(window, **filters, page=shown.number + 1),
    )


def _excerpt(ask: Ask, brand: str) -> str:
    mention = ask.mention_of(brand)
    return excerpt(ask.answer.text, mention) if mention and ask.answer and ask.is_public else ""


@require_safe
def answer(request: HttpRequest, slug: str, key: str, question_id: int, assistant: str) -> HttpResponse:
    window = public_window(slug, key)
    evidence, asked = one_question(window, question_id)
    ask = next((each for each in asked.asks if each.member.slug == assistant), None)
    if not ask or not ask.answer:
        raise Missing("This window has no answer from that assistant to that question.")
    names = listed([mention.entry.name for mention in ask.mentions]) or "no brand on the roster"
    page = window_page(
        window, f"{ask.member.name} on “{asked.question.text}”", f"{ask.member.name} named {names}.", ask.url
    )
    return show(
        request,
        "answer.html",
        page,
        **window_context(window, "answers", len(evidence.questions)),
        asked=asked,
        ask=ask,
        html=highlighted(ask.answer.text, ask.mentions) if ask.is_public else "",
    )
