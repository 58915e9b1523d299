"""Finds and removes a sender's email address, wherever it is stored."""

import re
from dataclasses import dataclass
from typing import TypeVar

from django.db import transaction
from django.db.models import Model, Q

from audits.models import AuditRequest
from index.catalog.corrections.models import Correction
from scans.models import Alert
from shortlist.backups.automatic import note_erasure

M = TypeVar("M", bound=Model)
REMOVED = "[email address removed]"
FIELDS: dict[type[Model], tuple[str, ...]] = {
    Alert: ("to", "subject", "body", "refusal"),
    Correction: ("email", "details", "reply"),
    AuditRequest: ("email",),
}


@dataclass(frozen=True)
class Traces:
    """The rows that hold an email address."""

    messages_to: list[Alert]
    messages_about: list[Alert]
    corrections: list[Correction]
    audit_requests: list[AuditRequest]

    def __bool__(self) -> bool:
        return any([self.messages_to, self.messages_about, self.corrections, self.audit_requests])


def find(address: str) -> Traces:
    messages = _holding(Alert, address)
    return Traces(
        messages_to=[message for message in messages if message.to.lower() == address.lower()],
        messages_about=[message for message in messages if message.to.lower() != address.lower()],
        corrections=_holding(Correction, address),
        audit_requests=_holding(AuditRequest, address),
    )


@transaction.atomic
def forget(*, address: str) -> Traces:
    """Delete the messages to the address, sent or not, and take it out of every other row. Returns the rows."""
    found, pattern = find(address), _pattern(address)
    Alert.objects.filter(pk__in=[message.pk for message in found.messages_to]).delete()
    for row in (*found.messages_about, *found.corrections, *found.audit_requests):
        model = type(row)
        cleaned = {
            field: pattern.sub("" if field == "email" else REMOVED, getattr(row, field))
            for field in FIELDS[model]
        }
        model._base_manager.filter(pk=row.pk).update(**cleaned)
    # A fingerprint is a hash of the address and the request.
    AuditRequest.objects.filter(pk__in=[request.pk for request in found.audit_requests]).update(
        fingerprint=None
    )
    if found:
        note_erasure()
    return found


def _pattern(address: str) -> re.Pattern[str]:
    """Matches the whole address only, so that ann@shop.example spares joann@shop.example and ann@shop.example.org."""
    return re.compile(rf"(?<![\w.+%-])(?<!\w'){re.escape(address)}(?![\w-]|\.\w)", re.IGNORECASE)


def _holding(model: type[M], address: str) -> list[M]:
    fields, pattern = FIELDS[model], _pattern(address)
    anywhere = Q.create([(f"{field}__icontains", address) for field in fields], connector=Q.OR)
    rows = model._base_manager.filter(anywhere)
    return [row for row in rows if any(pattern.search(getattr(row, field)) for field in fields)]
