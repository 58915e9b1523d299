"""The Responses envelope, which OpenAI and Perplexity both use."""

import time

from simulator.wire.base import REFUSAL, Ask, Json, new_id


def envelope(ask: Ask, steps: list[Json], message: Json, usage: Json, fault: str | None) -> Json:
    incomplete = fault == "incomplete"
    status = "incomplete" if incomplete else "completed"
    message = {"id": new_id("msg_"), "type": "message", "role": "assistant", "status": status, **message}
    if fault == "refusal":
        message["content"] = [{"type": "refusal", "refusal": REFUSAL}]
    return {
        "id": new_id("resp_"),
        "object": "response",
        "created_at": int(time.time()),
        "model": ask.model,
        "status": status,
        "error": None,
        "incomplete_details": {"reason": "max_output_tokens"} if incomplete else None,
        "output": [*steps, message],
        "parallel_tool_calls": True,
        "store": ask.body.get("store", True),
        "tool_choice": ask.body.get("tool_choice", "auto"),
        "tools": ask.body.get("tools", []),
        "usage": usage,
    }


def token_usage(read: int, written: int, reasoning: int = 0) -> Json:
    return {
        "input_tokens": read,
        "input_tokens_details": {"cached_tokens": 0, "cache_write_tokens": 0},
        "output_tokens": written + reasoning,
        "output_tokens_details": {"reasoning_tokens": reasoning},
        "total_tokens": read + written + reasoning,
    }
