"""Gemini, through Google's Interactions API. Replies in the older generateContent shape are read too."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import httpx2
from google import genai
from google.genai import errors, types
from google.genai.client import DebugConfig

from .base import AskError, Credentials, Fault, Reply, Request, Ticket, Usage
from .cleaning import decode
from .faults import http_error, reported_error
from .http_client import CHECK_TIMEOUT, FETCH_TIMEOUT, LimitedClient, connection_error, read_json
from .reply_json import (
    Json,
    ReplyReader,
    annotations,
    at,
    citations,
    count,
    is_count,
    objects,
    of_type,
    string,
    strings,
)

BASE_URL = "https://generativelanguage.googleapis.com"
# Thinking included, and only to stop a call that runs away. The API has no limit on searches.
MAX_OUTPUT_TOKENS = 32_000

_PENDING = ("queued", "in_progress")
_STEP_TYPES = {"user": "user_input", "assistant": "model_output"}
_REFUSALS = {"SAFETY", "PROHIBITED_CONTENT", "BLOCKLIST", "SPII", "RECITATION"}


class Gemini:
    def __init__(self, credentials: Credentials) -> None:
        self._key = credentials.key
        self._base_url = credentials.base_url or BASE_URL
        # The SDK takes any option that is not set here from the environment.
        self._client = genai.Client(
            enterprise=False,
            api_key=self._key,
            debug_config=DebugConfig(client_mode=None),
            http_options=types.HttpOptions(
                base_url=self._base_url,
                api_version="v1",
                httpx_client=LimitedClient({"x-goog-api-key": self._key}),
                retry_options=types.HttpRetryOptions(attempts=1),
            ),
        )
        # The raw route also leaves an unfinished reply alone, where the typed one would pay to continue it.
        self._interactions = self._client.interactions.with_raw_response

    def ask(self, request: Request) -> Reply:
        return parse(self._create(request))

    def submit(self, request: Request, tag: str) -> Ticket | Reply:
        # In the foreground, a flex call would hold a thread for minutes, and a restart would lose it.
        body = self._create(request, service_tier="flex", background=True, store=True)
        if body.get("status") not in _PENDING:
            return self.read(body)
        interaction = ReplyReader(body, "", None).require(body.get("id"), str, "id")
        return Ticket(f"{_api_version(request.model)}/{interaction}")

    def fetch(self, ticket: str) -> Json | None:
        body = self._about(ticket, self._interactions.get)
        status = ReplyReader(body, "", None).require(body.get("status"), str, "status")
        return None if status in _PENDING else body

    def read(self, result: Json) -> Reply:
        return parse(result, queued=result.get("service_tier") in ("flex", None))

    def cancel(self, ticket: str) -> None:
        self._about(ticket, self._interactions.cancel)

    def _about(self, ticket: str, method: Callable[..., Any]) -> Json:
        version, _, interaction = ticket.partition("/")
        return self._call(method, id=interaction, api_version=version, timeout=FETCH_TIMEOUT)

    def _create(self, request: Request, **options: Any) -> Json:
        # Each call leaves megabytes for the garbage collector. With a raised threshold, a scan takes over 1 GB.
        return self._call(
            self._interactions.create,
            **build(request) | options,
            api_version=_api_version(request.model),
            timeout=request.timeout,
        )

    def _call(self, method: Callable[..., Any], **arguments: Any) -> Json:
        try:
            response = method(**arguments).http_response
        except Exception as error:
            # The SDK does not export these exception classes, so they are told apart by what they carry.
            if isinstance(error.__cause__, httpx2.RequestError):
                raise connection_error(error.__cause__, self._base_url) from error
            response = getattr(error, "response", None)
            if not isinstance(response, httpx2.Response):
                raise
        return read_json(response, self._key)

    def check_model(self, model: str) -> str:
        options = types.HttpOptions(api_version=_api_version(model), timeout=int(CHECK_TIMEOUT * 1000))
        try:
            name = self._client.models.get(
                model=model, config=types.GetModelConfig(http_options=options)
            ).name
        except errors.APIError as error:
            raise http_error(error.code, {}, decode(error.response.content, self._key)) from error
        except httpx2.RequestError as error:
            raise connection_error(error, self._base_url) from error
        except ValueError:  # the reply is not JSON, or not a model
            name = None
        if not name:
            raise AskError(Fault.UNREADABLE, "The reply has no readable model.")
        return ""


def _api_version(model: str) -> str:
    return "v1beta" if model.endswith("-latest") else "v1"


def build(request: Request) -> Json:
    body: Json = {
        "model": request.model,
        "input": _input(request),
        "store": False,
        "generation_config": {"max_output_tokens": MAX_OUTPUT_TOKENS},
    }
    if request.search:
        body["tools"] = [{"type": "google_search"}]
    if request.schema is not None:
        body["response_format"] = {"type": "text", "mime_type": "application/json", "schema": request.schema}
    return body


def _input(request: Request) -> str | list[Json]:
    if len(request.turns) == 1:
        return request.turns[0].text
    steps: list[Json] = []
    for turn in request.turns:
        # Google stores nothing for us, so it needs all of the model's steps back, with their signatures.
        text_step = {"type": _STEP_TYPES[turn.role], "content": [{"type": "text", "text": turn.text}]}
        steps += turn.output or [text_step]
    return steps


def parse(body: Json, *, queued: bool = False) -> Reply:
    if "candidates" in body or "promptFeedback" in body:
        return _parse_generated(body)
    return _parse_interaction(body, queued)


def _parse_interaction(body: Json, queued: bool) -> Reply:
    steps = objects(body.get("steps"))
    failed = [step.get("call_id") for step in of_type(steps, "google_search_result") if step.get("is_error")]
    calls = [call for call in of_type(steps, "google_search_call") if call.get("id") not in failed]
    queries = [query for call in calls for query in strings(at(call, "arguments", "queries"))]
    usage = _interaction_usage(body, len(set(queries)) or len(calls))
    reader = ReplyReader(body, string(body.get("model")), usage and replace(usage, queued=queued))

    if body.get("error") or body.get("status") in ("failed", "cancelled"):
        raise reader.failure(*reported_error(body))
    status = reader.require(body.get("status"), str, "status")
    if status != "completed":
        raise reader.failure(Fault.INCOMPLETE, f"The reply was not finished: {status}.")
    outputs = of_type(reader.parts(body.get("steps"), "steps"), "model_output")
    if step_errors := [step["error"] for step in outputs if step.get("error")]:
        reason = string(at(step_errors[0], "message"))
        raise reader.failure(Fault.INCOMPLETE, f"The reply was not finished: {reason}")
    contents = [of_type(reader.parts(step.get("content"), "content"), "text") for step in outputs]
    return reader.answer(
        "\n\n".join(filter(None, map(reader.text, contents))),
        searched=bool(calls),
        cited=citations(annotations(part for parts in contents for part in parts)),
        queries=queries,
        output=[step for step in steps if step.get("type") != "user_input"],
    )


def _interaction_usage(body: Json, searches: int) -> Usage | None:
    usage = body.get("usage")
    if not isinstance(usage, dict) or not is_count(usage.get("total_input_tokens")):
        return None
    billed = of_type(objects(usage.get("grounding_tool_count")), "google_search")
    # What a search retrieves is free. Google counts it as tool use, or as input after the first turn.
    paid = count(usage.get("initial_input_tokens")) or usage["total_input_tokens"]
    return Usage(
        input_tokens=paid,
        cached_tokens=min(count(usage.get("total_cached_tokens")), paid),
        output_tokens=count(usage.get("total_output_tokens")) + count(usage.get("total_thought_tokens")),
        searches=sum(count(tool.get("count")) for tool in billed) or searches,
    )


def _parse_generated(body: Json) -> Reply:
    candidate = next(iter(objects(body.get("candidates"))), {})
    queries = strings(at(candidate, "groundingMetadata", "webSearchQueries"))
    reader = ReplyReader(body, string(body.get("modelVersion")), _generated_usage(body, len(set(queries))))

    if blocked := string(at(body, "promptFeedback", "blockReason")):
        raise reader.failure(Fault.REFUSAL, f"The question was blocked: {blocked}.")
    reason = reader.require(candidate.get("finishReason"), str, "finish reason")
    if reason != "STOP":
        fault = Fault.REFUSAL if reason in _REFUSALS else Fault.INCOMPLETE
        raise reader.failure(fault, f"The reply was not finished: {reason}.")
    parts = reader.parts(at(candidate, "content", "parts"), "content")
    chunks = objects(at(candidate, "groundingMetadata", "groundingChunks"))
    return reader.answer(
        reader.text(part for part in parts if "text" in part and not part.get("thought")),
        searched=bool(queries),
        cited=citations(objects([chunk.get("web") for chunk in chunks]), url_field="uri"),
        queries=queries,
    )


def _generated_usage(body: Json, searches: int) -> Usage | None:
    usage = body.get("usageMetadata")
    if not isinstance(usage, dict) or not is_count(usage.get("promptTokenCount")):
        return None
    return Usage(
        input_tokens=usage["promptTokenCount"],  # without toolUsePromptTokenCount, which is free
        cached_tokens=count(usage.get("cachedContentTokenCount")),
        output_tokens=count(usage.get("candidatesTokenCount")) + count(usage.get("thoughtsTokenCount")),
        searches=searches,
    )
