"""Requests for an audit from the public. Nothing is fetched or spent until one is approved."""

import logging
from dataclasses import replace
from datetime import timedelta

from django.db import IntegrityError, transaction
from django.db.models import QuerySet
from django.utils import timezone

from audits import leads, lifecycle
from audits.models import Audit, AuditRequest, Competitor, DailyAllowance, Product, new_token
from audits.products import same_product
from index.errors import UserError
from index.method.names import fold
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
    if known_product(request):  # staff decide whether this sender may see its history
        return False
    return approved.filter(decided_by="", decided_at__date=now.date()).count() < allowance.per_day


@transaction.atomic
def plan_for(request: AuditRequest, *, separate: bool = False) -> lifecycle.Plan:
    """Return the audit's plan and estimate without saving anything."""
    planned = lifecycle.plan(_product_for(request, separate))
    transaction.set_rollback(True)
    return replace(planned, emails_owner=False)  # an earlier sender is not told of this one's audit


@transaction.atomic
def approve(*, request: AuditRequest, by: str, separate: bool = False) -> Audit:
    """Start the audit. It continues the history of the product, if that is known, unless it is `separate`."""
    _decide(request, AuditRequest.Status.APPROVED, by)
    audit = lifecycle.start_audit(product=_product_for(request, separate), unattended=True, request=request)
    AuditRequest.objects.filter(pk=request.pk).update(brand=audit.product.brand, brand_settled=True)
    return audit


def decline(*, request: AuditRequest, by: str) -> None:
    _decide(request, AuditRequest.Status.DECLINED, by)


def require_waiting(request: AuditRequest) -> None:
    if request.status != AuditRequest.Status.WAITING:
        raise UserError(f"The request for {request} has already been decided.")


def _decide(request: AuditRequest, status: AuditRequest.Status, by: str) -> None:
    if not waiting().filter(pk=request.pk).update(status=status, decided_by=by, decided_at=timezone.now()):
        raise UserError(f"The request for {request} has already been decided.")


def known_product(request: AuditRequest) -> Product | None:
    return same_product(_described(request))


def _described(request: AuditRequest) -> Product:
    return Product(
        slug=f"{slug_of(request.name)[:90]}-{slug_of(new_token())[:6]}",
        name=request.name,
        domain=request.domain,
        kind=request.kind,
        category=request.category,
        brand=request.matched_brand(),
    )


def _product_for(request: AuditRequest, separate: bool) -> Product:
    """Return the known product or a new one. A known one keeps its name and category, so that audits compare."""
    product = (None if separate else known_product(request)) or _described(request)
    product.aliases = list(dict.fromkeys([*product.aliases, *request.aliases]))
    product.packages = list(dict.fromkeys([*product.packages, *request.packages]))
    product.brand = product.brand or request.matched_brand()
    product.save()
    known = product.competitors.all()
    names, domains = {fold(rival.name) for rival in known}, {rival.domain for rival in known} - {""}
    Competitor.objects.bulk_create(
        Competitor(product=product, **competitor)
        for competitor in request.competitors
        if fold(competitor["name"]) not in names and competitor["domain"] not in domains
    )
    return product
