"""Closes an audit: after its last run has ended, checks the sites and marks it finished."""

from typing import TYPE_CHECKING, Literal

from django.db import transaction
from django.db.models import Exists, OuterRef, QuerySet
from django.utils import timezone

from audits import figures, holds, lifecycle
from audits.lost_questions import PageFinder
from audits.models import Audit, Closing, Kind, Run
from audits.names import brand_name
from audits.report_types import CheckedSite
from audits.subjects import Entrant
from index.jobs.claiming import JobWork
from index.jobs.database import writing
from scans.calls import batches
from verification.stores import fetcher

if TYPE_CHECKING:
    from audits.sitecheck.reports import PageList, SiteReport

WINNERS = 3
ATTEMPTS = 3  # after that, the audit ends without its site check


class Closings(JobWork[Closing, list[CheckedSite]]):
    """Closes the audits whose runs have all ended: all of them, or only those `among` a given set."""

    kind = "audits"
    at_once = 2

    def __init__(self, among: QuerySet[Audit] | None = None) -> None:
        audits = Audit.objects.all() if among is None else among
        super().__init__(Closing.objects.filter(audit__in=audits, audit__status=Audit.Status.RUNNING))

    def _ready(self) -> QuerySet[Closing]:
        """The closings that are not due yet, although their audit's runs and calls have all ended."""
        running = Run.objects.filter(audit=OuterRef("audit"), status=Run.Status.RUNNING)
        idle = self.jobs.filter(~Exists(running), audit__batch__settled=True, audit__hold="")
        return idle.filter(due_at=None).unended()

    def wanted(self) -> dict[str, int]:
        waiting = self.jobs.due().count() + self._ready().count()
        return {"all": min(waiting, self.room())}

    def step(self, lane: str) -> bool:
        for closing in self._ready().select_related("audit__batch"):
            with writing():
                batches.lock(closing.audit.batch)
                if self._ready().filter(pk=closing.pk).exists() and not holds.hold_for_gaps(closing.audit):
                    Closing.objects.filter(pk=closing.pk).update(due_at=timezone.now())
        return super().step(lane)

    def attempt_limit(self, job: Closing) -> int:
        return ATTEMPTS

    def perform(self, job: Closing) -> list[CheckedSite]:
        return _check(job.audit)

    def record(self, job: Closing, result: list[CheckedSite]) -> None:
        close_audit(closing=job, sites=result)

    def give_up(self, job: Closing, error: Exception | None) -> None:
        # The conversations were paid for, so the report goes out without its site check.
        close_audit(closing=job, sites=[])


@transaction.atomic
def close_audit(*, closing: Closing, sites: list[CheckedSite]) -> None:
    if closing.release(Closing.State.DONE, sites=sites):
        lifecycle.conclude(closing.audit)


def sites_to_check(audit: Audit) -> list[Entrant]:
    """The product, then the competitors that won most often, as far as their domains are known."""
    subject = audit.subject
    runs = list(audit.runs.filter(status=Run.Status.FINISHED).defer("transcript"))
    if not subject.product.domain or not runs:
        return []
    winners = [subject.entrants.get(name) for name in figures.winners_first(runs)]
    sites = {subject.product.domain: subject.product}
    for winner in winners:
        if winner and winner.domain:
            sites.setdefault(winner.domain, winner)
    return list(sites.values())[: 1 + WINNERS]


def _check(audit: Audit) -> list[CheckedSite]:
    from audits.sitecheck import Site, check_sites  # it brings the HTTP client, which is slow to import

    subject, entrants = audit.subject, sites_to_check(audit)
    kind: Literal["store", "software"] = "store" if subject.kind == Kind.STORE else "software"
    sites = [
        Site(
            entrant.domain,
            brand_name(entrant),
            kind,
            subject.platforms,
            entrant.packages,
            subject.category,
            list_pages=kind == "store" and entrant is subject.product,
        )
        for entrant in entrants
    ]
    reports = check_sites(sites, fetcher())
    return [_checked_site(audit, entrant, report) for entrant, report in zip(entrants, reports, strict=True)]


def _checked_site(audit: Audit, entrant: Entrant, report: "SiteReport") -> CheckedSite:
    site: CheckedSite = {"name": entrant.name, "domain": entrant.domain, "checks": report.as_data()["checks"]}
    if report.page_list:
        _add_nearest_pages(site, audit, report.page_list)
    return site


def _add_nearest_pages(site: CheckedSite, audit: Audit, page_list: "PageList") -> None:
    """Match the requests now, so that the store's catalog need not be kept."""
    finder = PageFinder(page_list.pages, audit.subject)
    requests = dict(audit.runs.values_list("request_id", "request__text"))
    site["searched"] = {
        "products": sum(page.kind == "product" for page in page_list.pages),
        "collections": sum(page.kind == "collection" for page in page_list.pages),
        "is_whole": page_list.is_whole,
        "skipped": page_list.cause or None,
    }
    site["nearest"] = {str(key): page for key, text in requests.items() if (page := finder.nearest(text))}
