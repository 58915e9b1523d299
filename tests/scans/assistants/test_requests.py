"""What is sent. The replies are synthetic."""

from base64 import b64encode

import pytest

from scans.assistants import PROVIDERS, Citation, Fault, Turn

from .bodies import ANSWERS, KEY, LOGIN, MODEL, QUESTION, TEXT, URL, interaction, response

US = {"type": "approximate", "country": "US"}
MESSAGES = [{"role": "user", "content": QUESTION}]
TASK = {
    "keyword": "What’s the best 100%25 wool duvet %2B cover?",
    "location_code": 2840,
    "language_code": "en",
}
SCRAPER = "/v3/ai_optimization/{}/llm_scraper/live/advanced"
# Path, body without search, and what search adds.
SENT = {
    "openai": (
        "/v1/responses",
        {"model": MODEL, "input": QUESTION, "store": False, "max_output_tokens": 32000},
        {
            "max_tool_calls": 20,
            "tools": [{"type": "web_search", "user_location": US}],
            "include": ["web_search_call.action.sources"],
        },
    ),
    "perplexity": (
        "/v1/responses",
        {"model": MODEL, "input": QUESTION, "max_output_tokens": 8000},
        {
            "max_steps": 3,
            "tools": [{"type": "web_search", "user_location": {"country": "US"}}],
            "tool_choice": {"type": "web_search"},
        },
    ),
    "gemini": (
        "/v1/interactions",
        {
            "model": MODEL,
            "input": QUESTION,
            "store": False,
            "generation_config": {"max_output_tokens": 32000},
        },
        {"tools": [{"type": "google_search"}]},
    ),
    "anthropic": (
        "/v1/messages",
        {"model": MODEL, "max_tokens": 16000, "messages": MESSAGES},
        {
            "tools": [
                {"type": "web_search_20250305", "name": "web_search", "max_uses": 5, "user_location": US}
            ]
        },
    ),
    "dataforseo_chatgpt": (SCRAPER.format("chat_gpt"), TASK, {"force_web_search": True}),
    "dataforseo_gemini": (SCRAPER.format("gemini"), TASK, {}),
    "dataforseo_ai_mode": ("/v3/serp/google/ai_mode/live/advanced", TASK, {}),
    "openai_compatible": (
        "/v1/chat/completions",
        {"model": MODEL, "messages": MESSAGES, "max_tokens": 16000},
        {},
    ),
}
SCHEMA = {"type": "object", "properties": {"pick": {"type": "string"}}, "additionalProperties": False}
STRICT = {"name": "answer", "schema": SCHEMA, "strict": True}
CONVERSATION = (Turn("user", "Duvets?"), Turn("assistant", TEXT), Turn("user", "Which one?"))
ROLES = [{"role": turn.role, "content": turn.text} for turn in CONVERSATION]


def sent(vendor, provider, **options):
    reply = vendor.reply(ANSWERS[provider]()).ask(provider, **options)
    assert (reply.text, reply.model) == (TEXT, MODEL)
    assert reply.citations == (Citation(URL, "Duvets", "fernly.example"),)
    [request] = vendor.received
    return request


@pytest.mark.parametrize("search", [True, False])
@pytest.mark.parametrize("provider", PROVIDERS)
def test_only_the_question_the_search_tool_and_the_limits_are_sent(vendor, provider, search):
    path, body, searching = SENT[provider]
    body = body | searching if search else body
    request = sent(vendor, provider, search=search)
    assert (request.method, request.path) == ("POST", path)
    assert request.body == ([body] if provider.startswith("dataforseo") else body)
    assert request.headers["content-type"] == "application/json"


@pytest.mark.parametrize("provider", PROVIDERS)
def test_nothing_is_taken_from_the_environment(vendor, provider, monkeypatch):
    for name in (
        *(provider.key_setting for provider in PROVIDERS.values()),
        *(
            "OPENAI_ORG_ID",
            "OPENAI_PROJECT_ID",
            "OPENAI_ADMIN_KEY",
            "ANTHROPIC_AUTH_TOKEN",
            "ANTHROPIC_PROFILE",
        ),
        *("GOOGLE_API_KEY", "GOOGLE_GENAI_API_KEY", "GOOGLE_GENAI_ACCESS_TOKEN", "GOOGLE_CLOUD_PROJECT"),
        "GOOGLE_GENAI_API_VERSION",
    ):
        monkeypatch.setenv(name, "ambient")
    for name in ("OPENAI_CUSTOM_HEADERS", "ANTHROPIC_CUSTOM_HEADERS"):
        monkeypatch.setenv(name, "Authorization: Bearer ambient\nX-Gateway-Token: ambient")
    for name in (*(p.url_setting for p in PROVIDERS.values()), "GOOGLE_VERTEX_BASE_URL", "http_proxy"):
        monkeypatch.setenv(name, f"{vendor.url}/ambient")
    monkeypatch.setenv("no_proxy", "")
    monkeypatch.setenv("GOOGLE_GENAI_USE_VERTEXAI", "true")
    monkeypatch.setenv("GOOGLE_GENAI_USE_ENTERPRISE", "true")
    monkeypatch.setenv("GOOGLE_GENAI_CLIENT_MODE", "replay")

    key = f"{LOGIN}-new"  # unused so far, so that a client is built in this environment
    request = sent(vendor, provider, key=key)
    assert request.path == SENT[provider][0]
    assert "ambient" not in repr(request)
    if provider == "gemini":
        assert (request.headers["x-goog-api-key"], request.headers.get("authorization")) == (key, None)
    elif provider.startswith("dataforseo"):
        assert request.headers["authorization"] == f"Basic {b64encode(key.encode()).decode()}"
    else:
        assert request.headers["authorization"] == f"Bearer {key}"


