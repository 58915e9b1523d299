"""Deletes a private industry with all that was stored for it. What it cost stays in the month's spending."""

import hashlib
from dataclasses import dataclass

from django.contrib.admin.models import DELETION

from index.catalog.changes import Outcome, change_catalog
from index.errors import UserError
from index.integrity import history
from index.locks import lock_assistants, lock_rows
from index.models import Answer, Industry, Withdrawal, audience
from index.text.phrases import count_of
from scans.calls import money
from scans.models import Attempt, Batch, Call
from shortlist.models import Erasure


def mark_of(industry: Industry) -> str:
    """Tells a client from others in an older backup, without naming it."""
    return hashlib.sha256(f"{industry.pk} {industry.slug}".encode()).hexdigest()


def consequences(industry: Industry) -> list[str]:
    counts = {
        "window": industry.windows.count(),
        "answer": Answer.objects.filter(window__industry=industry).count(),
        "brand": industry.own_brands.count(),
    }
    held = ", ".join(count_of(count, noun) for noun, count in counts.items())
    lines = [
        f"This deletes {industry.slug} with its {held}, questions, actions, recipients, messages and"
        " history. Its link stops working. It cannot be undone, so export it first if the client wants its data.",
        "One new backup then replaces all the automatic ones. Backups that you made yourself, exports, server logs"
        " and messages that were already delivered still hold it. Audits of the brand are kept.",
    ]
    if Call.objects.filter(batch__owner=industry).unended().exists():
        lines.append("Its work under way is stopped. Calls that were already sent count at their estimates.")
    return lines


def delete(industry: Industry) -> None:
    with audience.of(industry):
        change_catalog(_DeleteClient(industry.pk))


@dataclass(frozen=True)
class _DeleteClient:
    pk: int

    def apply(self, outcome: Outcome) -> None:
        row = Industry.objects.filter(pk=self.pk, private=True)
        if not (industry := row.first()):
            raise UserError("Only a private industry can be deleted with its data, and only once.")
        batches = Batch.objects.filter(owner=industry)
        # A worker whose call is in flight finds its attempt gone, and stores nothing.
        lock_assistants()
        lock_rows(Attempt.objects.filter(call__in=Call.objects.filter(batch__in=batches), ended_at=None))
        lock_rows(Call.objects.filter(batch__in=batches).unended().only("batch"))
        lock_rows(batches)
        lock_rows(industry.windows.only("industry"))
        money.keep_spending_of(industry)
        with history.blanking_deleted():
            batches.delete()
            row.update(client=None)  # only this lets the database delete its published windows
            Withdrawal.objects.filter(window__industry=industry).delete()
            while last := industry.windows.filter(next=None).first():
                last.delete()
            industry.own_brands.update(merged_into=None)
            row.delete()
        history.note(Industry(pk=self.pk, name=history.BLANKED), "Deleted, with all its data.", DELETION)
        Erasure.objects.create(client=mark_of(industry))
