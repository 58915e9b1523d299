"""Perplexity's Agent API, which speaks OpenAI's Responses format."""

import re

from . import responses
from .base import Credentials, Reply, Request
from .reply_json import Json, Receipt, annotations, at, citations, count, objects, of_type, string, strings
from .wire import CHECK_TIMEOUT

BASE_URL = "https://api.perplexity.ai"

_MARKER = re.compile(r"\[((?:web:)?[0-9]+(?:, ?(?:web:)?[0-9]+)*)\]")  # [7], [web:7], [2, 7]


class Perplexity:
    def __init__(self, credentials: Credentials) -> None:
        self._wire, client = responses.connect(credentials.key, f"{credentials.base_url or BASE_URL}/v1")
        self._responses = client.responses.with_raw_response
        self._models = client.models.with_raw_response

    def ask(self, request: Request) -> Reply:
        return parse(self._wire.fetch(lambda: self._responses.create(**build(request)), request.timeout))

    def check_model(self, model: str) -> str:
        responses.require_listed(self._wire.fetch(self._models.list, CHECK_TIMEOUT), model)
        return "The model is listed. Perplexity offers no free check of a key."


def build(request: Request) -> Json:
    # No preset or effort: either would add a system prompt and choose another model.
    body: Json = {"model": request.model, "input": responses.turns(request)}
    if request.search:
        body["tools"] = [{"type": "web_search", "user_location": {"country": "US"}}]
        body["tool_choice"] = {"type": "web_search"}  # Sonar may not search unless made to
    if request.schema is not None:
        schema = responses.json_schema(request.schema)
        body["extra_body"] = {"response_format": {"type": "json_schema", "json_schema": schema}}
    return body


def parse(body: Json) -> Reply:
    searches = of_type(objects(body.get("output")), "search_results")
    billed = count(at(body, "usage", "tool_calls_details", "search_web", "invocation")) or len(searches)
    receipt = Receipt(body, string(body.get("model")), responses.read_usage(body.get("usage"), billed))
    text, parts = responses.read_answer(body, receipt)
    # A result was only retrieved, not cited, unless a marker in the text points to it.
    results = {str(item.get("id")): item for search in searches for item in objects(search.get("results"))}
    marked = [number for marker in _MARKER.findall(text) for number in re.findall("[0-9]+", marker)]
    return receipt.answer(
        text,
        searched=billed > 0,
        cited=citations([results[number] for number in marked if number in results] + annotations(parts)),
        queries=[query for search in searches for query in strings(search.get("queries"))],
    )
