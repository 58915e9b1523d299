"""Estimates and starts the labeling or retesting that an operator asks for."""

from decimal import Decimal

from django.conf import settings
from django.db import transaction

from index.errors import UserError
from index.models import Assistant, Industry, Window
from scans.calls import money
from scans.calls.pauses import unpause
from scans.models import Batch
from stability import classifiers, labeling, retesting, use_cases
from stability.classifiers import CallSubject, Subject
from stability.models import Classifier
from stability.observing import windows_of

PHRASE_CALLS = 2  # one call to draft and one to sort, for an estimate before the phrases are known


class Order:
    """A labeling request and its cost. Nothing changes until `start`. `pin` names an assistant to switch to."""

    def __init__(self, subject: Subject, *, pin: str = "", retest: bool = False) -> None:
        self.subject, self.retest = subject, retest
        windows = windows_of(subject)
        if not windows:
            raise UserError(f"{subject.slug} has no published window to label.")
        self.classifier = _classifier(subject, pin)
        self.costs: dict[Window, money.Spend] = {}
        self.answers = 0
        if retest:
            self._price_retest()
        else:
            self._price_labels(windows)
        self.is_needed = bool(self.answers or self.cost != money.Spend())

    def _price_retest(self) -> None:
        if not (self.classifier.pk and self.classifier.labels.exists()):
            raise UserError(f"{self.subject.slug} has no labels to retest. Label it first.")
        calls = retesting.calls_for(self.subject, Batch())
        self.answers = sum(len(call.subject_as(CallSubject).get("answers", ())) for call in calls)
        self.cost = money.Spend.of(call.estimate for call in calls)

    def _price_labels(self, windows: list[Window]) -> None:
        latest = {window.industry_id: window for window in windows}.values()
        for window in windows:
            calls = labeling.label_calls(self.classifier, Batch(), window)
            self.answers += sum(len(call.subject_as(CallSubject)["answers"]) for call in calls)
            if calls or (window in latest and self._can_sort(window)):
                phrases = labeling.typical_cost(self.classifier, PHRASE_CALLS + window.answer_count // 10)
                self.costs[window] = money.Spend.of(call.estimate for call in calls) + phrases
        self.cost = sum(self.costs.values(), money.Spend())

    def _can_sort(self, window: Window) -> bool:
        waiting = labeling.unsorted(self.classifier, window).values("wording").distinct().count()
        return waiting >= (1 if use_cases.names_of(window.industry) else use_cases.LEAST_PHRASES)

    @transaction.atomic
    def start(self, budget: Decimal | None = None) -> list[Batch]:
        classifiers.lock_subjects([self.subject])
        budget = settings.SCAN_CAP if budget is None else budget
        if isinstance(self.subject, Industry):
            self.classifier = classifiers.pin(industry=self.subject, classifier=self.classifier)
        unpause(assistants=Assistant.objects.filter(pk=self.classifier.assistant_id))
        if self.retest:
            return [retesting.start(subject=self.subject, budget=_round_down(budget))]
        total = self.cost.against_cap or 1
        return [
            labeling.start(window=window, budget=_round_down(budget * cost.against_cap / total))
            for window, cost in self.costs.items()
        ]


def _round_down(amount: Decimal) -> Decimal:
    return amount.quantize(money.MICRO, "ROUND_DOWN")


def _classifier(subject: Subject, pin: str) -> Classifier:
    classifier = classifiers.pinned(subject)
    if isinstance(subject, Industry) and (pin or not classifier):
        new = classifiers.proposed(pin)
        if not new:
            raise UserError(
                "Labeling needs an assistant with a small model and a key, such as OPENAI_API_KEY."
            )
        if not (classifier and classifiers.is_same(classifier, new)):
            classifier = new
    if not classifier:
        raise UserError(f"The plan of {subject.slug} has no classifier, so its waves are not labeled.")
    if why := classifiers.obstacle(classifier):
        raise UserError(f"{why} Set it in the environment or in .env.")
    return classifier