def test_a_server_without_a_key_is_sent_none(vendor, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "ambient")
    assert "authorization" not in sent(vendor, "openai_compatible", key="").headers


def test_space_around_a_pasted_key_is_dropped(vendor):
    assert sent(vendor, "openai", key=f" {KEY}\n").headers["authorization"] == f"Bearer {KEY}"


def test_anthropic_is_told_the_api_version(vendor):
    assert sent(vendor, "anthropic").headers["anthropic-version"].startswith("20")


def test_gemini_aliases_use_the_beta_api(vendor):
    assert sent(vendor, "gemini", model="gemini-flash-latest").path == "/v1beta/interactions"


@pytest.mark.parametrize(
    ("provider", "field", "value"),
    [
        ("openai", "text", {"format": {"type": "json_schema", **STRICT}}),
        ("perplexity", "response_format", {"type": "json_schema", "json_schema": STRICT}),
        ("gemini", "response_format", {"type": "text", "mime_type": "application/json", "schema": SCHEMA}),
        ("anthropic", "output_config", {"format": {"type": "json_schema", "schema": SCHEMA}}),
        ("openai_compatible", "response_format", {"type": "json_schema", "json_schema": STRICT}),
    ],
)
def test_a_schema_is_sent(vendor, provider, field, value):
    assert sent(vendor, provider, search=False, schema=SCHEMA).body == SENT[provider][1] | {field: value}


@pytest.mark.parametrize(
    ("provider", "field", "value"),
    [
        ("openai", "input", [{"type": "message", **turn} for turn in ROLES]),
        ("perplexity", "input", [{"type": "message", **turn} for turn in ROLES]),
        ("anthropic", "messages", ROLES),
        ("openai_compatible", "messages", ROLES),
        (
            "gemini",
            "input",
            [
                {"type": kind, "content": [{"type": "text", "text": turn.text}]}
                for kind, turn in zip(["user_input", "model_output", "user_input"], CONVERSATION, strict=True)
            ],
        ),
    ],
)
def test_a_conversation_is_sent_whole(vendor, provider, field, value):
    assert sent(vendor, provider, turns=CONVERSATION).body[field] == value


@pytest.mark.parametrize(
    ("provider", "options", "fault", "cause"),
    [
        ("openai", {"key": ""}, Fault.BAD_KEY, "OPENAI_API_KEY is not set"),
        ("gemini", {"key": "“pasted”"}, Fault.BAD_KEY, "GEMINI_API_KEY holds characters"),
        ("dataforseo_gemini", {"key": KEY}, Fault.BAD_KEY, "colon"),
        ("dataforseo_gemini", {"schema": SCHEMA}, Fault.BAD_REQUEST, "JSON"),
        ("dataforseo_gemini", {"turns": CONVERSATION}, Fault.BAD_REQUEST, "one question"),
        ("dataforseo_gemini", {"turns": (Turn("user", "a" * 2001),)}, Fault.BAD_REQUEST, "2,000"),
        ("openai", {"turns": ()}, Fault.BAD_REQUEST, "user's turn"),
        ("openai", {"schema": {"const": object()}}, Fault.INTERNAL, "TypeError"),
        ("openai", {"timeout": 0}, Fault.TIMEOUT, "time limit"),
        ("oracle", {}, Fault.NO_MODEL, "no provider"),
    ],
)
def test_what_cannot_work_is_not_sent(vendor, provider, options, fault, cause):
    error = vendor.error(provider, **options)
    assert (error.fault, vendor.received) == (fault, [])
    assert cause in str(error)
    assert not error.sent or fault == Fault.INTERNAL


def follow_up(vendor, provider, first_body):
    first = vendor.reply(first_body).ask(provider)
    turns = (CONVERSATION[0], Turn("assistant", first.text, first.output), CONVERSATION[2])
    vendor.ask(provider, turns=turns)
    return vendor.received[1].body["input"][1:-1]


def test_a_follow_up_resends_all_of_geminis_steps(vendor):
    steps = [
        {"type": "thought", "signature": "c2lnbmVk", "a_new_field": 1},
        {"type": "google_search_call", "id": "a", "arguments": {"queries": ["duvets"]}, "signature": "YQ=="},
        {"type": "google_search_result", "call_id": "a", "result": [{"search_suggestions": "<p>"}]},
        {"type": "a_new_step", "signature": "Yg=="},
        *interaction()["steps"],
    ]
    assert follow_up(vendor, "gemini", interaction(steps=steps)) == steps


def test_a_follow_up_resends_openais_phases_but_none_to_perplexity(vendor):
    output = [
        {"type": "reasoning", "id": "rs_1"},
        response("Let me look.")["output"][0] | {"id": "msg_1", "phase": "commentary"},
        response()["output"][0] | {"id": "msg_2", "phase": "final_answer"},
    ]
    message = {"type": "message", "role": "assistant"}
    assert follow_up(vendor, "openai", response(output=output)) == [
        message | {"content": "Let me look.", "phase": "commentary"},
        message | {"content": TEXT, "phase": "final_answer"},
    ]
    vendor.received.clear()
    assert follow_up(vendor, "perplexity", response(output=output)) == [message | {"content": TEXT}]
