"""Email, to staff and to the public. A message is stored with its event, so a mail server that is down loses none."""

import logging
from smtplib import SMTPDataError, SMTPRecipientsRefused
from typing import Any

from django.conf import settings
from django.contrib.auth.models import User
from django.core.mail import EmailMessage
from django.db import transaction
from django.urls import reverse
from django.utils import timezone

from index.models import Industry, Window
from scans import webhooks
from scans.models import Alert, Batch

log = logging.getLogger(__name__)
LONGEST_LINE = 998  # characters that SMTP allows


def alert(*, key: str, subject: str, body: str, about: Industry | Window | Batch | None = None) -> None:
    """Tell staff. Give `about` if the text may name a client, so that deleting the client deletes it."""
    owner = _owner(about)
    subject = _one_line(
        f"{subject} (client {owner.slug})" if owner and owner.slug not in subject else subject
    )
    message = {"subject": subject, "body": body, "owner": owner}
    if Alert.objects.get_or_create(key=key, defaults=message)[1]:
        log.warning("%s", subject)


def _owner(about: Industry | Window | Batch | None) -> Industry | None:
    if isinstance(about, Batch):
        return about.owner
    industry = about.industry if isinstance(about, Window) else about
    return industry if industry and industry.private else None


def write_to(*, address: str, key: str, subject: str, body: str) -> None:
    """Write to one person: once this transaction commits, or else when the schedule next finds mail working."""
    Alert.objects.get_or_create(
        key=key, defaults={"to": address, "subject": _one_line(subject), "body": body}
    )
    transaction.on_commit(lambda: _mail(key), robust=True)


def write_to_subscriber(*, address: str, key: str, subject: str, body: str, unsubscribe_url: str) -> None:
    """Many of these come due together, so the schedule mails them: it stops at the first if the server is down."""
    message = {"to": address, "subject": _one_line(subject), "body": body, "unsubscribe_url": unsubscribe_url}
    Alert.objects.get_or_create(key=key, defaults=message)


def _one_line(subject: str) -> str:
    return " ".join(subject.split())[:300]


def recipients() -> list[str]:
    staff = User.objects.filter(is_staff=True, is_active=True).exclude(email="")
    return sorted({*settings.ALERT_EMAILS, *staff.values_list("email", flat=True)})


def send_alerts() -> None:
    webhooks.post_alerts()
    _mail()


def _mail(key: str = "") -> None:
    """Mail all that is unsent, or only the message with this key."""
    unsent = Alert.objects.filter(sent_at=None, **({"key": key} if key else {})).order_by("id")
    if not settings.SENDS_MAIL or not unsent:
        return
    staff = recipients()
    for message in unsent:
        row = Alert.objects.filter(pk=message.pk)
        if not (message.to or staff) or not row.filter(sent_at=None).update(sent_at=timezone.now()):
            continue
        try:
            _email(message, staff).send()
        except (OSError, ValueError) as error:
            if message.to and _is_final(error):
                row.update(refusal=str(error))
                continue
            row.update(sent_at=None)
            log.error("alert=%s not mailed, and kept for later: %s", message.pk, error)
            if not isinstance(error, ValueError | SMTPRecipientsRefused | SMTPDataError):
                return  # the server is at fault, so the rest would fail too


def _email(message: Alert, staff: list[str]) -> EmailMessage:
    subject = f"[{settings.SITE_NAME}] {message.subject}"
    if not message.to:
        return EmailMessage(
            subject, f"{message.body}\n\n{settings.SITE_URL}{reverse('admin:index')}\n", to=staff
        )
    reply_to = [settings.CORRECTIONS_EMAIL] if settings.CORRECTIONS_EMAIL else []
    email = _UnfoldedEmail(subject, f"{message.body}\n", to=[message.to], reply_to=reply_to)
    if message.unsubscribe_url:
        email.extra_headers["List-Unsubscribe"] = f"<{message.unsubscribe_url}>"
        email.extra_headers["List-Unsubscribe-Post"] = "List-Unsubscribe=One-Click"
    return email


class _UnfoldedEmail(EmailMessage):
    """Django 6 encodes a header that it cannot fold at 78 characters, and mail programs then miss its URL."""

    def message(self, **options: Any) -> Any:
        message = super().message(**options)
        message.policy = message.policy.clone(max_line_length=LONGEST_LINE)
        return message


def _is_final(error: Exception) -> bool:
    """Whether the address itself is at fault, so that trying again cannot help."""
    if isinstance(error, SMTPRecipientsRefused):
        return all(code >= 500 for code, _ in error.recipients.values())
    return isinstance(error, ValueError)
