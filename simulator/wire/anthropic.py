"""Anthropic's Messages API."""

from collections.abc import Mapping

from simulator.answers import Answer
from simulator.layouts import Passage
from simulator.wire import base
from simulator.wire.base import Ask, BadRequestError, Json, Order, Vendor

FIELDS = {
    *("cache_control", "max_tokens", "messages", "metadata", "model", "output_config", "service_tier"),
    *("stop_sequences", "stream", "system", "thinking", "tool_choice", "tools"),
}
SEARCH_TOOLS = ("web_search_20250305", "web_search_20260209", "web_search_20260318")
STOP_REASONS = {None: "end_turn", "refusal": "refusal", "incomplete": "max_tokens"}
BATCHES = "/v1/messages/batches"
OPAQUE = "c2ltdWxhdGVk"  # a placeholder for the fields that the vendor encrypts


class Anthropic(Vendor):
    provider = "anthropic"
    paths = ("/v1/messages", BATCHES)
    models = ("claude-opus-5-5", "claude-sonnet-5-5", "claude-haiku-5-5")
    family = "claude-"
    errors = {
        "429": (429, "rate_limit_error"),
        "500": (500, "api_error"),
        "bad_key": (401, "authentication_error"),
        "bad_request": (400, "invalid_request_error"),
        "no_credit": (402, "billing_error"),
        "no_model": (404, "not_found_error"),
    }
    queue_routes = {
        rf"GET {BATCHES}": "list",
        rf"GET {BATCHES}/(\w+)": "look",
        rf"GET {BATCHES}/(\w+)/results": "collect",
        rf"POST {BATCHES}/(\w+)/cancel": "cancel",
    }

    def submission(self, path: str, raw: bytes) -> tuple[Json, str] | None:
        if path != BATCHES:
            return None
        match base.json_in(raw, dict):
            case {"requests": [{"custom_id": str(tag), "params": {"model": str()} as params}]}:
                return dict(params), tag
        raise BadRequestError("The simulator takes batches of one request, with 'custom_id' and 'params'.")

    def describe(self, order: Order, action: str) -> Json:
        outcome = {"waiting": "processing", "ready": "succeeded", "canceled": "canceled"}[order.status]
        if action == "collect":
            message = {"message": order.reply} if order.status == "ready" else {}
            return {"custom_id": order.tag, "result": {"type": outcome, **message}}
        counts = dict.fromkeys(("processing", "succeeded", "errored", "canceled", "expired"), 0)
        return {
            "id": order.id,
            "type": "message_batch",
            "created_at": order.created.isoformat(),
            "processing_status": "in_progress" if order.status == "waiting" else "ended",
            "request_counts": counts | {outcome: 1},
        }

    def list_orders(self, orders: list[Order]) -> Json:
        return {"data": [self.describe(order, "look") for order in reversed(orders)], "has_more": False}

    def accepts(self, headers: Mapping[str, str]) -> bool:
        return super().accepts(headers) or headers.get("x-api-key") == self.key

    def read(self, body: Json) -> Ask:
        base.allow_only(FIELDS, body)
        if not isinstance(body.get("max_tokens"), int):
            raise BadRequestError("Missing required parameter: 'max_tokens'.")
        own, functions = base.without_functions(body, "input_schema")
        search = base.search_tool(own, *SEARCH_TOOLS) is not None
        if functions:
            question = base.last_user_text(body["messages"][:1])  # later user turns hold tool results
            return Ask(body["model"], question, search, body, functions, _results(body["messages"]))
        return Ask(body["model"], base.last_user_text(body.get("messages")), search, body)

    def reply(self, ask: Ask, answer: Answer, fault: str | None) -> Json:
        text = [] if fault == "refusal" else [_text_block(passage) for passage in answer.passages]
        calls = [
            {"type": "tool_use", "id": base.new_id("toolu_"), "name": name, "input": arguments}
            for name, arguments in (answer.tool_calls if not fault else ())
        ]
        return {
            "id": base.new_id("msg_"),
            "type": "message",
            "role": "assistant",
            "model": ask.model,
            "content": [*_search_blocks(answer), *text, *calls],
            "stop_reason": "tool_use" if calls else STOP_REASONS[fault],
            "stop_sequence": None,
            "usage": {
                "input_tokens": base.input_tokens(ask, answer),
                "cache_creation_input_tokens": 0,
                "cache_read_input_tokens": 0,
                "output_tokens": base.tokens(answer.text),
                "server_tool_use": {"web_search_requests": len(answer.queries), "web_fetch_requests": 0},
            },
        }

    def error_body(self, status: int, name: str, message: str) -> Json:
        return {
            "type": "error",
            "error": {"type": name, "message": message},
            "request_id": base.new_id("req_"),
        }

    def model(self, model: str) -> Json:
        created = "2026-09-01T00:00:00Z"
        return {
            "type": "model",
            "id": model,
            "display_name": model,
            "created_at": created,
            "lifecycle": "active",
        }

    def model_list(self) -> Json:
        data = [self.model(model) for model in self.models]
        return {"data": data, "has_more": False, "first_id": self.models[0], "last_id": self.models[-1]}


def _results(messages: list[Json]) -> tuple[tuple[str, str], ...]:
    blocks = [
        block for message in messages if isinstance(message["content"], list) for block in message["content"]
    ]
    called = {block["id"]: block["name"] for block in blocks if block["type"] == "tool_use"}
    return base.paired(called, {b["tool_use_id"]: b["content"] for b in blocks if b["type"] == "tool_result"})


def _search_blocks(answer: Answer) -> list[Json]:
    results = [
        {"type": "web_search_result", "url": source.url, "title": source.title, "encrypted_content": OPAQUE}
        for source in answer.sources
    ]
    blocks: list[Json] = []
    for query in answer.queries:
        call_id = base.new_id("srvtoolu_")
        blocks += [
            {"type": "text", "text": "Let me look at recent reviews."},
            {"type": "server_tool_use", "id": call_id, "name": "web_search", "input": {"query": query}},
            {"type": "web_search_tool_result", "tool_use_id": call_id, "content": results},
        ]
    return blocks


def _text_block(passage: Passage) -> Json:
    block: Json = {"type": "text", "text": passage.text}
    if source := passage.source:
        page = {"url": source.url, "title": source.title, "cited_text": source.snippet}
        block["citations"] = [{"type": "web_search_result_location", "encrypted_index": OPAQUE, **page}]
    return block
