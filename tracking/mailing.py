"""Decides who is owed a client's monthly report, and stores each message once. scans.alerts mails it."""

import datetime
from collections.abc import Collection
from typing import Any, NamedTuple

from django.conf import settings
from django.db import transaction
from django.db.models import Exists, Max, OuterRef, QuerySet
from django.db.models.signals import post_delete
from django.dispatch import receiver
from django.urls import reverse
from django.utils import timezone

from index.locks import lock_rows
from index.models import Industry, Window
from scans.alerts import write_to_subscriber
from scans.models import Alert
from tracking.models import Recipient, Unsubscription, this_month
from tracking.months import last_day, month_before

KEY = "monthly report"  # a message's key goes on with its recipient's token and its month


class Letter(NamedTuple):
    subject: str
    body: str


def last_month() -> datetime.date:
    """The only month that is ever mailed, so that no backlog can build up."""
    return month_before(this_month())


def clients_due(month: datetime.date) -> list[Industry]:
    """The clients that have a ranking from the month, no scan of it left to finish, and someone yet to be told."""
    waiting = Recipient.objects.filter(next_month__lte=month).values("industry")
    windows = Window.objects.filter(industry=OuterRef("pk"), date__range=(month, last_day(month)))
    unfinished = windows.exclude(kind=Window.Kind.STUDY).unfinished()
    return list(Industry.objects.filter(Exists(windows.in_use()), ~Exists(unfinished), pk__in=waiting))


@transaction.atomic
def send(*, industry: Industry, month: datetime.date, letter: Letter | None) -> None:
    """Store the letter for each recipient that is still owed this month. With no letter, they skip the month."""
    for recipient in lock_rows(industry.recipients.filter(next_month__lte=month)):
        _mark_done(recipient.token, month)
        if letter and not unsubscription_of(recipient):
            url = f"{settings.SITE_URL}{reverse('unsubscribe', args=[recipient.token])}"
            write_to_subscriber(
                address=recipient.address,
                key=f"{KEY} {recipient.token} {month:%Y-%m}",
                subject=letter.subject,
                body=f"{letter.body}\n\nTo stop these emails:\n{url}",
                unsubscribe_url=url,
            )


def _mark_done(token: str, month: datetime.date) -> None:
    following = last_day(month) + datetime.timedelta(days=1)
    Recipient.objects.filter(token=token, next_month__lte=month).update(next_month=following)


def unsubscription_of(recipient: Recipient) -> Unsubscription | None:
    return Unsubscription.objects.filter(industry=recipient.industry_id, digest=recipient.digest).first()


def messages_to(recipient: Recipient) -> QuerySet[Alert]:
    return Alert.objects.filter(key__startswith=f"{KEY} {recipient.token} ")


@transaction.atomic
def unsubscribe(*, token: str) -> None:
    for recipient in lock_rows(Recipient.objects.filter(token=token)):
        Unsubscription.objects.get_or_create(
            industry_id=recipient.industry_id,
            digest=recipient.digest,
            defaults={"date": timezone.now().date()},
        )
        messages_to(recipient).filter(sent_at=None).delete()


@receiver(post_delete, sender=Recipient)
def _delete_messages(instance: Recipient, **kwargs: Any) -> None:
    """They hold the address. This also runs when a recipient is deleted with its client."""
    messages_to(instance).delete()


def progress() -> object:
    """A value that changes when a message leaves or an address unsubscribes."""
    return Alert.objects.aggregate(Max("sent_at")), Unsubscription.objects.aggregate(Max("id"))


def mailed_tokens(month: datetime.date) -> set[str]:
    """The recipients whose message for the month has left."""
    sent = Alert.objects.filter(sent_at__gte=datetime.datetime.combine(month, datetime.time(), datetime.UTC))
    keys = sent.filter(key__startswith=f"{KEY} ", key__endswith=f" {month:%Y-%m}").values_list(
        "key", flat=True
    )
    return {key.split()[-2] for key in keys}


@transaction.atomic
def resume_after_restore(*, mailed: Collection[str] | None) -> None:
    """Keep a restored database from mailing again. `mailed` is the old site's `mailed_tokens` of last month.

    If that is not known, last month's report goes to nobody.
    """
    month = last_month()
    unsent = Alert.objects.filter(sent_at=None, key__startswith=f"{KEY} ")
    unsent.exclude(key__endswith=f" {month:%Y-%m}").delete()
    for recipient in Recipient.objects.all():
        if mailed is None or recipient.token in mailed:
            _mark_done(recipient.token, month)
        elif not unsubscription_of(recipient):
            continue
        messages_to(recipient).filter(sent_at=None).delete()
