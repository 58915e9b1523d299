"""The chat completions API of an OpenAI-compatible server. It accepts any model and does not search."""

import time

from simulator.answers import Answer
from simulator.wire import base
from simulator.wire.base import Ask, Json, Vendor
from simulator.wire.openai import OpenAI, error_object

FINISH_REASONS = {None: "stop", "refusal": "content_filter", "incomplete": "length"}


class Compatible(Vendor):
    provider = "compatible"
    paths = ("/v1/chat/completions",)
    models = ("simulated-chat",)
    family = ""
    errors = OpenAI.errors

    def read(self, body: Json) -> Ask:
        return Ask(body["model"], base.last_user_text(body.get("messages")), False, body)

    def reply(self, ask: Ask, answer: Answer, fault: str | None) -> Json:
        message: Json = {"role": "assistant", "content": answer.text, "refusal": None}
        if fault == "refusal":
            message |= {"content": None, "refusal": base.REFUSAL}
        read, written = base.tokens(ask.question), base.tokens(answer.text)
        return {
            "id": base.new_id("chatcmpl-"),
            "object": "chat.completion",
            "created": int(time.time()),
            "model": ask.model,
            "choices": [{"index": 0, "message": message, "finish_reason": FINISH_REASONS[fault]}],
            "usage": {"prompt_tokens": read, "completion_tokens": written, "total_tokens": read + written},
        }

    def error_body(self, status: int, name: str, message: str) -> Json:
        return error_object(name, message)
