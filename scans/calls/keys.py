"""The API keys and base URLs that the settings give each provider."""

from collections.abc import Iterable

from django.conf import settings

from index.errors import UserError
from scans.assistants import ALL_PROVIDERS, Credentials


def credentials(provider: str) -> Credentials:
    if provider not in ALL_PROVIDERS:
        return Credentials("")
    known = ALL_PROVIDERS[provider]
    return Credentials(settings.VENDOR_KEYS[known.key_setting], settings.VENDOR_URLS[known.url_setting])


def missing_setting(provider: str) -> str:
    """The name of the setting without which this provider cannot be asked, or ""."""
    known, given = ALL_PROVIDERS[provider], credentials(provider)
    if known.needs_key:
        return "" if given.key else known.key_setting
    return "" if given.base_url else known.url_setting


def require_keys(providers: Iterable[str]) -> None:
    if missing := sorted({missing_setting(provider) for provider in providers} - {""}):
        raise UserError(f"Set {' and '.join(missing)}, in the environment or in .env.")
