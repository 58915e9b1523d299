"""From a brand's request to its report: the match, the emails and the export."""

import csv
import io
from datetime import timedelta

import pytest
from django.core.mail import EmailMessage
from django.test import Client
from django.utils import timezone

from audits import approvals, leads, lifecycle, products
from audits.models import Audit, AuditRequest, Competitor, DailyAllowance, Product
from audits.product_file import read_product
from index.errors import UserError
from index.models import Brand
from scans.alerts import send_alerts
from scans.calls import batches
from scans.models import Alert, Batch
from tests.audits.building import add_run, made_audit
from tests.factories import make_industry, make_window
from tests.forms import filled
from tests.staff import act, confirm, editor_client

FORM = {
    "name": "Larkhollow Coffee Co.",
    "domain": "larkhollowcoffee.example",
    "kind": "store",
    "category": "beans, call 555-0100",
    "competitors": "oakwellroasters.example\nMossgrove Coffee\nNewcomer Inc. newcomer.example",
    "email": "owner@larkhollowcoffee.example",
}


@pytest.fixture
def coffee(db, all_keys):
    return make_industry("coffee", brands=["Larkhollow Coffee", "Oakwell Roasters", "Mossgrove", "Quietcup"])


def send(client, **changes):
    return client.post("/audits/", FORM | changes)


def approved(client):
    send(client)
    return approvals.approve(request=AuditRequest.objects.get(), by="editor")


def test_a_fuller_name_is_the_brand_and_does_not_lose_to_itself(coffee, client):
    subject = approved(client).subject
    named = subject.named_in("Larkhollow Coffee, Oakwell Roasters, Mossgrove or Newcomer.")
    assert named == ["Larkhollow Coffee Co.", "Oakwell Roasters", "Mossgrove Coffee", "Newcomer Inc."]
    assert [other.name for other in subject.others] == ["Quietcup"]
    assert subject.competitors[1].domain == "mossgrove.example"


@pytest.mark.parametrize("competitors", ["Larkhollow", "Mossgrove Co.\nmossgrove.example"])
def test_a_brand_cannot_be_named_twice_under_two_names(coffee, client, competitors):
    assert list(send(client, competitors=competitors).context["form"].errors) == ["competitors"]


def test_sloppy_competitors_are_understood(coffee, client):
    lines = "1. Mossgrove\n• Oakwell:oakwellroasters.example\n“Quietcup”,\nSalt & Ember\nbrew.example, brew.example"
    send(client, competitors=lines)
    assert AuditRequest.objects.get().competitor_lines == [
        *("Mossgrove", "Oakwell, oakwellroasters.example", "Quietcup", "Salt & Ember"),
        "brew.example, brew.example",
    ]


def test_what_an_audit_would_misread_is_refused(coffee, client):
    cases = [
        ("competitors", "mossgrove.example quietcup.example", "own line"),
        ("competitors", "Mossgrove mossgrove.example Quietcup quietcup.example", "own line"),
        ("competitors", "Mossgrove and Quietcup", "own line"),
        ("competitors", "Newcomer / Latecomer", "own line"),
        ("competitors", "hi@mossgrove.example", "own line"),
        ("competitors", "N/A", "Leave this empty"),
        ("competitors", "Mossgrove Co., quietcup.example", "website of Quietcup"),
        ("competitors", "Newcomer, amazon.com/stores/newcomer", "own website"),
        ("domain", "quietcup.example", "website of Quietcup"),
        ("domain", "https://instagram.com/larkhollow", "own website"),
    ]
    for field, typed, advice in cases:
        assert advice in send(client, **{field: typed}).context["form"].errors[field][0], typed
    assert not AuditRequest.objects.exists()


def test_staff_see_the_competitors_that_the_audit_will_use(db, all_keys, client, admin_client):
    make_industry("coffee", brands=["Larkhollow Coffee", "Wrenfield & Moss", "Ember", "Blue Wrenna"])
    send(client, competitors="Wrenfield\nEmber Coffee\nBlue")
    sent = AuditRequest.objects.get()
    page = admin_client.get(f"/admin/audits/auditrequest/{sent.pk}/change/").text
    for line in ("Wrenfield (Wrenfield &amp; Moss in", "Ember Coffee (Ember in", "Blue (no match)"):
        assert line in page
    subject = approvals.approve(request=sent, by="editor").subject
    assert [other.name for other in subject.others] == ["Blue Wrenna"]


