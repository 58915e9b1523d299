from datetime import timedelta

import pytest
from django.utils import timezone

from audits import approvals, lifecycle
from audits.models import Audit, AuditRequest, DailyAllowance, Product
from index.errors import UserError
from scans.models import Alert, Call
from tests.audits.building import made_audit

FORM = {
    "name": "Parlo Chat",
    "domain": "https://www.ParloChat.example/pricing",
    "kind": "software",
    "category": "live chat widget",
    "competitors": "Chatterwick, chatterwick.example\r\n\r\nTalktern, Inc.",
    "email": "owner@parlochat.example",
}


def send(client, visitor=1, **changes):
    return client.post("/audits/", FORM | changes, REMOTE_ADDR=f"127.0.0.{visitor}")


def test_a_request_starts_nothing_until_staff_approve(all_keys, client):
    page = send(client).url
    sent = AuditRequest.objects.get()
    assert (sent.domain, sent.competitors) == (
        "parlochat.example",
        [{"name": "Chatterwick", "domain": "chatterwick.example"}, {"name": "Talktern, Inc.", "domain": ""}],
    )
    assert approvals.plan_for(sent).cost.known > 0
    assert [model.objects.count() for model in (Product, Audit, Call, Alert)] == [0, 0, 0, 1]
    waiting = client.get(page)
    assert "We have your request" in waiting.text and "noindex" in waiting["X-Robots-Tag"]

    audit = approvals.approve(request=sent, by="editor")
    assert audit.path in client.get(page).text
    with pytest.raises(UserError, match="already been decided"):
        approvals.approve(request=sent, by="editor")
    lifecycle.revoke_link(audit=audit)
    assert "has been withdrawn" in client.get(page).text


def test_the_allowance_starts_so_many_a_day_and_one_for_a_domain(all_keys, client):
    DailyAllowance.objects.create(per_day=2)
    for visitor, domain in enumerate(["a.example", "a.example", "b.example", "c.example"], 1):
        send(client, visitor, domain=domain)
    assert sorted(Audit.objects.values_list("product__domain", flat=True)) == ["a.example", "b.example"]
    AuditRequest.objects.update(decided_at=timezone.now() - timedelta(days=1))
    send(client, 5, domain="d.example")
    assert Audit.objects.count() == 3


def test_a_request_that_cannot_start_is_kept_for_staff(db, client):
    DailyAllowance.objects.create(per_day=2)
    assert send(client).status_code == 302
    assert (AuditRequest.objects.get().status, Product.objects.count()) == ("waiting", 0)


def test_a_stranger_neither_edits_a_product_nor_sees_its_earlier_audit(all_keys, client):
    private = made_audit()
    send(client, category="something else")
    audit = approvals.approve(request=AuditRequest.objects.get(), by="editor")
    assert (audit.previous, Product.objects.get(pk=private.product_id).category) == (None, "live chat widget")


def test_the_form_is_limited_for_each_visitor_and_keeps_what_was_typed(db, client):
    assert [send(client, category=f"widget {n}").status_code for n in range(3)] == [302] * 3
    refused = send(client)
    assert (refused.status_code, "owner@parlochat.example" in refused.text) == (429, True)
    assert (send(client, 2).status_code, AuditRequest.objects.count()) == (302, 4)


def test_a_filled_trap_is_thanked_and_dropped(db, client):
    assert "We have your request" in send(client, fax="555").text
    assert not AuditRequest.objects.exists()


@pytest.mark.parametrize(
    ("field", "value"),
    [
        ("domain", "localhost"),
        ("domain", "127.0.0.1"),
        ("domain", "<>"),
        ("name", "!!!"),
        ("name", "Parlo\x00"),
        ("category", "x" * 101),
        ("competitors", "parlo chat"),
        ("competitors", "a\nb\nc\nd\ne\nf"),
        ("competitors", "Talktern, no such.example"),
        ("competitors", "unknown.example"),
        ("competitors", "Chatterwick, Talktern"),
        ("email", "nobody"),
    ],
)
def test_a_bad_value_is_pointed_out(db, client, field, value):
    assert list(send(client, **{field: value}).context["form"].errors) == [field]
    assert not AuditRequest.objects.exists()
