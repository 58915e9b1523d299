"""Each row's movement, trend and score history, overall or for one assistant."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from index.method import trends
from index.method.tally import best_rank
from index.models import Result, Window
from index.windows.recounts import stored_history
from shortlist.site.changes.trend import Trend, leading_trend


@dataclass(frozen=True)
class Movement:
    rank: int | None
    previous_rank: int | None
    change: str  # empty if it was not tested
    trend: Trend | None

    @property
    def movement(self) -> int | None:
        return self.previous_rank - self.rank if self.rank and self.previous_rank else None


def movements(window: Window, results: Sequence[Result], assistant: str) -> dict[str, Movement]:
    """Returns each brand's movement by slug: as published, or worked out from one assistant's answers."""
    if assistant:
        return _for_assistant(window, results, assistant)
    return {
        result.entry.slug: Movement(
            result.rank,
            result.previous_rank,
            result.change,
            leading_trend(window, result.trend, result.long_trend),
        )
        for result in results
    }


def _for_assistant(window: Window, results: Sequence[Result], assistant: str) -> dict[str, Movement]:
    earlier = Result.objects.filter(window=window.previous_id or 0).values_list("entry__slug", "by_assistant")
    ranks = {slug: figures.get(assistant, {}).get("rank") for slug, figures in earlier}
    scored = [result.entry.slug for result in results if result.score is not None]
    history = [counted.of(assistant) for counted in stored_history(window)]
    weekly = trends.latest(history, 1, scored).differences()
    short, long = (trends.trend(name, history, scored) for name in trends.SPANS)
    found = {}
    for result in results:
        slug = result.entry.slug
        found[slug] = Movement(
            rank=result.by_assistant[assistant]["rank"],
            previous_rank=best_rank(ranks, [slug, *result.entry.absorbed]),
            change=weekly[slug].change if slug in weekly else "",
            trend=leading_trend(window, short.get(slug), long.get(slug)),
        )
    return found


def score_histories(windows: Sequence[Window], assistant: str) -> dict[str, list[float | None]]:
    """Returns each brand's published scores in these windows by slug, with None where it had none."""
    places = {window.pk: place for place, window in enumerate(windows)}
    found: dict[str, list[float | None]] = defaultdict(lambda: [None] * len(windows))
    results = Result.objects.filter(window__in=windows).order_by()
    for window_id, slug, value in results.values_list(
        "window", "entry__slug", "by_assistant" if assistant else "score"
    ):
        found[slug][places[window_id]] = value.get(assistant, {}).get("score") if assistant else value
    return found
