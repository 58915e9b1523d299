import pytest
from django.apps import apps
from django.contrib.auth.models import User

from audits import leads
from audits.models import AuditRequest
from index.catalog.corrections import deciding
from index.catalog.corrections.models import Correction
from scans.models import Alert
from tests.audits.building import made_audit
from tests.staff import confirm, editor_client

pytestmark = pytest.mark.django_db
PAGE = "/admin/scans/alert/remove-address/"


def send_both(email):
    request = AuditRequest.objects.create(name="Talktern", domain="t.example", email=email, fingerprint=email)
    leads.announce(request, started=False)
    correction = Correction.objects.create(kind="other", email=email, details=f"Write to {email}.")
    deciding.decline(correction=correction, reply=f"Thanks, {email}")
    return request


def tables_holding(text):
    return {m.__name__ for m in apps.get_models() if text in str(list(m._base_manager.values())).lower()}


def test_an_editor_removes_an_address_from_every_table_after_a_preview():
    send_both("Ann@Shop.example")
    editor = editor_client()
    assert PAGE in editor.get("/admin/scans/alert/").text
    page = editor.post(PAGE, {"address": " ann@shop.example "})
    assert "It is in 2 messages, 1 correction and 1 audit request." in page.text
    assert tables_holding("ann@shop.example") == {"Alert", "Correction", "AuditRequest"}
    assert "was removed from 2 messages" in confirm(editor, page).text
    assert tables_holding("ann@shop.example") == set()
    assert Alert.objects.get().body.startswith("[email address removed] asked for an audit")
    assert "No message, correction, audit request or mailing list holds" in confirm(editor, page).text


def test_addresses_that_contain_it_are_kept():
    for email in ("joann@shop.example", "jo.ann@shop.example", "o'ann@shop.example", "ann@shop.example.org"):
        send_both(email)
    assert "No message, correction" in editor_client().post(PAGE, {"address": "ann@shop.example"}).text


def test_a_forgotten_senders_audit_ends_without_writing_to_them():
    request, audit = send_both("ann@shop.example"), made_audit()
    AuditRequest.objects.filter(pk=request.pk).update(audit=audit, audit_token=audit.token)
    editor_client().post(PAGE, {"address": "ann@shop.example", "confirmed": "1"})
    leads.report_ready(audit)
    assert Alert.objects.latest("id").body == "Its report is ready."


def test_it_needs_the_permission(client):
    client.force_login(User.objects.create_user("nora", is_staff=True))
    assert client.post(PAGE, {"address": "ann@shop.example", "confirmed": "1"}).status_code == 403
