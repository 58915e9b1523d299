"""What every vendor's wire format provides, and the parts that they share."""

import json
import re
import uuid
from abc import ABC, abstractmethod
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import Any, Literal, TypeVar

from simulator.answers import Answer

Json = dict[str, Any]
T = TypeVar("T")

REFUSAL = "I'm sorry, but I can't help with that request."
QUOTA_RESET_HOUR = 8  # UTC; midnight in California, where Google's daily quotas start over
MESSAGES = {
    "429": "Too many requests. Try again in 1s.",
    "500": "The server had an error while handling the request.",
    "bad_key": "The API key is not valid.",
    "no_credit": "This account has run out of credit. Check its billing details.",
    "no_model": "The requested model does not exist, or this account has no access to it.",
}


class BadRequestError(Exception):
    """A request that the vendor would answer with 400."""


@dataclass(frozen=True)
class Response:
    status: int
    body: bytes
    headers: Mapping[str, str] = field(default_factory=dict)

    @classmethod
    def of(cls, status: int, body: Json, headers: Mapping[str, str] | None = None) -> "Response":
        return cls(status, json.dumps(body).encode(), {"Content-Type": "application/json", **(headers or {})})


@dataclass(frozen=True)
class Ask:
    model: str
    question: str  # the last user turn
    search: bool
    body: Json
    functions: tuple[str, ...] = ()  # the names of the functions that the request offers
    results: tuple[tuple[str, str], ...] = ()  # the name and result of each function called so far


@dataclass
class Order:
    """A request in a vendor's queue. It is billed, and its reply written, when it is submitted."""

    provider: str
    id: str
    tag: str
    reply: Json
    created: datetime = field(default_factory=lambda: datetime.now(UTC))
    status: Literal["waiting", "ready", "canceled"] = "waiting"
    is_collected: bool = False


class Vendor(ABC):
    provider: str
    paths: tuple[str, ...]  # the URL paths of the paid call
    model_paths: tuple[str, ...] = ("/v1/models",)
    models: tuple[str, ...]  # the models that the vendor lists
    family: str  # any model id with this prefix is served, since staff choose the ids
    retired: tuple[str, ...] = ()
    errors: Mapping[str, tuple[int, str]]  # fault -> HTTP status and the vendor's name for it
    # The free requests about its queue: each a pattern of the method and path, and a name for `describe`.
    queue_routes: Mapping[str, str] = {}

    @property
    def mount(self) -> str:
        """The first part of its paths."""
        return self.provider

    @property
    def key(self) -> str:
        return f"simulated-{self.provider}-key"

    def accepts(self, headers: Mapping[str, str]) -> bool:
        return headers.get("authorization") == f"Bearer {self.key}"

    def serves(self, model: str) -> bool:
        return model.startswith(self.family) and model not in self.retired

    def error(self, fault: str, message: str = "") -> Response:
        status, name = self.errors[fault]
        body = self.error_body(status, name, message or MESSAGES[fault])
        return Response.of(status, body, {"Retry-After": "1"} if fault == "429" else None)

    def quota_error(self, fault: str) -> Response:
        """Return a "daily_quota" or "zero_quota" error, which differs from a rate limit only in its message."""
        message = "Rate limit exceeded (limit: 0 requests per day on Free Tier)."
        if fault == "daily_quota":
            now = datetime.now(UTC)
            reset = now.replace(hour=QUOTA_RESET_HOUR, minute=0, second=0, microsecond=0)
            minutes, seconds = divmod((reset - now).seconds + 1, 60)
            wait = f"{minutes // 60}h{minutes % 60}m{seconds}s"
            message = f"Rate limit exceeded (limit: 1500 requests per day). Please retry in {wait}."
        status, name = self.errors["429"]
        return Response.of(status, self.error_body(status, name, message))

    def lookup_error(self, fault: str) -> Response:
        return self.error(fault)

    def model(self, model: str) -> Json:
        return {"id": model, "object": "model", "created": 1790000000, "owned_by": "simulator"}

    def model_list(self) -> Json:
        return {"object": "list", "data": [self.model(model) for model in self.models]}

    def parse(self, raw: bytes) -> Json:
        body = json_in(raw, dict)
        if not isinstance(body.get("model"), str):
            raise BadRequestError("Missing required parameter: 'model'.")
        if body.get("stream"):
            raise BadRequestError("The simulator does not stream.")
        return body

    def submission(self, path: str, raw: bytes) -> tuple[Json, str] | None:
        """If the paid call is for the queue, return the body to `read` and the client's tag."""
        return None

    def queue_route(self, method: str, path: str) -> tuple[str, str] | None:
        """Return the name of a free request about the queue, and the id of the order in its path."""
        for pattern, action in self.queue_routes.items():
            if found := re.fullmatch(pattern, f"{method} {path}"):
                return action, found[1] if found.groups() else ""
        return None

    def describe(self, order: Order, action: str) -> Json:
        """Return the body of the reply to "submit", or to a request in `queue_routes`."""
        raise NotImplementedError

    def list_orders(self, orders: list[Order]) -> Json:
        raise NotImplementedError

    def unknown_order(self) -> Response:
        return Response.of(404, self.error_body(404, "not_found", "No request has that id."))

    @abstractmethod
    def read(self, body: Json) -> Ask:
        """Parse a request's body. Raises BadRequestError."""

    @abstractmethod
    def reply(self, ask: Ask, answer: Answer, fault: str | None) -> Json:
        """Return the body of a 200 reply. The fault is None, "refusal" or "incomplete"."""

    @abstractmethod
    def error_body(self, status: int, name: str, message: str) -> Json: ...


