"""Refuses a scan, before anything is spent, that could not end in a ranking worth publishing."""

from collections import Counter
from collections.abc import Iterable

from django.conf import settings
from django.db.models import Min
from django.utils import timezone

from index.errors import UserError
from index.models import Assistant, Brand, Industry, Verdict
from index.text.phrases import count_of
from verification import stores

DEFINITE = (Verdict.SHOPIFY, Verdict.NOT_SHOPIFY)


def require_unpaused(panel: Iterable[Assistant]) -> None:
    """A window with a paused assistant would pay the others and then be held."""
    paused = Assistant.objects.filter(pk__in=[assistant.pk for assistant in panel]).exclude(paused="").first()
    if paused:
        remedy = "take it off the industry’s panel" if paused.industries.exists() else "disable it"
        raise UserError(
            f"{paused.name} is paused. {paused.paused} To scan without it, {remedy} in the admin."
        )


def require_verdicts(industry: Industry) -> None:
    """Most of the industry's stores must have a standing verdict, or its ranking would be mostly empty."""
    if industry.open:
        return
    verdicts = stores.verdicts_for(industry)
    known, unknown = 0, []
    for domain, override in Brand.objects.listed_in(industry).values_list("domain", "verdict_override"):
        if (override or verdicts.get(domain)) in DEFINITE:
            known += 1
        elif domain:
            unknown.append(domain)
    total = known + len(unknown)
    if known and 100 * len(unknown) <= settings.UNVERIFIED_LIMIT * total:
        return

    if known:
        problem = f"{len(unknown)} of the {count_of(total, 'store')} of {industry.slug} could not be checked"
    else:
        problem = f"No store of {industry.slug} could be checked"
    recheck = stores.stores_of(unknown).aggregate(at=Min("due_at"))["at"]
    findings = Counter(" ".join(check.evidence) for check in stores.standing_checks(unknown).values())
    cause = f" The most common cause: {findings.most_common(1)[0][0]}" if any(findings) else ""
    when = (
        f" The next check is at {recheck:%Y-%m-%d %H:%M} UTC." if recheck and recheck > timezone.now() else ""
    )
    raise UserError(
        f"{problem}, so nothing was asked.{cause}{when} If the domains or the network connection are at fault,"
        " fix them and run `shortlist stores --all`. To rank brands without a store check, load the industry with"
        " --open."
    )
