"""The queues and progress shown on the admin's home page."""

from collections.abc import Callable, Sized
from dataclasses import dataclass
from typing import Any

from django.conf import settings
from django.db.models import QuerySet
from django.http import HttpRequest
from django.urls import reverse

from audits import approvals, pick_checks
from audits.models import Audit
from index.catalog import review_queues
from index.catalog.corrections.models import Correction
from scans import on_demand, status
from scans.calls import money
from scans.discovery.models import Candidate, Draft
from scans.models import ScanRequest
from stability import samples
from verification import verdicts


@dataclass(frozen=True)
class Queue:
    """A kind of work that waits for staff."""

    label: str
    waiting: Callable[[], Sized]
    permission: str
    route: str
    query: str = ""

    def count(self) -> int:
        rows = self.waiting()
        return rows.count() if isinstance(rows, QuerySet) else len(rows)

    def url(self) -> str:
        return reverse(f"admin:{self.route}") + self.query


QUEUES = [
    Queue(
        "Corrections",
        Correction.objects.awaiting_review,
        "corrections.view_correction",
        "corrections_correction_changelist",
        "?status__exact=open",
    ),
    Queue(
        "Proposed names",
        Candidate.objects.awaiting_review,
        "discovery.view_candidate",
        "discovery_candidate_changelist",
    ),
    Queue(
        "Stores to review",
        verdicts.waiting_for_staff,
        "verification.view_store",
        "verification_store_changelist",
        "?waiting=yes",
    ),
    Queue(
        "Drafted industries",
        Draft.objects.awaiting_review,
        "discovery.view_draft",
        "discovery_draft_changelist",
        "?status__exact=review",
    ),
    Queue(
        "Audit requests",
        approvals.waiting,
        "audits.view_auditrequest",
        "audits_auditrequest_changelist",
        "?status__exact=waiting",
    ),
    Queue("Held audits", Audit.objects.held, "audits.view_audit", "audits_audit_changelist", "?held=yes"),
    Queue("Picks to mark", pick_checks.unmarked, "audits.change_pickcheck", "audits_pickcheck_changelist"),
    Queue("Answers to mark", samples.unmarked, "stability.change_sample", "stability_sample_changelist"),
    Queue("Doubtful matches", review_queues.doubts, "index.change_brand", "doubtful_matches"),
    Queue(
        "Questions that yield no brands",
        review_queues.questions_without_brands,
        "index.view_industry",
        "questions_without_brands",
    ),
    Queue(
        "Capped or failed batches",
        on_demand.stalled_batches,
        "scans.view_batch",
        "scans_batch_changelist",
        "?stalled=yes",
    ),
]


def queues(request: HttpRequest) -> list[Queue]:
    return [queue for queue in QUEUES if request.user.has_perm(queue.permission)]


def progress() -> dict[str, Any]:
    """Return the context for the part of the page that refreshes automatically."""
    now = status.gather()
    starting = list(ScanRequest.objects.unended().select_related("industry"))
    is_busy = starting or any(window.state == "running" for window in now.windows)
    return {
        "status": now,
        "starting": starting,
        "refused": on_demand.standing_refusals(),
        "overdue": [industry for industry in now.industries if industry.overdue],
        "cap": money.in_dollars(now.cap),
        "left": money.in_dollars(now.left),
        "used": now.cap - now.left,
        "sends_mail": settings.SENDS_MAIL,
        "seconds": 2 if is_busy else 20,
    }
