"""Reads the searches from a raw reply that was stored earlier."""

from inspect import getmodule
from typing import Any

from .base import AskError
from .providers import PROVIDERS


def queries_in(provider: str, raw: Any) -> list[str]:
    """Return the searches that the reply reports, or none if it cannot be read."""
    if provider not in PROVIDERS or not isinstance(raw, dict):
        return []
    adapter: Any = getmodule(PROVIDERS[provider].import_adapter())
    try:
        return list(adapter.parse(raw.get("rounds", [raw]) if provider == "anthropic" else raw).queries)
    except AskError:
        return []
