import logging
from urllib.parse import unquote, urlsplit

from django.conf import settings

SHORTEST_SECRET = 8  # a shorter value would blank out ordinary words


class SecretHidingFormatter(logging.Formatter):
    """Keeps keys, passwords and clients' links out of the log, even inside a library's traceback."""

    def __init__(self) -> None:
        super().__init__("%(asctime)s %(levelname)s %(name)s %(message)s")

    def format(self, record: logging.LogRecord) -> str:
        from index.models.audience import without_secret_links  # logging is set up before the models are

        return without_secret_links(without_secrets(super().format(record)))


def without_secrets(text: str) -> str:
    urls = [settings.DATABASE_URL, settings.REDIS_URL, settings.SMTP_URL]
    urls += [*settings.SERVICE_URLS.values(), *settings.VENDOR_URLS.values()]
    passwords = [urlsplit(url).password or "" for url in urls]
    keys = (
        *settings.VENDOR_KEYS.values(),
        settings.CONTEXT7_API_KEY,
        settings.ALERT_WEBHOOK,
        settings.PING_URL,
    )
    for secret in (*keys, *passwords, *map(unquote, passwords)):
        if len(secret) >= SHORTEST_SECRET:
            text = text.replace(secret, "[hidden]")
    return text
