"""Each vendor's queue, through its real SDK, and the apps' saved replies."""

import json
from datetime import UTC, datetime
from decimal import Decimal

import pytest

from scans import assistants
from scans.assistants import PROVIDERS, AskError, Credentials, Fault, Request, Turn, dataforseo, prices
from scans.assistants.providers import APPS
from simulator import world
from simulator.server import Simulator
from simulator.wire import VENDORS
from tests.data import shared

MODELS = {"openai": "gpt-6.2-sol", "gemini": "gemini-3.8-flash", "anthropic": "claude-sonnet-5-5"}
QUEUES = [name for name, provider in PROVIDERS.items() if provider.queue]
QUESTION = next(iter(world.industries()[0].questions))


@pytest.fixture(scope="module")
def running(gemini_models_built_once):
    with Simulator() as simulator:
        yield simulator


@pytest.fixture
def vendors(running):
    running.queue_delay = 3600
    running.calls.clear()
    running.orders.clear()
    return running


def route(vendors, provider):
    url = f"{vendors.origin}/{VENDORS[provider].mount}{'/v1' if provider == 'openai' else ''}"
    return provider, Credentials(vendors.key(provider), url)


def request(provider):
    return Request(MODELS.get(provider, "app"), (Turn("user", QUESTION),))


@pytest.mark.parametrize("provider", QUEUES)
def test_a_queue_gives_the_same_answer_later_and_for_less(vendors, provider):
    to = route(vendors, provider)
    at_once = assistants.ask(*to, request(provider))
    ticket = assistants.submit(*to, request(provider), "tag-1")
    assert assistants.collect(*to, ticket.id) is None
    vendors.queue_delay = 0
    later = assistants.collect(*to, ticket.id)
    assert (later.text, later.citations, later.searched) == (
        at_once.text,
        at_once.citations,
        at_once.searched,
    )
    assert assistants.collect(*to, ticket.id).text == later.text and len(vendors.calls) == 2

    full, queued = (
        prices.cost(provider, request(provider).model, reply.usage, datetime.now(UTC))
        for reply in (at_once, later)
    )
    if provider in APPS:
        assert (full, queued, ticket.cost) == (Decimal("0.004"), Decimal("0.0012"), Decimal("0.0012"))
    else:
        searches = later.usage.searches * Decimal("0.014" if provider == "gemini" else "0.01")
        assert queued - searches == (full - searches) * Decimal("0.6" if provider == "openai" else "0.5")


@pytest.mark.parametrize("provider", MODELS)
def test_a_canceled_request_ends_without_an_answer(vendors, provider):
    to = route(vendors, provider)
    ticket = assistants.submit(*to, request(provider), "tag-1")
    assistants.cancel(*to, ticket.id)
    assert assistants.collect(*to, ticket.id).fault.retryable


@pytest.mark.parametrize("provider", [name for name in QUEUES if PROVIDERS[name].queue.lists_requests])
def test_a_lost_ticket_is_found_by_its_tag(vendors, provider):
    to, search = route(vendors, provider), {"since": datetime.now(UTC), "known": ()}
    tickets = [assistants.submit(*to, request(provider), f"tag-{number}").id for number in range(3)]
    vendors.queue_delay = 0
    assert assistants.find_ticket(*to, "tag-1", **search) == tickets[1]
    assert assistants.find_ticket(*to, "tag-9", **search) == ""


@pytest.mark.parametrize("provider", QUEUES)
def test_a_failed_look_is_not_taken_for_a_failed_request(vendors, provider):
    to = route(vendors, provider)
    ticket = assistants.submit(*to, request(provider), "tag-1")
    with pytest.raises(AskError) as caught:
        assistants.collect(provider, Credentials("wrong:key", to[1].base_url), ticket.id)
    assert caught.value.fault is Fault.BAD_KEY


def test_ai_mode_gives_its_text_and_references_without_the_ad():
    reply = dataforseo.parse(json.loads(shared("products/ai-mode.json").read_text()))
    assert reply.text.startswith("These bags did well in recent tests.") and "Holiday Sale" not in reply.text
    assert [source.domain for source in reply.citations] == ["triplab.example"]