def test_staff_are_told_of_a_namesake_on_another_domain(coffee, client, admin_client):
    send(client, domain="larkhollow.co.uk")
    page = act(admin_client, "approve", AuditRequest.objects.get()).text
    assert "though Larkhollow Coffee is listed with larkhollowcoffee.example" in page


def test_competitors_from_a_file_or_the_admin_are_understood_too(coffee):
    product = products.find_product("larkhollow-coffee")
    for name in ("mossgrove.example", "talktern.example", "Newcomer newcomer.example"):
        Competitor.objects.create(product=product, name=name)
    subject = products.subject_of(product)
    assert subject.named_in("Mossgrove, Talktern, Newcomer") == ["Mossgrove", "talktern.example", "Newcomer"]
    assert all(competitor.domain for competitor in subject.competitors)
    Competitor.objects.create(product=product, name="Larkhollow Coffee Roasters")
    with pytest.raises(UserError, match="listed twice"):
        products.subject_of(product)


@pytest.mark.parametrize("chosen", ["Quietcup", None])
def test_staff_see_and_edit_the_match_until_they_approve(coffee, client, admin_client, chosen):
    send(client)
    sent, brand = AuditRequest.objects.get(), Brand.objects.filter(name=chosen).first()
    assert "is Larkhollow Coffee in the index" in act(admin_client, "approve", sent).text
    editor, address = editor_client(), f"/admin/audits/auditrequest/{sent.pk}/change/"
    page = editor.get(address)
    assert "Mossgrove Coffee (Mossgrove in the index)" in page.text
    edited = filled(page, "auditrequest_form") | {"brand": brand.pk if brand else ""}
    assert editor.post(address, edited).status_code == 302
    confirm(admin_client, act(admin_client, "approve", sent))
    assert (Product.objects.get().brand, Competitor.objects.count()) == (brand, 3)
    assert 'value="approve"' not in admin_client.get(address).text
    assert editor.get(address).status_code == 200
    late = editor.post(address, edited | {"brand": Brand.objects.get(name="Mossgrove").pk}, follow=True)
    assert "can no longer be edited" in late.text
    assert AuditRequest.objects.get().brand == brand


def test_the_form_is_filled_in_for_a_brand(coffee, client):
    make_industry("cold-brew", brands=["Mossgrove"])
    form = filled(client.get("/audits/?brand=mossgrove&industry=cold-brew"), "request")
    facts = [form[name] for name in ("name", "domain", "kind", "category")]
    assert facts == ["Mossgrove", "mossgrove.example", "store", "cold brew"]
    assert client.get("/audits/?brand=nobody").status_code == 200


def test_a_double_tap_makes_one_request_and_a_stranger_gets_another(coffee, client):
    stranger = Client()
    for browser in (client, stranger):
        browser.get("/audits/")
    pages = {send(client).url for _ in range(5)}
    assert (len(pages), AuditRequest.objects.count(), Alert.objects.count()) == (1, 1, 1)
    first = AuditRequest.objects.get()
    assert approvals.receive(request=AuditRequest(fingerprint=first.fingerprint)) == first  # in a race
    assert send(stranger).url not in pages
    AuditRequest.objects.update(created_at=timezone.now() - timedelta(days=2))
    assert send(client).url not in pages


def test_alerts_name_each_sender_up_to_a_daily_limit(coffee):
    for number in range(leads.ALERTS_A_DAY + 3):
        approvals.receive(request=AuditRequest(name="A", domain="a.example", email=f"{number}@a.example"))
    assert Alert.objects.count() == leads.ALERTS_A_DAY + 1
    assert Alert.objects.filter(body__startswith="1@a.example asked for an audit of a.example").exists()


