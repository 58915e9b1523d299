"""Reports are computed as background work and stored. Pages only read them."""

import json
from collections.abc import Sequence
from typing import Any

from django.db import transaction
from django.db.models import Count, QuerySet
from django.utils import timezone

from index.models import Industry, PanelMember, RosterEntry, Window
from jobs.claiming import JobWork
from jobs.work import drain
from scans.models import Call
from stability import classifiers
from stability.analysis.instruments import retest
from stability.analysis.records import Margins
from stability.classifiers import Subject
from stability.models import Classifier, Label, Report, Study, UseCases
from stability.observing import observed, windows_of

OTHER_INDUSTRIES = 10  # whose latest windows serve the overlap control


@transaction.atomic
def request(subject: Subject) -> None:
    """Make the subject's report due. One that is being computed loses its claim, since it may have read too early."""
    due = {"state": Report.State.WAITING, "due_at": timezone.now()}
    if not Report.objects.filter(**classifiers.owner(subject)).update(**due):
        Report.objects.update_or_create(**classifiers.owner(subject), defaults=due)


def window_published(*, window: Window) -> None:
    request(classifiers.subject_of(window))


def request_missing() -> None:
    """Request a report for each industry that has windows but no report, as in a restored database."""
    for industry in Industry.objects.filter(stability=None, windows__in=Window.objects.public()).distinct():
        request(industry)


class Reports(JobWork[Report, str]):
    """Computes the reports that are due, one at a time, since the work is CPU-bound."""

    kind = "reports"

    def __init__(self) -> None:
        super().__init__(Report.objects.defer("text"))

    def wanted(self) -> dict[str, int]:
        # Paid calls go first: a report would slow them down.
        return {"all": 0} if Call.objects.due().exists() else super().wanted()

    def perform(self, job: Report) -> str:
        subject = job.industry or job.study
        assert subject
        return json.dumps(compute(subject), ensure_ascii=False, allow_nan=False)

    def record(self, job: Report, result: str) -> None:
        job.release(Report.State.DONE, text=result)

    def give_up(self, job: Report, error: Exception | None) -> None:
        job.release(Report.State.FAILED)


def compute_due() -> None:
    """Compute the due reports in this thread, for a command that cannot count on a running server."""
    drain(Reports(), "all", stop=lambda: False)


def stored(subject: Subject) -> dict[str, Any] | None:
    report = Report.objects.filter(**classifiers.owner(subject)).first()
    return report.data if report else None


def current(subject: Subject) -> dict[str, Any]:
    """The stored report if it is up to date, or else one computed now."""
    report = Report.objects.filter(**classifiers.owner(subject), state=Report.State.DONE).first()
    return report.data if report and report.data else compute(subject)


def compute(subject: Subject) -> dict[str, Any]:
    """Compute the report. It quotes no assistant, so it stays valid when text is withheld or purged."""
    from stability.analysis.report import analyze  # pandas is slow to import

    windows = windows_of(subject)
    if isinstance(subject, Study):
        about = {"study": subject.slug, "all_windows": len(windows)}
        report = analyze(observed(windows), Margins(**subject.plan["margins"]))
    else:
        others = Window.objects.current().exclude(industry=subject).order_by("-date", "-id")
        about = {"industry": subject.slug, "all_windows": subject.windows.public().count()}
        report = analyze(observed(windows), elsewhere=observed(list(others[:OTHER_INDUSTRIES])))

    members = PanelMember.objects.filter(window__in=windows)
    names = dict(members.order_by("assistant_id", "id").values_list("slug", "name"))
    found = report["assistants"]
    report["assistants"] = {
        slug: {"name": name, **found[slug]} for slug, name in names.items() if slug in found
    }
    for slug, name in (
        RosterEntry.objects.filter(window__in=windows).order_by("id").values_list("slug", "name")
    ):
        report["brands"].get(slug, {})["name"] = name

    labels = Label.objects.filter(mention__answer__window__in=windows)
    frozen = UseCases.objects.filter(industry__in={window.industry_id for window in windows})
    return {
        **about,
        "simulated": any(window.simulated for window in windows),
        "windows": [window.key for window in windows],
        **report,
        "classifiers": _classifiers(labels),
        "use_cases": dict(frozen.order_by("industry__slug").values_list("industry__slug", "names")),
        "retest": _retest(labels.filter(classifier=classifiers.pinned(subject))),
    }


def _classifiers(labels: QuerySet[Label]) -> list[dict[str, Any]]:
    """The classifiers that made these labels, oldest first, with the models that the API reported."""
    counts: Sequence[tuple[int, str, int]] = list(
        labels.values_list("classifier", "model").annotate(Count("id")).order_by("model")
    )
    return [
        {
            "model": each.model,
            "prompt_version": each.prompt_version,
            "pinned": each.pinned_at.date().isoformat(),
            "reported_models": [model for pk, model, _ in counts if pk == each.pk and model],
            "labels": sum(count for pk, _, count in counts if pk == each.pk),
        }
        for each in Classifier.objects.filter(pk__in={row[0] for row in counts}).order_by("id")
    ]


def _retest(labels: QuerySet[Label]) -> dict[str, Any]:
    kinds = labels.filter(second_kind__isnull=False).values_list("kind", "second_kind")
    # A wording is sorted once however often it occurs, so it counts once.
    uses = labels.filter(second_use_case__isnull=False).values_list("wording", "use_case", "second_use_case")
    return {
        "recommendation": retest([(first, second or "") for first, second in kinds]),
        "use_case": retest([(first or "", second or "") for _, first, second in set(uses)]),
    }
