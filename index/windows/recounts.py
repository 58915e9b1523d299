"""Stores and loads windows' answers as counted under another window's rules, for like-for-like comparisons."""

import hashlib
import json
from collections import defaultdict
from collections.abc import Iterable, Sequence

from django.db.models import QuerySet

from index.method import trends_format
from index.method.tally import Named
from index.method.trends import EARLIER_WINDOWS, WindowAnswers
from index.method.trends_recount import RuleChange, Rules
from index.models import Answer, Mention, Recount, RosterEntry, Window

BATCH = 10  # windows whose text is in memory at once


def rules_hash(window: Window, roster: Iterable[RosterEntry] | None = None) -> str:
    """Identifies a window's matching rules. Stored recounts are found by it, so the recipe must never change."""
    entries = window.roster.all() if roster is None else roster
    brands = {entry.slug: [entry.aliases, entry.exceptions] for entry in entries}
    return hashlib.sha256(json.dumps([window.matcher_version, brands], sort_keys=True).encode()).hexdigest()


def recent_windows(window: Window) -> list[Window]:
    """The published windows that an unpublished window's trends will look back on, oldest first."""
    return list(window.industry.windows.in_use().newest_first()[:EARLIER_WINDOWS])[::-1]


def stored_history(window: Window, count: int = EARLIER_WINDOWS + 1) -> list[WindowAnswers]:
    """The last `count` windows that a window's trends were computed from, ending with itself.

    It is empty for a window that was published before there were trends.
    """
    if window.method_version < 2 or not count:
        return []
    keys = [*window.history, window.key][-count:]
    rows = Recount.objects.filter(
        window__industry=window.industry_id, window__key__in=keys, rules=rules_hash(window)
    )
    found = _by_window_key(rows)
    return [found[key] for key in keys if key in found]  # a study wave has none


def without_recount(windows: Sequence[Window], *, under: Window) -> list[Window]:
    rows = Recount.objects.filter(window__in=windows, rules=rules_hash(under))
    done = set(rows.values_list("window", flat=True))
    return [window for window in windows if window.pk not in done]


def store_recounts(windows: Sequence[Window], *, under: Window) -> None:
    """Count these windows under another's rules, unless that is done already.

    It opens no transaction of its own, so the matching holds no lock. The first result to be stored stands.
    """
    if not (missing := without_recount(windows, under=under)):
        return
    roster = list(under.roster.all())
    rules, digest = _rules(under, roster), rules_hash(under, roster)
    for start in range(0, len(missing), BATCH):
        rows = []
        for window, counted in _recount(missing[start : start + BATCH], rules).items():
            questions = trends_format.questions_of([counted])
            packed = trends_format.pack(counted, questions)
            rows.append(Recount(window=window, rules=digest, questions=questions, assistants=packed))
        Recount.objects.bulk_create(rows, ignore_conflicts=True)


def load_recounts(windows: Sequence[Window], *, under: Window) -> list[WindowAnswers]:
    """Load what `store_recounts` stored, in the order of `windows`."""
    found = _by_window_key(Recount.objects.filter(window__in=windows, rules=rules_hash(under)))
    return [found[window.key] for window in windows]


def _by_window_key(rows: QuerySet[Recount]) -> dict[str, WindowAnswers]:
    return {
        key: trends_format.unpack(assistants, questions)
        for key, assistants, questions in rows.values_list("window__key", "assistants", "questions")
    }


def _rules(window: Window, roster: Iterable[RosterEntry]) -> Rules:
    return Rules(window.matcher_version, {entry.slug: entry.rules() for entry in roster})


def _recount(windows: Sequence[Window], rules: Rules) -> dict[Window, WindowAnswers]:
    rosters, brands, answers = defaultdict(list), defaultdict(list), defaultdict(list)
    for entry in RosterEntry.objects.filter(window__in=windows):
        rosters[entry.window_id].append(entry)
    mentions = Mention.objects.filter(answer__window__in=windows)
    for answer_id, slug in mentions.values_list("answer", "entry__slug"):
        brands[answer_id].append(slug)
    for pk, window_id, question, assistant, text in Answer.objects.filter(window__in=windows).values_list(
        "id", "window", "question__text", "member__slug", "text"
    ):
        answers[window_id].append((Named(question, assistant, tuple(brands[pk])), text))
    return {
        window: RuleChange(_rules(window, rosters[window.pk]), rules).recount(answers[window.pk])
        for window in windows
    }
