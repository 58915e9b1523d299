"""What a call cost or is likely to cost, in US dollars. None means unknown, which is never zero."""

import re
from dataclasses import replace
from datetime import UTC, datetime
from decimal import Decimal
from functools import lru_cache
from typing import TYPE_CHECKING

from .base import Usage
from .providers import APPS

if TYPE_CHECKING:
    from genai_prices.types import ModelInfo, Provider

# Assumptions for one shopper question, not measurements. Search results are billed as input.
TYPICAL_WITHOUT_SEARCH = Usage(input_tokens=30, output_tokens=1200)
TYPICAL_WITH_SEARCH = {
    "openai": Usage(input_tokens=15_000, output_tokens=1500, searches=2),
    "perplexity": Usage(input_tokens=4000, output_tokens=700, searches=1),
    "gemini": Usage(input_tokens=200, output_tokens=1500, searches=3),
    "anthropic": Usage(input_tokens=25_000, output_tokens=1200, searches=2),
}
APP_PRICE, QUEUED_APP_PRICE = Decimal("0.004"), Decimal("0.0012")
# The share of the tokens' price that a queued call pays. Searches are never discounted.
QUEUED_SHARE = {"openai": Decimal("0.6"), "gemini": Decimal("0.5"), "anthropic": Decimal("0.5")}

_VENDORS = {"openai": "openai", "perplexity": "perplexity", "gemini": "google", "anthropic": "anthropic"}
_SNAPSHOT = re.compile(r"-(\d{4}-\d\d-\d\d|\d{8}|\d\d-\d{4}|\d\d-\d\d|00\d|latest)$")


def cost(provider: str, model: str, usage: Usage | None, at: datetime) -> Decimal | None:
    """The vendor's own figure if it gave one, else the list price on that day of tokens and searches."""
    if usage is None:
        return None
    if usage.cost is not None:
        return usage.cost
    if usage.queued and provider in APPS:
        return QUEUED_APP_PRICE
    listing = _listing(provider, model)
    if listing is None or not (usage.input_tokens or usage.output_tokens):
        return None
    if listing[1].id.startswith(("gemini-1", "gemini-2")):
        usage = replace(usage, searches=min(usage.searches, 1))  # billed by the question, not by the query
    price = _list_price(*listing, usage, at)
    if price and usage.queued:
        tokens = _list_price(*listing, replace(usage, searches=0), at) or 0
        price -= tokens * (1 - QUEUED_SHARE.get(provider, Decimal(1)))
    return price


def estimate(provider: str, model: str, search: bool, *, queued: bool = False) -> Decimal | None:
    """Today's price of one typical shopper question."""
    if provider in APPS:
        return QUEUED_APP_PRICE if queued else APP_PRICE
    usage = TYPICAL_WITH_SEARCH.get(provider) if search else TYPICAL_WITHOUT_SEARCH
    return cost(provider, model, usage and replace(usage, queued=queued), datetime.now(UTC))


def _list_price(vendor: "Provider", model: "ModelInfo", usage: Usage, at: datetime) -> Decimal | None:
    import genai_prices

    # The library would count searches that it has no price for as free.
    if usage.searches and getattr(model.get_prices(at), "web_searches_kcount", None) is None:
        return None
    cached = min(usage.cached_tokens, usage.input_tokens)
    counts = genai_prices.Usage(
        input_tokens=usage.input_tokens,
        cache_read_tokens=cached,
        cache_write_tokens=min(usage.cache_write_tokens, usage.input_tokens - cached),
        output_tokens=usage.output_tokens,
        web_searches=usage.searches,
    )
    return model.calc_price(counts, vendor, genai_request_timestamp=at).total_price or None


@lru_cache(maxsize=256)
def _listing(provider: str, model: str) -> "tuple[Provider, ModelInfo] | None":
    if provider not in _VENDORS:
        return None
    from genai_prices.data_snapshot import get_snapshot  # slow to import; its bundled list needs no network

    name = model.strip().lower().removeprefix("models/")
    if provider == "perplexity" and "/" not in name:
        name = f"perplexity/{name}"  # the bare names are listed at the retired API's prices
    try:
        vendor, listed = get_snapshot().find_provider_model(name, None, _VENDORS[provider], None)
    except LookupError:
        return None
    # The library also matches by prefix, which would price gemini-3.8-flash-ultra as gemini-3.8-flash.
    exact = {listed.id, *_exact_names(listed.match)}
    return (vendor, listed) if name in exact or _SNAPSHOT.sub("", name) in exact else None


def _exact_names(rule: object) -> list[str]:
    from genai_prices.types import ClauseEquals, ClauseOr

    if isinstance(rule, ClauseOr):
        return [name for clause in rule.or_ for name in _exact_names(clause)]
    return [rule.equals] if isinstance(rule, ClauseEquals) else []
