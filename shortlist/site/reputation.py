"""A private industry's Reputation page."""

from django.http import HttpRequest, HttpResponse
from django.views.decorators.http import require_safe

from shortlist.site.links import canonical_url
from shortlist.site.markdown import highlighted
from shortlist.site.page import Missing, public_window, show, window_context, window_page
from tracking.reputation.summary import reputation_at


@require_safe
def reputation(request: HttpRequest, slug: str, key: str = "latest") -> HttpResponse:
    window = public_window(slug, key)
    if not window.industry.private:
        raise Missing("The index asks no question that names a brand.")
    page = window_page(
        window,
        f"{window.industry.name}: what AI assistants say when asked by name",
        "Each assistant’s opinion, with its cautions, prices and sources.",
        canonical_url("reputation", window, key),
    )
    questions = [
        (
            asked.question,
            [(said, said.answer.is_public and highlighted(said.answer.text, ())) for said in asked.said],
        )
        for asked in reputation_at(window)
    ]
    context = window_context(window, "reputation", window.question_set.items.count())
    return show(request, "reputation/page.html", page, **context, questions=questions)
