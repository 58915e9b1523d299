"""Each way that a vendor says no. Every body here is synthetic."""

from datetime import UTC, datetime, timedelta
from email.utils import format_datetime

import pytest

from scans.assistants import PROVIDERS, Fault

from .bodies import ANSWERS, MODEL, completion, generated, interaction, message, response, scraped

HTML = b"<!doctype html><title>Just a moment</title>"
REFUSED = [{"type": "message", "content": [{"type": "refusal", "refusal": "No."}]}]
COMMENTARY = [response()["output"][0] | {"phase": "commentary"}]


def error(message="Synthetic.", **fields):
    return {"error": {"message": message, **fields}}


def exhausted(quota):
    details = [{"violations": [{"quotaId": quota}]}, {"retryDelay": "40s"}]
    return error(
        "Check your plan and billing details.", code=429, status="RESOURCE_EXHAUSTED", details=details
    )


@pytest.mark.parametrize(
    ("status", "body", "fault"),
    [
        (200, HTML, Fault.UNREADABLE),
        (200, b"", Fault.UNREADABLE),
        (200, b'{"status": "compl', Fault.UNREADABLE),
        (200, [], Fault.UNREADABLE),
        (200, {}, Fault.UNREADABLE),
        (200, b"[" * 5000, Fault.UNREADABLE),
        (307, b"", Fault.UNREADABLE),
        (400, error(), Fault.BAD_REQUEST),
        (401, error(), Fault.BAD_KEY),
        (402, error(), Fault.NO_CREDIT),
        (403, error(), Fault.BAD_KEY),
        (403, HTML, Fault.UNREADABLE),
        (404, error(), Fault.NO_MODEL),
        (408, error(), Fault.TIMEOUT),
        (429, error(), Fault.RATE_LIMIT),
        (500, error(), Fault.SERVER),
        (502, HTML, Fault.SERVER),
        (529, error(), Fault.SERVER),
    ],
    ids=lambda value: str(value)[:20],
)
@pytest.mark.parametrize("provider", PROVIDERS)
def test_a_failure_is_named_after_one_attempt(vendor, provider, status, body, fault):
    vendor.reply(body, status, {"Location": f"{vendor.url}/elsewhere", "x-should-retry": "true"})
    assert vendor.error(provider).fault == fault
    assert len(vendor.received) == 1


@pytest.mark.parametrize(
    ("provider", "status", "body", "fault"),
    [
        ("openai", 429, error(code="credit_balance_exhausted"), Fault.NO_CREDIT),
        ("openai", 429, error(code="organization_spend_limit_exceeded"), Fault.NO_CREDIT),
        ("openai", 429, error(code="project_spend_limit_exceeded", type="rate_limit_error"), Fault.NO_CREDIT),
        ("openai", 429, error(code="organization_usage_limit_exceeded"), Fault.NO_CREDIT),
        ("openai", 429, error(code="slow_down"), Fault.RATE_LIMIT),
        ("openai", 400, error(code="model_not_found"), Fault.NO_MODEL),
        ("openai", 403, error(code="model_not_found"), Fault.NO_MODEL),
        ("openai", 400, error("The model `gpt-5` has been deprecated."), Fault.NO_MODEL),
        ("openai", 400, error("Parameter 'x' is not supported with this model."), Fault.BAD_REQUEST),
        ("openai", 400, error(code="invalid_prompt"), Fault.REFUSAL),
        ("openai", 200, response(status="failed", **error(code="server_error")), Fault.SERVER),
        ("openai", 200, response(status="failed", **error(code="rate_limit_exceeded")), Fault.RATE_LIMIT),
        ("openai", 200, response(output="text"), Fault.UNREADABLE),
        ("openai", 200, response(text=7), Fault.UNREADABLE),
        ("perplexity", 400, error('validation failed: model "sonar" is not supported'), Fault.NO_MODEL),
        ("perplexity", 401, error(type="insufficient_quota", code=401), Fault.NO_CREDIT),
        ("perplexity", 200, response(status="cancelled"), Fault.SERVER),
        ("gemini", 400, error(code=400, details=[{"reason": "API_KEY_INVALID"}]), Fault.BAD_KEY),
        ("gemini", 400, [error("API key not valid. Please pass a valid API key.")], Fault.BAD_KEY),
        ("gemini", 400, error(status="FAILED_PRECONDITION"), Fault.NO_CREDIT),
        ("gemini", 429, error(code="quota_exceeded"), Fault.NO_CREDIT),
        ("gemini", 429, exhausted("GenerateRequestsPerDayPerProjectPerModel"), Fault.NO_CREDIT),
        ("gemini", 429, exhausted("GenerateRequestsPerMinutePerProjectPerModel"), Fault.RATE_LIMIT),
        ("gemini", 200, interaction(status="failed"), Fault.SERVER),
        ("gemini", 200, interaction(status="failed", errors=[{"code": "safety"}]), Fault.REFUSAL),
        ("gemini", 200, interaction(steps=["text"]), Fault.UNREADABLE),
        ("gemini", 200, {"promptFeedback": {"blockReason": "OTHER"}}, Fault.REFUSAL),
        ("anthropic", 400, error("Your credit balance is too low."), Fault.NO_CREDIT),
        (
            "anthropic",
            429,
            error(type="rate_limit_error", details={"error_code": "enforced_spend_limit_reached"}),
            Fault.NO_CREDIT,
        ),
        ("anthropic", 200, error(type="overloaded_error"), Fault.SERVER),
        ("anthropic", 200, message(content="text"), Fault.UNREADABLE),
        ("dataforseo_chatgpt", 200, scraped(status_code=40100, tasks=None), Fault.BAD_KEY),
        ("dataforseo_chatgpt", 200, scraped(code=40101), Fault.SERVER),
        ("dataforseo_chatgpt", 200, scraped(code=40200), Fault.NO_CREDIT),
        ("dataforseo_chatgpt", 200, scraped(code=40210), Fault.NO_CREDIT),
        ("dataforseo_chatgpt", 200, scraped(code=40202), Fault.RATE_LIMIT),
        ("dataforseo_chatgpt", 200, scraped(code=40209), Fault.RATE_LIMIT),
        ("dataforseo_chatgpt", 200, scraped(code=40501), Fault.BAD_REQUEST),
        ("dataforseo_chatgpt", 200, scraped(code=40602), Fault.TIMEOUT),
        ("dataforseo_chatgpt", 200, scraped(code=50000), Fault.SERVER),
        ("dataforseo_chatgpt", 200, scraped(tasks=[]), Fault.UNREADABLE),
        ("openai_compatible", 200, error(code=402), Fault.NO_CREDIT),
        ("openai_compatible", 200, completion(reason="error"), Fault.SERVER),
        ("openai_compatible", 400, error("acme/x is not a valid model ID"), Fault.NO_MODEL),
        ("openai_compatible", 403, error("Your input was flagged."), Fault.REFUSAL),
        ("openai_compatible", 404, {"error": "model 'x' not found"}, Fault.NO_MODEL),
    ],
)
def test_a_vendors_own_failure(vendor, provider, status, body, fault):
    failure = vendor.reply(body, status).error(provider)
    assert (failure.fault, failure.raw, len(vendor.received)) == (fault, body, 1)


