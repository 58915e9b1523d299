"""Writes a week's news as sentences. The page, the feed and the Markdown copy all show these."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from datetime import timedelta
from typing import NamedTuple

from django.conf import settings
from django.contrib.humanize.templatetags.humanize import ordinal

from index.models import Result, Window
from index.text.phrases import count_of, listed, long_date
from shortlist.site.changes.change_text import whole_points
from shortlist.site.changes.movers import Mover, Words, times_named
from shortlist.site.rankings.table import headline
from shortlist.site.weekly.news import IndustryNews, news_in
from shortlist.site.weekly.weeks import Week
from shortlist.site.window_labels import dated, notice_text

LATE = timedelta(days=3)
METHOD_NOTICES = ("panel", "questions", "matcher", "held")
OWN_CHANGE = {
    "up": " Its gain is more than chance explains.",
    "noise": " The change in its score could be chance.",
}


Item = list[Words]


class Section(NamedTuple):
    title: str
    note: str
    items: list[Item]


@dataclass(frozen=True)
class Edition:
    week: Week
    headline: str
    summary: str
    sections: list[Section]
    simulated: bool  # all of it; otherwise, each simulated ranking is labeled where it appears

    @property
    def title(self) -> str:
        return f"{self.week.dates}: {self.headline}"


def editions(weeks: Sequence[Week]) -> list[Edition]:
    return [_edition(week, industries) for week, industries in news_in(weeks).items()]


def _edition(week: Week, industries: list[IndustryNews]) -> Edition:
    windows = [window for industry in industries for window in industry.windows]
    movers = [mover for industry in industries for mover in industry.movers]
    continuing = [mover for industry in industries for mover in industry.continuing]
    movers.sort(key=lambda mover: (mover in continuing, -mover.points))
    news = [
        Section(
            "Lasting movers",
            "Changes that held over several rankings, and that chance does not explain.",
            [_mover(mover, mover in continuing) for mover in movers],
        ),
        Section(
            "Sudden moves",
            "More than chance explains, but it is too early to say whether they will last.",
            [_mover(jump) for industry in industries for jump in industry.jumps],
        ),
        Section(
            "New leaders",
            "In a close race, the lead can change hands by chance.",
            [_new_leader(result, industry) for industry in industries for result in industry.new_leaders],
        ),
        Section(
            "New brands",
            "Ranked in their industry for the first time. We may only just have begun to track them.",
            [_newcomer(result) for industry in industries for result in industry.newcomers],
        ),
        Section(
            "Changes of model",
            "A new model can move scores when no brand has done anything.",
            _notices(windows, ["model"]),
        ),
    ]
    background = [
        Section("Also changed", "These can move scores too.", _notices(windows, METHOD_NOTICES)),
        Section("The week’s rankings", "", [_standing(industry) for industry in industries]),
    ]
    is_quiet = not any(section.items for section in news)
    return Edition(
        week=week,
        headline=_headline(industries, [mover for mover in movers if mover not in continuing]),
        summary=_summary(industries, is_quiet),
        sections=[section for section in (*news, *background) if section.items],
        simulated=settings.SIMULATED or (bool(windows) and all(window.simulated for window in windows)),
    )


def _headline(industries: list[IndustryNews], new_movers: list[Mover]) -> str:
    """Leads with the best evidence: a change that is real comes before a change of rank."""
    if not industries:
        return "A quiet week, with no new rankings"
    if new_movers:
        first = new_movers[0]
        moved = f"{first.change} {whole_points(first.points)}"
        return f"{first.result.entry.name} is {moved} in {_industry(first.result.window)}"
    if jumps := [jump.result for industry in industries for jump in industry.jumps]:
        verb = "jumps" if jumps[0].change == "up" else "drops"
        return f"{jumps[0].entry.name} {verb} in {_industry(jumps[0].window)}"
    if any(
        notice["kind"] == "model" for industry in industries for w in industry.windows for notice in w.notices
    ):
        return "An assistant changes its model"
    if led := next((industry for industry in industries if industry.new_leaders), None):
        verb = "takes the lead" if len(led.leaders) == 1 else "moves into a tie for the lead"
        return f"{led.new_leaders[0].entry.name} {verb} in {_industry(led.latest)}"
    if newcomers := [result for industry in industries for result in industry.newcomers]:
        return f"{newcomers[0].entry.name} enters the ranking in {_industry(newcomers[0].window)}"
    if firsts := [industry.latest for industry in industries if industry.is_first]:
        if len(firsts) == 1:
            return f"Our first ranking in {_industry(firsts[0])}"
        return f"Our first rankings in {len(firsts)} industries"
    if any(industry.movers for industry in industries):
        return "Earlier changes hold, and nothing new moves"
    return "A quiet week"


def _summary(industries: list[IndustryNews], is_quiet: bool) -> str:
    if not industries:
        return "We published no ranking this week."
    windows = [window for industry in industries for window in industry.windows]
    answers = count_of(sum(window.answer_count for window in windows), "answer")
    summary = (
        f"We published {count_of(len(windows), 'ranking')} in {count_of(len(industries), 'industry')},"
        f" counted from {answers} by AI assistants."
    )
    if all(industry.is_first for industry in industries):
        return f"{summary} There is no earlier week to compare with."
    if is_quiet:
        return f"{summary} We found no new leader, new brand or new model, and no change beyond chance."
    return summary


def _name(window: Window) -> str:
    return window.industry.name + " (simulated)" * (window.simulated and not settings.SIMULATED)


def _industry(window: Window) -> str:
    """Names the window's industry, with the date if it was published late, so that old news reads as old."""
    assert window.published_at
    is_late = window.published_at - window.started_at > LATE
    return _name(window) + f" (as of {long_date(window.date)})" * is_late


