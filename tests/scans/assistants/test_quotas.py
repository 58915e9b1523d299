"""Quotas and rate limits that only their message tells apart. The messages are made up."""

from datetime import UTC, datetime, timedelta

import pytest

from scans.assistants import Fault
from scans.assistants.faults import http_error

NOW = datetime(2027, 1, 4, tzinfo=UTC)
EXCEEDED = "You exceeded your current quota."


@pytest.mark.parametrize(
    ("message", "fault", "seconds"),
    [
        ("Limit: 5 requests per minute on Free Tier. Please retry in 44.6s.", Fault.RATE_LIMIT, 44.6),
        (f"{EXCEEDED} Metric: free_tier_requests, limit: 10. Please retry in 1m2s", Fault.RATE_LIMIT, 62),
        ("Too many tokens per min. Please try again in 250ms.", Fault.RATE_LIMIT, 0.25),
        ("Resource has been exhausted.", Fault.RATE_LIMIT, None),
        ("Limit: 20 requests per day on Free Tier. Please retry in 8h42m17s.", Fault.NO_CREDIT, 31337),
        ("Limit: 20 requests per day. Please retry in 40s.", Fault.NO_CREDIT, None),
        ("Please retry in 2h.", Fault.NO_CREDIT, 7200),
        ("Please retry in 999999999h.", Fault.NO_CREDIT, 86400),
        ("Limit: 0 requests per minute on Free Tier. Please retry in 5m.", Fault.NO_CREDIT, None),
        ("You do not have enough quota to make this request.", Fault.NO_CREDIT, None),
        ("Search is not available on the Free Tier.", Fault.NO_CREDIT, None),
        (EXCEEDED, Fault.NO_CREDIT, None),
    ],
)
def test_the_message_decides(time_machine, message, fault, seconds):
    time_machine.move_to(NOW, tick=False)
    error = http_error(429, {}, {"error": {"code": "too_many_requests", "message": message}})
    assert (error.fault, error.resumes_at) == (fault, seconds and NOW + timedelta(seconds=seconds))
    if fault == Fault.RATE_LIMIT:
        assert error.retry_after == seconds


def test_http_402_is_no_credit_whatever_its_code():
    body = {"error": {"code": 402, "status": "RESOURCE_EXHAUSTED", "message": "Credits are depleted."}}
    assert http_error(402, {}, body).fault == Fault.NO_CREDIT


@pytest.mark.parametrize(
    ("day", "expected"), [("2027-02-01", datetime(2027, 2, 1, tzinfo=UTC)), ("2027-99-01", None)]
)
def test_a_spending_limit_names_the_day_it_ends(day, expected):
    message = (
        f"You have reached your specified API usage limits. You will regain access on {day} at 00:00 UTC."
    )
    error = http_error(400, {}, {"error": {"message": message}})
    assert (error.fault, error.resumes_at) == (Fault.NO_CREDIT, expected)
