"""Costs, error codes and retrieved sources as the vendors document them. Every body here is synthetic."""

import pytest

from scans.assistants import Fault, anthropic, dataforseo, gemini, openai
from scans.assistants.faults import http_error, reported_error

from .bodies import URL, interaction, message, response, scraped

FOUND = "https://found.example/"
PAGES = [{"url": URL}, {"url": FOUND}, {"url": "javascript:void(0)"}]


@pytest.mark.parametrize(
    ("usage", "billed"),
    [
        ({"total_input_tokens": 9000, "initial_input_tokens": 20}, (20, 0)),
        ({"total_input_tokens": 20, "total_tool_use_tokens": 9000}, (20, 0)),
        ({"total_input_tokens": 9000, "initial_input_tokens": 20, "total_cached_tokens": 4000}, (20, 20)),
    ],
)
def test_what_geminis_searches_retrieve_is_free(usage, billed):
    found = gemini.parse(interaction(usage=usage)).usage
    assert (found.input_tokens, found.cached_tokens) == billed


@pytest.mark.parametrize("status", [200, 400, 403])
@pytest.mark.parametrize(
    ("code", "fault"),
    [
        ("bio_policy", Fault.REFUSAL),
        ("misalignment_policy_violation", Fault.REFUSAL),
        ("data_residency_mismatch", Fault.BAD_KEY),
    ],
)
def test_openais_codes_mean_the_same_with_any_status(status, code, fault):
    body = {"error": {"code": code, "message": "Synthetic."}}
    assert (reported_error(body)[0] if status == 200 else http_error(status, {}, body).fault) == fault


def from_openai(action):
    return openai.parse(
        response(output=[{"type": "web_search_call", "action": action}, *response()["output"]])
    )


def from_anthropic():
    results = {"type": "web_search_tool_result", "content": PAGES}
    return anthropic.parse([message(content=[results, *message()["content"]])])


def from_dataforseo():
    body = scraped()
    body["tasks"][0]["result"][0]["search_results"] = PAGES
    return dataforseo.parse(body)


@pytest.mark.parametrize(
    "read",
    [
        lambda: from_openai({"type": "search", "sources": PAGES}),
        lambda: from_openai({"type": "open_page", "url": FOUND}),
        from_anthropic,
        from_dataforseo,
    ],
)
def test_uncited_search_results_are_kept(read):
    reply = read()
    assert ([page.url for page in reply.citations], [page.url for page in reply.retrieved]) == (
        [URL],
        [FOUND],
    )