def _ranking(window: Window) -> Words:
    return Words(f"{_name(window)}, {dated(window)}", window.get_absolute_url())


def _mover(mover: Mover, continues: bool = False) -> Item:
    return (
        mover.sentence(_industry(mover.result.window))
        + [Words(" This continues an earlier trend.")] * continues
    )


def _new_leader(result: Result, news: IndustryNews) -> Item:
    verb = "leads" if len(news.leaders) == 1 else "shares the lead in"
    former = listed([leader.entry.name for leader in news.former_leaders], most=3)
    # A result's `change` is since the window before it, which must be the one that the former leaders led.
    own_change = OWN_CHANGE.get(result.change, "") if len(news.windows) == 1 else ""
    return [
        Words(f"{result.entry.name} {verb} {_industry(result.window)}, "),
        times_named(result),
        Words(f". {former} led before.{own_change}" if former else f".{own_change}"),
    ]


def _newcomer(result: Result) -> Item:
    assert result.rank
    return [
        Words(f"{result.entry.name} ranks {ordinal(result.rank)} in {_industry(result.window)}, "),
        times_named(result),
        Words("."),
    ]


def _notices(windows: list[Window], kinds: Collection[str]) -> list[Item]:
    """States each notice once, followed by the rankings that carry it."""
    carried = defaultdict(list)
    for window in windows:
        for notice in window.notices:
            if notice["kind"] in kinds:
                carried[notice_text(notice)].append(window)
    items = []
    for text, own in carried.items():
        item = [Words(f"{text} See ")]
        for window in own:
            item += [_ranking(window), Words("." if window is own[-1] else "; ")]
        items.append(item)
    return items


def _standing(news: IndustryNews) -> Item:
    window = news.latest
    text = f": {headline(news.leaders, window.answer_count)}."
    if len(news.windows) > 1:
        text += f" The latest of {len(news.windows)} rankings published this week."
    if window.kind == Window.Kind.IMPORT:
        text += " Imported answers."
    return [_ranking(window), Words(text)]
