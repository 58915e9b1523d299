"""The home page."""

from collections import defaultdict

from django.conf import settings
from django.http import HttpRequest, HttpResponse
from django.urls import reverse
from django.views.decorators.http import require_safe

from index.models import Industry, Result, Window
from index.models.windows import LEADERS
from shortlist.site.changes.movers import Mover, lasting_mover, sudden_mover
from shortlist.site.links import BrandLinks
from shortlist.site.page import PageMeta, absolute_url, show
from shortlist.site.ties import tied_beyond
from shortlist.site.window_labels import ASSISTANT_NOTICES, notice_text

GROUPED_FROM = 9
MOVERS = 3  # one row; the weekly edition has them all
SUDDEN_MOVERS = 1  # a place kept for the latest jump, however many lasting changes there are
OTHER_CHANGES = 3
DESCRIPTION = (
    "Which Shopify brands AI assistants name when shoppers ask what to buy, with the answers to show it."
)

Ranking = tuple[Window, list[Result], int]  # with its leaders, and how many more are tied with them


@require_safe
def home(request: HttpRequest) -> HttpResponse:
    current = (
        Window.objects.current()
        .with_last_withdrawn()
        .select_related("industry", "previous__industry", "previous__withdrawal")
        .order_by("industry__name")
    )
    windows = {window.pk: window for window in current}
    shown = Result.objects.filter(window__in=windows, notable=True).order_by("window", "order")
    leaders, lasting, sudden = defaultdict(list), [], []
    for result in shown.select_related("entry").defer("by_assistant", "entry__aliases"):
        result.window = windows[result.window_id]
        if result.rank and result.rank <= LEADERS:
            leaders[result.window_id].append(result)
        if mover := lasting_mover(result):
            lasting.append(mover)
        elif mover := sudden_mover(result):
            sudden.append(mover)
    lasting.sort(key=lambda mover: -mover.points)
    sudden = _largest_first(sudden)
    movers = (lasting[: MOVERS - min(len(sudden), SUDDEN_MOVERS)] + sudden)[:MOVERS]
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
    ranked = [window.industry_id for window in windows.values()]
    linked = [*(mover.result for mover in movers), *(result for own in leaders.values() for result in own)]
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
        brand_links=BrandLinks(ranked, {result.entry.brand_id for result in linked}),
        movers=[(mover, mover.sentence(mover.result.window.industry.name)) for mover in movers],
        other_changes=_other_changes(movers),
        mover_count=len(lasting) + len(sudden),
        most_movers=MOVERS,
        compared=any(window.previous_id for window in windows.values()),
        answer_count=sum(window.answer_count for window in windows.values()),
        newest=max(windows.values(), key=lambda window: window.date, default=None),
        all_open=bool(windows) and all(window.open for window in windows.values()),
        unranked=Industry.objects.visible().active().exclude(pk__in=ranked),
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


def _other_changes(movers: list[Mover]) -> list[str]:
    """Returns the latest changes to the assistants in the windows behind these moves, which they may explain."""
    wanted = {
        (mover.result.window.industry_id, key)
        for mover in movers
        for key in (mover.trend.keys[1:] if mover.trend else [mover.result.window.key])
    }
    windows = (
        Window.objects.on_record()
        .filter(industry__in={industry for industry, _ in wanted}, key__in={key for _, key in wanted})
        .order_by("date", "sequence")
    )
    texts = []
    for industry, key, notices in windows.values_list("industry", "key", "notices"):
        if (industry, key) in wanted:
            texts += [notice_text(notice) for notice in notices if notice["kind"] in ASSISTANT_NOTICES]
    return list(dict.fromkeys(texts))[-OTHER_CHANGES:]


def _largest_first(sudden: list[Mover]) -> list[Mover]:
    """Sorts by the change in the brand's share of answers since the previous window."""
    earlier = Result.objects.filter(
        window__in={mover.result.window.previous_id for mover in sudden},
        entry__brand__in={mover.result.entry.brand_id for mover in sudden},
    )
    rows = earlier.values_list("window", "entry__brand", "mentions", "window__answer_count")
    shares = {(window, brand): mentions / answers for window, brand, mentions, answers in rows}

    def size(mover: Mover) -> float:
        result = mover.result
        now = result.mentions / result.window.answer_count
        # A brand that is new to the roster can have a real change, but has no earlier figure.
        return float(abs(now - shares.get((result.window.previous_id or 0, result.entry.brand_id), now)))

    return sorted(sudden, key=size, reverse=True)
