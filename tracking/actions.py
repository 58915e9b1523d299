"""Judges a client's actions, by comparing the windows before and after each. That is evidence, not proof of cause."""

import datetime
import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from index.method.questions import question_key
from index.method.trends import SPANS, Comparison, Difference, WindowAnswers
from index.models import Window, audience
from tracking.models import Action
from tracking.months import Month, counted_under, windows_up_to

REACH = datetime.timedelta(weeks=13)  # the windows this near an action are compared
MOST_WINDOWS = SPANS["long_trend"][1]  # on each side; with more, the latest count
FEWEST_AFTER, ENOUGH = SPANS["trend"]  # windows; one cannot show that a change lasts

Keys = dict[Action, set[str]]  # each action's questions; none means all


@dataclass(frozen=True)
class Effect:
    """The client's change on one group of questions."""

    questions: int  # that were asked on both sides
    difference: Difference
    course: str

    @property
    def margin(self) -> float:
        low, high = self.difference.interval
        return (high - low) / 2


@dataclass(frozen=True)
class Outcome:
    action: Action
    before: list[Window]
    after: list[Window]
    is_final: bool  # no later window will count
    span: Sequence[Window] = ()  # from the first of `before` to the last of `after`
    overlapping: Sequence[Action] = ()  # within that span, and for some of the same questions
    aimed: Effect | None = None  # on the action's questions; None if they cannot be compared
    others: Effect | None = None  # on the questions that no action of that time was for

    @property
    def stands_out(self) -> bool:
        """Whether its questions moved further than the others did, by more than the margin of error."""
        if not self.aimed or not self.others:
            return False
        gap = self.aimed.difference.points - self.others.difference.points
        further = gap if self.aimed.difference.points > 0 else -gap
        return further > math.hypot(self.aimed.margin, self.others.margin)


def actions_between(first: datetime.date, last: datetime.date) -> list[Action]:
    """The reader's actions, oldest first. The public has none."""
    industry = audience.private_industry()
    if not industry:
        return []
    return list(industry.actions.filter(date__range=(first, last)).prefetch_related("questions"))


def outcomes(month: Month) -> list[Outcome]:
    """Judge the actions that the month's windows bear on, as they stood at its end. Only a client has any."""
    if not month.is_client:
        return []
    actions = actions_between(month.start - 2 * REACH, month.end)
    if not (judged := [action for action in actions if action.date + REACH >= month.start]):
        return []
    windows = windows_up_to(month.last, since=judged[0].date - REACH)
    keys = {action: _keys(action) for action in actions}
    found = [_with_periods(action, keys, windows, month.end) for action in judged]
    compared = {window for outcome in found for window in (*outcome.before, *outcome.after)}
    counted = counted_under(month.last, list(compared))
    return [with_effects(outcome, keys, counted, month.slug) for outcome in found]


def _with_periods(action: Action, keys: Keys, windows: Sequence[Window], end: datetime.date) -> Outcome:
    """A window of the action's own day may have come before or after it, so it is on neither side."""
    before = [window for window in windows if action.date - REACH <= window.date < action.date]
    after = [window for window in windows if action.date < window.date <= action.date + REACH]
    is_final = action.date + REACH <= end
    own = keys[action]
    competing = [
        other for other in keys if other != action and (not own or not keys[other] or own & keys[other])
    ]
    # A period stops at other work on the same questions, if enough windows are left.
    for other in competing:
        if len(since := [window for window in before if window.date > other.date]) >= ENOUGH:
            before = since
        if len(until := [window for window in after if window.date < other.date]) >= ENOUGH:
            after, is_final = until, True
    before, after = before[-MOST_WINDOWS:], after[-MOST_WINDOWS:]
    if not before or not after:
        return Outcome(action, before, after, is_final)
    span = windows[windows.index(before[0]) : windows.index(after[-1]) + 1]
    overlapping = [other for other in competing if span[0].date <= other.date <= span[-1].date]
    return Outcome(action, before, after, is_final, span, overlapping)


def with_effects(outcome: Outcome, keys: Keys, counted: dict[Window, WindowAnswers], slug: str) -> Outcome:
    if not outcome.before or len(outcome.after) < FEWEST_AFTER:
        return outcome

    def effect(is_in_group: Callable[[str], bool]) -> Effect | None:
        before, after = (
            [_only(counted[window], is_in_group) for window in side]
            for side in (outcome.before, outcome.after)
        )
        comparison = Comparison(before, after, [slug])
        if not (difference := comparison.differences().get(slug)):
            return None
        return Effect(len(comparison.questions), difference, comparison.course(slug))

    own, first, last = keys[outcome.action], outcome.span[0].date, outcome.span[-1].date
    worked_on = own.union(*(keys[other] for other in keys if first <= other.date <= last))
    return replace(
        outcome,
        aimed=effect(lambda key: not own or key in own),
        others=effect(lambda key: key not in worked_on) if own else None,
    )


def _keys(action: Action) -> set[str]:
    """Its questions, in a form that a new version of the list or a fix of capitals does not change."""
    return {question_key(question.text) for question in action.questions.all()}


def _only(window: WindowAnswers, is_in_group: Callable[[str], bool]) -> WindowAnswers:
    kept = {
        text for text in {answer.question for answer in window.answers} if is_in_group(question_key(text))
    }
    return replace(window, answers=[answer for answer in window.answers if answer.question in kept])
