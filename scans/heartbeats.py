"""Heartbeats of the schedule and the workers. They are rows, so they can be read while Redis is down."""

import os
import socket
from datetime import timedelta

from django.db.models import QuerySet
from django.utils import timezone

from scans.models import Heartbeat

SILENCE = timedelta(seconds=60)  # after which a process counts as gone


def beat(role: Heartbeat.Role) -> None:
    now = timezone.now()
    if not _own(role).update(at=now):
        Heartbeat.objects.filter(role=role, at__lt=now - SILENCE).delete()
        Heartbeat.objects.create(role=role, host=socket.gethostname(), pid=os.getpid(), at=now)


def leave(role: Heartbeat.Role) -> None:
    _own(role).delete()


def alive(role: Heartbeat.Role) -> QuerySet[Heartbeat]:
    return Heartbeat.objects.filter(role=role, at__gte=timezone.now() - SILENCE)


def _own(role: Heartbeat.Role) -> QuerySet[Heartbeat]:
    return Heartbeat.objects.filter(role=role, host=socket.gethostname(), pid=os.getpid())
