"""Remembers what was taken back or mailed, outside the database, so that restoring an older backup cannot undo it."""

import datetime
from collections.abc import Iterator, Sequence
from pathlib import Path

from django.utils import timezone
from pydantic import BaseModel

from audits import purging as audit_purging
from audits.lifecycle import abandon_audit
from index.catalog.changes import change_catalog
from index.catalog.clients import ReplaceLink
from index.models import Assistant, Industry, Window, Withdrawal, audience
from index.windows.purging import purge
from index.windows.withdrawing import withdraw
from scans.settling import abandon
from shortlist import senders
from shortlist.backups import history
from shortlist.clients import deleting
from shortlist.models import Erasure
from tracking import mailing
from tracking.models import Unsubscription

NAME = "retractions"


class Retractions(BaseModel):
    purges: set[tuple[datetime.datetime, str, datetime.date | None]] = set()  # when, whose, before which day
    withdrawals: set[tuple[str, str, datetime.date, str]] = set()  # industry, window, date, reason
    addresses: set[tuple[datetime.datetime, tuple[senders.Place, ...]]] = set()  # when, and from where
    withheld: set[str] = set()  # the assistants that are not public now
    clients: set[tuple[datetime.datetime, str]] = set()  # when each was deleted, and its mark
    links: dict[str, tuple[datetime.datetime, str]] = {}  # by a client's mark: its secret, and since when
    unsubscriptions: set[tuple[str, str, datetime.date]] = set()  # industry, the address's hash, date
    mailed: set[tuple[str, datetime.date]] = set()  # who got last month's report, and that month


def _label(industry: Industry) -> str:
    """A client goes by its mark, which does not name it, and which no later client with its slug has."""
    return deleting.mark_of(industry) if industry.private else industry.slug


def record(folder: Path) -> None:
    """Erasures and withdrawals are only added, since a restored database may lack what they were about."""
    known = history.read_note(folder, NAME, Retractions)
    purges = Erasure.objects.exclude(assistant="").values_list("at", "assistant", "before")
    withdrawals = {
        (_label(row.window.industry), row.window.key, row.date, row.reason)
        for row in Withdrawal.objects.select_related("window__industry")
    }
    addresses = Erasure.objects.filter(assistant="").values_list("at", "places")
    unsubscriptions = {
        (_label(row.industry), row.digest, row.date)
        for row in Unsubscription.objects.select_related("industry")
    }
    month = mailing.last_month()
    clients = {
        *Erasure.objects.exclude(client="").values_list("at", "client"),
        *(known.clients if known else ()),
    }
    if known:
        deleted = {mark for _, mark in clients}
        withdrawals |= {entry for entry in known.withdrawals if entry[0] not in deleted}
        unsubscriptions |= {entry for entry in known.unsubscriptions if entry[0] not in deleted}
    links = dict(known.links if known else {})
    for client in Industry.objects.filter(private=True):
        if (mark := deleting.mark_of(client)) not in links or links[mark][1] != client.secret:
            links[mark] = timezone.now(), client.secret
    current = Retractions(
        clients=clients,
        links=links,
        addresses={
            *((at, tuple(map(tuple, places))) for at, places in addresses if places),
            *(known.addresses if known else ()),
        },
        purges={*purges, *(known.purges if known else ())},
        withdrawals=withdrawals,
        withheld=set(Assistant.objects.filter(public=False).values_list("slug", flat=True)),
        unsubscriptions=unsubscriptions,
        mailed={(token, month) for token in mailing.mailed_tokens(month) | _mailed([known] if known else [])},
    )
    if current != known:
        history.write_note(folder, NAME, current)


def _mailed(records: Sequence[Retractions]) -> set[str]:
    last_month = mailing.last_month()
    return {token for found in records for token, month in found.mailed if month == last_month}


def repeat(folders: Sequence[Path], *, since: datetime.datetime) -> list[str] | None:
    """Take back again what was taken back after `since`. Returns what was done, or None if no record was found."""
    records = [found for folder in folders if (found := history.read_note(folder, NAME, Retractions))]
    done = list(_repeat_for_clients(records, since))
    purges = {entry for found in records for entry in found.purges if entry[0] > since}
    for at, slug, before in sorted(purges, key=lambda entry: entry[0]):
        if assistant := Assistant.objects.filter(slug=slug).first():
            for spared in _abandon_unfinished(assistant, before):
                done.append(f"Abandoned {spared}, which was unfinished and holds text that was purged later.")
            purge(assistant=assistant, before=before)
            _backdate_erasure(at)
            done.append(f"Purged {assistant} again, as on {at:%Y-%m-%d}.")
    for at, places in sorted({entry for found in records for entry in found.addresses if entry[0] > since}):
        if senders.erase_again(places):
            _backdate_erasure(at)
            done.append(f"Removed a sender’s email address again, as on {at:%Y-%m-%d}.")
    industries = {_label(industry): industry for industry in Industry.objects.all()}
    for found in records:
        for label, key, date, reason in sorted(found.withdrawals):
            if label in industries and (window := industries[label].windows.in_use().filter(key=key).first()):
                withdraw(window=window, reason=reason, date=date)
                done.append(f"Withdrew {window} again, as on {date}.")
        for assistant in Assistant.objects.filter(slug__in=found.withheld, public=True):
            assistant.public = False
            assistant.save(update_fields=["public"])
            done.append(f"Turned off the “public” switch of {assistant} again.")
        for label, digest, date in sorted(found.unsubscriptions):
            if (client := industries.get(label)) and not client.unsubscriptions.filter(
                digest=digest
            ).exists():
                client.unsubscriptions.create(digest=digest, date=date)
                done.append(f"Unsubscribed an address from the report of {client} again, as on {date}.")
    mailing.resume_after_restore(mailed=_mailed(records) if records else None)
    return done if records else None


def _abandon_unfinished(assistant: Assistant, before: datetime.date | None) -> Iterator[object]:
    """A purge spares unfinished windows and audits, but the old site may have finished them first."""
    unfinished = Window.objects.unfinished().filter(answers__member__assistant=assistant).distinct()
    for window in unfinished.filter(date__lt=before) if before else unfinished:
        yield abandon(window=window)
    for audit in audit_purging.spared(assistant=assistant, before=before):
        abandon_audit(audit=audit)
        yield audit


def _repeat_for_clients(records: Sequence[Retractions], since: datetime.datetime) -> Iterator[str]:
    for client in Industry.objects.filter(private=True):
        mark = deleting.mark_of(client)
        deleted = [at for found in records for at, other in found.clients if other == mark and at > since]
        at, secret = max((found.links[mark] for found in records if mark in found.links), default=(since, ""))
        if deleted:
            deleting.delete(client)
            _backdate_erasure(min(deleted))
            yield f"Deleted a client again, as on {min(deleted):%Y-%m-%d}."
        elif at > since and secret != client.secret:
            with audience.of(client):
                change_catalog(ReplaceLink(client, secret))
            yield f"Replaced the link of {client.slug} again, as on {at:%Y-%m-%d}."


def _backdate_erasure(at: datetime.datetime) -> None:
    """With a later time, it would condemn the backups made since, which never held what it erased."""
    Erasure.objects.filter(pk=Erasure.objects.latest("id").pk).update(at=at)
