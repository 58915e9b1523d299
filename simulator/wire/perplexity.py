"""Perplexity's Agent API."""

from simulator.answers import Answer
from simulator.wire import base
from simulator.wire.base import Ask, BadRequestError, Json, Vendor
from simulator.wire.responses import envelope, token_usage

FIELDS = {
    *(
        "background",
        "input",
        "instructions",
        "language_preference",
        "max_output_tokens",
        "max_steps",
        "model",
    ),
    *(
        "previous_response_id",
        "reasoning",
        "response_format",
        "store",
        "stream",
        "temperature",
        "tool_choice",
    ),
    *("tools", "top_p"),
}
LOCATION_FIELDS = {"city", "country", "latitude", "longitude", "region"}
INPUT_PRICE, OUTPUT_PRICE, SEARCH_PRICE = 0.25e-6, 2.5e-6, 0.0025  # dollars each


class Perplexity(Vendor):
    provider = "perplexity"
    paths = ("/v1/agent", "/v1/responses")
    models = ("perplexity/sonar",)
    family = "perplexity/"
    errors = {
        "429": (429, "rate_limit_exceeded"),
        "500": (500, "internal_error"),
        "bad_key": (401, "invalid_api_key"),
        "bad_request": (400, "invalid_request"),
        "no_credit": (401, "insufficient_quota"),
        "no_model": (400, "invalid_model"),
    }

    def read(self, body: Json) -> Ask:
        base.allow_only(FIELDS, body)
        tool = base.search_tool(body, "web_search")
        if tool:
            base.allow_only(LOCATION_FIELDS, tool.get("user_location") or {})
        # Sonar might skip a search that is only offered. Here it always does, so that tests notice.
        forced = body.get("tool_choice") in ({"type": "web_search"}, "required")
        if forced and not tool:
            raise BadRequestError("'tool_choice' needs a tool in 'tools'.")
        return Ask(body["model"], base.last_user_text(body.get("input")), forced, body)

    def reply(self, ask: Ask, answer: Answer, fault: str | None) -> Json:
        ids = {source: number for number, source in enumerate(answer.sources, 1)}
        results = [
            {
                "id": number,
                "url": source.url,
                "title": source.title,
                "snippet": source.snippet,
                "source": "web",
            }
            for source, number in ids.items()
        ]
        steps = [{"type": "search_results", "queries": answer.queries, "results": results}] * bool(
            answer.queries
        )
        text = "".join(p.text + (f"[{ids[p.source]}]" if p.source else "") for p in answer.passages)
        message = {"content": [{"type": "output_text", "text": text, "annotations": []}]}
        usage = _usage(base.input_tokens(ask, answer), base.tokens(text), searches=len(steps))
        return envelope(ask, steps, message, usage, fault)

    def error_body(self, status: int, name: str, message: str) -> Json:
        return {"error": {"message": message, "type": name, "code": status}}


def _usage(read: int, written: int, searches: int) -> Json:
    costs = {
        "input_cost": round(read * INPUT_PRICE, 5),
        "output_cost": round(written * OUTPUT_PRICE, 5),
        "tool_calls_cost": searches * SEARCH_PRICE,
    }
    usage = token_usage(read, written)
    usage["cost"] = {"currency": "USD", **costs, "total_cost": round(sum(costs.values()), 5)}
    if searches:
        usage["tool_calls_details"] = {
            "search_web": {"invocation": searches, "cost_usd": costs["tool_calls_cost"]}
        }
    return usage
