"""What the admin's first page shows."""

from dataclasses import dataclass
from datetime import timedelta
from pkgutil import resolve_name
from typing import Any

from django.conf import settings
from django.db.models import QuerySet
from django.http import HttpRequest
from django.utils import timezone

from scans import status
from scans.calls import money
from scans.models import ScanRequest


@dataclass(frozen=True)
class Queue:
    label: str
    count: int
    address: str


def queues(request: HttpRequest) -> list[Queue]:
    return [
        Queue(label, _count(resolve_name(rows)()), f"/admin/{address}")
        for label, rows, address, permission in settings.ADMIN_QUEUES
        if request.user.has_perm(permission)
    ]


def _count(rows: Any) -> int:
    return rows.count() if isinstance(rows, QuerySet) else len(rows)


def progress() -> dict[str, Any]:
    """The part of the page that renews itself."""
    now = status.gather()
    requests = ScanRequest.objects.select_related("industry")
    starting = list(requests.unended())
    lately = timezone.now() - timedelta(days=1)
    is_busy = starting or any(window.state == "running" for window in now.windows)
    return {
        "status": now,
        "starting": starting,
        "refused": requests.filter(state=ScanRequest.State.FAILED, requested_at__gte=lately),
        "overdue": [each for each in now.industries if each.overdue],
        "cap": money.in_dollars(now.cap),
        "left": money.in_dollars(now.left),
        "used": now.cap - now.left,
        "sends_mail": settings.SENDS_MAIL,
        "seconds": 2 if is_busy else 20,
    }
