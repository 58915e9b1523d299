"""Gemini's Interactions API."""

import hashlib
from collections.abc import Mapping
from datetime import UTC, datetime

from simulator.answers import Answer
from simulator.wire import base
from simulator.wire.base import Ask, BadRequestError, Json, Order, Response, Vendor

FIELDS = {
    *("background", "generation_config", "input", "model", "previous_interaction_id", "response_format"),
    *(
        "response_modalities",
        "safety_settings",
        "service_tier",
        "store",
        "stream",
        "system_instruction",
        "tools",
    ),
}
REDIRECT = "https://vertexaisearch.cloud.google.com/grounding-api-redirect/simulated-"
THOUGHT_TOKENS = 240


class Gemini(Vendor):
    provider = "gemini"
    paths = ("/v1/interactions", "/v1beta/interactions")
    model_paths = ("/v1/models", "/v1beta/models")
    models = ("gemini-3.8-flash", "gemini-4-argon", "gemini-3.5-flash-lite")
    family = "gemini-"
    errors = {
        "429": (429, "too_many_requests"),
        "500": (500, "api_error"),
        "bad_key": (401, "authentication"),
        "bad_request": (400, "invalid_request"),
        "no_credit": (402, "payment_required"),
        "no_model": (404, "model_not_found"),
    }
    queue_routes = {
        r"GET /v1(?:beta)?/interactions/(\w+)": "collect",
        r"POST /v1(?:beta)?/interactions/(\w+)/cancel": "cancel",
    }

    def submission(self, path: str, raw: bytes) -> tuple[Json, str] | None:
        body = self.parse(raw)
        if body.get("background") and body.get("store") is False:
            raise BadRequestError("A background interaction must be stored.")
        return (body, "") if body.get("background") else None

    def describe(self, order: Order, action: str) -> Json:
        if order.status == "ready":
            return order.reply | {"id": order.id}
        status = "in_progress" if order.status == "waiting" else "cancelled"
        return {"id": order.id, "object": "interaction", "status": status, "steps": []}

    def accepts(self, headers: Mapping[str, str]) -> bool:
        return headers.get("x-goog-api-key") == self.key

    def read(self, body: Json) -> Ask:
        base.allow_only(FIELDS, body)
        if tool := base.search_tool(body, "google_search"):
            base.allow_only({"type", "search_types"}, tool)
        model = body["model"].removeprefix("models/")
        return Ask(model, base.last_user_text(body.get("input")), tool is not None, body)

    def reply(self, ask: Ask, answer: Answer, fault: str | None) -> Json:
        now = datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%SZ")
        head = {
            "id": base.new_id("v1_"),
            "object": "interaction",
            "model": ask.model,
            "created": now,
            "updated": now,
            "service_tier": ask.body.get("service_tier", "standard"),
        }
        if fault == "refusal":
            errors = [{"code": "safety", "message": "The response was blocked for safety reasons."}]
            return {**head, "status": "failed", "errors": errors, "steps": [], "usage": _usage(ask, 0, 0)}
        steps = [
            {"type": "thought", "signature": "c2ltdWxhdGVk"},
            {"type": "model_output", "content": [_annotated(answer)]},
            *_search_steps(answer),  # after the answer, as the service has been seen to send them
        ]
        usage = _usage(ask, base.tokens(answer.text), len(answer.queries))
        return {**head, "status": fault or "completed", "steps": steps, "usage": usage}

    def error_body(self, status: int, name: str, message: str) -> Json:
        return {"error": {"code": name, "message": message}}

    def lookup_error(self, fault: str) -> Response:
        """Model lookups belong to the older API, whose errors have another shape."""
        error: Json = {"code": 404, "status": "NOT_FOUND", "message": base.MESSAGES[fault]}
        if fault == "bad_key":
            reason = {"@type": "type.googleapis.com/google.rpc.ErrorInfo", "reason": "API_KEY_INVALID"}
            error |= {"code": 400, "status": "INVALID_ARGUMENT", "details": [reason]}
        return Response.of(error["code"], {"error": error})

    def model(self, model: str) -> Json:
        return {"name": f"models/{model}", "displayName": model}

    def model_list(self) -> Json:
        return {"models": [self.model(model) for model in self.models]}


def _annotated(answer: Answer) -> Json:
    annotations, end = [], 0
    for passage in answer.passages:
        start, end = end, end + len(passage.text.encode())  # offsets count bytes
        if source := passage.source:
            url = REDIRECT + hashlib.sha256(source.url.encode()).hexdigest()[:32]
            span = {"start_index": start, "end_index": end}
            annotations.append({"type": "url_citation", "url": url, "title": source.domain, **span})
    return {"type": "text", "text": answer.text, **({"annotations": annotations} if annotations else {})}


def _search_steps(answer: Answer) -> list[Json]:
    if not answer.queries:
        return []
    call_id = base.new_id("")[:8]
    result = [{"search_suggestions": "<div>Simulated search suggestions</div>"}]
    return [
        {"type": "google_search_call", "id": call_id, "arguments": {"queries": answer.queries}},
        {"type": "google_search_result", "call_id": call_id, "result": result, "is_error": False},
    ]


def _usage(ask: Ask, written: int, searches: int) -> Json:
    counts = {
        "total_input_tokens": base.tokens(ask.question),
        "total_output_tokens": written,
        "total_thought_tokens": THOUGHT_TOKENS if written else 0,
        "total_tool_use_tokens": 60 * searches,
    }
    return {**counts, "total_cached_tokens": 0, "total_tokens": sum(counts.values())}
