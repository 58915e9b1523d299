"""Claude, through Anthropic's Messages API."""

import json
import time
from collections.abc import Callable, Collection
from datetime import datetime, timedelta
from typing import Any
from urllib.parse import quote

import anthropic
import httpx2

from .base import AskError, Credentials, Fault, Reply, Request, Ticket, ToolCall, Usage
from .faults import reported_error
from .http_client import CHECK_TIMEOUT, FETCH_TIMEOUT, LimitedClient, connection_error, read_json
from .reply_json import Json, ReplyReader, at, citations, count, is_count, objects, of_type, string, strings
from .retirement import shutdown_note

BASE_URL = "https://api.anthropic.com"
MAX_TOKENS = 16_000  # the SDK demands streaming from about 21,000
MAX_SEARCHES = 5  # in each round
MAX_ROUNDS = 4
# How far from its attempt's start a lost batch may be dated.
SUBMISSION_SPAN = timedelta(minutes=10)


class Anthropic:
    def __init__(self, credentials: Credentials) -> None:
        self._key = credentials.key
        self._base_url = credentials.base_url or BASE_URL
        client = anthropic.Anthropic(
            api_key=self._key,
            base_url=self._base_url,
            max_retries=0,
            http_client=LimitedClient({"authorization": f"Bearer {self._key}"}),
            open_telemetry=False,
        )
        self._messages = client.messages.with_raw_response
        self._batches = client.messages.batches.with_raw_response
        self._get = client.get
        self._models = client.models.with_raw_response

    def ask(self, request: Request) -> Reply:
        deadline = time.monotonic() + request.timeout
        rounds: list[Json] = []
        for _ in range(MAX_ROUNDS):
            left = max(deadline - time.monotonic(), 0)
            try:
                rounds.append(self._call(self._messages.create, **build(request, rounds), timeout=left))
            except AskError as error:
                if rounds:  # they were billed
                    paid = _reader(rounds)
                    error.sent, error.model, error.usage = True, paid.model, paid.usage
                    error.raw = {"rounds": [*rounds, error.raw]}
                raise
            if rounds[-1].get("stop_reason") != "pause_turn":
                break
        return parse(rounds)

    def submit(self, request: Request, tag: str) -> Ticket:
        """Each request is a batch of its own, which costs the same and ends without waiting for others."""
        requests = [{"custom_id": tag, "params": build(request, [])}]
        body = self._call(self._batches.create, requests=requests, timeout=request.timeout)
        return Ticket(ReplyReader(body, "", None).require(body.get("id"), str, "id"))

    def fetch(self, ticket: str) -> Json | None:
        batch = self._call(self._batches.retrieve, message_batch_id=ticket, timeout=FETCH_TIMEOUT)
        return self._result(ticket) if batch.get("processing_status") == "ended" else None

    def read(self, result: Json) -> Reply:
        outcome, message = at(result, "result", "type"), at(result, "result", "message")
        if outcome == "errored":  # which is not billed
            error = at(result, "result", "error")
            fault, reason = reported_error(error)
            is_refused = at(error, "error", "type") == "invalid_request_error"
            raise AskError(Fault.BAD_REQUEST if is_refused else fault, reason, sent=False, raw=result)
        if outcome in ("canceled", "expired"):
            raise AskError(Fault.QUEUE, f"The batch was not run ({outcome}).", sent=False, raw=result)
        rounds = [ReplyReader(result, "", None).require(message, dict, "message")]
        if message.get("stop_reason") == "pause_turn":
            raise _reader(rounds, queued=True).failure(Fault.SERVER, "The batch paused before the answer.")
        return parse(rounds, queued=True)

    def cancel(self, ticket: str) -> None:
        self._call(self._batches.cancel, message_batch_id=ticket, timeout=FETCH_TIMEOUT)

    def find(self, tag: str, since: datetime, known: Collection[str]) -> str:
        listing = self._call(self._batches.list, limit=1000, timeout=FETCH_TIMEOUT)
        for batch in objects(listing.get("data")):
            ticket = string(batch.get("id"))
            if (
                ticket not in known
                and batch.get("processing_status") == "ended"
                and sum(map(count, batch["request_counts"].values())) == 1
                and abs(datetime.fromisoformat(batch["created_at"]) - since) < SUBMISSION_SPAN
                and self._result(ticket).get("custom_id") == tag
            ):
                return ticket
        return ""

    def _result(self, ticket: str) -> Json:
        """A batch's one line of results. The SDK's own method would send the key to a URL that a reply names."""
        path = f"/v1/messages/batches/{quote(ticket, safe='')}/results"
        return self._call(self._get, path=path, cast_to=httpx2.Response, options={"timeout": FETCH_TIMEOUT})

    def check_model(self, model: str) -> str:
        body = self._call(self._models.retrieve, model_id=model, timeout=CHECK_TIMEOUT)
        ReplyReader(body, "", None).require(body.get("id"), str, "model")
        if body.get("lifecycle") == "retired":
            raise AskError(Fault.NO_MODEL, f"{model} has been retired.")
        deprecated = f"{model} is deprecated." if body.get("lifecycle") == "deprecated" else ""
        return shutdown_note(model, body.get("retires_at")) or deprecated

    def _call(self, method: Callable[..., Any], **arguments: Any) -> Json:
        try:
            result = method(**arguments)
            response = result if isinstance(result, httpx2.Response) else result.http_response
        except anthropic.APIStatusError as error:
            response = error.response
        except anthropic.APIConnectionError as error:
            raise connection_error(error.__cause__, self._base_url) from error
        return read_json(response, self._key)


