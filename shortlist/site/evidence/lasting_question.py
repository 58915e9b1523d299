"""A question's lasting page, which pools its answers over recent windows."""

from django.http import HttpRequest, HttpResponse, HttpResponsePermanentRedirect
from django.views.decorators.http import require_safe

from index.sources.recent import RECENT
from index.text.phrases import count_of, listed
from shortlist.site.evidence.pooled_question import PooledQuestion, pool_question
from shortlist.site.evidence.questions import one_question
from shortlist.site.links import question_slug, question_url, window_url
from shortlist.site.page import Missing, PageMeta, public_window, show
from shortlist.site.window_labels import caveats, dated


@require_safe
def lasting_question(request: HttpRequest, slug: str, question_id: int, words: str = "") -> HttpResponse:
    latest = public_window(slug, "latest")
    question = latest.industry.questions.filter(pk=question_id).first()
    spellings = list(question.spellings()) if question else []
    asking = latest.industry.windows.public().filter(question_set__items__question__in=spellings)
    windows = list(asking.select_related("question_set").newest_first()[:RECENT])[::-1]
    if not windows:
        raise Missing("No published ranking asked that question.")
    window = windows[-1]
    evidence, asked = one_question(window, window.question_set.items.get(question__in=spellings).question_id)
    path = question_url(latest.industry, asked.question)
    if words and words != question_slug(asked.question):
        return HttpResponsePermanentRedirect(path)

    pool = pool_question(asked.question, windows)
    summary = _pooled_summary(pool)
    page = PageMeta(
        f"“{asked.question.text}”: the brands that AI assistants name",
        f"{summary} As of {dated(window)}.",
        path,
        image=window_url("data:share", window),
        simulated=any(window.simulated for window in windows),
    )
    return show(
        request,
        "lasting_question.html",
        page,
        industry=latest.industry,
        window=window,
        is_retired=window != latest,
        caveats=caveats(window),
        asked=asked,
        pool=pool,
        summary=summary,
        has_late_brands=any(brand.answers < len(pool.answers) for brand in pool.brands),
        before=evidence.questions[asked.number - 2] if asked.number > 1 else None,
        after=next(iter(evidence.questions[asked.number :]), None),
    )


def _pooled_summary(pool: PooledQuestion) -> str:
    if not pool.answers:
        return "No assistant has answered this question recently."
    if not pool.brands:
        return f"{listed(pool.assistants)} named none of the brands we track."
    first, names = pool.leaders[0], [leader.brand.name for leader in pool.leaders]
    share = f"{first.named} of {count_of(first.answers, 'answer')}{' each' if names[1:] else ''}"
    return f"{listed(pool.assistants)} named {listed(names, most=4)} most often: in {share}."
