"""What is read from a reply, and what is kept out. Every body here is synthetic."""

import json
import traceback
from copy import deepcopy
from decimal import Decimal

import pytest

from scans.assistants import (
    PROVIDERS,
    AskError,
    Usage,
    anthropic,
    dataforseo,
    gemini,
    openai,
    openai_compatible,
    perplexity,
)
from scans.assistants.cleaning import basic_token

from .bodies import ANSWERS, LOGIN, TEXT, completion, generated, interaction, message, response, scraped

REDIRECT = "https://vertexaisearch.cloud.google.com/grounding-api-redirect/synthetic"


@pytest.mark.parametrize("provider", PROVIDERS)
def test_what_postgresql_refuses_is_replaced(vendor, provider):
    dirty, clean = "Fern\x00ly \ud83d 🌿", "Fern\ufffdly \ufffd 🌿"
    body = ANSWERS[provider](text=dirty, title=dirty) | {dirty: [float("nan"), float("inf")]}
    reply = vendor.reply(body).ask(provider)
    assert (reply.text, reply.citations[0].title) == (clean, clean)
    assert reply.raw == ANSWERS[provider](text=clean, title=clean) | {clean: [None, None]}


@pytest.mark.parametrize("key", [LOGIN, "me:pw1"])
@pytest.mark.parametrize("provider", PROVIDERS)
def test_an_echoed_key_is_hidden_and_the_message_is_one_line(vendor, provider, key):
    secrets = [key, key.partition(":")[2], basic_token(key)]
    vendor.reply({"error": {"message": f"Bad key:\n\x1b[31m {', '.join(secrets)}. " + "More. " * 500}}, 401)
    error = vendor.error(provider, key=key)
    shown = "".join(traceback.format_exception(error)) + json.dumps(error.raw)
    assert [secret for secret in secrets if secret in shown] == []
    assert str(error).startswith("HTTP 401: Bad key: [31m [key], [key], [key]. More.")
    assert len(str(error)) <= 400
    assert error.__context__ is None


def test_a_key_echoed_in_an_answer_is_hidden(vendor):
    assert LOGIN not in repr(vendor.reply(response(text=f"Sent {LOGIN}")).ask("openai", key=LOGIN))


def test_a_placeholder_key_is_not_cut_out_of_an_answer(vendor):
    assert (
        vendor.reply(completion(text="I know none.")).ask("openai_compatible", key="none").text
        == "I know none."
    )


@pytest.mark.parametrize(
    ("url", "title", "domain"),
    [
        (REDIRECT, "fernly.example", "fernly.example"),
        (REDIRECT, "www.fernly.example", "fernly.example"),
        (REDIRECT, "The best duvets at fernly.example", ""),
        (REDIRECT, "Node.js", ""),
        (REDIRECT, None, ""),
        (REDIRECT, "vertexaisearch.cloud.google.com", ""),
        ("https://oakwell.example/review", "fernly.example", "oakwell.example"),
        ("https://store.google.com/", "Pixel", "store.google.com"),
    ],
)
def test_a_source_is_credited_to_the_real_site(url, title, domain):
    assert gemini.parse(interaction(url=url, title=title)).citations[0].domain == domain


def test_a_citation_that_is_no_web_address_is_dropped():
    assert gemini.parse(interaction(url="javascript:alert(1)")).citations == ()


def test_perplexitys_results_are_cited_if_marked_and_otherwise_retrieved():
    results = [{"id": number, "url": f"https://site{number}.example/"} for number in range(1, 6)]
    text = {"type": "output_text", "text": "Fernly[web:4][1, 2], again[4], and a stray[9]."}
    output = [{"type": "search_results", "results": results}, {"type": "message", "content": [text]}]
    reply = perplexity.parse(response(output=output))
    assert [citation.domain for citation in reply.citations] == [
        "site4.example",
        "site1.example",
        "site2.example",
    ]
    assert [each.domain for each in reply.retrieved] == ["site3.example", "site5.example"]


CARDS = {
    "type": "chat_gpt_products",
    "items": [{"title": "Wool\nDuvet", "merchants": "Oakwell"}, {"title": "Teasel Quilt"}, {"title": None}],
}
AD = {
    "type": "chat_gpt_ad",
    "title": "Mossgrove",
    "markdown": "Mossgrove",
    "url": "https://mossgrove.example/",
}
CARD_TEXT = "- Wool Duvet · Oakwell\n- Teasel Quilt"