def build(request: Request, paused: list[Json]) -> Json:
    messages: list[Json] = [{"role": turn.role, "content": turn.text} for turn in request.turns]
    for step in request.steps:
        results = [
            {
                "type": "tool_result",
                "tool_use_id": result.id,
                "content": result.text,
                "is_error": result.is_error,
            }
            for result in step.results
        ]
        messages += [
            {"role": "assistant", "content": list(step.output)},
            {"role": "user", "content": results},
        ]
    if paused:
        messages.append({"role": "assistant", "content": _blocks(paused)})
    body: Json = {"model": request.model, "max_tokens": MAX_TOKENS, "messages": messages}
    if request.search:
        # Later versions of the tool search through code execution, which not every model has.
        body["tools"] = [
            {
                "type": "web_search_20250305",
                "name": "web_search",
                "max_uses": MAX_SEARCHES,
                "user_location": {"type": "approximate", "country": "US"},
            }
        ]
    if request.tools:
        body["system"] = request.instructions
        body["tools"] = body.get("tools", []) + [
            {"name": tool.name, "description": tool.description, "input_schema": tool.parameters}
            for tool in request.tools
        ]
    if request.schema is not None:
        body["output_config"] = {"format": {"type": "json_schema", "schema": request.schema}}
    return body


def parse(rounds: list[Json], *, queued: bool = False) -> Reply:
    reader, last = _reader(rounds, queued=queued), rounds[-1]
    if last.get("error"):
        raise reader.failure(*reported_error(last))
    reason = reader.require(last.get("stop_reason"), str, "stop reason")
    if reason not in ("end_turn", "tool_use"):
        fault = Fault.REFUSAL if reason == "refusal" else Fault.INCOMPLETE
        raise reader.failure(fault, f"The reply was not finished: {reason}.")
    reader.parts(reader.require(last.get("content"), list, "content"), "content")

    blocks = _blocks(rounds)
    # Text before the last tool block is narration ("Let me search for…").
    tools = [place for place, block in enumerate(blocks) if "tool_" in string(block.get("type"))]
    called = of_type(blocks, "tool_use")
    answer = of_type(blocks if called else blocks[max(tools, default=-1) + 1 :], "text")
    # A search that failed has an error object where its list of results would be.
    results = [block.get("content") for block in of_type(blocks, "web_search_tool_result")]
    return reader.answer(
        reader.text(answer),
        searched=any(isinstance(result, list) for result in results),
        cited=citations(source for block in answer for source in objects(block.get("citations"))),
        retrieved=citations(page for result in results for page in objects(result)),
        queries=strings([at(block, "input", "query") for block in of_type(blocks, "server_tool_use")]),
        tool_calls=[
            ToolCall(
                reader.require(block.get("id"), str, "call id"),
                string(block.get("name")),
                json.dumps(block.get("input")),
            )
            for block in called
        ],
        output=blocks if called else (),  # a follow-up turn needs only the text
    )


def _blocks(rounds: list[Json]) -> list[Json]:
    return [block for body in rounds for block in objects(body.get("content"))]


def _reader(rounds: list[Json], *, queued: bool = False) -> ReplyReader:
    def total(*path: str) -> int:
        return sum(count(at(body, "usage", *path)) for body in rounds)

    read, written = total("cache_read_input_tokens"), total("cache_creation_input_tokens")
    usage = Usage(
        input_tokens=total("input_tokens") + read + written,
        cached_tokens=read,
        cache_write_tokens=written,
        output_tokens=total("output_tokens"),
        searches=total("server_tool_use", "web_search_requests"),
        queued=queued,
    )
    reported = any(is_count(at(body, "usage", "input_tokens")) for body in rounds)
    raw = rounds[0] if len(rounds) == 1 else {"rounds": rounds}
    return ReplyReader(raw, string(rounds[0].get("model")), usage if reported else None)
