"""The page that compares two periods of an industry's rankings."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from django.http import HttpRequest, HttpResponse
from django.views.decorators.http import require_safe

from index.errors import UserError
from index.method.trends import SPANS, windows_per_side
from index.models import Window
from index.text.phrases import count_of
from index.windows import recounts
from index.windows.periods import Periods, choose_periods, exact_key, range_of
from shortlist.site import ratelimit
from shortlist.site.changes import change_text
from shortlist.site.changes.report import build_report
from shortlist.site.links import canonical_url, window_url, with_query
from shortlist.site.page import parameter, public_window, show, window_context, window_page
from shortlist.site.query import reads
from shortlist.site.window_labels import notice_text

MAX_WINDOWS = 53  # in one period: a year of weekly rankings
RECOUNTS_PER_HOUR = 20  # comparisons by one visitor that need old answers counted for the first time
DATE_FIELDS = {
    "before_from": "Earlier period, from",
    "before_to": "Earlier period, to",
    "after_from": "Later period, from",
    "after_to": "Later period, to",
}


class TooManyRecounts(UserError):
    pass


@require_safe
@reads("before", "after", "last", *DATE_FIELDS)
def changes(request: HttpRequest, slug: str, key: str = "latest") -> HttpResponse:
    """Compares two periods that end no later than the window `key`, so that its URL always gives one result."""
    window = public_window(slug, key)
    path = canonical_url("changes", window, key)
    context = window_context(window, "changes", window.question_set.items.count())
    windows = context["windows"][: context["windows"].index(window) + 1]
    context |= {
        "dates": {name: parameter(request, name) for name in DATE_FIELDS},
        "can_compare": len(windows) > 1,
        "choices": [
            (exact_key(choice), choice)
            for choice in reversed(windows if window.withdrawn else context["windows"])
        ],
        # The form may reach later windows, but only a withdrawn window's own page can compare it.
        "action": canonical_url("changes", window, window.key if window.withdrawn else "latest"),
    }
    description = f"Which {window.industry.name} brands gained or lost in AI assistants’ answers."
    status = 200
    if len(windows) > 1:
        context["presets"] = [
            (count, with_query(window_url("changes", window), last=count))
            for count in _preset_sizes(len(windows))
        ]
        try:
            context |= _comparison(request, windows, window)
            if parameter(request, "last") and context["preset"]:
                context["picker"] = _with_length(context["picker"], context["preset"])
            description = f"{context['report'].headline}. {context['report'].description}"
        except UserError as error:
            context["error"], status = str(error), 429 if isinstance(error, TooManyRecounts) else 400
    page = window_page(window, f"{window.industry.name}: what changed", description, path)
    if report := context.get("report"):
        page, context["caveats"] = replace(page, simulated=report.simulated), report.caveats
    fields = [(name, label, context["dates"][name]) for name, label in DATE_FIELDS.items()]
    response = show(request, "changes.html", page, **context, fields=fields)
    response.status_code = status
    return response


def _with_length(picker: list[tuple[Window, str]], last: int) -> list[tuple[Window, str]]:
    """Keeps the periods' length in the date picker's links to the windows that have enough before them."""
    return [
        (window, with_query(url, last=last) if count >= 2 * last else url)
        for count, (window, url) in enumerate(picker, 1)
    ]


def _comparison(request: HttpRequest, windows: Sequence[Window], window: Window) -> dict[str, Any]:
    periods = _in_full(_requested_periods(request, windows))
    if recounts.without_recount(periods.windows, under=periods.last):
        if not ratelimit.allow(request, form="changes", limit=RECOUNTS_PER_HOUR):
            raise TooManyRecounts("You have asked for many new comparisons. Please try again in an hour.")
        recounts.store_recounts(periods.windows, under=periods.last)
    ends = (periods.before[0], periods.before[-1], periods.after[0], periods.after[-1])
    per_side = len(periods.after)
    is_preset = len(periods.before) == per_side and periods.windows == list(windows[-2 * per_side :])
    return {
        "report": build_report(periods),
        "dates": {name: exact_key(end) for name, end in zip(DATE_FIELDS, ends, strict=True)},
        "preset": per_side if is_preset else None,
        "also_changed": _other_changes(periods, windows),
        "not_cause": change_text.NOT_CAUSE,
        "permanent_url": with_query(
            window_url("changes", window),
            before=range_of(periods.before, windows),
            after=range_of(periods.after, windows),
        ),
    }


def _other_changes(periods: Periods, windows: Sequence[Window]) -> list[tuple[Window, list[str]]]:
    """Returns the notices from the first period's start to the second's end, apart from the roster's."""
    between = windows[windows.index(periods.before[0]) + 1 : windows.index(periods.last) + 1]
    rows = Window.objects.filter(pk__in=[window.pk for window in between])
    notices = dict(rows.values_list("pk", "notices"))
    found = []
    for window in between:
        if texts := [notice_text(notice) for notice in notices[window.pk] if notice["kind"] != "roster"]:
            found.append((window, texts))
    return found


def _preset_sizes(window_count: int) -> list[int]:
    """The windows on each side of the weekly change and of each trend that exists."""
    return [1, *filter(None, (windows_per_side(name, window_count) for name in SPANS))]


def _requested_periods(request: HttpRequest, windows: Sequence[Window]) -> Periods:
    """Reads `before` and `after`, the form's four dates, or `last`. The default is the short trend."""
    before, after = (_requested_range(request, name) for name in ("before", "after"))
    if before or after:
        periods = choose_periods(windows, before=before, after=after)
        if (longest := max(len(periods.before), len(periods.after))) > MAX_WINDOWS:
            raise UserError(
                f"A period can hold up to {MAX_WINDOWS} rankings, and one of these holds {longest:,}."
                " Choose a shorter one."
            )
        return periods
    most = min(len(windows) // 2, MAX_WINDOWS)
    last = parameter(request, "last") or str(windows_per_side("trend", len(windows)) or 1)
    if not (last.isdecimal() and 1 <= (count := int(last)) <= most):
        raise UserError(f"You can compare up to the last {count_of(most, 'ranking')} with as many before.")
    return Periods(windows[-2 * count : -count], windows[-count:])


def _requested_range(request: HttpRequest, name: str) -> str:
    start, end = parameter(request, f"{name}_from"), parameter(request, f"{name}_to")
    return f"{start}..{end}" if start or end else parameter(request, name)


def _in_full(periods: Periods) -> Periods:
    """Loads every field of the periods' windows in one query. The page's list has only their dates."""
    full = Window.objects.in_bulk([window.pk for window in periods.windows])
    return Periods(
        [full[earlier.pk] for earlier in periods.before], [full[later.pk] for later in periods.after]
    )
