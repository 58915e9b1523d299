"""Says which assistants and questions account for a change, and whether it began with a change of model."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from index.method.tally import round_half_up
from index.method.trends import FADED, LASTING, ONE_WINDOW, Comparison
from index.models import PanelMember, Window
from index.text.phrases import listed
from shortlist.site.changes import change_text
from shortlist.site.window_labels import dated

QUESTIONS = 3
DIGITS = 9  # points that agree to this many places differ only by floating-point error
NOT_LASTING = {
    FADED: "The change had faded by the end of the later period.",
    ONE_WINDOW: "Most of the change comes from a single ranking.",
}


@dataclass(frozen=True)
class Explanation:
    sentences: list[str]
    questions: list[tuple[str, str]]  # those that account for most, each with its signed points


class SetupChange(NamedTuple):
    """A new model, or web search switched on or off."""

    since: int  # the places of the compared windows on either side of it
    until: int
    assistant: str
    text: str


class Explainer:
    """Explains the changes in one comparison. `windows` are those of both periods, oldest first."""

    def __init__(self, comparison: Comparison, windows: Sequence[Window]) -> None:
        self.comparison, self.windows = comparison, windows
        self.names: dict[str, str] = {}
        self.setup_changes: list[SetupChange] = []
        compared = {assistant for _, assistant in comparison.cells}
        members = PanelMember.objects.filter(window__in=windows, slug__in=compared)
        places = {window.pk: place for place, window in enumerate(windows)}
        self._reporting: dict[str, PanelMember] = {}  # by assistant, the last to report a model
        for member in members.order_by("window__date", "window__sequence", "id"):
            self.names[member.slug] = member.name
            if not member.reported_models:
                continue
            if was := self._reporting.get(member.slug):
                span = places[was.window_id], places[member.window_id]
                self.setup_changes += [
                    SetupChange(*span, member.slug, text) for text in _changes(was, member)
                ]
            self._reporting[member.slug] = member

    def explain(self, slug: str) -> Explanation:
        assistants = self.comparison.by_assistant(slug)
        direction = 1 if sum(assistants.values()) > 0 else -1

        def largest_first(points: dict[str, float]) -> list[tuple[str, float]]:
            return sorted(points.items(), key=lambda pair: -direction * round(pair[1], DIGITS))

        shares = [f"{self.names[key]} {_signed(value)}" for key, value in largest_first(assistants)]
        questions = largest_first(self.comparison.by_question(slug))
        moved = [
            (question, points) for question, points in questions if direction * round(points, DIGITS) > 0
        ]
        sentences = [
            f"Points from each assistant: {', '.join(shares)}.",
            f"It {'gained' if direction > 0 else 'lost'} on {len(moved)} of {len(questions)} questions.",
            self._beginning(*self.comparison.clearest_step(slug), assistants),
        ]
        course = self.comparison.course(slug)
        if len(self.windows) > 2 and course != LASTING:
            sentences.append(NOT_LASTING[course])
        return Explanation(sentences, [(question, _signed(points)) for question, points in moved[:QUESTIONS]])

    def _beginning(self, since: int, until: int, points: dict[str, float]) -> str:
        began = f"The clearest step came {self._between(since, until)}"
        if same_time := [
            change for change in self.setup_changes if change.since < until and change.until > since
        ]:
            began += f", when {listed([notice.text for notice in same_time], most=3)}."
            changed = {notice.assistant for notice in same_time}
            if sum(points[assistant] for assistant in changed) / sum(points.values()) < 0.5:
                return f"{began} But most of the change came from other assistants."
            return f"{began} That may explain it."
        if not self._reporting:
            return f"{began}. The assistants did not report their models."
        if not self.setup_changes:
            return f"{began}. No assistant reported a change of model in these rankings."
        last = self.setup_changes[-1]
        return f"{began}, with no change of model. But {last.text} {self._between(last.since, last.until)}."

    def _between(self, since: int, until: int) -> str:
        """Weeks may pass between two compared windows, so a single date would claim too much."""
        return f"between {dated(self.windows[since])} and {dated(self.windows[until])}"


def _changes(was: PanelMember, now: PanelMember) -> Iterator[str]:
    if was.reported_models != now.reported_models:
        yield f"{now.name}’s model changed from {listed(was.reported_models)} to {listed(now.reported_models)}"
    if None not in (was.search, now.search) and was.search != now.search:
        yield f"{now.name}’s web search was switched {'on' if now.search else 'off'}"


def _signed(points: float) -> str:
    return change_text.signed(round_half_up(points, 1))
