"""/healthz. It is public, so it says what is down and leaves the cause to the log."""

import logging

from django.conf import settings
from django.db import Error, connection
from django.http import HttpRequest, JsonResponse
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_safe

from scans import heartbeats
from scans.models import Heartbeat
from shortlist import disk

log = logging.getLogger(__name__)
TIMEOUT = 2  # seconds


@never_cache
@require_safe
def healthz(request: HttpRequest) -> JsonResponse:
    parts = {"database": _database(), "broker": broker()}
    down = "down" in parts.values()
    if folder := disk.full_folder():
        log.error("the disk that holds %s is full", folder)
        parts["disk"], down = "full", True
    # These never change the status: a load balancer would take a working site offline over them.
    parts["schedule"] = _process(Heartbeat.Role.SCHEDULE) if parts["database"] == "ok" else "unknown"
    if not settings.REDIS_URL:
        parts["worker"] = "unused"
    else:
        parts["worker"] = _process(Heartbeat.Role.WORKER) if parts["database"] == "ok" else "unknown"
    return JsonResponse({"status": "down" if down else "ok", **parts}, status=503 if down else 200)


def _process(role: Heartbeat.Role) -> str:
    try:
        return "ok" if heartbeats.alive(role).exists() else "stopped"
    except Error as error:
        log.error("the heartbeats cannot be read: %s", error)
        return "unknown"


def _database() -> str:
    try:
        with connection.cursor() as cursor:
            cursor.execute("SELECT 1 FROM django_migrations LIMIT 1")
    except Error as error:
        log.error("the database is down: %s", error)
        return "down"
    return "ok"


def broker() -> str:
    if not settings.REDIS_URL:
        return "unused"
    import redis  # slow to import

    try:
        with redis.Redis.from_url(
            settings.REDIS_URL, socket_connect_timeout=TIMEOUT, socket_timeout=TIMEOUT
        ) as client:
            client.ping()
    except (redis.RedisError, ValueError) as error:
        log.error("the broker is down: %s", error)
        return "down"
    return "ok"
