"""Finds and removes a sender's email address, wherever it is stored."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import TypeVar

from django.db import transaction
from django.db.models import Q

from audits import leads
from audits.models import AuditRequest
from index.catalog.corrections.models import Correction
from scans.models import Alert
from shortlist.models import Erasure
from tracking.models import Recipient

M = TypeVar("M", Alert, Correction, AuditRequest)
REMOVED = "[email address removed]"
Row = Alert | Correction | AuditRequest
# Where an address stood, without the address: the model, when its row was made, the field, and the start and end
# in it. A row that was deleted whole has no field, and a recipient has its token in place of the time.
Place = tuple[str, str, str, int, int]
FIELDS: dict[type[Row], tuple[str, ...]] = {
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
    recipients: list[Recipient]

    def __bool__(self) -> bool:
        return any(vars(self).values())


def find(address: str) -> Traces:
    messages = _holding(Alert, address)
    return Traces(
        messages_to=[message for message in messages if message.to.lower() == address.lower()],
        messages_about=[message for message in messages if message.to.lower() != address.lower()],
        corrections=_holding(Correction, address),
        audit_requests=_holding(AuditRequest, address),
        recipients=list(Recipient.objects.filter(address__iexact=address)),
    )


@transaction.atomic
def forget(*, address: str) -> Traces:
    """Delete the messages to the address, sent or not, and take it out of every other row. Returns the rows."""
    found, pattern = find(address), _pattern(address)
    kept: list[Row] = [*found.messages_about, *found.corrections, *found.audit_requests]
    Alert.objects.filter(pk__in=[message.pk for message in found.messages_to]).delete()
    for row in kept:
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
        places = _places([*found.messages_to, *kept], pattern)
        Erasure.objects.create(places=[*places, *_remove(found.recipients)])
    return found


@transaction.atomic
def delete_request(*, request: AuditRequest) -> None:
    leads.delete_request(request=request)
    Erasure.objects.create(places=[(request._meta.label, request.created_at.isoformat(), "", 0, 0)])


@transaction.atomic
def remove_recipients(*, recipients: Sequence[Recipient]) -> None:
    """Take addresses off their clients' lists, with the reports that were mailed to them."""
    Erasure.objects.create(places=_remove(recipients))


def _remove(recipients: Sequence[Recipient]) -> list[Place]:
    Recipient.objects.filter(pk__in=[recipient.pk for recipient in recipients]).delete()
    return [(Recipient._meta.label, recipient.token, "", 0, 0) for recipient in recipients]


def erase_again(places: Sequence[Place]) -> bool:
    """Repeat one erasure in a database from before it. Returns whether that held any of these places."""
    models = {model._meta.label: model for model in FIELDS}
    for label, made, field, start, end in (place for place in places if place[0] in models):
        for row in models[label]._base_manager.filter(created_at=datetime.fromisoformat(made)):
            if not field and isinstance(row, AuditRequest):
                delete_request(request=row)
                return True
            address = getattr(row, field)[start:end]
            if "@" in address and forget(address=address):
                return True
    tokens = [token for label, token, *_ in places if label == Recipient._meta.label]
    if recipients := list(Recipient.objects.filter(token__in=tokens)):
        remove_recipients(recipients=recipients)
    return bool(recipients)


def _places(rows: Sequence[Row], pattern: re.Pattern[str]) -> Iterator[Place]:
    for row in rows:
        for field in FIELDS[type(row)]:
            if match := pattern.search(getattr(row, field)):
                yield row._meta.label, row.created_at.isoformat(), field, *match.span()


def _pattern(address: str) -> re.Pattern[str]:
    """Matches the whole address only, so that ann@shop.example spares joann@shop.example and ann@shop.example.org."""
    return re.compile(rf"(?<![\w.+%-])(?<!\w'){re.escape(address)}(?![\w-]|\.\w)", re.IGNORECASE)


def _holding(model: type[M], address: str) -> list[M]:
    fields, pattern = FIELDS[model], _pattern(address)
    anywhere = Q.create([(f"{field}__icontains", address) for field in fields], connector=Q.OR)
    rows = model._base_manager.filter(anywhere)
    return [row for row in rows if any(pattern.search(getattr(row, field)) for field in fields)]
