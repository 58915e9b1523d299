"""Made-up replies with the quirks of the recorded ones, so that a clone without the recordings tests them."""

from decimal import Decimal

import pytest

from scans.assistants import Fault, Usage
from scans.assistants.anthropic import MAX_ROUNDS

from .bodies import MODEL, TEXT, URL, generated, interaction, message, response

REDIRECT = "https://vertexaisearch.cloud.google.com/grounding-api-redirect/made-up-"


def openai_reply():
    [answer] = response()["output"]
    answer["content"][0]["annotations"] *= 2
    consulted = [{"type": "url", "url": "https://oakwell.example/"}]
    output = [
        {"type": "reasoning", "summary": []},
        response("Checking Oakwell.")["output"][0] | {"phase": "commentary"},
        {"type": "web_search_call", "action": {"type": "search", "query": "duvets", "sources": consulted}},
        {"type": "web_search_call", "action": {"type": "open_page", "url": URL}},
        {"type": "web_search_call", "action": {"type": "find_in_page", "pattern": "wool"}},
        answer | {"phase": "final_answer"},
    ]
    details = {"cached_tokens": 200, "cache_write_tokens": 30}
    return response(
        output=output, usage={"input_tokens": 900, "input_tokens_details": details, "output_tokens": 70}
    )


def perplexity_reply():
    search = {"type": "search_results", "queries": ["duvets"], "results": [{"id": 1, "url": URL}]}
    usage = {
        "input_tokens": 900,
        "output_tokens": 70,
        "cost": {"total_cost": 0.0031},
        "tool_calls_details": {"search_web": {"invocation": 2}},
    }
    return response(output=[search, *response()["output"]], usage=usage)


def gemini_interaction():
    steps = [
        {"type": "thought", "signature": "YQ=="},
        *interaction(url=REDIRECT + "1", title="fernly.example")["steps"],
        {"type": "google_search_call", "id": "a", "arguments": {"queries": ["duvets", "duvets"]}},
        {"type": "google_search_result", "call_id": "a", "is_error": False},
    ]
    usage = {
        "total_input_tokens": 10,
        "total_tool_use_tokens": 100,
        "total_output_tokens": 5,
        "total_thought_tokens": 200,
    }
    return interaction(steps=steps, usage=usage)


def gemini_generated():
    body = generated()
    [candidate] = body["candidates"]
    candidate["content"]["parts"].insert(0, {"text": "Oakwell, perhaps.", "thought": True})
    chunks = [{"web": {"uri": REDIRECT + "1", "title": "fernly.example"}}]
    candidate["groundingMetadata"] = {"webSearchQueries": ["", "duvets"], "groundingChunks": chunks}
    body["usageMetadata"] |= {"toolUsePromptTokenCount": 100, "thoughtsTokenCount": 200}
    return body


SEARCH_BLOCKS = [
    {"type": "text", "text": "Let me look up Oakwell."},
    {"type": "server_tool_use", "id": "a", "name": "web_search", "input": {"query": "duvets"}},
    {"type": "web_search_tool_result", "tool_use_id": "a", "content": [{"url": URL}]},
]
SEARCH_USAGE = {"input_tokens": 900, "output_tokens": 70, "server_tool_use": {"web_search_requests": 1}}
PAUSED = message(stop_reason="pause_turn", content=SEARCH_BLOCKS, usage=SEARCH_USAGE)


def anthropic_reply():
    split_text = [{"type": "text", "text": TEXT[:6]}, *message(TEXT[6:])["content"]]
    return message(content=SEARCH_BLOCKS + split_text, usage=SEARCH_USAGE)


@pytest.mark.parametrize(
    ("provider", "body", "usage"),
    [
        ("openai", openai_reply(), Usage(900, 200, 70, 1, cache_write_tokens=30)),
        (
            "openai",
            openai_reply() | {"tool_usage": {"web_search": {"num_requests": 3}}},
            Usage(900, 200, 70, 3, cache_write_tokens=30),
        ),
        ("perplexity", perplexity_reply(), Usage(900, 0, 70, 2, Decimal("0.0031"))),
        ("gemini", gemini_interaction(), Usage(10, 0, 205, 1)),
        ("gemini", gemini_generated(), Usage(10, 0, 205, 1)),
        ("anthropic", anthropic_reply(), Usage(900, 0, 70, 1)),
    ],
)
def test_only_the_answer_is_text_and_everything_is_billed(vendor, provider, body, usage):
    reply = vendor.reply(body).ask(provider)
    assert (reply.text, reply.model, reply.searched, reply.queries) == (TEXT, MODEL, True, ("duvets",))
    assert [citation.domain for citation in reply.citations] == ["fernly.example"]
    assert (reply.usage, reply.raw) == (usage, body)


def test_a_paused_turn_is_resumed_and_both_rounds_are_counted(vendor):
    reply = vendor.reply(PAUSED).reply(message()).ask("anthropic")
    assert (reply.text, reply.searched, reply.usage) == (TEXT, True, Usage(910, 0, 75, 1))
    assert reply.raw == {"rounds": [PAUSED, message()]}
    assert vendor.received[1].body["messages"][1:] == [{"role": "assistant", "content": SEARCH_BLOCKS}]


def test_a_turn_that_keeps_pausing_is_given_up(vendor):
    error = vendor.reply(PAUSED).error("anthropic")
    assert (error.fault, len(vendor.received)) == (Fault.INCOMPLETE, MAX_ROUNDS)
    assert error.usage.output_tokens == MAX_ROUNDS * 70


def test_a_failed_second_round_still_reports_the_cost_of_the_first(vendor):
    error = vendor.reply(PAUSED).reply({}, 529).error("anthropic")
    assert (error.fault, error.sent, error.usage.input_tokens) == (Fault.SERVER, True, 900)
