from decimal import Decimal

import pytest
from django.contrib.auth.models import Permission, User

from audits import lifecycle
from audits.models import Audit, AuditRequest, DailyAllowance, Product
from index.models import Brand
from tests.audits.building import PARLO, RIVAL, add_run, full_audit, parlo, work_through
from tests.factories import make_industry
from tests.forms import filled

PRODUCTS, AUDITS, REQUESTS = (f"/admin/audits/{name}/" for name in ("product", "audit", "auditrequest"))


def act(client, address, action, row, **answers):
    """Returns the page that the action shows first, and answers it if it asks."""
    asked = client.post(address, {"action": action, "_selected_action": row.pk}, follow=True)
    if 'id="confirmation"' in asked.text:
        client.post(address, filled(asked, "confirmation") | {"confirmed": "Yes"} | answers)
    return asked


def add_product(client, **fields):
    return client.post(f"{PRODUCTS}add/", filled(client.get(f"{PRODUCTS}add/"), "product_form") | fields)


def a_request():
    return AuditRequest.objects.create(
        name="Talktern", domain="talktern.example", kind="software", category="chat"
    )


def test_a_product_is_typed_in_and_survives_an_untouched_save(admin_client):
    fields = {"name": PARLO, "category": "live chat", "aliases": "Parlo\r\nParloBot", "platforms": "Shopify"}
    add_product(
        admin_client, **fields, **{"competitors-0-name": RIVAL, "competitors-0-domain": "WWW.C.example"}
    )
    address = f"{PRODUCTS}{Product.objects.get().pk}/change/"
    assert admin_client.post(address, filled(admin_client.get(address), "product_form")).status_code == 302
    columns = ("slug", "kind", "aliases", "platforms", "competitors__domain")
    assert Product.objects.values_list(*columns).get() == (
        *("parlo-chat", "software", ["Parlo", "ParloBot"], ["shopify"], "c.example"),
    )
    assert "The product parlo-chat already exists." in add_product(admin_client, **fields).text


def test_a_brand_fills_in_the_rest_and_a_clash_is_refused(admin_client):
    make_industry()
    brand = Brand.objects.get(slug="fernly").pk
    assert "or choose a brand" in add_product(admin_client).text
    assert "claimed twice" in add_product(admin_client, brand=brand, **{"competitors-0-name": "FERNLY"}).text
    add_product(admin_client, brand=brand)
    columns = ("slug", "name", "domain", "kind", "category")
    assert Product.objects.values_list(*columns).get() == (
        "fernly",
        "Fernly",
        "fernly.example",
        "store",
        "teas",
    )


def test_staff_see_an_estimate_then_start_and_resume(only_keys, admin_client):
    only_keys("perplexity")
    assert "Estimated at $" in act(admin_client, PRODUCTS, "audit", parlo(), budget="0.02").text
    audit = work_through(Audit.objects.get())
    assert (audit.batch.cap, "Stopped at its own cap" in admin_client.get(AUDITS).text) == (
        Decimal("0.02"),
        True,
    )
    assert "to go." in act(admin_client, AUDITS, "resume", audit).text
    assert work_through(audit).status == "finished"
    assert "has ended." in act(admin_client, AUDITS, "resume", audit).text


def test_staff_approve_or_decline_a_request(all_keys, admin_client):
    first, second = a_request(), a_request()
    assert "Estimated at $" in act(admin_client, REQUESTS, "approve", first).text
    assert "cannot be approved later" in act(admin_client, REQUESTS, "decline", second).text
    assert list(AuditRequest.objects.values_list("status", "decided_by", "audit__status")) == [
        ("declined", "admin", None),
        ("approved", "admin", "running"),
    ]
    assert "talktern.example" in admin_client.get(f"{REQUESTS}{first.pk}/change/").text


def test_without_the_permission_to_spend_nothing_starts(all_keys, client):
    editor = User.objects.create_user("editor", is_staff=True)
    editor.user_permissions.set(Permission.objects.filter(content_type__app_label="audits"))
    client.force_login(editor)
    act(client, PRODUCTS, "audit", parlo())
    act(client, REQUESTS, "approve", a_request())
    assert client.post("/admin/audits/dailyallowance/add/", {"per_day": 5}).status_code == 403
    assert (Audit.objects.count(), DailyAllowance.objects.count()) == (0, 0)


@pytest.mark.parametrize(
    ("action", "after"),
    [
        ("revoke", (False, False, "running")),
        ("list_as_example", (True, True, "running")),
        ("abandon", (True, False, "abandoned")),
    ],
)
def test_actions_on_an_audit(all_keys, admin_client, action, after):
    act(admin_client, AUDITS, action, lifecycle.start_audit(product=parlo()))
    audit = Audit.objects.get()
    assert (bool(audit.token), audit.example, audit.status) == after


def test_staff_see_where_the_second_reading_disagrees_and_why_runs_failed(admin_client):
    audit = full_audit()
    second = {"reader": "reader-2", "considered": ["Talktern"]}
    add_run(audit, 7, "Talktern", second_reading=second | {"picked": "TALKTERN"})
    add_run(audit, 8, "Helpwren", second_reading=second | {"picked": "Talktern"})
    page = admin_client.get(f"{AUDITS}{audit.pk}/change/").text
    assert ("#run-17" in page, "#run-16" in page, "org-123 is over" in page) == (True, False, True)
    assert "read 2 of them again, blind, and agreed on 1." in admin_client.get(audit.path).text
