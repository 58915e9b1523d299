"""Turns a vendor's error into a Fault. Gateways pass on other vendors' codes, so one table serves all."""

import re
from collections.abc import Mapping
from typing import Any

from . import quotas
from .base import AskError, Fault
from .reply_json import Json, at, objects, string

# In order of precedence: a billing failure often comes typed as a rate limit too.
_CODES = {
    Fault.NO_CREDIT: {
        "insufficient_quota",
        "credit_balance_exhausted",
        "organization_spend_limit_exceeded",
        "project_spend_limit_exceeded",
        "organization_usage_limit_exceeded",
        "billing_hard_limit_reached",
        "billing_not_active",
        "billing_error",
        "enforced_spend_limit_reached",
        "quota_exceeded",  # Gemini's daily quota
        "failed_precondition",  # Gemini, where billing must be switched on
    },
    Fault.NO_MODEL: {"model_not_found", "model_deprecated", "model_retired", "invalid_model"},
    Fault.BAD_KEY: {
        "invalid_api_key",
        "api_key_invalid",
        "authentication_error",
        "unauthenticated",
        "data_residency_mismatch",  # the key's project belongs to another region's URL, which no retry fixes
    },
    Fault.REFUSAL: {
        "content_filter",
        "content_policy_violation",
        "invalid_prompt",
        "bio_policy",
        "misalignment_policy_violation",
        "safety",
        "prohibited_content",
        "blocklist",
        "spii",
    },
    Fault.RATE_LIMIT: {
        "rate_limit_exceeded",
        "rate_limit_error",
        "slow_down",
        "resource_exhausted",
        "too_many_requests",
    },
}
# Some 400s and 403s can be told apart only by their message.
_MESSAGES = {
    Fault.BAD_KEY: re.compile(r"api key (is )?(not valid|invalid|expired)|invalid api key"),
    Fault.NO_CREDIT: re.compile(r"credit balance is too low|reached your specified .{0,20}usage limits"),
    Fault.NO_MODEL: re.compile(
        r"(invalid|unknown|unsupported) model\b|not a valid model|\bmodels?\b[ :/]*\S* (is |has been |was )?"
        r"(not found|does not exist|no longer available|deprecated|retired|shut down|not supported(?! w| f))"
    ),
    Fault.REFUSAL: re.compile(r"input was flagged"),
}
_STATUSES = {
    401: Fault.BAD_KEY,
    402: Fault.NO_CREDIT,
    403: Fault.BAD_KEY,
    404: Fault.NO_MODEL,
    408: Fault.TIMEOUT,
    409: Fault.SERVER,
    410: Fault.NO_MODEL,
    429: Fault.RATE_LIMIT,
    499: Fault.SERVER,
}


def http_error(status: int, headers: Mapping[str, str], body: Any) -> AskError:
    """Return the error for a reply that is not a JSON object with a status of 2xx. `body` is None if not JSON."""
    error = _error_in(body)
    if status < 300:
        fault, reason = Fault.UNREADABLE, "the reply is not a JSON object."
    elif status < 400:
        fault, reason = Fault.UNREADABLE, "a redirect, which is not followed. Check the base URL."
    elif status == 403 and body is None:
        fault, reason = Fault.UNREADABLE, "refused by a proxy or firewall."
    else:
        fault = _fault(status, error)
        reason = string(error.get("message")) or (
            "check the base URL." if status == 404 else "no reason given."
        )
    wait = quotas.requested_wait(headers, error)
    resumes_at = quotas.resume_time(fault, error, wait)
    return AskError(fault, f"HTTP {status}: {reason}", retry_after=wait, resumes_at=resumes_at, raw=body)


def reported_error(body: Json) -> tuple[Fault, str]:
    """Return the fault and message of a failure that came with HTTP 200."""
    error = _error_in(body)
    code = error.get("code")
    fault = _fault(code, error) if type(code) is int and 400 <= code < 600 else _by_code(error)
    return fault or Fault.SERVER, f"The run failed: {string(error.get('message')) or 'no reason given.'}"


def _error_in(body: Any) -> Json:
    if isinstance(body, list) and body:  # Google sometimes wraps its error in a list
        body = body[0]
    error = at(body, "error") or next(iter(objects(at(body, "errors"))), body)
    return error if isinstance(error, dict) else {"message": error}


def _fault(status: int, error: Json) -> Fault:
    if status >= 500:
        return Fault.REFUSAL if _by_code(error) is Fault.REFUSAL else Fault.SERVER
    if status == 402:  # Gemini calls an empty balance RESOURCE_EXHAUSTED, like a rate limit
        return Fault.NO_CREDIT
    if status == 429 and quotas.is_used_up(error):
        return Fault.NO_CREDIT
    if fault := _by_code(error):
        return fault
    if status in (400, 403, 422):
        message = string(error.get("message"))[:1000].lower()
        for fault, pattern in _MESSAGES.items():
            if pattern.search(message):
                return fault
    return _STATUSES.get(status, Fault.BAD_REQUEST)


def _by_code(error: Json) -> Fault | None:
    details = objects(error.get("details"))
    given = [error.get(name) for name in ("code", "type", "status", "error_code")]
    given += [at(error, "details", "error_code"), *(detail.get("reason") for detail in details)]
    codes = {string(code).lower() for code in given}
    fault = next((fault for fault, known in _CODES.items() if codes & known), None)
    return Fault.NO_CREDIT if fault is Fault.RATE_LIMIT and quotas.is_used_up(error) else fault
