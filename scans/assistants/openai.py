"""ChatGPT, through OpenAI's Responses API."""

from dataclasses import asdict, replace

from . import responses
from .base import Credentials, Reply, Request, Ticket, ToolCall
from .http_client import CHECK_TIMEOUT, FETCH_TIMEOUT
from .reply_json import (
    Json,
    ReplyReader,
    annotations,
    at,
    citations,
    count,
    objects,
    of_type,
    string,
    strings,
)
from .retirement import shutdown_note

BASE_URL = "https://api.openai.com/v1"
# Far above what an ordinary answer needs. They only stop a call that runs away.
MAX_TOOL_CALLS = 20  # searches, and pages opened
MAX_OUTPUT_TOKENS = 32_000  # reasoning included
WINDOW = "8h"
_PENDING = ("queued", "in_progress")


class OpenAI(responses.SDKAdapter):
    def __init__(self, credentials: Credentials) -> None:
        super().__init__(credentials.key, credentials.base_url or BASE_URL)
        self._responses = self._client.responses.with_raw_response
        self._models = self._client.models.with_raw_response

    def ask(self, request: Request) -> Reply:
        return parse(self._call(self._responses.create, **build(request), timeout=request.timeout))

    def submit(self, request: Request, tag: str) -> Ticket | Reply:
        # Unless it is stored, a result is gone after ten minutes, and a stopped machine would lose it.
        queue = {"store": True, "background": True, "background_options": {"completion_window": WINDOW}}
        body = self._call(self._responses.create, **build(request) | queue, timeout=request.timeout)
        if body.get("status") not in _PENDING:
            return parse(body, queued=_window_of(body) == WINDOW)  # a gateway may ignore the options
        return Ticket(ReplyReader(body, "", None).require(body.get("id"), str, "id"))

    def fetch(self, ticket: str) -> Json | None:
        sources = ["web_search_call.action.sources"]
        body = self._call(
            self._responses.retrieve, response_id=ticket, include=sources, timeout=FETCH_TIMEOUT
        )
        status = ReplyReader(body, "", None).require(body.get("status"), str, "status")
        return None if status in _PENDING else body

    def read(self, result: Json) -> Reply:
        return parse(result, queued=_window_of(result) in (WINDOW, None))

    def cancel(self, ticket: str) -> None:
        self._call(self._responses.cancel, response_id=ticket, timeout=FETCH_TIMEOUT)

    def check_model(self, model: str) -> str:
        body = self._call(self._models.retrieve, model=model, timeout=CHECK_TIMEOUT)
        ReplyReader(body, "", None).require(body.get("id"), str, "model")
        return shutdown_note(model, body.get("shutdown_date"))


def build(request: Request) -> Json:
    body: Json = {
        "model": request.model,
        "input": responses.turns(request),
        "store": False,
        "max_output_tokens": MAX_OUTPUT_TOKENS,
    }
    if request.search:
        body["tools"] = [{"type": "web_search", "user_location": {"type": "approximate", "country": "US"}}]
        body["include"] = ["web_search_call.action.sources"]
        body["max_tool_calls"] = MAX_TOOL_CALLS
    if request.schema is not None:
        body["text"] = {"format": {"type": "json_schema", **responses.json_schema(request.schema)}}
    return _with_tools(body, request) if request.tools else body


def _with_tools(body: Json, request: Request) -> Json:
    items: list[Json] = [message for turn in request.turns for message in responses.messages_of(turn)]
    for step in request.steps:
        items += step.output
        items += [
            {"type": "function_call_output", "call_id": result.id, "output": result.text}
            for result in step.results
        ]
    functions = [{"type": "function", "strict": True, **asdict(tool)} for tool in request.tools]
    return body | {
        "instructions": request.instructions,
        "input": items,
        "tools": [*body.get("tools", ()), *functions],
        # The vendor stores nothing, so its reasoning has to travel with the conversation.
        "include": [*body.get("include", ()), "reasoning.encrypted_content"],
    }


def _window_of(body: Json) -> object:
    return at(body, "background_options", "completion_window")


def parse(body: Json, *, queued: bool = False) -> Reply:
    output = objects(body.get("output"))
    calls = of_type(output, "web_search_call")
    calls = [call for call in calls if call.get("status") != "failed"]
    # Opening a page or finding text in it is not billed as a search.
    searches = [call for call in calls if at(call, "action", "type") not in ("open_page", "find_in_page")]
    billed = count(at(body, "tool_usage", "web_search", "num_requests")) or len(searches)
    usage = responses.read_usage(body.get("usage"), billed)
    reader = ReplyReader(body, string(body.get("model")), usage and replace(usage, queued=queued))
    text, parts = responses.read_answer(body, reader)
    return reader.answer(
        text,
        searched=bool(calls),
        cited=citations(annotations(parts)),
        retrieved=citations(page for call in calls for page in _pages_seen(call.get("action"))),
        queries=[query for call in searches for query in _queries(call.get("action"))],
        tool_calls=[
            ToolCall(
                reader.require(call.get("call_id"), str, "call id"),
                string(call.get("name")),
                string(call.get("arguments")),
            )
            for call in of_type(output, "function_call")
        ],
        output=output,
    )


def _pages_seen(action: object) -> list[Json]:
    """A search lists its sources. An action that opens a page has the URL itself."""
    return objects(at(action, "sources")) + objects([action])


def _queries(action: object) -> list[str]:
    return strings(at(action, "queries")) or strings([at(action, "query")])
