"""Finds what happened in each industry in a week. It reads only rows that publishing froze."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from django.db.models import Exists, F, OuterRef, Q

from index.models import Result, Window
from index.models.windows import REAL
from shortlist.site.changes.movers import Mover, lasting_mover, sudden_mover
from shortlist.site.changes.trend import lasting_trend
from shortlist.site.weekly.weeks import Week

MOVED = Q(change__in=REAL) | Q(trend__change__in=REAL) | Q(long_trend__change__in=REAL)


@dataclass(frozen=True)
class IndustryNews:
    """An industry may have several windows in a week. Its last is compared with the one before its first."""

    windows: list[Window]  # oldest first
    leaders: list[Result]
    former_leaders: list[Result]
    new_leaders: list[Result]
    movers: list[Mover]
    continuing: list[Mover]  # those of them that were moving this way before the week began
    jumps: list[Mover]  # real changes from one window to the next, of brands that are not among the movers
    newcomers: list[Result]  # ranked in this industry for the first time

    @property
    def latest(self) -> Window:
        return self.windows[-1]

    @property
    def is_first(self) -> bool:
        return self.windows[0].previous_id is None


def news_in(weeks: Sequence[Week]) -> dict[Week, list[IndustryNews]]:
    """Returns each week's industries in order of their slugs, which unlike their names never change."""
    found: dict[Week, list[IndustryNews]] = {week: [] for week in weeks}
    if not weeks:
        return found
    published = (
        Window.objects.public()
        .with_last_withdrawn()
        .select_related("industry", "previous__industry", "previous__withdrawal")
    )
    windows = list(
        published.filter(published_at__gte=min(weeks).start, published_at__lt=max(weeks).end).order_by("id")
    )
    grouped = defaultdict(list)
    for window in windows:
        assert window.published_at
        grouped[Week.of(window.published_at), window.industry.slug].append(window)
    debuts = _debuts(windows)
    results = _notable_results(windows, debuts)
    for (week, _), own in sorted(grouped.items()):
        if week in found and not own[0].industry.was_retired_before(week.end.date()):
            found[week].append(_industry_news(own, results, debuts))
    return found


def _notable_results(windows: list[Window], debuts: set[int]) -> dict[int, list[Result]]:
    """Returns the results that could be news, in these windows and the ones before them."""
    by_id = {window.previous.pk: window.previous for window in windows if window.previous}
    by_id |= {window.pk: window for window in windows}
    results = Result.objects.filter(Q(rank=1) | MOVED | Q(pk__in=debuts), window__in=by_id, notable=True)
    found = defaultdict(list)
    for result in (
        results.select_related("entry").defer("by_assistant", "entry__aliases").order_by("window", "order")
    ):
        result.window = by_id[result.window_id]
        found[result.window_id].append(result)
    return found


def _debuts(windows: list[Window]) -> set[int]:
    """Returns the ids of the results that are their brand's first rank in its industry."""
    earlier = Result.objects.filter(
        Exists(
            Window.objects.public().filter(pk=OuterRef("window"), industry=OuterRef(OuterRef("industry")))
        ),
        window__lt=OuterRef("window"),
        rank__isnull=False,
    )
    own = Result.objects.annotate(industry=F("window__industry"))
    compared = [window for window in windows if window.previous_id]
    entered = own.filter(window__in=compared, notable=True, rank__isnull=False, previous_rank=None)
    firsts = entered.filter(~Exists(earlier.filter(entry__brand=OuterRef("entry__brand"))))
    found = set()
    for pk, absorbed in firsts.order_by().values_list("pk", "entry__absorbed"):
        as_another = Exists(earlier.filter(entry__brand__slug__in=absorbed))
        if not (absorbed and own.filter(as_another, pk=pk).exists()):
            found.add(pk)
    return found


def _slugs(result: Result) -> set[str]:
    """The brand's slug, and those of the brands that had been merged into it by then."""
    return {result.entry.slug, *result.entry.absorbed}


def _industry_news(windows: list[Window], results: dict[int, list[Result]], debuts: set[int]) -> IndustryNews:
    first, latest = windows[0], results[windows[-1].pk]
    is_compared = bool(first.previous_id) and not first.follows_withdrawn
    before = results[first.previous_id or 0] if is_compared else []
    leaders = [result for result in latest if result.rank == 1]
    former_leaders = [result for result in before if result.rank == 1]
    led = {result.entry.slug for result in former_leaders}

    was_moving = {earlier.entry.slug: trend.change for earlier in before if (trend := lasting_trend(earlier))}
    movers = [mover for result in latest if (mover := lasting_mover(result))]
    moving = {(mover.result.entry.slug, mover.change) for mover in movers}

    jumps, newcomers = [], []
    for window in windows:
        for result in [] if window.follows_withdrawn else results[window.pk]:
            if (jump := sudden_mover(result)) and (result.entry.slug, result.change) not in moving:
                jumps.append(jump)
            if first.previous_id and result.pk in debuts:
                newcomers.append(result)
    return IndustryNews(
        windows=windows,
        leaders=leaders,
        former_leaders=former_leaders,
        new_leaders=[result for result in leaders if is_compared and not _slugs(result) & led],
        movers=movers,
        continuing=[mover for mover in movers if was_moving.get(mover.result.entry.slug) == mover.change],
        jumps=jumps,
        newcomers=newcomers,
    )