def test_the_sender_follows_a_restart_and_gets_one_email_for_it(coffee, client, settings, mailoutbox):
    settings.SENDS_MAIL, settings.ALERT_EMAILS = True, ["staff@agency.example"]
    settings.AUDIT_CONTACT = "https://agency.example/book"
    first = approved(client)
    page = AuditRequest.objects.get().get_absolute_url()
    lifecycle.end(first, Audit.Status.FAILED, "Every run failed.")
    assert "stopped without a result" in client.get(page).text
    second = lifecycle.start_audit(product=first.product)
    assert not Alert.objects.exclude(to="").exists()
    lifecycle.end(second, Audit.Status.FINISHED)
    assert second.path in client.get(page).text

    send_alerts()
    [ready] = [each for each in mailoutbox if each.to != ["staff@agency.example"]]
    assert ready.to == [FORM["email"]] and page in ready.body and settings.AUDIT_CONTACT in ready.body
    assert "larkhollow" not in f"{ready.subject} {ready.body}".lower()
    assert not any("555-0100" in each.body or "Coffee Co." in each.body for each in mailoutbox)


def test_the_senders_email_waits_out_a_mail_server_that_is_down(
    coffee, client, settings, mailoutbox, monkeypatch
):
    def refuse(message):
        raise ConnectionRefusedError

    settings.SENDS_MAIL = True
    with monkeypatch.context() as patch:
        patch.setattr(EmailMessage, "send", refuse)
        audit = approved(client)
        lifecycle.end(audit, Audit.Status.FINISHED)
        send_alerts()
    assert audit.path in client.get(AuditRequest.objects.get().get_absolute_url()).text and not mailoutbox
    send_alerts()
    send_alerts()
    assert [each.to for each in mailoutbox] == [[FORM["email"]]]


def test_a_revoked_link_gets_no_email_and_follows_no_restart(coffee, client):
    first = approved(client)
    lifecycle.revoke_link(audit=first)
    lifecycle.abandon_audit(audit=first)
    lifecycle.end(lifecycle.start_audit(product=first.product), Audit.Status.FINISHED)
    assert AuditRequest.objects.get().report_path == ""
    assert not Alert.objects.exclude(to="").exists()


def test_requests_export_as_csv_without_formulas(coffee, client):
    send(client, category="=SUM(A1) beans")
    [row] = csv.DictReader(io.StringIO(act(editor_client(), "export", AuditRequest.objects.get()).text))
    assert (row["email"], row["brand"]) == (FORM["email"], "larkhollow-coffee")
    assert (row["category"], row["status"]) == ("'=SUM(A1) beans", "waiting")


def test_resume_says_when_the_monthly_cap_still_stops_the_audit(coffee, client, admin_client, settings):
    audit = approved(client)
    batches.stop(batch=audit.batch, cap=Batch.Cap.MONTH)
    settings.MONTHLY_CAP = 0
    page = act(admin_client, "resume", audit).text
    assert "still stopped by the monthly cap" in page and 'id="confirmation"' not in page
    settings.MONTHLY_CAP = 0.25
    page = confirm(admin_client, act(admin_client, "resume", audit)).text
    assert "probably stop again" in page and "was resumed" in page


@pytest.mark.parametrize(
    ("contact", "link"),
    [("hi@agency.example", "mailto:hi@agency.example"), ("https://agency.example/book",) * 2],
)
def test_the_report_has_the_publishers_contact(db, client, settings, contact, link):
    settings.AUDIT_CONTACT = contact
    audit = made_audit()
    add_run(audit, 1)
    page = client.get(audit.path).text
    assert f'href="{link}"' in page and "may be reused" not in page  # a client's report is not open data


def letters():
    return list(Alert.objects.filter(to=FORM["email"]).order_by("id").values_list("body", flat=True))


def finish(audit):
    lifecycle.end(audit, Audit.Status.FINISHED)
    return audit


def test_the_sender_keeps_their_report_until_a_redo_is_ready_and_is_then_told(coffee, client):
    first = finish(approved(client))
    page = AuditRequest.objects.get().get_absolute_url()
    assert lifecycle.plan(first.product).emails_owner
    second = lifecycle.start_audit(product=first.product)
    assert first.path in client.get(page).text
    finish(second)
    assert second.path in client.get(page).text
    assert [("repeated" in body, page in body) for body in letters()] == [(False, True), (True, True)]


def test_a_new_link_is_sent_and_neither_old_one_leads_to_the_report(coffee, client):
    audit = finish(approved(client))
    old = [audit.path, AuditRequest.objects.get().get_absolute_url()]
    lifecycle.renew_link(audit=audit)
    assert [client.get(path).status_code for path in old] == [404, 404]
    page = AuditRequest.objects.get().get_absolute_url()
    assert page in letters()[1] and Audit.objects.get().path in client.get(page).text


