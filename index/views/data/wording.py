"""A window in a sentence, for feeds, images and llms.txt."""

from collections import defaultdict
from collections.abc import Sequence

from django.db.models import Q
from django.template.defaultfilters import pluralize
from django.utils.dateformat import format as format_date

from index.models import Result, Window


def dated(window: Window) -> str:
    day = format_date(window.date, "j F Y")
    return day if window.sequence == 1 else f"{day}, run {window.sequence}"


def out_of(result: Result, window: Window, noun: str = "answer") -> str:
    return f"{result.mentions} of {window.answer_count} {noun}{pluralize(window.answer_count)}"


def listed(names: Sequence[str], most: int = 3) -> str:
    if len(names) > most:
        names = [*names[: most - 1], f"{len(names) - most + 1} others"]
    return " and ".join(filter(None, [", ".join(names[:-1]), names[-1]]))


def notable(windows: Sequence[Window]) -> dict[int, list[Result]]:
    """By window, its leaders and the brands that changed by more than noise, in table order."""
    found = defaultdict(list)
    results = Result.objects.filter(Q(rank=1) | Q(change__in=["up", "down"]), window__in=windows)
    for result in results.select_related("entry"):
        found[result.window_id].append(result)
    return found


def headline(window: Window, results: Sequence[Result]) -> str:
    leaders = [result for result in results if result.rank == 1]
    if not leaders:
        return f"No ranked brand was named in {window.answer_count} answer{pluralize(window.answer_count)}."
    names = listed([result.entry.name for result in leaders])
    if len(leaders) == 1:
        return f"Named in {out_of(leaders[0], window)}, {names} leads."
    return f"Each named in {out_of(leaders[0], window)}, {names} share the lead."
