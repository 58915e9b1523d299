"""The table of providers. Each adapter is imported on first use, because an SDK takes seconds to import."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Protocol

from .base import Credentials, Reply, Request


class Adapter(Protocol):
    """One provider's client for one set of credentials, shared between threads."""

    def __init__(self, credentials: Credentials) -> None: ...

    def ask(self, request: Request) -> Reply: ...

    def check_model(self, model: str) -> str: ...


@dataclass(frozen=True)
class Provider:
    label: str
    key_setting: str
    url_setting: str
    import_adapter: Callable[[], type[Adapter]]
    needs_key: bool = True  # if not, it needs a base URL
    structured: bool = True  # accepts Request.schema
    calls_tools: bool = False  # accepts Request.tools
    search_note: str = ""  # what an operator must set up before search works


def _openai() -> type[Adapter]:
    from .openai import OpenAI

    return OpenAI


def _perplexity() -> type[Adapter]:
    from .perplexity import Perplexity

    return Perplexity


def _gemini() -> type[Adapter]:
    from .gemini import Gemini

    return Gemini


def _anthropic() -> type[Adapter]:
    from .anthropic import Anthropic

    return Anthropic


def _chatgpt_scraper() -> type[Adapter]:
    from .dataforseo import ChatGPTScraper

    return ChatGPTScraper


def _gemini_scraper() -> type[Adapter]:
    from .dataforseo import GeminiScraper

    return GeminiScraper


def _openai_compatible() -> type[Adapter]:
    from .openai_compatible import OpenAICompatible

    return OpenAICompatible


def _v0() -> type[Adapter]:
    from .v0 import V0

    return V0


PROVIDERS: dict[str, Provider] = {
    "openai": Provider("OpenAI", "OPENAI_API_KEY", "OPENAI_BASE_URL", _openai, calls_tools=True),
    "perplexity": Provider("Perplexity", "PERPLEXITY_API_KEY", "PERPLEXITY_BASE_URL", _perplexity),
    "gemini": Provider(
        "Google Gemini",
        "GEMINI_API_KEY",
        "GOOGLE_GEMINI_BASE_URL",
        _gemini,
        search_note="Search needs billing turned on for the key’s Google project. A free key passes the key check, but"
        " its quota will pause the assistant.",
    ),
    "anthropic": Provider(
        "Anthropic", "ANTHROPIC_API_KEY", "ANTHROPIC_BASE_URL", _anthropic, calls_tools=True
    ),
    "dataforseo_chatgpt": Provider(
        "ChatGPT through DataForSEO",
        "DATAFORSEO_API_KEY",
        "DATAFORSEO_BASE_URL",
        _chatgpt_scraper,
        structured=False,
    ),
    "dataforseo_gemini": Provider(
        "Gemini through DataForSEO",
        "DATAFORSEO_API_KEY",
        "DATAFORSEO_BASE_URL",
        _gemini_scraper,
        structured=False,
    ),
    "openai_compatible": Provider(
        "OpenAI-compatible endpoint",
        "OPENAI_COMPATIBLE_API_KEY",
        "OPENAI_COMPATIBLE_BASE_URL",
        _openai_compatible,
        needs_key=False,
    ),
}
# An app builder works only in audits, so it is kept out of the table from which scans choose.
APP_BUILDERS = {"v0": Provider("v0, for audits only", "V0_API_KEY", "V0_BASE_URL", _v0, structured=False)}
ALL_PROVIDERS = PROVIDERS | APP_BUILDERS
