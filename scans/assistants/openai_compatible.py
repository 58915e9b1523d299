"""Any server with OpenAI's chat completions API: OpenRouter, Ollama, llama.cpp and the like."""

from typing import Any

from . import responses
from .base import Credentials, Fault, Reply, Request, Usage
from .faults import reported_error
from .http_client import CHECK_TIMEOUT
from .reply_json import (
    Json,
    ReplyReader,
    annotations,
    at,
    citations,
    count,
    dollars,
    is_count,
    objects,
    of_type,
    string,
)

MAX_OUTPUT_TOKENS = 16_000  # only to stop a call that runs away


class OpenAICompatible(responses.SDKAdapter):
    def __init__(self, credentials: Credentials) -> None:
        super().__init__(credentials.key, credentials.base_url)
        self._completions = self._client.chat.completions.with_raw_response
        self._models = self._client.models.with_raw_response

    def ask(self, request: Request) -> Reply:
        return parse(self._call(self._completions.create, **build(request), timeout=request.timeout))

    def check_model(self, model: str) -> str:
        body = self._call(self._models.list, timeout=CHECK_TIMEOUT)
        # Ollama adds ":latest" to a name, and OpenRouter takes variants such as ":online".
        responses.require_listed(body, model, f"{model}:latest", model.removesuffix(":online"))
        return "The model is listed. Some servers list their models without checking the key."


def build(request: Request) -> Json:
    # Chat completions have no standard search tool; a model that searches does so by itself.
    messages = [{"role": turn.role, "content": turn.text} for turn in request.turns]
    body: Json = {"model": request.model, "messages": messages, "max_tokens": MAX_OUTPUT_TOKENS}
    if request.schema is not None:
        body["response_format"] = {
            "type": "json_schema",
            "json_schema": responses.json_schema(request.schema),
        }
    return body


def parse(body: Json) -> Reply:
    reader = ReplyReader(body, string(body.get("model")), _usage(body.get("usage")))
    choice = next(iter(objects(body.get("choices"))), {})
    if body.get("error") or choice.get("error") or choice.get("finish_reason") == "error":
        raise reader.failure(*reported_error(body if body.get("error") else choice))
    message = reader.require(choice.get("message"), dict, "message")
    if refusal := string(message.get("refusal")):
        raise reader.failure(Fault.REFUSAL, f"The model refused: {refusal}")
    reason = reader.require(choice.get("finish_reason"), str, "finish reason")
    if reason not in ("stop", "eos"):
        fault = Fault.REFUSAL if reason == "content_filter" else Fault.INCOMPLETE
        raise reader.failure(fault, f"The reply was not finished: {reason}.")
    cited = citations(objects([note.get("url_citation") for note in annotations([message])]))
    return reader.answer(_text(message.get("content"), reader), searched=bool(cited), cited=cited)


def _text(content: Any, reader: ReplyReader) -> str:
    text = (
        content if isinstance(content, str) else reader.text(of_type(reader.parts(content, "text"), "text"))
    )
    # Some servers leave a model's reasoning in the text, and a brand that appears only there is no mention.
    return text.partition("</think>")[2].lstrip() if text.lstrip().startswith("<think>") else text


def _usage(usage: Any) -> Usage | None:
    cost = dollars(at(usage, "cost"))
    if cost is None and not is_count(at(usage, "prompt_tokens")):
        return None
    return Usage(
        input_tokens=count(usage.get("prompt_tokens")),
        cached_tokens=count(at(usage, "prompt_tokens_details", "cached_tokens")),
        output_tokens=count(usage.get("completion_tokens")),
        cost=cost,
    )
