"""The assistants' APIs behind one interface. An SDK is imported only when its provider is first used."""

import threading
from collections.abc import Callable, Collection
from dataclasses import replace
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from typing import TypeVar, cast
from urllib.parse import urlsplit

from .base import (
    AskError,
    Citation,
    Credentials,
    Fault,
    Reply,
    Request,
    Step,
    Ticket,
    Tool,
    ToolCall,
    ToolResult,
    Turn,
    Usage,
    date_header,
)
from .cleaning import safe_error
from .key_order import with_fixed_key_order
from .providers import ALL_PROVIDERS, PROVIDERS, Adapter, FindsTickets, Provider, QueueAdapter

__all__ = [
    "ALL_PROVIDERS",
    "PROVIDERS",
    "AskError",
    "Citation",
    "Credentials",
    "Fault",
    "Provider",
    "Reply",
    "Request",
    "Step",
    "Ticket",
    "Tool",
    "ToolCall",
    "ToolResult",
    "Turn",
    "Usage",
    "ask",
    "cancel",
    "check_model",
    "collect",
    "find_ticket",
    "submit",
    "warm",
]

T = TypeVar("T")


# The SDKs have circular imports, which break when two threads enter them at once.
_import_lock = threading.RLock()
_adapters: dict[tuple[str, Credentials], Adapter] = {}


def ask(provider: str, credentials: Credentials, request: Request) -> Reply:
    """Ask once, without retrying. Raises AskError, and nothing else, when there is no answer."""

    def run(adapter: Adapter) -> Reply:
        date_header.set("")
        return _dated(adapter.ask(_checked(provider, request)))

    return _with_adapter(provider, credentials, run)


def submit(provider: str, credentials: Credentials, request: Request, tag: str) -> Ticket | Reply:
    """Like `ask`, but through the provider's queue. The tag must be unique."""

    def run(adapter: Adapter) -> Ticket | Reply:
        date_header.set("")
        result = cast(QueueAdapter, adapter).submit(_checked(provider, request), tag)
        return _dated(result) if isinstance(result, Reply) else result

    return _with_adapter(provider, credentials, run)


def collect(provider: str, credentials: Credentials, ticket: str) -> Reply | AskError | None:
    """Return how a submitted request ended, or None if it has not. Raises AskError if the vendor does not say."""
    date_header.set("")
    result = _with_adapter(provider, credentials, lambda adapter: cast(QueueAdapter, adapter).fetch(ticket))
    if result is None:
        return None
    try:
        return _dated(
            _with_adapter(provider, credentials, lambda adapter: cast(QueueAdapter, adapter).read(result))
        )
    except AskError as error:
        return error


def cancel(provider: str, credentials: Credentials, ticket: str) -> None:
    _with_adapter(provider, credentials, lambda adapter: cast(QueueAdapter, adapter).cancel(ticket))


def find_ticket(
    provider: str, credentials: Credentials, tag: str, *, since: datetime, known: Collection[str]
) -> str:
    """Look for a submission whose ticket was lost, in a queue that lists its requests."""
    return _with_adapter(
        provider, credentials, lambda adapter: cast(FindsTickets, adapter).find(tag, since, known)
    )


def _checked(provider: str, request: Request) -> Request:
    """Return the request as it is to be sent, unless the provider cannot take it."""
    known = ALL_PROVIDERS[provider]
    if not request.turns or request.turns[-1].role != "user":
        raise AskError(Fault.BAD_REQUEST, "A request must end with a user's turn.", sent=False)
    if request.schema is not None and not known.structured:
        raise AskError(Fault.BAD_REQUEST, f"{known.label} cannot answer in JSON.", sent=False)
    if request.tools and not known.calls_tools:
        raise AskError(Fault.BAD_REQUEST, f"{known.label} cannot call tools here.", sent=False)
    if request.timeout <= 0:
        raise AskError(Fault.TIMEOUT, "The time limit has already passed.", sent=False)
    return with_fixed_key_order(request)


def _dated(reply: Reply) -> Reply:
    return replace(reply, vendor_time=_vendor_time())


def _vendor_time() -> datetime | None:
    try:
        return parsedate_to_datetime(date_header.get()).replace(tzinfo=UTC)  # HTTP dates are in GMT
    except (ValueError, OverflowError):
        return None


def check_model(provider: str, credentials: Credentials, model: str) -> str:
    """Check a key and model free of charge, and return a note for the operator, or ""."""
    if not model.strip():
        raise AskError(Fault.NO_MODEL, "No model is named.", sent=False)
    return _with_adapter(provider, credentials, lambda adapter: adapter.check_model(model))


def warm(provider: str) -> None:
    """Import the provider's SDK now, so that the first ask does not wait seconds for it."""
    _adapter_class(provider)


def _with_adapter(provider: str, credentials: Credentials, action: Callable[[Adapter], T]) -> T:
    credentials = Credentials(credentials.key.strip(), credentials.base_url.strip().rstrip("/"))
    try:
        return action(_adapter(provider, credentials))
    except AskError as error:
        failure = error
    except Exception as error:
        # Not retried: a bug in an SDK or in this package would recur, and might be billed each time.
        failure = AskError(Fault.INTERNAL, f"The call failed with {type(error).__name__}: {error}")
    # Raised out here so that no chained exception can carry the key into a log.
    raise safe_error(failure, credentials.key)


def _adapter(provider: str, credentials: Credentials) -> Adapter:
    cache_key = (provider, credentials)
    if cache_key not in _adapters:
        _validate(_provider(provider), credentials)
        with _import_lock:
            if cache_key not in _adapters:
                _adapters[cache_key] = _adapter_class(provider)(credentials)
    return _adapters[cache_key]


def _adapter_class(provider: str) -> type[Adapter]:
    with _import_lock:
        # OpenAI's SDK inspects httpx if it is loaded, and fails while a store check is still importing it.
        import httpx  # noqa: F401

        return _provider(provider).import_adapter()


def _provider(name: str) -> Provider:
    if name not in ALL_PROVIDERS:
        raise AskError(
            Fault.NO_MODEL, f"There is no provider {name!r}. Choose from {', '.join(PROVIDERS)}.", sent=False
        )
    return ALL_PROVIDERS[name]


def _validate(provider: Provider, credentials: Credentials) -> None:
    key, url = credentials.key, credentials.base_url
    if provider.needs_key and not key:
        raise AskError(Fault.BAD_KEY, f"{provider.key_setting} is not set.", sent=False)
    if not (key.isascii() and key.isprintable()):
        raise AskError(Fault.BAD_KEY, f"{provider.key_setting} holds characters that no key has.", sent=False)
    if not provider.needs_key and not url:
        raise AskError(Fault.BAD_KEY, f"{provider.url_setting} is not set.", sent=False)
    if url and not _is_http_url(url):
        raise AskError(
            Fault.BAD_KEY, f"{provider.url_setting} is not an http:// or https:// URL.", sent=False
        )


def _is_http_url(url: str) -> bool:
    try:
        parts = urlsplit(url)
        return parts.scheme in ("http", "https") and bool(parts.hostname) and parts.port != 0
    except ValueError:
        return False
