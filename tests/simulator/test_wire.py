import json
from contextlib import closing
from datetime import UTC, datetime

import pytest

from scans.assistants import AskError, Fault, Turn
from simulator import answers, world
from tests.simulator.clients import ADAPTERS, PANEL, QUESTION, ask, check_model, connect, post

each_provider = pytest.mark.parametrize("provider", ADAPTERS)
FAULTS = {
    "429": Fault.RATE_LIMIT,
    "500": Fault.SERVER,
    "hang": Fault.TIMEOUT,
    "drop": Fault.NETWORK,
    "html": Fault.UNREADABLE,
    "refusal": Fault.REFUSAL,
    "incomplete": Fault.INCOMPLETE,
    "bad_key": Fault.BAD_KEY,
    "no_credit": Fault.NO_CREDIT,
    "no_model": Fault.NO_MODEL,
}


def failure(call, *arguments, **options):
    with pytest.raises(AskError) as raised:
        call(*arguments, **options)
    return raised.value


@each_provider
@pytest.mark.parametrize("kind", FAULTS)
def test_the_real_adapter_reads_each_fault_as_meant(server, provider, kind):
    ask(server, provider)  # so that setting the client up takes none of the time allowed
    server.fail(kind, times=1)
    error = failure(ask, server, provider, timeout=0.3 if kind == "hang" else 30)
    assert error.fault == FAULTS[kind]
    assert error.retry_after == (1 if kind == "429" else None)
    assert ask(server, provider).text
    assert [call.fault for call in server.calls] == [None, kind, None]


@each_provider
def test_a_wrong_key_is_refused_by_asks_and_look_ups(server, provider):
    assert failure(ask, server, provider, key="wrong").fault == Fault.BAD_KEY
    assert failure(check_model, server, provider, key="wrong").fault == Fault.BAD_KEY
    assert [call.fault for call in server.calls] == ["bad_key"]


@pytest.mark.parametrize(
    ("provider", "model"),
    [("openai", "gpt-5"), ("perplexity", "sonar"), ("gemini", "gpt-6-luna"), ("anthropic", "opus")],
)
def test_a_retired_or_foreign_model_is_refused(server, provider, model):
    assert failure(ask, server, provider, model=model).fault == Fault.NO_MODEL


@each_provider
def test_a_look_up_is_free(server, provider):
    check_model(server, provider)
    assert server.calls == []


@pytest.mark.parametrize("provider", ["openai", "gemini", "anthropic"])
@pytest.mark.parametrize("kind", ["bad_key", "no_model"])
def test_a_standing_fault_shows_in_a_look_up(server, provider, kind):
    server.fail(kind, provider=provider)
    assert failure(check_model, server, provider).fault == FAULTS[kind]


def test_models_are_listed(server):
    with closing(connect(server)) as connection:
        connection.request(
            "GET", "/gemini/v1/models?pageSize=9", headers={"x-goog-api-key": server.key("gemini")}
        )
        assert "models/gemini-3.8-flash" in [m["name"] for m in json.load(connection.getresponse())["models"]]


@each_provider
def test_an_answer_repeats_and_reports_usage_and_search_can_be_off(server, provider):
    first, again, offline = ask(server, provider), ask(server, provider), ask(server, provider, search=False)
    assert (first.text, first.citations, first.usage) == (again.text, again.citations, again.usage)
    assert first.usage.input_tokens > 0 < first.usage.output_tokens
    assert (first.usage.searches > 0) == first.searched
    assert (offline.searched, offline.citations, offline.usage.searches) == (False, (), 0)


@each_provider
def test_a_given_answer_arrives_unchanged_and_answers_the_last_turn(server, provider):
    server.answer = lambda who, question: f"{who} says **Fernly** to “{question}”"
    reply = ask(server, provider, "Which?", earlier=(Turn("user", "Hello"), Turn("assistant", "Hi")))
    assert reply.text == f"{provider} says **Fernly** to “Which?”"


def test_an_unknown_question_gets_general_advice(server):
    assert ask(server, "openai", "Which kayak should I buy?").text.startswith(answers.GENERAL_ADVICE)


def test_one_assistant_reports_a_new_model_in_the_last_week(server):
    changed = []
    for server.week in range(world.WEEKS):
        changed += [(p, server.week) for p in PANEL if ask(server, p).model != ADAPTERS[p][2]]
    assert changed == [("openai", 5)]


@pytest.mark.parametrize("path", ["/perplexity/v1/agent", "/perplexity/v1/responses"])
def test_perplexity_searches_only_when_told_to(server, path):
    def steps(**body):
        return [item["type"] for item in post(server, path, body)[1]["output"]]

    tool = {"type": "web_search"}
    assert steps() == steps(tools=[tool]) == ["message"]
    assert steps(tools=[tool], tool_choice=tool) == ["search_results", "message"]


def test_citation_offsets_count_characters_for_openai_and_bytes_for_gemini(server):
    _, body = post(server, body={"tools": [{"type": "web_search"}]})
    part = body["output"][-1]["content"][0]
    assert not part["text"].isascii()
    assert part["annotations"]
    for note in part["annotations"]:
        assert part["text"][note["start_index"] : note["end_index"]].endswith(f"]({note['url']}))")

    written = {q: answers.write("gemini", q, 0, True) for q in world.industry_of(QUESTION).questions}
    question, truth = next((q, a) for q, a in written.items() if a.sources and not a.text.isascii())
    _, body = post(
        server, "/gemini/v1/interactions", {"input": question, "tools": [{"type": "google_search"}]}
    )
    part = body["steps"][1]["content"][0]
    cited = [part["text"].encode()[n["start_index"] : n["end_index"]].decode() for n in part["annotations"]]
    assert cited == [passage.text for passage in truth.passages if passage.source]


@pytest.mark.parametrize(
    ("path", "body"),
    [
        ("/openai/v1/responses", "{"),
        ("/openai/v1/responses", "[]"),
        ("/openai/v1/responses", {"model": None}),
        ("/openai/v1/responses", {"input": []}),
        ("/openai/v1/responses", {"stream": True}),
        ("/openai/v1/responses", {"messages": []}),
        ("/openai/v1/responses", {"tools": [{"type": "web_search", "user_location": {"country": "US"}}]}),
        ("/perplexity/v1/agent", {"include": []}),
        (
            "/perplexity/v1/agent",
            {"tools": [{"type": "web_search", "user_location": {"type": "approximate"}}]},
        ),
        ("/gemini/v1/interactions", {"tools": [{"googleSearch": {}}]}),
        ("/anthropic/v1/messages", '{"model": "claude-x", "messages": [{"role": "user", "content": "Hi"}]}'),
    ],
)
def test_a_request_that_the_vendor_would_refuse_gets_400(server, path, body):
    status, reply = post(server, path, body)
    assert (status, bool(reply["error"]["message"])) == (400, True)
    assert [call.fault for call in server.calls] == ["bad_request"]


@each_provider
def test_a_daily_quota_names_the_next_reset_and_a_zero_quota_names_none(server, provider, time_machine):
    time_machine.move_to(datetime(2027, 1, 4, 23, 17, 43, tzinfo=UTC), tick=False)
    server.fail("daily_quota", times=1)
    server.fail("zero_quota", times=1)
    daily, zero = failure(ask, server, provider), failure(ask, server, provider)
    assert (daily.fault, daily.resumes_at) == (Fault.NO_CREDIT, datetime(2027, 1, 5, 8, 0, 1, tzinfo=UTC))
    assert (zero.fault, zero.resumes_at) == (Fault.NO_CREDIT, None)