def prose(markdown):
    return {"type": "chat_gpt_text", "markdown": markdown}


@pytest.mark.parametrize(
    ("markdown", "items", "text"),
    [
        (TEXT, [prose("Try")], TEXT),
        (f"Ideas: {TEXT}", [prose("Ideas:"), CARDS, prose(TEXT)], f"Ideas:\n\n{CARD_TEXT}\n\n{TEXT}"),
        (f"{TEXT} Mossgrove", [prose(TEXT), AD], TEXT),
        (TEXT, [CARDS, AD], f"{TEXT}\n\n{CARD_TEXT}"),
        (None, [CARDS], CARD_TEXT),
    ],
)
def test_product_cards_are_text_and_ads_are_not(markdown, items, text):
    body = scraped(markdown)
    result = body["tasks"][0]["result"][0]
    result["items"] = items
    result["sources"] += [{"url": AD["url"]}] * (AD in items)
    reply = dataforseo.parse(body)
    assert (reply.text, [citation.domain for citation in reply.citations]) == (text, ["fernly.example"])


def test_a_search_that_failed_is_no_search():
    body = response()
    body["output"].insert(0, {"type": "web_search_call", "status": "failed", "action": {"type": "search"}})
    assert not openai.parse(body).searched

    body = interaction()
    body["steps"] += [
        {"type": "google_search_call", "id": "a", "arguments": {"queries": ["duvets"]}},
        {"type": "google_search_result", "call_id": "a", "is_error": True},
    ]
    assert not gemini.parse(body).searched

    body = message()
    body["content"].insert(0, {"type": "web_search_tool_result", "content": {"error_code": "unavailable"}})
    assert not anthropic.parse([body]).searched


def test_empty_queries_are_no_search():
    body = generated()
    body["candidates"][0]["groundingMetadata"] = {"webSearchQueries": [""]}
    assert not gemini.parse(body).searched


def test_geminis_own_count_of_searches_is_preferred():
    usage = {"total_input_tokens": 1, "grounding_tool_count": [{"type": "google_search", "count": 4}]}
    assert gemini.parse(interaction(usage=usage)).usage.searches == 4


def test_anthropics_cached_tokens_are_part_of_the_input():
    usage = {"input_tokens": 1, "cache_read_input_tokens": 20, "cache_creation_input_tokens": 300}
    assert anthropic.parse([message(usage=usage)]).usage == Usage(321, 20, cache_write_tokens=300)


def test_a_reported_cost_is_kept():
    assert dataforseo.parse(scraped()).usage.cost == Decimal("0.004")
    assert openai_compatible.parse(completion(usage={"cost": 0.0021})).usage.cost == Decimal("0.0021")


@pytest.mark.parametrize("provider", PROVIDERS)
def test_missing_usage_is_unknown(vendor, provider):
    assert vendor.reply(ANSWERS[provider](usage={}, cost=None)).ask(provider).usage is None


def test_reasoning_left_in_the_text_is_dropped():
    assert openai_compatible.parse(completion(text=f"<think>Oakwell?</think>\n{TEXT}")).text == TEXT


def mutations(value):
    """Copies of a JSON value, each with one node replaced by something of another shape."""
    places = value if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else ()
    for place in places:
        for other in (
            None,
            True,
            -1,
            1e30,
            "odd",
            [],
            [None],
            [[]],
            {},
            {"type": []},
            *mutations(value[place]),
        ):
            changed = deepcopy(value)
            changed[place] = other
            yield changed


@pytest.mark.parametrize(
    ("parse", "body"),
    [
        (openai.parse, response()),
        (perplexity.parse, response()),
        (gemini.parse, interaction()),
        (gemini.parse, generated()),
        (lambda body: anthropic.parse([body]), message()),
        (dataforseo.parse, scraped()),
        (openai_compatible.parse, completion()),
    ],
)
def test_any_misshapen_field_gives_an_answer_or_a_fault(parse, body):
    outcomes = set()
    for changed in mutations(body):
        try:
            outcomes.add(parse(changed).text)
        except AskError:
            outcomes.add("fault")
    assert outcomes == {TEXT, "odd", "fault"}
