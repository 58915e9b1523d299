"""The words for changes, shared by the pages and `compare`."""

from collections.abc import Sequence

from django.contrib.humanize.templatetags.humanize import apnumber

from index.method.tally import round_half_up
from index.method.trends import FADED, ONE_WINDOW
from index.models import Window
from shortlist.site.window_labels import dated

VERDICTS = {"up": "Real gain", "down": "Real loss", "noise": "Could be chance"}
UNTESTED = "Too few questions to test"
NOT_LASTING = {FADED: "the change has since faded", ONE_WINDOW: "most of that comes from a single ranking"}
NOT_CAUSE = (
    "This shows change, not cause. It cannot say whether a brand’s own work, a competitor or the assistants"
    " themselves made the difference."
)


def signed(points: float) -> str:
    return f"{points:+.1f}".replace("-", "−") if points else "0.0"


def signed_range(interval: Sequence[float]) -> str:
    return " to ".join(map(signed, interval))


def whole_points(points: float) -> str:
    """Returns the size of a change, such as "11 points"."""
    whole = int(round_half_up(abs(points)))
    return "less than a point" if abs(points) < 1 else f"{whole} point{'s' * (whole != 1)}"


def duration(days: int, rankings: int) -> str:
    """Returns a length of time, such as "four weeks". Rankings made on one day are counted instead."""
    if days == 0:
        number, unit = rankings, "ranking"
    elif days == 7 or days >= 13:
        number, unit = round(days / 7), "week"
    else:
        number, unit = days, "day"
    return f"{apnumber(number)} {unit}{'s' * (number != 1)}"


def period_dates(period: Sequence[Window]) -> str:
    first, last = period[0], period[-1]
    if first == last:
        return dated(last)
    return f"{dated(first, 'F j') if first.date.year == last.date.year else dated(first)} to {dated(last)}"