@pytest.mark.parametrize(
    ("provider", "body", "fault"),
    [
        *((provider, answer(text=" \n"), Fault.INCOMPLETE) for provider, answer in ANSWERS.items()),
        ("openai", response(status="incomplete", output=[]), Fault.INCOMPLETE),
        (
            "openai",
            response(status="incomplete", incomplete_details={"reason": "content_filter"}),
            Fault.REFUSAL,
        ),
        ("openai", response(output=REFUSED), Fault.REFUSAL),
        ("openai", response(output=COMMENTARY), Fault.INCOMPLETE),
        ("perplexity", response(status="incomplete"), Fault.INCOMPLETE),
        ("gemini", interaction(status="incomplete"), Fault.INCOMPLETE),
        ("gemini", interaction(status="requires_continuation", continuation_token="t"), Fault.INCOMPLETE),
        ("gemini", interaction(steps=[interaction()["steps"][0] | error()]), Fault.INCOMPLETE),
        ("gemini", generated("MAX_TOKENS"), Fault.INCOMPLETE),
        ("gemini", generated("RECITATION"), Fault.REFUSAL),
        ("gemini", generated("A_NEW_REASON"), Fault.INCOMPLETE),
        ("anthropic", message(stop_reason="refusal"), Fault.REFUSAL),
        ("anthropic", message(stop_reason="max_tokens"), Fault.INCOMPLETE),
        ("anthropic", message(stop_reason="schema_enforcement_failed"), Fault.INCOMPLETE),
        ("openai_compatible", completion(reason="length"), Fault.INCOMPLETE),
        ("openai_compatible", completion(reason="content_filter"), Fault.REFUSAL),
        ("openai_compatible", completion(text=None, refusal="No."), Fault.REFUSAL),
        ("openai_compatible", completion(text="<think>Fernly, perhaps"), Fault.INCOMPLETE),
    ],
)
def test_a_reply_that_is_no_answer_keeps_its_cost(vendor, provider, body, fault):
    failure = vendor.reply(body).error(provider)
    assert (failure.fault, failure.model, len(vendor.received)) == (fault, MODEL, 1)
    assert failure.usage.output_tokens or failure.usage.cost


@pytest.mark.parametrize(
    ("header", "seconds"),
    [
        ("7", 7),
        ("1.5", 1.5),
        ("Wed, 21 Oct 2015 07:28:00 GMT", 0),
        ("9" * 400, 86400),
        ("-3", None),
        ("nan", None),
    ],
    ids=lambda value: str(value)[:20],
)
def test_retry_after(vendor, header, seconds):
    assert vendor.reply(error(), 429, {"Retry-After": header}).error("openai").retry_after == seconds


@pytest.mark.parametrize("provider", PROVIDERS)
def test_retry_after_as_a_date(vendor, provider):
    when = format_datetime(datetime.now(UTC) + timedelta(hours=1), usegmt=True)
    assert 3500 < vendor.reply(HTML, 503, {"Retry-After": when}).error(provider).retry_after <= 3600


def test_geminis_retry_info(vendor):
    assert vendor.reply(exhausted("PerMinute"), 429).error("gemini").retry_after == 40
