"""Perplexity's Agent API, which speaks OpenAI's Responses format."""

import re

from . import responses
from .base import Credentials, Reply, Request
from .http_client import CHECK_TIMEOUT
from .reply_json import (
    Json,
    ReplyReader,
    annotations,
    at,
    citations,
    count,
    objects,
    of_type,
    string,
    strings,
)

BASE_URL = "https://api.perplexity.ai"
# Far above what an ordinary answer needs. They only stop a call that runs away.
MAX_STEPS = 3  # rounds of searching
MAX_OUTPUT_TOKENS = 8000

_MARKER = re.compile(r"\[((?:web:)?[0-9]+(?:, ?(?:web:)?[0-9]+)*)\]")  # [7], [web:7], [2, 7]


class Perplexity(responses.SDKAdapter):
    def __init__(self, credentials: Credentials) -> None:
        super().__init__(credentials.key, f"{credentials.base_url or BASE_URL}/v1")
        self._responses = self._client.responses.with_raw_response
        self._models = self._client.models.with_raw_response

    def ask(self, request: Request) -> Reply:
        return parse(self._call(self._responses.create, **build(request), timeout=request.timeout))

    def check_model(self, model: str) -> str:
        responses.require_listed(self._call(self._models.list, timeout=CHECK_TIMEOUT), model)
        return "The model is listed. Perplexity offers no free check of a key."


def build(request: Request) -> Json:
    # No preset or effort: either would add a system prompt and choose another model.
    body: Json = {
        "model": request.model,
        "input": responses.turns(request),
        "max_output_tokens": MAX_OUTPUT_TOKENS,
    }
    extra: Json = {}  # fields that OpenAI's SDK does not know
    if request.search:
        body["tools"] = [{"type": "web_search", "user_location": {"country": "US"}}]
        body["tool_choice"] = {"type": "web_search"}  # Sonar may not search unless forced to
        extra["max_steps"] = MAX_STEPS
    if request.schema is not None:
        schema = responses.json_schema(request.schema)
        extra["response_format"] = {"type": "json_schema", "json_schema": schema}
    return body | {"extra_body": extra}


def parse(body: Json) -> Reply:
    searches = of_type(objects(body.get("output")), "search_results")
    billed = count(at(body, "usage", "tool_calls_details", "search_web", "invocation")) or len(searches)
    reader = ReplyReader(body, string(body.get("model")), responses.read_usage(body.get("usage"), billed))
    text, parts = responses.read_answer(body, reader)
    results = [result for search in searches for result in objects(search.get("results"))]
    cited = citations(_marked_results(text, results) + annotations(parts))
    return reader.answer(
        text,
        searched=billed > 0,
        cited=cited,
        # Without a preset, Sonar seldom writes markers, so these are often the only sources to show.
        retrieved=citations(results),
        queries=[query for search in searches for query in strings(search.get("queries"))],
    )


def _marked_results(text: str, results: list[Json]) -> list[Json]:
    """Return the search results that the text's citation markers point to, in order."""
    by_id = {str(result.get("id")): result for result in results}
    numbers = re.findall("[0-9]+", " ".join(_MARKER.findall(text)))
    return [by_id[number] for number in numbers if number in by_id]
