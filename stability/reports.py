"""Reports are computed as background work and stored. Pages only read them."""

import json
from collections import defaultdict
from collections.abc import Sequence

from django.db import transaction
from django.db.models import Count, Exists, OuterRef, QuerySet
from django.utils import timezone

from index.jobs.claiming import JobWork
from index.jobs.work import drain
from index.models import Industry, PanelMember, RosterEntry, Window, audience
from scans.models import Call
from stability import classifiers, deviations, off_roster
from stability.analysis.instruments import answer_retest, retest
from stability.analysis.records import Margins
from stability.analysis.report_types import FORMAT, ClassifierUse, Retests, StabilityReport
from stability.classifiers import Subject
from stability.models import Classifier, Label, Report, Study, UseCases
from stability.observing import names_only, observed, windows_of

OTHER_INDUSTRIES = 10  # whose latest windows serve the overlap control
NEW_RULES = (
    "The analysis changed after this plan was frozen. A real change no longer has to pass a stricter interval,"
    " the split-half control is an equivalence test, and each answer counts on the day it was asked."
)


@transaction.atomic
def request(subject: Subject) -> None:
    """Make the subject's report due. One that is being computed loses its claim, since it may have read too early."""
    due = {"state": Report.State.WAITING, "due_at": timezone.now()}
    if not Report.objects.filter(**classifiers.owner(subject)).update(**due):
        Report.objects.update_or_create(**classifiers.owner(subject), defaults=due)


def window_published(*, window: Window) -> None:
    request(classifiers.subject_of(window))


def request_missing() -> None:
    """Request a report for each industry that has windows but no report, and wherever the rules have changed."""
    outdated = Report.objects.filter(state=Report.State.DONE, format__lt=FORMAT)
    for pk in outdated.values_list("pk", flat=True):  # one at a time, so as to hold no lock while it waits
        outdated.filter(pk=pk).update(state=Report.State.WAITING, due_at=timezone.now())
    has_window = Exists(Window.objects.in_use().filter(industry=OuterRef("pk")))
    for industry in Industry.objects.filter(has_window, stability=None):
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
        if job.study and job.format < FORMAT and job.text:
            deviations.log(job.study, NEW_RULES)
        job.release(Report.State.DONE, text=result, format=FORMAT)

    def give_up(self, job: Report, error: Exception | None) -> None:
        job.release(Report.State.FAILED)


def compute_due() -> None:
    """Compute the due reports in this thread, for a command that cannot count on a running server."""
    drain(Reports(), "all", stop=lambda: False)


def stored(subject: Subject) -> StabilityReport | None:
    report = Report.objects.filter(**classifiers.owner(subject)).first()
    return report.data if report else None


def current(subject: Subject) -> StabilityReport:
    """Return the stored report if it is up to date, or else compute one."""
    report = Report.objects.filter(
        **classifiers.owner(subject), state=Report.State.DONE, format=FORMAT
    ).first()
    return report.data if report and report.data else compute(subject)


def compute(subject: Subject) -> StabilityReport:
    """Compute the report. It quotes no assistant, so it stays valid when text is withheld or purged."""
    from stability.analysis.report import analyze  # pandas is slow to import

    windows = windows_of(subject)
    answers = observed(windows, off_roster.brands_in(windows))
    if isinstance(subject, Study):
        report = analyze(answers, Margins(**subject.plan["margins"]))
        report.update({"study": subject.slug, "all_windows": len(windows)})
    else:
        with audience.of(subject):  # so a client's report has no other industry, and is in no other's
            others = Window.objects.current().exclude(industry=subject).order_by("-date", "-id")
        report = analyze(answers, elsewhere=names_only(list(others[:OTHER_INDUSTRIES])))
        report.update({"industry": subject.slug, "all_windows": subject.windows.in_use().count()})
    _add_names(report, windows)

    labels = Label.objects.filter(mention__answer__window__in=windows)
    frozen = UseCases.objects.filter(industry__in={window.industry_id for window in windows})
    report["simulated"] = any(window.simulated for window in windows)
    report["windows"] = [window.key for window in windows]
    report["classifiers"] = _classifiers(labels)
    report["use_cases"] = dict(frozen.order_by("industry__slug").values_list("industry__slug", "names"))
    report["retest"] = _retests(labels.filter(classifier=classifiers.pinned(subject)))
    return report


def _add_names(report: StabilityReport, windows: Sequence[Window]) -> None:
    """Give the assistants and brands their latest names, and put the assistants in the site's order."""
    members = PanelMember.objects.filter(window__in=windows).order_by("assistant_id", "id")
    found, report["assistants"] = report["assistants"], {}
    for slug, name in members.values_list("slug", "name"):
        if slug in found:
            report["assistants"][slug] = found[slug]
            found[slug]["name"] = name
    for slug, name in (
        RosterEntry.objects.filter(window__in=windows).order_by("id").values_list("slug", "name")
    ):
        if slug in report["brands"]:
            report["brands"][slug]["name"] = name


def _classifiers(labels: QuerySet[Label]) -> list[ClassifierUse]:
    """Return the classifiers that made these labels, oldest first, with the models that the API reported."""
    counts: Sequence[tuple[int, str, int]] = list(
        labels.values_list("classifier", "model").annotate(Count("id")).order_by("model")
    )
    return [
        {
            "model": classifier.model,
            "prompt_version": classifier.prompt_version,
            "pinned": classifier.pinned_at.date().isoformat(),
            "reported_models": [model for pk, model, _ in counts if pk == classifier.pk and model],
            "labels": sum(count for pk, _, count in counts if pk == classifier.pk),
        }
        for classifier in Classifier.objects.filter(pk__in={row[0] for row in counts}).order_by("id")
    ]


def _retests(labels: QuerySet[Label]) -> Retests:
    by_answer = defaultdict(list)
    relabeled = labels.filter(second_kind__isnull=False)
    for answer, first, second in relabeled.values_list("mention__answer", "kind", "second_kind"):
        by_answer[answer].append((first, second or ""))
    # A wording is sorted once however often it occurs, so it counts once.
    uses = labels.filter(second_use_case__isnull=False).values_list("wording", "use_case", "second_use_case")
    return {
        "recommendation": retest([pair for pairs in by_answer.values() for pair in pairs]),
        "use_case": retest([(first or "", second or "") for _, first, second in set(uses)]),
        "answers": answer_retest(list(by_answer.values())),
    }
