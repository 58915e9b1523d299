"""What every provider takes and returns. SDK types never leave a provider's own file."""

from contextvars import ContextVar
from dataclasses import dataclass, field
from datetime import datetime
from decimal import Decimal
from enum import StrEnum
from typing import Any, Literal

from index.method.bundle_types import CardData

# The Date header of the latest response in this thread. The HTTP client sets it, whichever SDK is in between.
date_header: ContextVar[str] = ContextVar("date_header", default="")


@dataclass(frozen=True)
class Turn:
    role: Literal["user", "assistant"]
    text: str
    output: tuple[dict[str, Any], ...] = ()  # Reply.output, for an assistant's turn


@dataclass(frozen=True)
class Tool:
    """A function that the model may call."""

    name: str
    description: str
    parameters: dict[str, Any]  # a JSON Schema


@dataclass(frozen=True)
class ToolCall:
    id: str
    name: str
    arguments: str  # meant to be JSON, but as the model wrote it


@dataclass(frozen=True)
class ToolResult:
    id: str
    text: str
    is_error: bool = False


@dataclass(frozen=True)
class Step:
    """A reply that called tools, and what they returned."""

    output: tuple[dict[str, Any], ...]  # Reply.output
    results: tuple[ToolResult, ...]


@dataclass(frozen=True)
class Request:
    model: str
    turns: tuple[Turn, ...]
    search: bool = True
    timeout: float = 180.0  # seconds, for the whole call
    schema: dict[str, Any] | None = None  # asks for JSON of this JSON Schema
    # For a provider that calls tools.
    instructions: str = ""
    tools: tuple[Tool, ...] = ()
    steps: tuple[Step, ...] = ()  # they follow the turns
    # For an app builder.
    files: dict[str, str] = field(default_factory=dict)  # the project, by path
    budget: float = 0.0  # US dollars, at which the build is stopped; 0 for no limit


@dataclass(frozen=True)
class Credentials:
    key: str = field(repr=False)
    base_url: str = ""  # empty: the vendor's own URL


@dataclass(frozen=True)
class Citation:
    url: str
    title: str = ""
    domain: str = ""  # the site to credit; empty when a redirect hides it


@dataclass(frozen=True)
class Usage:
    input_tokens: int = 0  # cached tokens included
    cached_tokens: int = 0
    output_tokens: int = 0  # reasoning included
    searches: int = 0
    cost: Decimal | None = None  # US dollars, only where the vendor reports it
    cache_write_tokens: int = 0  # part of input_tokens, at a higher price
    queued: bool = False  # billed at the price of the vendor's queue


@dataclass(frozen=True)
class Ticket:
    """A vendor's receipt for a request in its queue."""

    id: str
    cost: Decimal | None = None  # where the vendor charges on submission


@dataclass(frozen=True)
class Reply:
    text: str
    model: str
    searched: bool
    citations: tuple[Citation, ...]
    queries: tuple[str, ...]
    usage: Usage | None  # None when the reply did not say
    raw: Any  # the reply's JSON
    tool_calls: tuple[ToolCall, ...] = ()  # with any, the model has not finished, and its text may be empty
    output: tuple[dict[str, Any], ...] = ()  # in the vendor's own form, to be sent back in a Turn or a Step
    retrieved: tuple[Citation, ...] = ()  # search results that the answer does not cite
    cards: tuple[CardData, ...] = ()  # the products that an app showed
    files: dict[str, str] = field(default_factory=dict)  # an app builder's project, after its changes
    vendor_time: datetime | None = field(default=None, compare=False)  # from the Date header


class Fault(StrEnum):
    """Why a call gave no answer. The values are stored."""

    # No reply was received, so the call may be retried.
    NETWORK = "network"
    TIMEOUT = "timeout"
    RATE_LIMIT = "rate_limit"
    SERVER = "server"
    UNREADABLE = "unreadable"
    CANNED = "canned"  # one message for several questions; see scans.screening
    QUEUE = "queue"  # the vendor's queue was too late, or lost the request; see scans.calls.queues
    # Final for this ask.
    REFUSAL = "refusal"
    INCOMPLETE = "incomplete"
    BAD_REQUEST = "bad_request"
    INTERNAL = "internal"  # a bug in an SDK or an adapter, perhaps after the call was billed
    # Every other call to this assistant would fail the same way.
    BAD_KEY = "bad_key"
    NO_CREDIT = "no_credit"  # also a daily or zero quota
    NO_MODEL = "no_model"

    @property
    def retryable(self) -> bool:
        return self in (
            Fault.NETWORK,
            Fault.TIMEOUT,
            Fault.RATE_LIMIT,
            Fault.SERVER,
            Fault.UNREADABLE,
            Fault.CANNED,
            Fault.QUEUE,
        )

    @property
    def pauses(self) -> bool:
        return self in (Fault.BAD_KEY, Fault.NO_CREDIT, Fault.NO_MODEL)


class AskError(Exception):
    """A call that gave no answer. Its message never holds a key."""

    def __init__(
        self,
        fault: Fault,
        message: str,
        *,
        sent: bool = True,
        retry_after: float | None = None,
        resumes_at: datetime | None = None,
        model: str = "",
        usage: Usage | None = None,
        raw: Any = None,
    ) -> None:
        super().__init__(message)
        self.fault = fault
        self.sent = sent  # False if the request never left this machine, so that it cost nothing
        self.retry_after = retry_after  # seconds
        self.resumes_at = resumes_at  # when the vendor says that calls will work again
        self.model = model
        self.usage = usage  # a refusal or a cut-off reply is still billed
        self.raw = raw
