"""What the providers that use OpenAI's SDK share: its client, and the Responses format."""

from typing import Any

import openai

from .base import AskError, Fault, Request, Usage
from .faults import reported_error
from .reply_json import Json, Receipt, at, count, dollars, is_count, objects, of_type, string
from .wire import Wire


def connect(key: str, base_url: str) -> tuple[Wire, openai.OpenAI]:
    wire = Wire(key, {"authorization": f"Bearer {key}"} if key else {})
    # The SDK insists on a key; only the wire's header is sent.
    return wire, openai.OpenAI(api_key=key or "none", base_url=base_url, max_retries=0, http_client=wire)


def require_listed(listing: Json, model: str, *other_names: str) -> None:
    """Raises AskError unless a reply to `GET /models` holds the model."""
    listed = Receipt(listing, "", None).require(listing.get("data"), list, "list of models")
    names = [string(item.get("id")) for item in objects(listed)]
    if {model, *other_names}.isdisjoint(names):
        offered = ", ".join(names[:5]) or "none"
        raise AskError(Fault.NO_MODEL, f"The server does not list {model}. Its models include: {offered}.")


def turns(request: Request) -> str | list[Json]:
    if len(request.turns) == 1:
        return request.turns[0].text
    return [{"type": "message", "role": turn.role, "content": turn.text} for turn in request.turns]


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


def read_answer(body: Json, receipt: Receipt) -> tuple[str, list[Json]]:
    """The final text of a completed response, and the parts that it was joined from."""
    _require_completed(body, receipt)
    output = receipt.parts(receipt.require(body.get("output"), list, "output"), "output")
    messages = [
        receipt.parts(message.get("content"), "message")
        for message in of_type(output, "message")
        if message.get("phase") != "commentary"
    ]
    parts = [part for message in messages for part in message]
    if refusals := of_type(parts, "refusal"):
        raise receipt.failure(Fault.REFUSAL, f"The model refused: {string(refusals[0].get('refusal'))}")
    texts = [receipt.text(of_type(message, "output_text")) for message in messages]
    return "\n\n".join(filter(None, texts)), of_type(parts, "output_text")


def _require_completed(body: Json, receipt: Receipt) -> None:
    if body.get("error") or body.get("status") in ("failed", "cancelled"):
        raise receipt.failure(*reported_error(body))
    status = receipt.require(body.get("status"), str, "status")
    if status != "completed":
        reason = string(at(body, "incomplete_details", "reason")) or status
        fault = Fault.REFUSAL if reason == "content_filter" else Fault.INCOMPLETE
        raise receipt.failure(fault, f"The reply was not finished: {reason}.")
