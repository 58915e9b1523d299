"""A report's life: received, then accepted or declined."""

from dataclasses import dataclass
from functools import partial

from django.conf import settings
from django.db import transaction
from django.db.models import Q
from django.urls import reverse
from django.utils import timezone

from corrections.log import change_brands
from corrections.models import Correction
from index.brands import editing
from index.brands.changelog import Edit
from index.brands.loading import load
from index.errors import UserError
from index.files.records import BrandRow, Catalog
from index.integrity import history
from index.method.names import fold
from index.models import Brand, Industry
from index.text.phrases import long_date
from scans.alerts import alert, write_to

Kind = Correction.Kind


@dataclass(frozen=True)
class Remedy:
    """What staff decided to do, in their own words. Each kind of report uses some of it."""

    reason: str = ""  # public
    brand: Brand | None = None
    industry: Industry | None = None
    text: str = ""
    domain: str = ""
    verdict: str = ""


@transaction.atomic
def receive(*, correction: Correction) -> None:
    """Sending the same report twice stores it once."""
    sent = ("kind", "brand_name", "industry", "text", "domain", "details", "email")
    if (
        Correction.objects.awaiting_review()
        .filter(**{name: getattr(correction, name) for name in sent})
        .exists()
    ):
        return
    correction.save()
    alert(
        key=f"corrections {timezone.now():%Y-%m-%d}",
        subject="A correction is waiting",
        body="Accept or decline it in the admin. You get at most one such message a day.",
    )


@transaction.atomic
def accept(*, correction: Correction, remedy: Remedy, reply: str = "") -> list[Edit]:
    correction = _decide(correction, Correction.Status.ACCEPTED, reply)
    if correction.email and correction.email.casefold() in f"{remedy.reason} {remedy.text}".casefold():
        raise UserError("The log is public, so it cannot include the sender’s email address.")
    if correction.kind == Kind.OTHER:
        _answer(correction, ["Thank you. We have looked into your report, and acted on it.", reply])
        return []
    edits = _apply(correction, remedy)
    if not edits:
        raise UserError("That would change nothing. Decline the report, and say that it is already so.")
    log_url = f"{settings.SITE_URL}{reverse('corrections')}#log"
    _answer(
        correction,
        [
            "Thank you. We have made this change:",
            "\n".join(f"{edit.after.name}: {line}" for edit in edits for line in edit.lines),
            f"Why: {remedy.reason}",
            reply,
            "It applies starting with the next ranking. Rankings that are already published stay as they are.",
            f"The log of changes, which says nothing about you: {log_url}",
        ],
    )
    return edits


@transaction.atomic
def decline(*, correction: Correction, reply: str) -> None:
    correction = _decide(correction, Correction.Status.DECLINED, reply)
    _answer(correction, ["Thank you. We have looked into your report, and are making no change.", reply])


def _decide(correction: Correction, status: Correction.Status, reply: str) -> Correction:
    correction = Correction.objects.select_for_update(no_key=True).get(pk=correction.pk)
    if correction.status != Correction.Status.OPEN:
        raise UserError(f"{correction} was already {correction.status}.")
    correction.status, correction.decided_at, correction.reply = status, timezone.now(), reply
    correction.save()
    history.note(correction, f"Status: “open” → “{status}”.")
    return correction


def _apply(correction: Correction, remedy: Remedy) -> list[Edit]:
    logged = partial(change_brands, reason=remedy.reason, correction=correction)
    if correction.kind == Kind.BRAND:
        assert remedy.industry
        # As a catalog file would, so that a brand known in another industry is not made twice.
        row = BrandRow(remedy.industry.slug, remedy.text, remedy.domain, (), (), "Not added")
        name = fold(remedy.text)
        known = Q(folded_name=name) | Q(absorbed__folded_name=name) | Q(aliases__text=remedy.text)
        return logged(
            brands=Brand.objects.filter(known).distinct(),
            edit=partial(load, catalog=Catalog(brands=[row])),
        )
    brand = remedy.brand
    assert brand
    edit = {
        Kind.ALIAS: partial(editing.add_alias, brand=brand, text=remedy.text),
        Kind.NAME: partial(editing.rename, brand=brand, name=remedy.text),
        Kind.EXCEPTION: partial(editing.add_exception, brand=brand, text=remedy.text),
        Kind.DOMAIN: partial(editing.set_domain, brand=brand, domain=remedy.domain),
        Kind.VERDICT: partial(
            editing.override_verdict, brand=brand, verdict=remedy.verdict, reason=remedy.reason
        ),
    }[Kind(correction.kind)]
    return logged(brands=Brand.objects.filter(pk=brand.pk), edit=edit)


def _answer(correction: Correction, paragraphs: list[str]) -> None:
    """It quotes nothing that was sent: anyone can type another person's address into the form."""
    if correction.email:
        opening = (
            f"On {long_date(correction.created_at)}, you told {settings.SITE_NAME}:"
            f" “{correction.get_kind_display()}”."
        )
        write_to(
            address=correction.email,
            key=f"correction {correction.pk}",
            subject=f"Your correction was {correction.status}",
            body="\n\n".join(filter(None, [opening, *paragraphs])),
        )