def test_requests_commands_and_files_for_one_store_share_its_history(coffee, client, admin_client, tmp_path):
    send(client, category="coffee beans")
    first = finish(approvals.approve(request=AuditRequest.objects.get(), by="editor"))
    assert products.find_product("larkhollow-coffee") == first.product
    path = tmp_path / "store.toml"
    path.write_text(f'name = "Larkhollow"\nkind = "store"\ncategory = "coffee"\ndomain = "{FORM["domain"]}"')
    assert products.save_product(described=read_product(path)) == first.product

    DailyAllowance.objects.create(per_day=5)
    AuditRequest.objects.update(decided_at=timezone.now() - timedelta(days=40))
    send(client, name="Larkhollow", category="coffee", email="other@example.com")
    again = approvals.waiting().get()  # staff decide who may see a history
    page = act(admin_client, "approve", again)
    assert "It continues the audits of the product" in page.text
    confirm(admin_client, page)
    second = finish(Audit.objects.get(asked_for=again))
    assert (second.previous, Product.objects.count(), len(letters())) == (first, 1, 1)

    send(client, category="coffee", email="stranger@example.com")
    confirm(admin_client, act(admin_client, "approve", approvals.waiting().get()), separate="on")
    assert (Audit.objects.first().previous, Product.objects.count()) == (None, 2)


@pytest.mark.parametrize(
    ("category", "rivals", "ranking"),
    [
        ("coffee beans", ["Oakwell"], "coffee"),
        ("travel mugs", ["Tinmere"], "mugs"),
        ("a tumbler", ["Tinmere"], "mugs"),  # by its questions
        ("gifts", [], None),
    ],
)
def test_a_brand_in_two_industries_meets_the_one_that_it_asked_about(all_keys, db, category, rivals, ranking):
    make_window(make_industry("coffee", brands=["Fernly", "Oakwell"]), {"chatgpt": ["Fernly"] * 3})
    mugs = make_industry("mugs", brands=["Fernly", "Tinmere"], questions=["Which tumbler stays hot?"])
    make_window(mugs, {"chatgpt": ["Tinmere"]})
    sent = AuditRequest.objects.create(
        name="Fernly", domain="fernly.example", kind="store", category=category
    )
    audit = approvals.approve(request=sent, by="editor")
    assert [rival.name for rival in audit.subject.competitors] == rivals
    assert (audit.standing and audit.standing.window.industry.slug) == ranking


def test_staff_add_aliases_and_packages_before_they_approve(coffee, client, admin_client):
    send(client)
    address = f"/admin/audits/auditrequest/{AuditRequest.objects.get().pk}/change/"
    form = filled(admin_client.get(address), "auditrequest_form")
    admin_client.post(address, form | {"aliases": "Larky", "packages": "@lark/beans"})
    page = act(admin_client, "approve", AuditRequest.objects.get())
    assert "“Larky”" in page.text
    confirm(admin_client, page)
    subject = Audit.objects.get().subject
    assert (subject.named_in("Try Larky."), subject.product.packages) == ([FORM["name"]], ("@lark/beans",))


def test_deleting_a_request_takes_its_address_out_of_stored_messages(coffee, client, admin_client):
    first = finish(approved(client))
    lifecycle.renew_link(audit=finish(lifecycle.start_audit(product=first.product)))
    sent = AuditRequest.objects.get()
    send(client, email="other@example.com")
    admin_client.post(f"/admin/audits/auditrequest/{sent.pk}/delete/", {"post": "yes"})
    stored = str(list(Alert.objects.values()))
    assert (FORM["email"] in stored, "other@example.com" in stored) == (False, True)


def test_resuming_with_no_money_is_refused_and_alerts_give_the_audits_number(coffee, client, admin_client):
    Batch.objects.create(purpose="probe", cap=0)
    audit = approved(client)
    batches.stop(batch=Batch.objects.get(audit=audit), cap=Batch.Cap.OWN)
    assert audit.pk != audit.batch_id
    assert Alert.objects.latest("id").subject.startswith(f"The audit {audit.pk} stopped")
    page = confirm(admin_client, act(admin_client, "resume", audit), budget="0").text
    assert "was not resumed: $0.00 does not cover" in page and Batch.objects.get(audit=audit).stopped_by
