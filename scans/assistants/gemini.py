"""Gemini, through Google's Interactions API. Replies in the older generateContent shape are read too."""

from functools import partial

from google import genai
from google.genai import types
from google.genai.client import DebugConfig

from .base import Credentials, Fault, Reply, Request, Usage
from .faults import reported_error
from .reply_json import (
    Json,
    Receipt,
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
from .wire import CHECK_TIMEOUT, Wire

BASE_URL = "https://generativelanguage.googleapis.com"

_STEP_TYPES = {"user": "user_input", "assistant": "model_output"}
_REFUSALS = {"SAFETY", "PROHIBITED_CONTENT", "BLOCKLIST", "SPII", "RECITATION"}


class Gemini:
    def __init__(self, credentials: Credentials) -> None:
        self._wire = Wire(credentials.key, {"x-goog-api-key": credentials.key})
        # Whatever is left unsaid here, the SDK takes from the environment.
        self._client = genai.Client(
            enterprise=False,
            api_key=credentials.key,
            debug_config=DebugConfig(client_mode=None),
            http_options=types.HttpOptions(
                base_url=credentials.base_url or BASE_URL,
                api_version="v1",
                httpx_client=self._wire,
                retry_options=types.HttpRetryOptions(attempts=1),
            ),
        )

    def ask(self, request: Request) -> Reply:
        # `interactions.create` compiles two pydantic models on every call, which takes several times the
        # CPU of all the rest. So this takes the SDK's generic route; a test holds both to one request.
        options = _version_for(request.model)
        post = partial(self._client._api_client.request, "post", "interactions", build(request), options)
        return parse(self._wire.fetch(post, request.timeout))

    def check_model(self, model: str) -> str:
        config = types.GetModelConfig(http_options=_version_for(model))
        body = self._wire.fetch(lambda: self._client.models.get(model=model, config=config), CHECK_TIMEOUT)
        Receipt(body, "", None).require(body.get("name"), str, "model")
        return ""


def _version_for(model: str) -> types.HttpOptions:
    return types.HttpOptions(api_version="v1beta" if model.endswith("-latest") else "v1")


def build(request: Request) -> Json:
    body: Json = {"model": request.model, "input": _turns(request), "store": False}
    if request.search:
        body["tools"] = [{"type": "google_search"}]
    if request.schema is not None:
        body["response_format"] = {"type": "text", "mime_type": "application/json", "schema": request.schema}
    return body


def _turns(request: Request) -> str | list[Json]:
    if len(request.turns) == 1:
        return request.turns[0].text
    return [
        {"type": _STEP_TYPES[turn.role], "content": [{"type": "text", "text": turn.text}]}
        for turn in request.turns
    ]


def parse(body: Json) -> Reply:
    if "candidates" in body or "promptFeedback" in body:
        return _parse_generated(body)
    return _parse_interaction(body)


def _parse_interaction(body: Json) -> Reply:
    steps = objects(body.get("steps"))
    failed = [step.get("call_id") for step in of_type(steps, "google_search_result") if step.get("is_error")]
    calls = [call for call in of_type(steps, "google_search_call") if call.get("id") not in failed]
    queries = [query for call in calls for query in strings(at(call, "arguments", "queries"))]
    usage = _interaction_usage(body, len(set(queries)) or len(calls))
    receipt = Receipt(body, string(body.get("model")), usage)

    if body.get("error") or body.get("status") in ("failed", "cancelled"):
        raise receipt.failure(*reported_error(body))
    status = receipt.require(body.get("status"), str, "status")
    if status != "completed":
        raise receipt.failure(Fault.INCOMPLETE, f"The reply was not finished: {status}.")
    outputs = of_type(receipt.parts(body.get("steps"), "steps"), "model_output")
    if errors := [step["error"] for step in outputs if step.get("error")]:
        reason = string(at(errors[0], "message"))
        raise receipt.failure(Fault.INCOMPLETE, f"The reply was not finished: {reason}")
    contents = [of_type(receipt.parts(step.get("content"), "content"), "text") for step in outputs]
    return receipt.answer(
        "\n\n".join(filter(None, map(receipt.text, contents))),
        searched=bool(calls),
        cited=citations(annotations(part for parts in contents for part in parts)),
        queries=queries,
    )


def _interaction_usage(body: Json, searches: int) -> Usage | None:
    usage = body.get("usage")
    if not isinstance(usage, dict) or not is_count(usage.get("total_input_tokens")):
        return None
    billed = of_type(objects(usage.get("grounding_tool_count")), "google_search")
    return Usage(
        input_tokens=usage["total_input_tokens"] + count(usage.get("total_tool_use_tokens")),
        cached_tokens=count(usage.get("total_cached_tokens")),
        output_tokens=count(usage.get("total_output_tokens")) + count(usage.get("total_thought_tokens")),
        searches=sum(count(tool.get("count")) for tool in billed) or searches,
    )


def _parse_generated(body: Json) -> Reply:
    candidate = next(iter(objects(body.get("candidates"))), {})
    queries = strings(at(candidate, "groundingMetadata", "webSearchQueries"))
    receipt = Receipt(body, string(body.get("modelVersion")), _generated_usage(body, len(set(queries))))

    if blocked := string(at(body, "promptFeedback", "blockReason")):
        raise receipt.failure(Fault.REFUSAL, f"The question was blocked: {blocked}.")
    reason = receipt.require(candidate.get("finishReason"), str, "finish reason")
    if reason != "STOP":
        fault = Fault.REFUSAL if reason in _REFUSALS else Fault.INCOMPLETE
        raise receipt.failure(fault, f"The reply was not finished: {reason}.")
    parts = receipt.parts(at(candidate, "content", "parts"), "content")
    chunks = objects(at(candidate, "groundingMetadata", "groundingChunks"))
    return receipt.answer(
        receipt.text(part for part in parts if "text" in part and not part.get("thought")),
        searched=bool(queries),
        cited=citations(objects([chunk.get("web") for chunk in chunks]), url_field="uri"),
        queries=queries,
    )


def _generated_usage(body: Json, searches: int) -> Usage | None:
    usage = body.get("usageMetadata")
    if not isinstance(usage, dict) or not is_count(usage.get("promptTokenCount")):
        return None
    return Usage(
        input_tokens=usage["promptTokenCount"] + count(usage.get("toolUsePromptTokenCount")),
        cached_tokens=count(usage.get("cachedContentTokenCount")),
        output_tokens=count(usage.get("candidatesTokenCount")) + count(usage.get("thoughtsTokenCount")),
        searches=searches,
    )
