from datetime import UTC, datetime
from decimal import Decimal

import pytest

from scans.assistants import Usage
from scans.assistants.prices import TYPICAL_WITH_SEARCH, cost, estimate

DAY = datetime(2026, 12, 25, tzinfo=UTC)
USAGE = Usage(input_tokens=10_000, output_tokens=1000, searches=2)
DEFAULTS = {
    "openai": "gpt-6.2-sol",
    "perplexity": "perplexity/sonar",
    "gemini": "gemini-3.8-flash",
    "anthropic": "claude-sonnet-5-5",
}


@pytest.mark.parametrize(
    ("provider", "model", "dollars"),
    [
        ("openai", "gpt-6.2-sol", "0.05"),  # 0.02 in, 0.01 out, 0.02 for searches
        ("openai", "gpt-6.2-sol-2026-11-30", "0.05"),
        ("perplexity", "perplexity/sonar", "0.01"),
        ("perplexity", "sonar", "0.01"),
        ("gemini", "gemini-3.8-flash", "0.03925"),
        ("gemini", "models/gemini-3.8-flash-001", "0.03925"),
        ("gemini", "gemini-2.5-flash", "0.0405"),  # one charge of 0.035, however many queries
        ("anthropic", "claude-sonnet-5-5", "0.05"),
        ("anthropic", "claude-sonnet-4-20250514", "0.065"),
    ],
)
def test_tokens_and_searches_are_priced(provider, model, dollars):
    assert cost(provider, model, USAGE, DAY) == Decimal(dollars)


def test_the_price_is_that_of_the_day():
    assert cost("gemini", "gemini-3.8-flash", USAGE, datetime(2027, 1, 2, tzinfo=UTC)) == Decimal("0.0505")


def test_cached_tokens_have_their_own_prices():
    usage = Usage(input_tokens=3000, cached_tokens=1000, cache_write_tokens=1000)
    assert cost("openai", "gpt-6.2-sol", usage, DAY) == Decimal("0.002") + Decimal("0.0001") + Decimal(
        "0.0025"
    )


@pytest.mark.parametrize("reported", ["0.00119", "0"])
def test_the_vendors_own_figure_comes_first(reported):
    assert cost("perplexity", "perplexity/sonar", Usage(9, cost=Decimal(reported)), DAY) == Decimal(reported)


@pytest.mark.parametrize(
    ("provider", "model", "usage"),
    [
        ("openai", "gpt-6.2-sol", None),
        ("openai", "gpt-6.2-sol", Usage()),
        ("openai", "", USAGE),
        ("openai", "gpt-6.2-sol-max", USAGE),
        ("openai", "gpt-3.5-turbo", USAGE),  # no price for searches
        ("gemini", "gemini-3.8-flash-ultra", USAGE),
        ("anthropic", "claude-sonnet-4-55", USAGE),
        ("openai_compatible", "gpt-6.2-sol", USAGE),
        ("dataforseo_chatgpt", "gpt-6.2-sol", USAGE),
    ],
)
def test_an_unknown_price_is_none(provider, model, usage):
    assert cost(provider, model, usage, DAY) is None


@pytest.mark.parametrize(("provider", "model"), DEFAULTS.items())
def test_an_estimate_prices_the_stated_usage(provider, model):
    searching = estimate(provider, model, search=True)
    assert searching == cost(provider, model, TYPICAL_WITH_SEARCH[provider], datetime.now(UTC))
    assert 0 < estimate(provider, model, search=False) < searching


def test_estimates_without_token_prices():
    assert estimate("dataforseo_gemini", "", search=True) == Decimal("0.004")
    assert estimate("openai_compatible", "gpt-6.2-sol", search=False) is None
    assert estimate("openai", "unheard-of", search=True) is None
