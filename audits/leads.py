"""Keeps staff and the sender of an audit request informed, and exports the requests.

No email repeats a name, category or competitor that the sender typed. Anyone can fill in the form with
someone else's address, so that would let a stranger send text in our name.
"""

from collections.abc import Iterable

from django.conf import settings
from django.db.models import F
from django.urls import reverse
from django.utils import timezone

from audits.models import Audit, AuditRequest
from index.text.phrases import long_date
from index.windows.exports import to_csv
from scans.alerts import alert, write_to

ALERTS_A_DAY = 10
CSV_COLUMNS = (
    *("sent", "email", "name", "domain", "kind", "category", "competitors", "brand"),
    *("status", "decided_by", "audit_status", "report"),
)


def announce(request: AuditRequest, *, started: bool) -> None:
    """Tell staff who sent the request. Past a daily limit, one more email covers the rest."""
    today = timezone.now().date()
    if AuditRequest.objects.filter(created_at__date=today).count() > ALERTS_A_DAY:
        alert(
            key=f"audit requests {today}",
            subject="More audit requests have arrived",
            body=f"There are more than {ALERTS_A_DAY} today, so the rest are only listed in the admin.",
        )
        return
    brand = request.matched_brand()
    lines = [
        f"{request.email} asked for an audit of {request.domain}.",
        f"It matches {brand.name} in the index." if brand else "It matches no brand in the index.",
        "The daily allowance started it:" if started else "Check the match, then approve or decline it:",
        settings.SITE_URL + reverse("admin:audits_auditrequest_change", args=[request.pk]),
    ]
    alert(
        key=f"audit request {request.pk}",
        subject=f"Audit requested for {request.domain}",
        body="\n".join(lines),
    )


def follow_restart(audit: Audit) -> None:
    """Point the sender's page at this audit, if their earlier one has no result and its link still works."""
    AuditRequest.objects.filter(
        audit__product=audit.product,
        audit__status__in=[Audit.Status.FAILED, Audit.Status.ABANDONED],
        audit__token=F("audit_token"),
    ).update(audit=audit, audit_token=audit.token)


def report_end(audit: Audit, status: Audit.Status, failure: str) -> None:
    """Tell staff that the audit finished or failed, and tell the sender if their report is ready."""
    request = AuditRequest.objects.filter(audit=audit).select_related("audit").first()
    title = f"Audit {audit.pk} of {request.domain}" if request else str(audit)
    asked = f" {request.email} asked for it." if request and request.email else ""
    alert(
        key=f"audit {audit.pk}",
        subject=f"{title} has {status}",
        body=(failure or "Its report is ready.") + asked,
    )
    if request and request.email and request.report_path and status == Audit.Status.FINISHED:
        paragraphs = [
            f"The audit that you asked {settings.SITE_NAME} for on {long_date(request.created_at)} is ready:",
            settings.SITE_URL + request.get_absolute_url(),
            "Anyone with that link can read the report, so share it with care.",
            settings.AUDIT_CONTACT and f"To talk it over: {settings.AUDIT_CONTACT}",
            "If you did not ask for an audit, ignore this email. It is the only one that we send.",
        ]
        write_to(
            address=request.email,
            key=f"audit request {request.pk} ready",
            subject="Your audit is ready",
            body="\n\n".join(filter(None, paragraphs)),
        )


def requests_csv(requests: Iterable[AuditRequest]) -> str:
    return to_csv(CSV_COLUMNS, map(_row, requests))


def _row(request: AuditRequest) -> list[object]:
    brand, audit = request.matched_brand(), request.audit
    return [
        request.created_at.isoformat(timespec="seconds"),
        *(request.email, request.name, request.domain, request.kind, request.category),
        "; ".join(request.competitor_lines),
        brand.slug if brand else "",
        *(request.status, request.decider),
        *((audit.status, audit.link) if audit else ("", "")),
    ]
