"""The home page."""

from collections import defaultdict

from django.conf import settings
from django.db.models import Q
from django.http import HttpRequest, HttpResponse
from django.urls import reverse
from django.views.decorators.http import require_safe

from index.models import Industry, Result, Window
from shortlist.site.changes.trend import MOVED, REAL, Trend, lasting_trend
from shortlist.site.links import BrandLinks
from shortlist.site.page import PageMeta, absolute_url, show
from shortlist.site.ties import tied_beyond

LEADERS = 3
GROUPED_FROM = 9
MOVERS = 6
SUDDEN_MOVERS = 2  # places kept for the latest jumps, however many lasting changes there are
MODEL_CHANGES = 3
DESCRIPTION = (
    "Which Shopify brands AI assistants name when shoppers ask what to buy, with the answers to show it."
)

Ranking = tuple[Window, list[Result], int]  # with its leaders, and how many more are tied with them


@require_safe
def home(request: HttpRequest) -> HttpResponse:
    current = (
        Window.objects.current()
        .with_last_withdrawn()
        .select_related("industry", "previous__withdrawal")
        .order_by("industry__name")
    )
    windows = {window.pk: window for window in current}
    shown = Result.objects.filter(Q(rank__lte=LEADERS) | MOVED, window__in=windows)
    leaders, lasting, sudden = defaultdict(list), [], []
    for result in shown.select_related("entry").defer("by_assistant", "entry__aliases"):
        result.window = windows[result.window_id]
        if result.rank and result.rank <= LEADERS:
            leaders[result.window_id].append(result)
        if (trend := lasting_trend(result)) and result.window.last_withdrawn not in trend.keys:
            lasting.append((result, trend))
        elif result.change in REAL and not result.window.follows_withdrawn:
            sudden.append(result)
    lasting.sort(key=lambda pair: -abs(pair[1].points))
    sudden_pairs = _with_previous(sudden)
    lasting_shown = lasting[: MOVERS - min(len(sudden_pairs), SUDDEN_MOVERS)]
    rankings = [
        (window, leaders[pk][:LEADERS], tied_beyond([result.rank for result in leaders[pk]], LEADERS))
        for pk, window in windows.items()
    ]
    data = {
        "@type": "WebSite",
        "name": settings.SITE_NAME,
        "url": absolute_url("home"),
        "description": DESCRIPTION,
        "potentialAction": {
            "@type": "SearchAction",
            "target": absolute_url("search") + "?q={q}",
            "query-input": "required name=q",
        },
    }
    simulated = bool(windows) and all(window.simulated for window in windows.values())
    return show(
        request,
        "home.html",
        PageMeta(
            "Which brands do AI assistants name?",
            DESCRIPTION,
            reverse("home"),
            simulated=simulated,
            data=data,
        ),
        rankings=rankings,
        groups=_grouped(rankings),
        brand_links=BrandLinks([window.industry_id for window in windows.values()]),
        lasting=lasting_shown,
        model_changes=_model_changes([trend for _, trend in lasting_shown]),
        sudden=sudden_pairs[: MOVERS - len(lasting_shown)],
        mover_count=len(lasting) + len(sudden_pairs),
        most_movers=MOVERS,
        compared=any(window.previous_id for window in windows.values()),
        answer_count=sum(window.answer_count for window in windows.values()),
        newest=max(windows.values(), key=lambda window: window.date, default=None),
        all_open=bool(windows) and all(window.open for window in windows.values()),
        unranked=Industry.objects.exclude(pk__in=[window.industry_id for window in windows.values()]),
    )


def _grouped(rankings: list[Ranking]) -> list[tuple[str, list[Ranking]]]:
    """Returns the rankings under their headings, or under none while there are few enough to take in at once."""
    groups = defaultdict(list)
    for ranking in rankings:
        groups[ranking[0].industry.group].append(ranking)
    if len(rankings) < GROUPED_FROM or len(groups) == 1:
        return [("", rankings)]
    return [
        (name or "Other industries", groups[name])
        for name in sorted(groups, key=lambda name: (not name, name))
    ]


def _model_changes(trends: list[Trend]) -> list[str]:
    """Returns the latest changes of model within these trends' windows, since one may explain a trend."""
    wanted = {(trend.window.industry_id, key) for trend in trends for key in trend.keys[1:]}
    windows = Window.objects.filter(
        industry__in={industry for industry, _ in wanted}, key__in={key for _, key in wanted}
    ).order_by("date", "sequence")
    texts = []
    for industry, key, notices in windows.values_list("industry", "key", "notices"):
        if (industry, key) in wanted:
            texts += [notice["text"] for notice in notices if notice["kind"] == "model"]
    return list(dict.fromkeys(texts))[-MODEL_CHANGES:]


def _with_previous(moved: list[Result]) -> list[tuple[Result, Result]]:
    """Pairs each result with the same brand's result in the previous window, largest change first."""
    earlier = Result.objects.filter(
        window__in={result.window.previous_id for result in moved},
        entry__brand__in={result.entry.brand_id for result in moved},
    ).select_related("entry", "window__industry")
    before = {(result.window_id, result.entry.brand_id): result for result in earlier}
    # A brand that is new to the roster can have a real change, but has no earlier score to show.
    pairs = [
        (now, before[key])
        for now in moved
        if (key := (now.window.previous_id or 0, now.entry.brand_id)) in before
    ]

    def share(result: Result) -> float:
        return result.mentions / result.window.answer_count

    return sorted(pairs, key=lambda pair: -abs(share(pair[0]) - share(pair[1])))
