"""Tells outside services: alerts to a webhook, and a ping that shows that the schedule is running.

The operator sets both URLs, so they are trusted and may be private. They hold secrets, and are never logged.
"""

import html
import logging
from datetime import datetime, timedelta

from django.conf import settings
from django.urls import reverse
from django.utils import timezone

from index.models.audience import without_secret_links
from scans.models import Alert

log = logging.getLogger(__name__)
TIMEOUT = 5  # seconds
PAUSE = timedelta(minutes=1)  # between pings, and after a webhook fails
OLDEST = timedelta(days=7)  # so that a new webhook does not get every alert there ever was
LONGEST_TEXT = 1800  # characters; Discord takes 2,000
BAD_MESSAGE = (400, 413, 422)  # the next message may still be accepted

_resting_until: dict[str, datetime] = {}  # in this process


def post_alerts() -> None:
    """Post each of staff's alerts once. One that fails is kept for later."""
    if not settings.ALERT_WEBHOOK or _is_resting("webhook"):
        return
    waiting = Alert.objects.filter(to="", posted_at=None, created_at__gt=timezone.now() - OLDEST)
    for alert in waiting.order_by("id"):
        row = Alert.objects.filter(pk=alert.pk)
        if not row.filter(posted_at=None).update(posted_at=timezone.now()):
            continue
        if failure := _send(settings.ALERT_WEBHOOK, _message(alert)):
            row.update(posted_at=None)
            log.error("alert=%s not posted to the webhook, and kept for later: %s", alert.pk, failure)
            _rest("webhook")
            if failure not in (f"HTTP {status}" for status in BAD_MESSAGE):
                return


def ping() -> None:
    if settings.PING_URL and not _is_resting("ping"):
        _rest("ping")
        if failure := _send(settings.PING_URL):
            log.error("the ping to SHORTLIST_PING_URL failed: %s", failure)


def _message(alert: Alert) -> dict[str, str]:
    admin = f"{settings.SITE_URL}{reverse('admin:index')}"
    body = without_secret_links(alert.body)  # a channel may have readers who are not staff
    summary = f"[{settings.SITE_NAME}] {alert.subject}\n\n{body}"
    # Chat services show `text`. An alert may quote a vendor or a visitor, who must not be able to notify a channel.
    shown = html.escape(summary, quote=False).replace("@", "@\N{ZERO WIDTH SPACE}")[:LONGEST_TEXT]
    return {
        "text": f"{shown}\n\n{admin}",
        "subject": alert.subject,
        "body": body,
        "url": admin,
        "at": alert.created_at.isoformat(),
    }


def _send(url: str, message: dict[str, str] | None = None) -> str:
    """POST the message, or GET if there is none. Returns what went wrong, or ""."""
    import httpx  # slow to import

    try:
        # Streamed, so that the reply's body is never read.
        with httpx.stream("POST" if message else "GET", url, json=message, timeout=TIMEOUT) as response:
            return "" if response.is_success else f"HTTP {response.status_code}"
    except (httpx.HTTPError, httpx.InvalidURL, UnicodeError) as error:
        return type(error).__name__


def _is_resting(name: str) -> bool:
    return name in _resting_until and timezone.now() < _resting_until[name]


def _rest(name: str) -> None:
    _resting_until[name] = timezone.now() + PAUSE
