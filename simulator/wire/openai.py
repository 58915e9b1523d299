"""OpenAI's Responses API."""

import json

from simulator.answers import Answer
from simulator.wire import base
from simulator.wire.base import Ask, BadRequestError, Json, Order, Vendor
from simulator.wire.responses import envelope, token_usage

FIELDS = {
    *("background", "include", "input", "instructions", "max_output_tokens", "max_tool_calls", "metadata"),
    *("model", "parallel_tool_calls", "previous_response_id", "prompt_cache_key", "reasoning"),
    *("safety_identifier", "service_tier", "store", "stream", "temperature", "text", "tool_choice", "tools"),
    *("top_p", "truncation", "user", "background_options"),
}
ERROR_TYPES = {
    "rate_limit_exceeded": "requests",
    "server_error": "server_error",
    "insufficient_quota": "insufficient_quota",
}


class OpenAI(Vendor):
    provider = "openai"
    paths = ("/v1/responses",)
    models = ("gpt-6.2-sol", "gpt-6.1-sol", "gpt-6.3-astra", "gpt-6.1-terra", "gpt-6-luna")
    family = "gpt-"
    retired = ("gpt-5", "gpt-5-mini", "gpt-5-nano")
    errors = {
        "429": (429, "rate_limit_exceeded"),
        "500": (500, "server_error"),
        "bad_key": (401, "invalid_api_key"),
        "bad_request": (400, "invalid_value"),
        "no_credit": (429, "insufficient_quota"),
        "no_model": (404, "model_not_found"),
    }
    queue_routes = {r"GET /v1/responses/(\w+)": "collect", r"POST /v1/responses/(\w+)/cancel": "cancel"}

    def submission(self, path: str, raw: bytes) -> tuple[Json, str] | None:
        body = self.parse(raw)
        if "background_options" in body and not body.get("background"):
            raise BadRequestError("A completion window requires 'background'.")
        return (body, "") if body.get("background") else None

    def describe(self, order: Order, action: str) -> Json:
        body = order.reply | {"id": order.id, "background": True}
        if order.status == "ready":
            return body
        status = "queued" if order.status == "waiting" else "cancelled"
        return body | {"status": status, "output": [], "usage": None, "tool_usage": None}

    def read(self, body: Json) -> Ask:
        base.allow_only(FIELDS, body)
        own, functions = base.without_functions(body, "parameters")
        tool = base.search_tool(own, "web_search")
        location = tool.get("user_location") if tool else None
        if location and not (isinstance(location, dict) and location.get("type") == "approximate"):
            raise BadRequestError("'user_location' must be of type 'approximate'.")
        search = tool is not None and body.get("tool_choice") != "none"
        question = base.last_user_text(body.get("input"))
        return Ask(body["model"], question, search, body, functions, _results(body) if functions else ())

    def reply(self, ask: Ask, answer: Answer, fault: str | None) -> Json:
        steps: list[Json] = [{"id": base.new_id("rs_"), "type": "reasoning", "summary": []}]
        if "reasoning.encrypted_content" in (ask.body.get("include") or ()):
            steps[0]["encrypted_content"] = "c2ltdWxhdGVk"
        for query in answer.queries:
            action: Json = {"type": "search", "query": query, "queries": [query]}
            if "web_search_call.action.sources" in (ask.body.get("include") or ()):
                action["sources"] = [{"type": "url", "url": source.url} for source in answer.sources]
            call = {"id": base.new_id("ws_"), "type": "web_search_call", "status": "completed"}
            steps.append({**call, "action": action})
        content = _with_links(answer)
        usage = token_usage(base.input_tokens(ask, answer), base.tokens(content["text"]), reasoning=192)
        phase = "commentary" if answer.tool_calls else "final_answer"
        body = envelope(ask, steps, {"phase": phase, "content": [content]}, usage, fault)
        for name, arguments in answer.tool_calls if not fault else ():
            written = arguments if isinstance(arguments, str) else json.dumps(arguments)
            ids = {"id": base.new_id("fc_"), "call_id": base.new_id("call_")}
            body["output"].append({**ids, "type": "function_call", "name": name, "arguments": written})
        body["background_options"] = ask.body.get("background_options")
        return body | {"tool_usage": {"web_search": {"num_requests": len(answer.queries)}}}

    def error_body(self, status: int, name: str, message: str) -> Json:
        return error_object(name, message)

    def model(self, model: str) -> Json:
        return {**super().model(model), "shutdown_date": None}


def _results(body: Json) -> tuple[tuple[str, str], ...]:
    def items(kind: str) -> list[Json]:
        return [item for item in body["input"] if isinstance(item, dict) and item.get("type") == kind]

    if body.get("store") is False and not all("encrypted_content" in item for item in items("reasoning")):
        raise BadRequestError("A reasoning item was not found: nothing is kept when 'store' is false.")
    called = {item["call_id"]: item["name"] for item in items("function_call")}
    return base.paired(called, {item["call_id"]: item["output"] for item in items("function_call_output")})


def error_object(code: str, message: str) -> Json:
    kind = ERROR_TYPES.get(code, "invalid_request_error")
    return {"error": {"message": message, "type": kind, "param": None, "code": code}}


def _with_links(answer: Answer) -> Json:
    text, annotations = "", []
    for passage in answer.passages:
        text += passage.text
        if source := passage.source:
            url = f"{source.url}?utm_source=openai"
            start = len(text) + 1
            text += f" ([{source.domain}]({url}))"
            span = {"start_index": start, "end_index": len(text)}
            annotations.append({"type": "url_citation", "url": url, "title": source.title, **span})
    return {"type": "output_text", "text": text, "annotations": annotations, "logprobs": []}
