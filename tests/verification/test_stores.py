import json
from datetime import timedelta

import pytest
from django.db.models import F

from index.models import Industry
from tests.factories import make_industry
from verification.models import Store, StoreCheck
from verification.stores import verdicts_for


@pytest.fixture
def industry(simulator):
    simulator.stores |= {"fernly.example": ("theme", "Fernly"), "oakwell.example": ("woocommerce", "Oakwell")}
    return make_industry()


def let_pass(**time):
    Store.objects.update(due_at=F("due_at") - timedelta(**time))
    StoreCheck.objects.update(checked_at=F("checked_at") - timedelta(**time))


def checked(command, *arguments):
    return {
        load["domain"]: load["verdict"]
        for load in json.loads(command("stores", *arguments, "--format", "json").out)
    }


def test_due_stores_get_a_verdict_with_its_evidence(industry, command):
    assert checked(command) == {
        "fernly.example": "shopify",
        "mossgrove.example": "unreachable",
        "oakwell.example": "not_shopify",
    }
    assert all(check.evidence for check in StoreCheck.objects.all())


def test_stores_are_rechecked_weekly_and_unreachable_ones_daily(industry, command):
    checked(command)
    assert checked(command) == {}
    let_pass(days=1)
    assert list(checked(command)) == ["mossgrove.example"]
    let_pass(days=6)
    assert len(checked(command)) == 3


def test_a_named_store_is_checked_even_if_not_due_or_listed(industry, command, simulator):
    simulator.stores["teasel.example"] = ("hydrogen", "Teasel")
    checked(command)
    both = checked(command, "https://www.Teasel.example/shop", "fernly.example")
    assert both == {"teasel.example": "shopify", "fernly.example": "shopify"}


def test_a_definite_verdict_outlives_unreachable_rechecks_for_thirty_days(industry, command, simulator):
    checked(command)
    simulator.stores["fernly.example"] = ("bot_wall", "Fernly")
    let_pass(days=29)
    assert "The earlier verdict, shopify, stands" in command("stores", "fernly.example").out
    assert verdicts_for(industry)["fernly.example"] == "shopify"
    let_pass(days=1)
    assert verdicts_for(industry)["fernly.example"] == "unreachable"


def test_a_new_definite_verdict_replaces_the_old_at_the_second_check(industry, command, simulator):
    checked(command)
    simulator.stores["fernly.example"] = ("woocommerce", "Fernly")
    checked(command, "--all")
    let_pass(days=1)
    checked(command)
    assert verdicts_for(industry)["fernly.example"] == "not_shopify"


def test_an_open_industry_has_no_check(industry, command):
    Industry.objects.update(open=True)
    assert checked(command) == {}


def test_what_is_no_domain_is_named(industry, command):
    ran = command("stores", "not a domain")
    assert ran.code == 1
    assert "not a domain" in ran.err
