"""The assistants' APIs behind one interface. An SDK is imported only when its provider is first used."""

import threading
from collections.abc import Callable
from dataclasses import dataclass
from importlib import import_module
from typing import Protocol, TypeVar, cast
from urllib.parse import urlsplit

from .base import (
    AskError,
    Citation,
    Credentials,
    Fault,
    Reply,
    Request,
    Step,
    Tool,
    ToolCall,
    ToolResult,
    Turn,
    Usage,
)
from .cleaning import safe_error

__all__ = [
    "PROVIDERS",
    "AskError",
    "Citation",
    "Credentials",
    "Fault",
    "Provider",
    "Reply",
    "Request",
    "Step",
    "Tool",
    "ToolCall",
    "ToolResult",
    "Turn",
    "Usage",
    "ask",
    "check_model",
    "warm",
]

T = TypeVar("T")


@dataclass(frozen=True)
class Provider:
    label: str
    key_setting: str
    url_setting: str
    adapter: str  # "module.Class" in this package
    needs_key: bool = True  # if not, it needs a base URL
    structured: bool = True  # takes Request.schema
    calls_tools: bool = False  # takes Request.tools


PROVIDERS: dict[str, Provider] = {
    "openai": Provider("OpenAI", "OPENAI_API_KEY", "OPENAI_BASE_URL", "openai.OpenAI", calls_tools=True),
    "perplexity": Provider(
        "Perplexity", "PERPLEXITY_API_KEY", "PERPLEXITY_BASE_URL", "perplexity.Perplexity"
    ),
    "gemini": Provider("Google Gemini", "GEMINI_API_KEY", "GOOGLE_GEMINI_BASE_URL", "gemini.Gemini"),
    "anthropic": Provider(
        "Anthropic", "ANTHROPIC_API_KEY", "ANTHROPIC_BASE_URL", "anthropic.Anthropic", calls_tools=True
    ),
    "dataforseo_chatgpt": Provider(
        "ChatGPT through DataForSEO",
        "DATAFORSEO_API_KEY",
        "DATAFORSEO_BASE_URL",
        "dataforseo.ChatGPTScraper",
        structured=False,
    ),
    "dataforseo_gemini": Provider(
        "Gemini through DataForSEO",
        "DATAFORSEO_API_KEY",
        "DATAFORSEO_BASE_URL",
        "dataforseo.GeminiScraper",
        structured=False,
    ),
    "openai_compatible": Provider(
        "OpenAI-compatible endpoint",
        "OPENAI_COMPATIBLE_API_KEY",
        "OPENAI_COMPATIBLE_BASE_URL",
        "openai_compatible.OpenAICompatible",
        needs_key=False,
    ),
}


class Adapter(Protocol):
    """One provider's client for one set of credentials, shared between threads."""

    def __init__(self, credentials: Credentials) -> None: ...

    def ask(self, request: Request) -> Reply: ...

    def check_model(self, model: str) -> str: ...


# The SDKs have circular imports, which break when two threads enter them at once.
_setting_up = threading.RLock()
_adapters: dict[tuple[str, Credentials], Adapter] = {}


def ask(provider: str, credentials: Credentials, request: Request) -> Reply:
    """Ask once, without retrying. Raises AskError, and nothing else, when there is no answer."""

    def run(adapter: Adapter) -> Reply:
        if not request.turns or request.turns[-1].role != "user":
            raise AskError(Fault.BAD_REQUEST, "A request must end with a user's turn.", sent=False)
        if request.schema is not None and not PROVIDERS[provider].structured:
            raise AskError(
                Fault.BAD_REQUEST, f"{PROVIDERS[provider].label} cannot answer in JSON.", sent=False
            )
        if request.tools and not PROVIDERS[provider].calls_tools:
            raise AskError(
                Fault.BAD_REQUEST, f"{PROVIDERS[provider].label} cannot call tools here.", sent=False
            )
        return adapter.ask(request)

    return _use(provider, credentials, run)


def check_model(provider: str, credentials: Credentials, model: str) -> str:
    """Check a key and model free of charge. Returns a note, empty when there is nothing to add."""
    if not model.strip():
        raise AskError(Fault.NO_MODEL, "No model is named.", sent=False)
    return _use(provider, credentials, lambda adapter: adapter.check_model(model))


def warm(provider: str) -> None:
    """Import the provider's SDK now, so that the first ask does not wait seconds for it."""
    _adapter_class(provider)


def _use(provider: str, credentials: Credentials, action: Callable[[Adapter], T]) -> T:
    credentials = Credentials(credentials.key.strip(), credentials.base_url.strip().rstrip("/"))
    try:
        return action(_adapter(provider, credentials))
    except AskError as error:
        failure = error
    except Exception as error:
        # Final, since a fault in an SDK or in this package would recur, and might be billed each time.
        failure = AskError(Fault.INTERNAL, f"The call failed with {type(error).__name__}: {error}")
    # Raised out here so that no chained exception can carry the key into a log.
    raise safe_error(failure, credentials.key)


def _adapter(provider: str, credentials: Credentials) -> Adapter:
    slot = (provider, credentials)
    if slot not in _adapters:
        _validate(_provider(provider), credentials)
        with _setting_up:
            if slot not in _adapters:
                _adapters[slot] = _adapter_class(provider)(credentials)
    return _adapters[slot]


def _adapter_class(provider: str) -> type[Adapter]:
    module, name = _provider(provider).adapter.split(".")
    with _setting_up:
        # OpenAI's SDK looks into httpx if it is loaded, and fails if a store check is only half way through that.
        import_module("httpx")
        return cast(type[Adapter], getattr(import_module(f"{__name__}.{module}"), name))


def _provider(name: str) -> Provider:
    if name not in PROVIDERS:
        raise AskError(
            Fault.NO_MODEL, f"There is no provider {name!r}. Choose from {', '.join(PROVIDERS)}.", sent=False
        )
    return PROVIDERS[name]


def _validate(provider: Provider, credentials: Credentials) -> None:
    key, url = credentials.key, credentials.base_url
    if provider.needs_key and not key:
        raise AskError(Fault.BAD_KEY, f"{provider.key_setting} is not set.", sent=False)
    if not (key.isascii() and key.isprintable()):
        raise AskError(Fault.BAD_KEY, f"{provider.key_setting} holds characters that no key has.", sent=False)
    if not provider.needs_key and not url:
        raise AskError(Fault.BAD_KEY, f"{provider.url_setting} is not set.", sent=False)
    if url and not _is_address(url):
        raise AskError(
            Fault.BAD_KEY, f"{provider.url_setting} is not an http:// or https:// address.", sent=False
        )


def _is_address(url: str) -> bool:
    try:
        parts = urlsplit(url)
        return parts.scheme in ("http", "https") and bool(parts.hostname) and parts.port != 0
    except ValueError:
        return False
