"""Requests for an audit from the public. Nothing is fetched or spent until one is approved."""

import logging
from datetime import timedelta

from django.db import IntegrityError, transaction
from django.db.models import QuerySet
from django.utils import timezone

from audits import leads, lifecycle
from audits.models import Audit, AuditRequest, Competitor, DailyAllowance, Product, new_token
from index.catalog.name_forms import everyday_names
from index.errors import UserError
from index.text.slugs import slug_of

log = logging.getLogger(__name__)
# A second request for the same domain within this period always waits for staff.
REPEAT_AFTER = timedelta(days=30)
# Within this period, the same form from the same sender is the same request.
DUPLICATE_WITHIN = timedelta(days=1)


def waiting() -> QuerySet[AuditRequest]:
    return AuditRequest.objects.filter(status=AuditRequest.Status.WAITING)


def already_sent(fingerprint: str) -> AuditRequest | None:
    recent = AuditRequest.objects.filter(created_at__gt=timezone.now() - DUPLICATE_WITHIN)
    return recent.filter(fingerprint=fingerprint).first()


@transaction.atomic
def receive(*, request: AuditRequest) -> AuditRequest:
    """Store the request, and start its audit if today's allowance has room. A duplicate returns the first."""
    expired = AuditRequest.objects.filter(created_at__lte=timezone.now() - DUPLICATE_WITHIN)
    expired.exclude(fingerprint=None).update(fingerprint=None)
    try:
        with transaction.atomic():
            request.save()
    except IntegrityError:
        return AuditRequest.objects.get(fingerprint=request.fingerprint)
    started = False
    if _within_allowance(request):
        try:
            approve(request=request, by="")
            started = True
        except UserError as error:
            log.warning("audit request=%s left for staff: %s", request.pk, error)
    leads.announce(request, started=started)
    return request


def _within_allowance(request: AuditRequest) -> bool:
    allowance = DailyAllowance.objects.select_for_update().first()  # the lock serializes senders
    now, approved = timezone.now(), AuditRequest.objects.filter(status=AuditRequest.Status.APPROVED)
    if not allowance or approved.filter(domain=request.domain, decided_at__gt=now - REPEAT_AFTER).exists():
        return False
    return approved.filter(decided_by="", decided_at__date=now.date()).count() < allowance.per_day


@transaction.atomic
def plan_for(request: AuditRequest) -> lifecycle.Plan:
    """Return the audit's plan and estimate without saving anything."""
    planned = lifecycle.plan(_create_product(request))
    transaction.set_rollback(True)
    return planned


@transaction.atomic
def approve(*, request: AuditRequest, by: str) -> Audit:
    _decide(request, AuditRequest.Status.APPROVED, by)
    audit = lifecycle.start_audit(product=_create_product(request), unattended=True)
    AuditRequest.objects.filter(pk=request.pk).update(
        audit=audit, audit_token=audit.token, brand=audit.product.brand, brand_settled=True
    )
    return audit


def decline(*, request: AuditRequest, by: str) -> None:
    _decide(request, AuditRequest.Status.DECLINED, by)


def require_waiting(request: AuditRequest) -> None:
    if request.status != AuditRequest.Status.WAITING:
        raise UserError(f"The request for {request} has already been decided.")


def _decide(request: AuditRequest, status: AuditRequest.Status, by: str) -> None:
    if not waiting().filter(pk=request.pk).update(status=status, decided_by=by, decided_at=timezone.now()):
        raise UserError(f"The request for {request} has already been decided.")


def _create_product(request: AuditRequest) -> Product:
    """Create a new product for the request.

    Reusing an existing one would let a stranger edit it or see the results of its earlier audits.
    """
    product = Product.objects.create(
        slug=f"{slug_of(request.name)[:90]}-{slug_of(new_token())[:6]}",
        name=request.name,
        domain=request.domain,
        kind=request.kind,
        category=request.category,
        aliases=everyday_names(request.name),
        brand=request.matched_brand(),
    )
    Competitor.objects.bulk_create(
        Competitor(product=product, aliases=everyday_names(competitor["name"]), **competitor)
        for competitor in request.competitors
    )
    return product
