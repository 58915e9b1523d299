import json

import pytest

from audits import buyer_requests, lifecycle, products
from audits.buyer_requests import Screen
from audits.models import BuyerRequest
from index.errors import UserError
from simulator import structured
from tests.audits.building import add_run, made_audit, parlo, work_through
from tests.factories import make_industry


def writing(simulator, **texts):
    """The synthetic writer returns these texts, and a harmless one for each other mode."""
    lists = {mode: texts.get(mode, [f"What suits my {mode} need?"]) for mode in buyer_requests.CHAT_MODES}
    written = {mode: [{"buyer": "Owner", "text": text} for text in each] for mode, each in lists.items()}
    reply = json.dumps({"other_names": ["website messenger"], **written})
    simulator.structured = lambda title, prompt: (
        reply if title == "BuyerRequests" else structured.write(title, prompt)
    )
    return work_through(lifecycle.start_audit(product=parlo()))


def test_a_request_that_names_a_brand_or_asks_too_much_gives_way_to_a_spare(only_keys):
    make_industry()
    writing(
        only_keys("perplexity"),
        planning=["Should I add live chat?", "I want a Website Messenger.", "Help me relaunch my shop."],
        shortlist=["Something like parlo?", "Cheaper than Helpwren’s plan?", "", "Some options for Shopify?"],
        one_tool=["I sell Fernly teas. Which?", "Like https://murmurdesk.example/ but free?", "Just one?"],
        head_to_head=["just one?", "Which is\x1b best?", "Which is best?"],
    )
    assert list(BuyerRequest.objects.values_list("mode", "text")) == [
        ("planning", "Help me relaunch my shop."),
        ("shortlist", "Some options for Shopify?"),
        ("one_tool", "Just one?"),
        ("head_to_head", "Which is best?"),
    ]


def test_too_few_usable_requests_are_retried_once_then_reported(only_keys):
    simulator = only_keys("perplexity", "openai")
    audit = writing(simulator, shortlist=["Is Chatterwick good?"])
    assert (audit.hold, len(simulator.calls), audit.runs.count()) == ("gaps", 2, 0)
    assert "only 0 shortlist requests were usable" in audit.failure


@pytest.mark.parametrize(
    ("text", "category", "asks"),
    [
        ("Which mattress should I get?", "mattresses", True),
        ("I need a battery.", "batteries", True),
        ("Add live-chat to my shop", "live chat widget", True),
        ("We go live in May, and visitors like to chat.", "live chat widget", False),
        ("What tea is calming?", "coffee & tea", True),
        ("I just adopted a pet. What now?", "pet food", False),
        ("I am teaching now.", "teas", False),
        ("Anything", "", False),
    ],
)
def test_whether_a_request_asks_for_the_kind(text, category, asks):
    assert buyer_requests.asks_for_kind(text, [category]) is asks


def test_a_stored_request_is_not_repeated_once_it_names_a_competitor_or_the_category_changes(db):
    audit = made_audit()
    product = audit.product
    BuyerRequest.objects.filter(pk=add_run(audit, 1).request_id).update(text="One like Talktern?")
    assert buyer_requests.stored_requests(product, products.subject_of(product)) == audit.request_set
    product.competitors.create(name="Talktern")
    with pytest.raises(UserError, match="names Talktern"):
        buyer_requests.stored_requests(product, products.subject_of(product))
    product.category = "help desk"
    assert buyer_requests.stored_requests(product, products.subject_of(product)) is None


def test_a_stored_request_is_screened_for_addresses_too(db):
    screen = Screen(products.subject_of(parlo()))
    assert screen.name_in("Is https://chatterwick.example/plans any good?") == "chatterwick.example"
    assert screen.name_in("Is live chat any good?") == ""
