"""Labeling a published window: its mentions first, and then their "best for" phrases."""

import datetime
from collections.abc import Sequence
from decimal import Decimal

from django.db import transaction
from django.db.models import Exists, OuterRef, Q, QuerySet

from index.models import Answer, Assistant, Window
from index.windows.purging import windows_to_purge
from scans import follow_ups
from scans.alerts import alert
from scans.assistants import Reply
from scans.calls import batches, erasing, money, small_model
from scans.models import Batch, Call
from stability import classifiers, deviations, off_roster, recommendations, reports, use_cases
from stability.classifiers import CallSubject
from stability.models import Classifier, Label, Study

PURPOSE = "labels"
RETEST = "retest"
# A typical answer, with the sorting of its phrases.
ANSWER_CHARACTERS, ANSWER_OUTPUT_TOKENS = 3_000, 300
STUDY_READINGS = 2  # of an answer, at most: one for the roster's brands, and one for the others


class Labeling:
    """Labels a window after its scan. Each call to `finish` starts the next step that has work to do."""

    def estimate(self, reader: Assistant, answers: int) -> money.Spend:
        return typical_cost(classifiers.proposed(reader.slug), answers)

    def lock_ahead(self, batch: Batch) -> None:
        batches.lock_industry_of(batch)

    def record(self, call: Call, reply: Reply) -> None:
        if call.subject_as(CallSubject)["step"] == "label":
            Label.objects.bulk_create(recommendations.labels_in(call, reply), ignore_conflicts=True)
        elif call.subject_as(CallSubject)["step"] == off_roster.STEP:
            off_roster.record_labels(call, reply)
        elif call.subject_as(CallSubject)["step"] == "draft":
            use_cases.record_draft(call, reply)
        else:
            use_cases.record_sorting(call, reply, "use_case", Label.objects.all())
        erasing.erase_answered(call)

    def finish(self, batch: Batch) -> None:
        window = batch.window
        assert window
        if not (classifier := classifiers.for_window(window)):
            return
        if why := classifiers.obstacle(classifier):
            alert(
                key=f"unlabelled {window.pk}",
                about=window,
                subject=f"{window} is not labeled",
                body=f"{why} Set it or pin another model, then run `shortlist label`.",
            )
        elif _add(batch, label_calls(classifier, batch, window)) or _add(
            batch, _phrase_calls(classifier, batch, window)
        ):
            return
        subject = classifiers.subject_of(window)
        if isinstance(subject, Study):
            deviations.wave_labeled(window.wave, unlabeled(classifier, window).count())
        reports.request(subject)


def typical_cost(classifier: Classifier | None, answers: int) -> money.Spend:
    if not classifier:
        return money.Spend()
    price = small_model.price(
        classifiers.as_assistant(classifier),
        characters=answers * ANSWER_CHARACTERS,
        output_tokens=answers * ANSWER_OUTPUT_TOKENS,
    )
    return money.Spend.of([price] if price is not None else [None] * (2 + answers // 25))


def _add(batch: Batch, calls: Sequence[Call]) -> bool:
    """Add the calls, and return whether any was new. A failed call is sent again only when the batch is resumed."""
    known = set(batch.calls.values_list("key", flat=True))
    new = [call for call in calls if call.key not in known]
    batches.add_calls(new)
    return bool(new)


def unlabeled(classifier: Classifier, window: Window) -> QuerySet[Answer]:
    answers = window.answers.exclude(text="").filter(mentions__position=1)
    labels = Label.objects.filter(mention__answer=OuterRef("pk"), classifier=classifier.pk or 0)
    return answers.filter(~Exists(labels))


def label_calls(classifier: Classifier, batch: Batch, window: Window) -> list[Call]:
    """Return the calls for the unlabeled answers. A group is labeled whole, so a rerun forms the same groups."""
    on_roster = recommendations.label_calls(classifier, batch, unlabeled(classifier, window))
    return on_roster + off_roster.label_calls(classifier, batch, window)


def unsorted(classifier: Classifier, window: Window) -> QuerySet[Label]:
    """Return the labels without a use case, in this window and in those from before the use cases."""
    busy = Batch.objects.filter(purpose=PURPOSE, settled=False, stopped_by="").exclude(window=window)
    labels = Label.objects.filter(classifier=classifier.pk or 0, use_case=None).exclude(phrase="")
    return labels.filter(mention__answer__window__industry=window.industry).exclude(
        mention__answer__window__in=busy.values("window")
    )


def _phrase_calls(classifier: Classifier, batch: Batch, window: Window) -> list[Call]:
    if not use_cases.names_of(window.industry):
        return list(use_cases.draft_calls(classifier, batch, window.industry))
    use_cases.reuse_sorting(classifier, window.industry)
    return list(use_cases.sort_calls(classifier, batch, window.industry, unsorted(classifier, window)))


@transaction.atomic
def start(*, window: Window, budget: Decimal | None = None) -> Batch:
    """Label what is not labeled yet. Calls left over from an earlier classifier are dropped."""
    classifier = classifiers.for_window(window)
    if classifier and (batch := window.batches.filter(purpose=PURPOSE).first()):
        batches.lock(batch)
        outdated = batch.calls.exclude(subject__classifier=classifier.pk)
        batches.withdraw(outdated, reason="Another classifier was pinned.")
    return follow_ups.start(window=window, purpose=PURPOSE, budget=budget)


def purge(*, assistant: Assistant, before: datetime.date | None) -> None:
    """Erase the assistant's words from labels, and from the calls that carried them."""
    windows = windows_to_purge(before)
    answers = Answer.objects.filter(member__assistant=assistant, window__in=windows)
    Label.objects.filter(mention__answer__in=answers).update(phrase="", caution="")
    # A call about phrases, or a retest, draws on other windows than its batch's.
    possible = Call.objects.filter(batch__purpose__in=[PURPOSE, RETEST]).filter(
        Q(batch__window__in=windows) | Q(batch__window=None) | ~Q(subject__step="label")
    )
    erasing.erase_quoting(possible, assistant)
