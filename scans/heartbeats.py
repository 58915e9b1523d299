"""Heartbeats of the schedule and the workers. They are rows, so they can be read while Redis is down."""

import os
import socket
from datetime import timedelta

from django.db.models import QuerySet
from django.utils import timezone

from scans.models import Pulse

SILENCE = timedelta(seconds=60)  # after which a process counts as gone


def beat(role: Pulse.Role) -> None:
    now = timezone.now()
    if not _own(role).update(at=now):
        Pulse.objects.filter(role=role, at__lt=now - SILENCE).delete()
        Pulse.objects.create(role=role, host=socket.gethostname(), pid=os.getpid(), at=now)


def leave(role: Pulse.Role) -> None:
    _own(role).delete()


def alive(role: Pulse.Role) -> QuerySet[Pulse]:
    return Pulse.objects.filter(role=role, at__gte=timezone.now() - SILENCE)


def _own(role: Pulse.Role) -> QuerySet[Pulse]:
    return Pulse.objects.filter(role=role, host=socket.gethostname(), pid=os.getpid())
