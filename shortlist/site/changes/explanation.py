"""Says which assistants and questions account for a change, and whether it began with a change of model."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from index.method.tally import round_half_up
from index.method.trends import Comparison
from index.models import PanelMember, Window
from index.text.phrases import listed
from shortlist.site.changes import wording
from shortlist.site.window_labels import dated

QUESTIONS = 3


@dataclass(frozen=True)
class Explanation:
    sentences: list[str]
    questions: list[tuple[str, str]]  # those that account for most, each with its signed points


class ModelChange(NamedTuple):
    window_id: int
    assistant: str
    text: str


class Explainer:
    """Explains the changes in one comparison. `windows` are those of both periods, oldest first."""

    def __init__(self, comparison: Comparison, windows: Sequence[Window]) -> None:
        self.comparison, self.windows = comparison, windows
        self.names: dict[str, str] = {}
        self.model_changes: list[ModelChange] = []
        compared = {assistant for _, assistant in comparison.cells}
        members = PanelMember.objects.filter(window__in=windows, slug__in=compared)
        self._models: dict[str, list[str]] = {}
        for member in members.order_by("window__date", "window__sequence", "id"):
            self.names[member.slug] = member.name
            if not member.reported_models:
                continue
            if (was := self._models.get(member.slug)) and was != member.reported_models:
                models = f"{listed(was)} to {listed(member.reported_models)}"
                text = f"{member.name}’s model changed from {models}"
                self.model_changes.append(ModelChange(member.window_id, member.slug, text))
            self._models[member.slug] = member.reported_models

    def explain(self, slug: str) -> Explanation:
        assistants = self.comparison.by_assistant(slug)
        direction = 1 if sum(assistants.values()) > 0 else -1

        def largest_first(points: dict[str, float]) -> list[tuple[str, float]]:
            rounded = [(key, round_half_up(value, 1)) for key, value in points.items()]
            return sorted(rounded, key=lambda pair: -direction * pair[1])

        shares = [f"{self.names[key]} {wording.signed(value)}" for key, value in largest_first(assistants)]
        moved = [pair for pair in largest_first(self.comparison.by_question(slug)) if direction * pair[1] > 0]
        return Explanation(
            sentences=[
                f"Points from each assistant: {', '.join(shares)}.",
                f"It {'gained' if direction > 0 else 'lost'} on {len(moved)} of"
                f" {len(self.comparison.questions)} questions.",
                self._beginning(self.windows[self.comparison.onset(slug)], assistants),
            ],
            questions=[(question, wording.signed(points)) for question, points in moved[:QUESTIONS]],
        )

    def _beginning(self, onset: Window, points: dict[str, float]) -> str:
        began = f"The clearest step shows on {dated(onset)}"
        if same_time := [each for each in self.model_changes if each.window_id == onset.pk]:
            began += f", just as {listed([each.text for each in same_time])}."
            if sum(points[each.assistant] for each in same_time) / sum(points.values()) < 0.5:
                return f"{began} But most of the change came from other assistants."
            return f"{began} That may explain it."
        if not self._models:
            return f"{began}. The assistants did not report their models."
        if not self.model_changes:
            return f"{began}. No assistant reported a change of model in these rankings."
        by_id = {window.pk: window for window in self.windows}
        dates = list(dict.fromkeys(dated(by_id[each.window_id]) for each in self.model_changes))
        return f"{began}, with no change of model. A new model first shows on {listed(dates, most=3)}."
