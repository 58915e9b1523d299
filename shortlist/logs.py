import logging
from urllib.parse import unquote, urlsplit

from django.conf import settings

SHORTEST_SECRET = 8  # a shorter value would blank out ordinary words


class SecretHidingFormatter(logging.Formatter):
    """Keeps keys and passwords out of the log, even inside a library's traceback."""

    def __init__(self) -> None:
        super().__init__("%(asctime)s %(levelname)s %(name)s %(message)s")

    def format(self, record: logging.LogRecord) -> str:
        line = super().format(record)
        urls = (settings.DATABASE_URL, settings.REDIS_URL, settings.SMTP_URL, *settings.SERVICE_URLS.values())
        passwords = [urlsplit(url).password or "" for url in urls]
        keys = (*settings.VENDOR_KEYS.values(), settings.CONTEXT7_API_KEY)
        for secret in (*keys, *passwords, *map(unquote, passwords)):
            if len(secret) >= SHORTEST_SECRET:
                line = line.replace(secret, "[hidden]")
        return line
