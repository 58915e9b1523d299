"""Published figures over time, as charts."""

from bisect import bisect_left, bisect_right
from collections.abc import Mapping, Sequence

from index.method.tally import one_decimal
from index.models import Result, Window
from index.text.phrases import long_date
from shortlist.site.charts import LineChart, Mark, Point, Series, line_chart
from shortlist.site.links import answers_url
from shortlist.site.window_labels import dated
from tracking.actions import actions_between
from tracking.models import Action


def labels_of(windows: Sequence[Window]) -> list[str]:
    pattern = "M j" if len({window.date.year for window in windows}) == 1 else "M j, Y"
    return [dated(window, pattern) for window in windows]


def action_marks(windows: Sequence[Window], actions: Sequence[Action] | None = None) -> list[Mark]:
    """Marks the reader's actions on a chart of these windows. A page that lists `actions` itself passes them."""
    days = [window.date for window in windows]
    if not days:
        return []
    marks = []
    for number, action in enumerate(actions_between(days[0], days[-1]) if actions is None else actions, 1):
        if days[0] <= action.date <= days[-1]:
            place = (bisect_left(days, action.date) + bisect_right(days, action.date) - 1) / 2
            text = f"{action.text} ({long_date(action.date)})" if actions is None else ""
            marks.append(Mark(number, place, text))
    return marks


def series(
    label: str, windows: Sequence[Window], results: Mapping[int, Result], figure: str, assistant: str = ""
) -> Series:
    """One figure of one brand, overall or for one assistant. `results` is by window id."""

    def point(window: Window) -> Point:
        if not (result := results.get(window.pk)):
            return Point(None)
        if figure == "named":
            value = _percent_named(result, assistant)
        else:
            value = (
                result.by_assistant.get(assistant, {}).get(figure) if assistant else getattr(result, figure)
            )
        return Point(value, answers_url(window, brand=result.entry.slug, assistant=assistant))

    return Series(label, [point(window) for window in windows])


def _percent_named(result: Result, assistant: str) -> float | None:
    """How often a brand was named, whether or not it had a score. Prefetch the window's panel."""
    panel = [member for member in result.window.panel.all() if assistant in ("", member.slug)]
    mentions = sum(result.by_assistant[member.slug]["mentions"] for member in panel)
    answers = sum(member.answer_count for member in panel)
    return one_decimal(100 * mentions, answers) if answers else None


def score_chart(
    title: str, windows: Sequence[Window], brands: Sequence[Result], assistant: str = ""
) -> LineChart | None:
    """The scores of these results' brands through `windows`, oldest first."""
    past: dict[int, dict[int, Result]] = {result.entry.brand_id: {} for result in brands}
    # Through the rosters' index, or the database reads each brand's entries in every window.
    results = Result.objects.filter(entry__window__in=windows, entry__brand__in=past).select_related("entry")
    for result in results.only("window", "score", "by_assistant", "entry__slug", "entry__brand"):
        past[result.entry.brand_id][result.window_id] = result
    lines = [
        series(brand.entry.name, windows, past[brand.entry.brand_id], "score", assistant) for brand in brands
    ]
    return line_chart(title, labels_of(windows), lines, marks=action_marks(windows))
