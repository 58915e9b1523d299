"""What the providers that use OpenAI's SDK share: its client, and the Responses format."""

from collections.abc import Callable
from typing import Any, Protocol

import httpx2
import openai

from .base import AskError, Fault, Request, Turn, Usage
from .faults import reported_error
from .http_client import LimitedClient, connection_error, read_json
from .reply_json import Json, ReplyReader, at, count, dollars, is_count, objects, of_type, string


class RawResponse(Protocol):
    """The result of a `with_raw_response` call."""

    @property
    def http_response(self) -> httpx2.Response: ...


class SDKAdapter:
    """The base of the adapters that use OpenAI's SDK."""

    def __init__(self, key: str, base_url: str) -> None:
        self._key = key
        self._base_url = base_url
        self._client = openai.OpenAI(
            api_key=key or "none",  # the SDK insists on one, but only the HTTP client's header is sent
            base_url=base_url,
            max_retries=0,
            http_client=LimitedClient({"authorization": f"Bearer {key}"} if key else {}),
        )

    def _call(self, method: Callable[..., RawResponse], **arguments: Any) -> Json:
        try:
            response = method(**arguments).http_response
        except openai.APIStatusError as error:
            response = error.response
        except openai.APIConnectionError as error:
            raise connection_error(error.__cause__, self._base_url) from error
        return read_json(response, self._key)


def require_listed(listing: Json, model: str, *other_names: str) -> None:
    """Raise AskError unless a reply to `GET /models` lists the model."""
    listed = ReplyReader(listing, "", None).require(listing.get("data"), list, "list of models")
    names = [string(item.get("id")) for item in objects(listed)]
    if {model, *other_names}.isdisjoint(names):
        offered = ", ".join(names[:5]) or "none"
        raise AskError(Fault.NO_MODEL, f"The server does not list {model}. Its models include: {offered}.")


def turns(request: Request) -> str | list[Json]:
    if len(request.turns) == 1:
        return request.turns[0].text
    return [message for turn in request.turns for message in messages_of(turn)]


def messages_of(turn: Turn) -> list[Json]:
    """Return a turn as input messages. An earlier reply's messages go back one by one, each with its phase.

    Their ids are left out. The vendor stores nothing, and would look for the reasoning that goes with an id.
    """
    messages = []
    for earlier in of_type(turn.output, "message"):
        parts = of_type(objects(earlier.get("content")), "output_text")
        text = "".join(string(part.get("text")) for part in parts)
        message = {"type": "message", "role": turn.role, "content": text}
        if phase := string(earlier.get("phase")):
            message["phase"] = phase
        messages.append(message)
    return messages or [{"type": "message", "role": turn.role, "content": turn.text}]


def json_schema(schema: Json) -> Json:
    return {"name": "answer", "schema": schema, "strict": True}


def read_usage(usage: Any, searches: int) -> Usage | None:
    cost = dollars(at(usage, "cost", "total_cost"))
    if cost is None and not is_count(at(usage, "input_tokens")):
        return None
    return Usage(
        input_tokens=count(usage.get("input_tokens")),
        cached_tokens=count(at(usage, "input_tokens_details", "cached_tokens")),
        cache_write_tokens=count(at(usage, "input_tokens_details", "cache_write_tokens")),
        output_tokens=count(usage.get("output_tokens")),
        searches=searches,
        cost=cost,
    )


def read_answer(body: Json, reader: ReplyReader) -> tuple[str, list[Json]]:
    """Return the final text of a completed response, and the parts that it was joined from."""
    _require_completed(body, reader)
    output = reader.parts(reader.require(body.get("output"), list, "output"), "output")
    messages = [
        reader.parts(message.get("content"), "message")
        for message in of_type(output, "message")
        if message.get("phase") != "commentary"
    ]
    parts = [part for message in messages for part in message]
    if refusals := of_type(parts, "refusal"):
        raise reader.failure(Fault.REFUSAL, f"The model refused: {string(refusals[0].get('refusal'))}")
    texts = [reader.text(of_type(message, "output_text")) for message in messages]
    return "\n\n".join(filter(None, texts)), of_type(parts, "output_text")


def _require_completed(body: Json, reader: ReplyReader) -> None:
    if body.get("error") or body.get("status") in ("failed", "cancelled"):
        raise reader.failure(*reported_error(body))
    status = reader.require(body.get("status"), str, "status")
    if status != "completed":
        reason = string(at(body, "incomplete_details", "reason")) or status
        fault = Fault.REFUSAL if reason == "content_filter" else Fault.INCOMPLETE
        raise reader.failure(fault, f"The reply was not finished: {reason}.")
