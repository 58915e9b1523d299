"""Receives, accepts and declines corrections from the public."""

from dataclasses import dataclass
from typing import Any

from django.conf import settings
from django.db import transaction
from django.urls import reverse
from django.utils import timezone

from index import hooks
from index.catalog import edits
from index.catalog.changes import Edit, Outcome, change_catalog, lock_catalog
from index.catalog.corrections.models import Correction
from index.catalog.loading import Load
from index.errors import UserError
from index.files.records import BrandRow, Catalog
from index.integrity import history
from index.method.matching import Alias, BrandRules, Matcher
from index.method.names import fold
from index.models import Answer, Brand, Industry, Window
from index.text.phrases import long_date

Kind = Correction.Kind


@dataclass(frozen=True)
class Remedy:
    """The change that staff decided on. Each kind of report uses only some of these fields."""

    reason: str = ""  # public
    brand: Brand | None = None
    industry: Industry | None = None
    text: str = ""
    domain: str = ""
    verdict: str = ""
    keep_spelling: bool = False  # of a missing brand that is added under another name


@transaction.atomic
def receive(*, correction: Correction) -> None:
    """Store a report and alert staff. A duplicate of an open report is ignored."""
    sent = ("kind", "brand_name", "industry", "text", "domain", "details", "email")
    if (
        Correction.objects.awaiting_review()
        .filter(**{name: getattr(correction, name) for name in sent})
        .exists()
    ):
        return
    correction.save()
    hooks.alert_staff(
        key=f"corrections {timezone.now():%Y-%m-%d}",
        subject="A correction is waiting",
        body="Accept or decline it in the admin. You get at most one of these emails a day.",
    )


@transaction.atomic
def accept(*, correction: Correction, remedy: Remedy, reply: str = "", **options: Any) -> Outcome:
    """Apply the remedy, log it publicly and email the sender. The options are those of `change_catalog`."""
    lock_catalog()
    require_open(Correction.objects.get(pk=correction.pk))
    if correction.email and correction.email.casefold() in f"{remedy.reason} {remedy.text}".casefold():
        raise UserError("The log is public, so it cannot include the sender’s email address.")
    if correction.kind == Kind.OTHER:
        correction = _decide(correction, Correction.Status.ACCEPTED, reply)
        _email_sender(correction, ["Thank you. We looked into your report and acted on it.", reply])
        return Outcome("", saved=True)
    outcome = change_catalog(
        _edit(correction, remedy), reason=remedy.reason, correction=correction, **options
    )
    if not outcome.changes:
        raise UserError(
            "That would change nothing. Decline the report, and explain that it is already correct."
        )
    if outcome.saved:
        log_url = f"{settings.SITE_URL}{reverse('corrections')}#log"
        paragraphs = [
            "Thank you. We have made this change:",
            "\n".join(outcome.lines),
            f"Why: {remedy.reason}",
            reply,
            "It applies starting with the next ranking. Rankings that are already published stay as they are.",
        ]
        if outcome.logged:
            paragraphs.append(f"The change appears in our public log, which does not identify you: {log_url}")
        _email_sender(_decide(correction, Correction.Status.ACCEPTED, reply), paragraphs)
    return outcome


@transaction.atomic
def decline(*, correction: Correction, reply: str) -> None:
    correction = _decide(correction, Correction.Status.DECLINED, reply)
    _email_sender(
        correction, ["Thank you. We looked into your report and decided not to make a change.", reply]
    )


def require_open(correction: Correction) -> None:
    if correction.status != Correction.Status.OPEN:
        raise UserError(f"{correction} was already {correction.status}.")


def _decide(correction: Correction, status: Correction.Status, reply: str) -> Correction:
    correction = Correction.objects.select_for_update(no_key=True).get(pk=correction.pk)
    require_open(correction)
    correction.status, correction.decided_at, correction.reply = status, timezone.now(), reply
    correction.save()
    history.note(correction, f"Status: “open” → “{status}”.")
    return correction


def _edit(correction: Correction, remedy: Remedy) -> Edit:
    if correction.kind == Kind.BRAND:
        assert remedy.industry
        # Load it like a catalog file, so that a brand from another industry is reused, not duplicated.
        sent = correction.brand_name
        aliases = (sent,) if remedy.keep_spelling and _would_be_missed(sent, remedy) else ()
        row = BrandRow(remedy.industry.slug, remedy.text, remedy.domain, aliases, (), "Not added")
        return Load(Catalog(brands=[row]))
    assert remedy.brand
    by_kind: dict[str, Edit] = {
        Kind.ALIAS: edits.AddAlias(remedy.brand, remedy.text),
        Kind.NAME: edits.Rename(remedy.brand, remedy.text),
        Kind.EXCEPTION: edits.AddException(remedy.brand, remedy.text),
        Kind.DOMAIN: edits.SetDomain(remedy.brand, remedy.domain),
        Kind.VERDICT: edits.OverrideVerdict(remedy.brand, remedy.verdict),
    }
    return by_kind[correction.kind]


def _would_be_missed(spelling: str, remedy: Remedy) -> bool:
    """Whether the industry's latest answers use the sender's spelling, and the new name does not cover it."""
    if not fold(spelling) or _matcher_for(remedy.text).mentions(spelling):
        return False
    answers = Answer.objects.filter(window__in=Window.objects.current().filter(industry=remedy.industry))
    return any(map(_matcher_for(spelling).mentions, answers.values_list("text", flat=True)))


def _matcher_for(name: str) -> Matcher:
    return Matcher([BrandRules("brand", (Alias(name),))])


def _email_sender(correction: Correction, paragraphs: list[str]) -> None:
    """Email the decision, if the sender gave an email address.

    The email quotes nothing from the form, because anyone can enter another person's email address.
    """
    if correction.email:
        opening = (
            f"On {long_date(correction.created_at)}, you told {settings.SITE_NAME}:"
            f" “{correction.get_kind_display()}”."
        )
        hooks.write_to(
            address=correction.email,
            key=f"correction {correction.pk}",
            subject=f"Your correction was {correction.status}",
            body="\n\n".join(filter(None, [opening, *paragraphs])),
        )
