"""What a brand's page says about its trend and its last move."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from django.contrib.humanize.templatetags.humanize import ordinal

from index.method import trends
from index.models import Result, Window
from index.text.phrases import count_of
from index.windows.recounts import stored_history
from shortlist.site.changes.explanation import Explainer
from shortlist.site.changes.trend import leading_trend
from shortlist.site.window_labels import dated, too_few_to_test

NOTABLE_GAP = 2  # points between the published move and the tested one; a failed request makes less
VERDICTS = {
    "up": "That gain is more than chance explains.",
    "down": "That loss is more than chance explains.",
    "noise": "That could be chance.",
    "": "The two rankings cannot be compared for this brand, so we cannot tell that from chance.",
}


def movement_context(result: Result, previous: Result | None, windows: Sequence[Window]) -> dict[str, Any]:
    """`previous` is the brand's result in the window before. `windows` ends with the result's, oldest first."""
    window, slug = result.window, result.entry.slug
    if result.score is None:
        return {}
    if window.previous_id and window.previous_id not in {earlier.pk for earlier in windows}:
        return {
            "last_move": f"We withdrew the ranking before that of {dated(window)}, so its move is not tested."
        }
    if len(windows) < 2:
        return {"last_move": f"The ranking of {dated(window)} is the first, so there is no move to test yet."}
    trend = leading_trend(window, result.trend, result.long_trend)
    if trend and not {earlier.key for earlier in windows}.issuperset(trend.keys):
        trend = None  # it pooled a window that was later withdrawn
    # Explain a lasting change if there is one, and otherwise a real change since the last ranking.
    per_side = trend.per_side if trend and trend.is_real else 1
    history = stored_history(window, 2 * per_side)
    last_two = trends.latest(history, 1, [slug]) if history else None
    context: dict[str, Any] = {
        "trend": trend,
        "last_move": _last_move(result, previous, windows[-2], last_two),
    }
    if history and (per_side > 1 or result.change in ("up", "down")):
        comparison = trends.latest(history, per_side, [slug])
        span = trend.span if trend and trend.is_real else f"since {dated(windows[-2])}"
        explanation = Explainer(comparison, windows[-2 * per_side :]).explain(slug)
        # The page may describe both a trend and a last move, so say which one this explains.
        opening = f"This is about the change {span}."
        context["explanation"] = replace(explanation, sentences=[opening, *explanation.sentences])
    return context


def _last_move(
    result: Result, previous: Result | None, earlier: Window, last_two: trends.Comparison | None
) -> str:
    weekly = last_two.differences().get(result.entry.slug) if last_two else None
    dates = f"From {dated(earlier)} to {dated(result.window)}"
    if not previous or previous.score is None:
        sentences = [f"It was scored on {dated(result.window)}, but not on {dated(earlier)}."]
    elif previous.score == result.score:
        sentences = [f"{dates}, its score stayed at {result.score}{_ranks(result, previous)}."]
    else:
        sentences = [
            f"{dates}, its score went from {previous.score} to {result.score}{_ranks(result, previous)}."
        ]
    if weekly and _differs_from_published(weekly, result, previous):
        sentences.append(
            "Counting the same questions, assistants and names both times,"
            f" it went from {weekly.before} to {weekly.after}."
        )
    if result.change == "noise" and weekly and not weekly.points:
        return " ".join(sentences)
    if result.change == "noise" and last_two and too_few_to_test(questions := len(last_two.questions)):
        return " ".join(
            [*sentences, f"With {count_of(questions, 'question')}, we cannot test a change of any size."]
        )
    return " ".join([*sentences, VERDICTS[result.change]])


def _differs_from_published(weekly: trends.Difference, result: Result, previous: Result | None) -> bool:
    if not previous or previous.score is None or result.score is None:
        return True
    return abs(weekly.points - (result.score - previous.score)) >= NOTABLE_GAP


def _ranks(result: Result, previous: Result) -> str:
    """After a merge, `result.previous_rank` may be the other brand's, so the brand's own is used."""
    if not (previous.rank and result.rank) or previous.rank == result.rank:
        return ""
    return f", and its rank went from {ordinal(previous.rank)} to {ordinal(result.rank)}"