def json_in(raw: bytes, kind: type[T]) -> T:
    try:
        body = json.loads(raw)
    except ValueError:
        raise BadRequestError("The body is not valid JSON.") from None
    if not isinstance(body, kind):
        raise BadRequestError(f"The body must be a JSON {'object' if kind is dict else 'array'}.")
    return body


def allow_only(fields: Collection[str], given: object) -> None:
    if not isinstance(given, dict):
        raise BadRequestError(f"Expected an object with some of: {', '.join(sorted(fields))}.")
    for name in given:
        if name not in fields:
            raise BadRequestError(f"Unknown parameter: {name!r}.")


def last_user_text(turns: object) -> str:
    """Return the question, from a string, a list of turns or a list of content parts."""
    if isinstance(turns, list):
        for turn in reversed(turns):
            if isinstance(turn, dict) and (turn.get("role") == "user" or turn.get("type") == "user_input"):
                return last_user_text(turn.get("content"))
        turns = "".join(str(part.get("text", "")) for part in turns if isinstance(part, dict))
    if not isinstance(turns, str) or not turns.strip():
        raise BadRequestError("The request has no user input.")
    return turns


def search_tool(body: Json, *types: str) -> Json | None:
    """Return the request's search tool, if it has one. No other built-in tool is simulated."""
    tools = body.get("tools") or []
    if not isinstance(tools, list) or not all(isinstance(t, dict) and t.get("type") in types for t in tools):
        raise BadRequestError(f"'tools' must be a list of tools of type {' or '.join(types)}.")
    return tools[0] if tools else None


def without_functions(body: Json, mark: str) -> tuple[Json, tuple[str, ...]]:
    """Return the body without its function tools, and their names. A function tool has the field `mark`."""
    tools = body.get("tools")
    if not isinstance(tools, list):
        return body, ()
    functions = [tool for tool in tools if isinstance(tool, dict) and mark in tool]
    return body | {"tools": [t for t in tools if t not in functions]}, tuple(t["name"] for t in functions)


def paired(called: Mapping[str, str], returned: Mapping[str, str]) -> tuple[tuple[str, str], ...]:
    """Pair each called function with its result. Both mappings are keyed by the call's id."""
    if set(called) != set(returned):
        raise BadRequestError("Each tool call needs exactly one result.")
    return tuple((name, returned[call]) for call, name in called.items())


def tokens(text: str) -> int:
    return len(text) // 4 + 1


def input_tokens(ask: Ask, answer: Answer) -> int:
    """Count the tokens of the question and the retrieved pages, which most vendors bill as input."""
    return tokens(ask.question + "".join(text for _, text in ask.results)) + 900 * len(answer.sources)


def new_id(prefix: str) -> str:
    return prefix + uuid.uuid4().hex
