"""The table of providers. Each adapter is imported on first use, because an SDK takes seconds to import."""

from collections.abc import Callable, Collection
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any, Protocol

from .base import Credentials, Reply, Request, Ticket


class Adapter(Protocol):
    """One provider's client for one set of credentials, shared between threads."""

    def __init__(self, credentials: Credentials) -> None: ...

    def ask(self, request: Request) -> Reply: ...

    def check_model(self, model: str) -> str: ...


class QueueAdapter(Protocol):
    """What the adapter of a provider with a `queue` can also do. Only `submit` costs money."""

    def submit(self, request: Request, tag: str) -> Ticket | Reply:
        """Put the request in the queue. A vendor may answer at once."""

    def fetch(self, ticket: str) -> dict[str, Any] | None:
        """Return the result, or None if it is not ready. An AskError says nothing about the result."""

    def read(self, result: dict[str, Any]) -> Reply:
        """Return the answer in a result, or raise the AskError that it holds."""

    def cancel(self, ticket: str) -> None: ...


class FindsTickets(Protocol):
    def find(self, tag: str, since: datetime, known: Collection[str]) -> str:
        """Return the ticket of the finished request with this tag, or "". It is none of the `known` ones."""


@dataclass(frozen=True)
class Queue:
    """A vendor's slower, cheaper service."""

    name: str
    patience: timedelta  # somewhat more than the vendor promises
    lists_requests: bool = False  # its adapter FindsTickets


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
    queue: Queue | None = None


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


def _ai_mode_scraper() -> type[Adapter]:
    from .dataforseo import AIModeScraper

    return AIModeScraper


def _app(name: str, import_adapter: Callable[[], type[Adapter]]) -> Provider:
    return Provider(
        f"{name} through DataForSEO",
        "DATAFORSEO_API_KEY",
        "DATAFORSEO_BASE_URL",
        import_adapter,
        structured=False,
        queue=Queue("standard queue", timedelta(hours=3), lists_requests=True),
    )


def _openai_compatible() -> type[Adapter]:
    from .openai_compatible import OpenAICompatible

    return OpenAICompatible


def _v0() -> type[Adapter]:
    from .v0 import V0

    return V0


# The consumer apps, as a data provider captures them.
APPS = {
    "dataforseo_chatgpt": _app("ChatGPT", _chatgpt_scraper),
    "dataforseo_gemini": _app("Gemini", _gemini_scraper),
    "dataforseo_ai_mode": _app("Google AI Mode", _ai_mode_scraper),
}
PROVIDERS: dict[str, Provider] = {
    "openai": Provider(
        "OpenAI",
        "OPENAI_API_KEY",
        "OPENAI_BASE_URL",
        _openai,
        calls_tools=True,
        queue=Queue("8-hour background window", timedelta(hours=12)),
    ),
    "perplexity": Provider("Perplexity", "PERPLEXITY_API_KEY", "PERPLEXITY_BASE_URL", _perplexity),
    "gemini": Provider(
        "Google Gemini",
        "GEMINI_API_KEY",
        "GOOGLE_GEMINI_BASE_URL",
        _gemini,
        search_note="Search needs billing turned on for the key’s Google project. A free key passes the key check, but"
        " its quota will pause the assistant.",
        queue=Queue("flex tier", timedelta(hours=3)),
    ),
    "anthropic": Provider(
        "Anthropic",
        "ANTHROPIC_API_KEY",
        "ANTHROPIC_BASE_URL",
        _anthropic,
        calls_tools=True,
        queue=Queue("message batches", timedelta(hours=25), lists_requests=True),
    ),
    **APPS,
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
