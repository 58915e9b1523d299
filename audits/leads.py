"""Keeps staff and the sender of an audit request informed, and exports the requests.

No email repeats a name, category or competitor that the sender typed. Anyone can fill in the form with
someone else's address, so that would let a stranger send text in our name.
"""

from collections.abc import Iterable

from django.conf import settings
from django.db import transaction
from django.db.models import Q, TextField, Value
from django.db.models.functions import Replace
from django.urls import reverse
from django.utils import timezone

from audits.models import Audit, AuditRequest, Product, new_token
from index.text.phrases import long_date
from index.windows.exports import to_csv
from scans.alerts import alert, write_to
from scans.models import Alert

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


def follower_of(product: Product) -> AuditRequest | None:
    """The latest request for this product, whose page follows a new audit, unless its link was revoked."""
    request = AuditRequest.objects.filter(audit__product=product).order_by("audit_id").last()
    return request if request and request.report_path else None


def attach(request: AuditRequest, audit: Audit) -> None:
    AuditRequest.objects.filter(pk=request.pk).update(audit=audit, audit_token=audit.token or "")


def follow_redo(audit: Audit) -> None:
    """Point the sender's page at this new audit now, unless it shows a report. That stays until this one is ready."""
    request = follower_of(audit.product)
    if request and request.audit and request.audit.status != Audit.Status.FINISHED:
        attach(request, audit)


def report_ready(audit: Audit) -> None:
    """Tell staff, and the sender if there is one, that the audit has finished."""
    if audit.token and (request := follower_of(audit.product)):
        attach(request, audit)
        asked_on = long_date(request.created_at)
        news = f"The audit that you asked {settings.SITE_NAME} for on {asked_on} is ready:"
        if request.audit_id != audit.pk:
            news = f"We have repeated the audit that you asked {settings.SITE_NAME} for on {asked_on}:"
        _write(request, f"ready {audit.pk}", "Your audit is ready", news)
    sender = AuditRequest.objects.filter(audit=audit).exclude(email="").first()
    alert(
        key=f"audit {audit.pk}",
        subject=f"{audit.title} has finished",
        body="Its report is ready." + (f" {sender.email} asked for it." if sender else ""),
    )


def send_new_link(audit: Audit) -> None:
    """Give the sender a new page too, since their old one may be the link that got out."""
    if not (request := AuditRequest.objects.filter(audit=audit).first()):
        return
    request.token, request.audit_token = new_token(), audit.token or ""
    request.save(update_fields=["token", "audit_token"])
    news = (
        f"The audit that you asked {settings.SITE_NAME} for has a new link, and the old one no longer works:"
    )
    _write(request, f"link {timezone.now().isoformat()}", "Your audit has a new link", news)


def _write(request: AuditRequest, key: str, subject: str, news: str) -> None:
    paragraphs = [
        news,
        settings.SITE_URL + request.get_absolute_url(),
        "Anyone with that link can read the report, so share it with care.",
        settings.AUDIT_CONTACT and f"To talk it over: {settings.AUDIT_CONTACT}",
        "If you did not ask for an audit, ignore this email.",
    ]
    if request.email:
        body = "\n\n".join(filter(None, paragraphs))
        write_to(address=request.email, key=f"audit request {request.pk} {key}", subject=subject, body=body)


@transaction.atomic
def delete_request(*, request: AuditRequest) -> None:
    """Delete the request with the messages about it, which hold its sender's address."""
    key = f"audit request {request.pk}"
    Alert.objects.filter(Q(key=key) | Q(key__startswith=f"{key} ")).delete()
    audits = Audit.objects.filter(product__audits=request.audit_id or 0).values_list("pk", flat=True)
    asked = Replace("body", Value(f" {request.email} asked for it."), Value(""), output_field=TextField())
    Alert.objects.filter(key__in=[f"audit {pk}" for pk in audits]).update(body=asked)
    request.delete()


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
