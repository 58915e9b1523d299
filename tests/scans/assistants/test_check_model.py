"""The free check behind `doctor`. Every body here is synthetic."""

import pytest

from scans.assistants import PROVIDERS, AskError, Fault

from .bodies import MODEL, scraped

LISTING = {"data": [{"id": MODEL}]}


@pytest.mark.parametrize(
    ("provider", "body", "path", "note"),
    [
        ("openai", {"id": MODEL, "shutdown_date": None}, f"/v1/models/{MODEL}", ""),
        (
            "openai",
            {"id": MODEL, "shutdown_date": "2999-01-31"},
            f"/v1/models/{MODEL}",
            f"{MODEL} will be shut down on 2999-01-31.",
        ),
        (
            "perplexity",
            LISTING,
            "/v1/models",
            "The model is listed. Perplexity offers no free check of a key.",
        ),
        ("gemini", {"name": f"models/{MODEL}"}, f"/v1/models/{MODEL}", ""),
        (
            "anthropic",
            {"id": MODEL, "lifecycle": "deprecated"},
            f"/v1/models/{MODEL}",
            f"{MODEL} is deprecated.",
        ),
        (
            "anthropic",
            {"id": MODEL, "retires_at": "2999-01-31T00:00:00Z"},
            f"/v1/models/{MODEL}",
            f"{MODEL} will be shut down on 2999-01-31.",
        ),
        (
            "dataforseo_gemini",
            scraped(),
            "/v3/appendix/user_data",
            "The login works. The app chooses the model.",
        ),
        (
            "openai_compatible",
            {"data": [{"id": f"{MODEL}:latest"}]},
            "/v1/models",
            "The model is listed. Some servers list their models without checking the key.",
        ),
    ],
)
def test_a_check_only_reads(vendor, provider, body, path, note):
    assert vendor.reply(body).check(provider) == note
    assert [(request.method, request.path) for request in vendor.received] == [("GET", path)]


@pytest.mark.parametrize(
    ("provider", "status", "body", "fault"),
    [
        *((provider, 401, {}, Fault.BAD_KEY) for provider in PROVIDERS),
        *((provider, 200, {}, Fault.UNREADABLE) for provider in PROVIDERS),
        *((provider, 404, {}, Fault.NO_MODEL) for provider in ("openai", "gemini", "anthropic")),
        ("openai", 200, {"id": MODEL, "shutdown_date": "2020-01-31"}, Fault.NO_MODEL),
        ("anthropic", 200, {"id": MODEL, "lifecycle": "retired"}, Fault.NO_MODEL),
        ("gemini", 400, {"error": {"details": [{"reason": "API_KEY_INVALID"}]}}, Fault.BAD_KEY),
        ("perplexity", 200, {"data": [{"id": "another"}]}, Fault.NO_MODEL),
        ("openai_compatible", 200, {"data": []}, Fault.NO_MODEL),
        ("dataforseo_chatgpt", 200, {"status_code": 40100}, Fault.BAD_KEY),
    ],
)
def test_a_failed_check(vendor, provider, status, body, fault):
    with pytest.raises(AskError) as caught:
        vendor.reply(body, status).check(provider)
    assert (caught.value.fault, len(vendor.received)) == (fault, 1)
