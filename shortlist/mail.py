"""Turns SHORTLIST_SMTP_URL into Django's mail settings."""

from typing import Any
from urllib.parse import unquote, urlsplit

import django

BACKEND = "django.core.mail.backends.smtp.EmailBackend"
DEFAULT_PORTS = {"smtps": 465, "smtp+starttls": 587}
TIMEOUT = 15  # seconds


def mail_settings(url: str) -> dict[str, Any]:
    """Django 6.1 replaced the EMAIL_* settings with MAILERS, and refuses to have both."""
    parts = urlsplit(url)
    options = {
        "host": parts.hostname or "",
        "port": parts.port or DEFAULT_PORTS.get(parts.scheme, 25),
        "username": unquote(parts.username or ""),
        "password": unquote(parts.password or ""),
        "use_ssl": parts.scheme == "smtps",
        "use_tls": parts.scheme == "smtp+starttls",
        "timeout": TIMEOUT,
    }
    if django.VERSION >= (6, 1):
        return {"MAILERS": {"default": {"BACKEND": BACKEND, "OPTIONS": options}}}
    older_names = {"username": "host_user", "password": "host_password"}
    settings = {f"EMAIL_{older_names.get(name, name).upper()}": value for name, value in options.items()}
    return {"EMAIL_BACKEND": BACKEND, **settings}
