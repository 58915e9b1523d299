"""A limit on how often one visitor may send a public form. It is in the database, so every process shares it."""

import ipaddress
from datetime import timedelta

from django.conf import settings
from django.db import transaction
from django.db.models import F
from django.http import HttpRequest
from django.utils import timezone
from django.utils.crypto import salted_hmac

from index.models import Allowance


def allow(request: HttpRequest, *, form: str, limit: int, per: timedelta = timedelta(hours=1)) -> bool:
    """Counts one submission. Returns False if the visitor has already made `limit` in this period.

    Call it once the form is valid, so that a mistake costs nothing. On False, respond with status 429.
    """
    key = salted_hmac(f"ratelimit {form}", client_network(request), algorithm="sha256").hexdigest()
    now = timezone.now()
    Allowance.objects.filter(expires_at__lte=now).delete()
    with transaction.atomic():
        Allowance.objects.bulk_create([Allowance(key=key, expires_at=now + per)], ignore_conflicts=True)
        return bool(Allowance.objects.filter(key=key, used__lt=limit).update(used=F("used") + 1))


def client_address(request: HttpRequest) -> str | None:
    """Returns the visitor's IP address, trusting only the last TRUSTED_PROXIES entries of X-Forwarded-For."""
    direct = _address(request.META.get("REMOTE_ADDR", ""))
    forwarded = request.headers.get("X-Forwarded-For", "").split(",")
    if 0 < settings.TRUSTED_PROXIES <= len(forwarded):
        return _address(forwarded[-settings.TRUSTED_PROXIES]) or direct
    return direct


def _address(text: str) -> str | None:
    text = text.strip()
    # Some proxies add the port.
    if text.startswith("["):
        text = text[1:].partition("]")[0]
    elif text.count(":") == 1:
        text = text.partition(":")[0]
    try:
        address = ipaddress.ip_address(text.partition("%")[0])
    except ValueError:
        return None
    return str(getattr(address, "ipv4_mapped", None) or address)


def client_network(request: HttpRequest) -> str:
    """Returns the IPv4 address, or the /64 of an IPv6 address, since one subscriber controls all of it."""
    address = client_address(request)
    if address and ":" in address:
        return str(ipaddress.ip_network(f"{address}/64", strict=False))
    return address or ""
