"""How an assistant usually answers in an industry, so that a window in which it does not can be noticed."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from statistics import median

from django.db.models import Count, QuerySet

from index.models import Answer, PanelMember, Window
from index.windows.notices import notice

USUAL_WINDOWS = 8
CANNED_FROM = 3  # questions that got the same reply
# A request's id, a date or a time of day: eight or more such characters with two digits among them, or 9:41.
_STAMP = re.compile(r"(?<![\w:.+-])(?=(?:[A-Za-z_:.+-]*+[0-9]){2})[\w:.+-]{8,}|[0-9]{1,2}:[0-9]{2}", re.ASCII)
SHORTEST_STAMPED = 20  # characters besides the stamps. In less, such a code may be the answer itself.


def wording(text: str) -> str:
    """What two replies share when they are the same word for word, apart from ids and times."""
    words = " ".join(text.split())
    unstamped = _STAMP.sub("", words)
    return unstamped if len(unstamped) >= SHORTEST_STAMPED else words


def is_far_below(count: int, total: int, usual: float) -> bool:
    return 2 * count < usual * total


def usual_naming(window: Window) -> dict[int, float]:
    """By assistant's id, the usual share of its answers that name a roster brand."""
    members = _earlier_members(window)
    naming = Answer.objects.filter(member__in=members, mentions__position=1)
    counts = dict(naming.values_list("member").annotate(Count("id")))
    return _medians((member, counts.get(member.pk, 0)) for member in members)


def search_notices(window: Window) -> Iterator[dict[str, str]]:
    """A notice for each assistant that was free to search, and did so under half as often as usual."""
    members = _earlier_members(window).filter(search=True)
    usual = _medians(
        (member, member.searched_count) for member in members if member.searched_count is not None
    )
    for member in window.panel.filter(search=True):
        searched, expected = member.searched_count, usual.get(member.assistant_id, 0)
        if searched is not None and is_far_below(searched, member.answer_count, expected):
            yield notice(
                "search",
                f"{member.name} searched the web for {searched} of its {member.answer_count} answers."
                f" It usually does for {expected:.0%}.",
            )


def _earlier_members(window: Window) -> QuerySet[PanelMember]:
    """The panels of the latest windows before an unpublished one. A study has its own questions, so it has none."""
    if window.kind == Window.Kind.STUDY:
        return PanelMember.objects.none()
    recent = window.industry.windows.in_use().newest_first().values_list("pk", flat=True)[:USUAL_WINDOWS]
    return PanelMember.objects.filter(window__in=list(recent), answer_count__gt=0)


def _medians(counts: Iterable[tuple[PanelMember, int]]) -> dict[int, float]:
    shares = defaultdict(list)
    for member, count in counts:
        shares[member.assistant_id].append(count / member.answer_count)
    return {assistant: median(own) for assistant, own in shares.items()}
