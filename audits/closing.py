"""The end of an audit: when its last run has ended, whatever drove it, the sites are checked."""

import logging
from typing import Any, Literal

from django.db import transaction
from django.db.models import Exists, OuterRef, QuerySet
from django.utils import timezone

from audits import figures, lifecycle
from audits.models import Audit, Closing, Kind, Run
from audits.subjects import Entrant
from jobs.leases import leased, through_outage
from verification.stores import fetcher

log = logging.getLogger(__name__)
AT_ONCE = 2
WINNERS = 3
ATTEMPTS = 3  # after that, the audit ends without its site check


class Closings:
    """The work of closing audits: all of them, or only `among`."""

    kind = "audits"

    def __init__(self, among: QuerySet[Audit] | None = None) -> None:
        audits = Audit.objects.all() if among is None else among
        self.closings = Closing.objects.filter(audit__in=audits, audit__status=Audit.Status.RUNNING)

    def wanted(self) -> dict[str, int]:
        running = Run.objects.filter(audit=OuterRef("audit"), status=Run.Status.RUNNING)
        ready = self.closings.filter(~Exists(running), due_at=None, audit__batch__settled=True).unended()
        if ids := list(ready.values_list("pk", flat=True)):
            Closing.objects.filter(pk__in=ids, due_at=None).unended().update(due_at=timezone.now())
        return {"all": min(self.closings.due().count(), AT_ONCE - Closing.objects.in_flight().count())}

    def step(self, lane: str) -> bool:
        closing = self.closings.due().order_by("due_at").first()
        if not closing or not closing.claim():
            return False
        with leased(closing):
            sites = _check(closing.audit) if closing.attempts <= ATTEMPTS else []
            through_outage(lambda: close_audit(closing=closing, sites=sites))
        return True


@transaction.atomic
def close_audit(*, closing: Closing, sites: list[dict[str, Any]]) -> None:
    if not closing.release(Closing.State.DONE, sites=sites):
        return
    audit = closing.audit
    if audit.runs.filter(status=Run.Status.FINISHED).exists():
        lifecycle.end(audit, Audit.Status.FINISHED)
    else:
        cause = audit.runs.exclude(detail="").values_list("detail", flat=True).first() or ""
        lifecycle.end(audit, Audit.Status.FAILED, f"Every run failed. {cause}".strip())


def sites_to_check(audit: Audit) -> list[Entrant]:
    """The product, then the competitors that won most often, as far as their domains are known."""
    subject = audit.subject
    runs = list(audit.runs.filter(status=Run.Status.FINISHED).defer("transcript"))
    if not subject.product.domain or not runs:
        return []
    winners = [subject.entrants.get(name) for name in figures.winners_first(runs)]
    sites = {subject.product.domain: subject.product}
    for each in winners:
        if each and each.domain:
            sites.setdefault(each.domain, each)
    return list(sites.values())[: 1 + WINNERS]


def _check(audit: Audit) -> list[dict[str, Any]]:
    from audits.sitecheck import Site, check_sites  # it brings the HTTP client, which is slow to import

    subject, entrants = audit.subject, sites_to_check(audit)
    kind: Literal["store", "software"] = "store" if subject.kind == Kind.STORE else "software"
    try:
        sites = [
            Site(each.domain, each.name, kind, subject.platforms, each.packages, subject.category)
            for each in entrants
        ]
        reports = check_sites(sites, fetcher())
    except Exception:
        # The conversations are paid for, so their report must not wait on an odd site.
        log.exception("audit=%s site check failed", audit.pk)
        return []
    return [
        {"name": each.name, "domain": each.domain, "checks": report.as_data()["checks"]}
        for each, report in zip(entrants, reports, strict=True)
    ]
