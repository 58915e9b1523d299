"""Tells staff by e-mail. A message is stored with its event, so a mail server that is down loses none."""

import logging

from django.conf import settings
from django.contrib.auth.models import User
from django.core.mail import EmailMessage
from django.utils import timezone

from scans.models import Alert

log = logging.getLogger(__name__)


def alert(*, key: str, subject: str, body: str) -> None:
    subject = " ".join(subject.split())[:300]
    if Alert.objects.get_or_create(key=key, defaults={"subject": subject, "body": body})[1]:
        log.warning("%s", subject)


def recipients() -> list[str]:
    staff = User.objects.filter(is_staff=True, is_active=True).exclude(email="")
    return sorted({*settings.ALERT_EMAILS, *staff.values_list("email", flat=True)})


def send_alerts() -> None:
    if not settings.SENDS_MAIL or not (unsent := list(Alert.objects.filter(sent_at=None))):
        return
    to = recipients()
    for message in unsent if to else ():
        row = Alert.objects.filter(pk=message.pk)
        if not row.filter(sent_at=None).update(sent_at=timezone.now()):
            continue
        body = f"{message.body}\n\n{settings.SITE_URL}/admin/\n"
        try:
            EmailMessage(f"[{settings.SITE_NAME}] {message.subject}", body, to=to).send()
        except (OSError, ValueError) as error:
            row.update(sent_at=None)
            log.error("alert=%s not mailed, and kept for later: %s", message.pk, error)
            return
