"""Test and retest: a seeded tenth of the labeled answers goes to the same classifiers a second time."""

import math
from collections import defaultdict
from decimal import Decimal

from django.conf import settings
from django.db import transaction

from index.models import Answer, Industry
from scans.assistants import Reply
from scans.calls import batches
from scans.models import Batch, Call
from stability import classifiers, recommendations, reports, use_cases
from stability.analysis.instruments import seeded_order
from stability.classifiers import CallSubject, Subject
from stability.labeling import RETEST
from stability.models import Classifier, Label
from stability.observing import windows_of

SHARE = 0.10


class Retest:
    """Records retest calls. Second labels are stored beside the first, and are used only in checks."""

    def lock_ahead(self, batch: Batch) -> None:
        classifiers.lock_subjects(_subjects(batch))

    def record(self, call: Call, reply: Reply) -> None:
        if call.subject_as(CallSubject)["step"] == "sort":
            sample = Label.objects.filter(mention__answer__in=call.subject_as(CallSubject)["sample"])
            use_cases.record_sorting(call, reply, "second_use_case", sample)
            return
        mentions = defaultdict(list)
        for label in recommendations.labels_in(call, reply):
            mentions[label.kind].append(label.mention_id)
        first = Label.objects.filter(classifier=call.subject_as(CallSubject)["classifier"], second_kind=None)
        for kind, pks in mentions.items():
            first.filter(mention__in=pks).update(second_kind=kind)

    def finish(self, batch: Batch) -> None:
        for subject in _subjects(batch):
            reports.request(subject)


def _subjects(batch: Batch) -> list[Subject]:
    used = {subject["classifier"] for subject in batch.calls.values_list("subject", flat=True)}
    owners = (
        classifier.study or classifier.industry for classifier in Classifier.objects.filter(pk__in=used)
    )
    return [owner for owner in owners if owner]


def calls_for(subject: Subject, batch: Batch) -> list[Call]:
    """Return the calls that the sample still needs. Nothing is retested twice, so a poor result cannot be redone."""
    if not (classifier := classifiers.pinned(subject)):
        return []
    labels = classifier.labels.filter(mention__answer__window__in=windows_of(subject))
    answers = set(labels.exclude(mention__answer__text="").values_list("mention__answer", flat=True))
    sample = seeded_order(answers)[: math.ceil(len(answers) * SHARE)]
    labels = labels.filter(mention__answer__in=sample)

    again = Answer.objects.filter(pk__in=labels.filter(second_kind=None).values("mention__answer"))
    calls = recommendations.label_calls(classifier, batch, again)
    for industry in Industry.objects.filter(windows__answers__in=sample).distinct():
        phrases = labels.filter(
            use_case__isnull=False, second_use_case=None, **{use_cases.IN_INDUSTRY: industry}
        )
        for call in use_cases.sort_calls(classifier, batch, industry, phrases):
            call.subject_as(CallSubject)["sample"] = sample
            calls.append(call)
    return calls


@transaction.atomic
def start(*, subject: Subject, budget: Decimal | None = None) -> Batch:
    owner = subject if isinstance(subject, Industry) and subject.private else None
    batch = Batch.objects.create(
        purpose=RETEST, owner=owner, cap=settings.SCAN_CAP if budget is None else budget
    )
    batches.add_calls(calls_for(subject, batch))
    return batch
