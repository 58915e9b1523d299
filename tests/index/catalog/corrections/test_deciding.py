from email import message_from_bytes, policy

import pytest
from aiosmtpd.controller import Controller
from django.contrib.auth.models import Permission, User

from index.catalog import edits
from index.catalog.corrections import deciding
from index.catalog.corrections.models import Change, Correction
from index.models import Alias, Brand, Window
from scans.alerts import send_alerts
from scans.models import Alert
from shortlist.site.window_labels import dated
from tests.catalog import edit_catalog
from tests.factories import make_industry, make_window
from tests.forms import filled
from tests.mail import send_mail_to_loopback
from tests.staff import confirm, editor_client


@pytest.fixture
def editor(db):
    return editor_client()


def address():
    return f"/admin/corrections/correction/{Correction.objects.latest('id').pk}/change/"


def preview(editor, **fields):
    form = filled(editor.get(address()), "remedy") | {"reason": "We checked.", "preview": "1"}
    return editor.post(address(), form | fields)


@pytest.mark.parametrize(
    ("sent", "decided", "line"),
    [
        ({}, {}, "“Frondly” now counts as a mention, whatever its capitals."),
        ({"kind": "name", "text": "FRONDLY!!"}, {"text": "Frondly"}, "Renamed from Fernly to Frondly."),
        (
            {"kind": "exception", "text": "Fernly Road"},
            {},
            "It no longer counts inside the words “Fernly Road”.",
        ),
        (
            {"kind": "domain", "domain": "frond.example"},
            {},
            "Its domain is now frond.example, not fernly.example.",
        ),
        (
            {"kind": "verdict", "details": "We left."},
            {"verdict": "not_shopify"},
            "Staff set its store’s verdict to “Not Shopify”.",
        ),
        (
            {"kind": "brand", "brand_name": "Frondly", "industry": "teas", "domain": "f.example"},
            {},
            "Added to Teas.",
        ),
    ],
    ids=lambda value: value.get("kind", "") if isinstance(value, dict) else "",
)
def test_accepting_applies_the_change_after_a_preview(report, editor, client, sent, decided, line):
    report(**sent)
    page = preview(editor, **decided)
    assert line in page.text
    assert (Correction.objects.get().status, Change.objects.count()) == ("open", 0)
    assert not Alert.objects.exclude(to="").exists()
    confirm(editor, page)
    assert Correction.objects.get().status == "accepted"
    assert line in client.get("/corrections/").text
    assert line in Alert.objects.get(to="sam@sender.example").body


def test_a_missing_brand_that_another_industry_has_is_not_made_twice(report, editor):
    make_industry("mugs", brands=["Claywick"])
    report(kind="brand", brand_name="claywick", industry="teas", domain="claywick.example")
    confirm(editor, preview(editor))
    assert Brand.objects.get(name__iexact="claywick").listings.count() == 2


def test_an_alias_of_another_brand_is_refused_by_name(report, editor):
    report(text="oakwell")
    assert "claimed by both Fernly and Oakwell" in preview(editor).text
    assert Correction.objects.get().status == "open"


def test_accepting_needs_the_preview_and_happens_once(report, editor):
    report()
    page = preview(editor, confirmed="1")
    assert not Alias.objects.exists()
    confirm(editor, page)
    assert "was already accepted" in confirm(editor, page).text
    assert (Change.objects.count(), Alert.objects.exclude(to="").count()) == (1, 1)


def test_the_senders_words_stay_text_and_stay_private(report, editor, client):
    report(text="<b>Frondly</b>", details="<script>alert(1)</script> call me on 555 0100")
    for page in (editor.get(address()), preview(editor), editor.get("/admin/corrections/correction/")):
        assert "&lt;b&gt;Frondly" in page.text
        assert "<b>Frondly" not in page.text and "<script>alert" not in page.text
    assert "cannot include the sender" in preview(editor, reason="Ask SAM@sender.example").text
    confirm(editor, preview(editor, text="Frondly", reason="<i>Ours</i>", reply="Just for you."))
    public = client.get("/corrections/").text
    assert "&lt;i&gt;Ours" in public
    assert not any(private in public for private in ("sam@", "555 0100", "&lt;b&gt;", "Just for you"))
    assert "555 0100" not in Alert.objects.get(to="sam@sender.example").body


def test_a_reason_can_be_reworded_but_no_entry_removed(report, editor):
    report()
    confirm(editor, preview(editor))
    entry = f"/admin/corrections/change/{Change.objects.get().pk}"
    editor.post(f"{entry}/change/", {"reason": "We looked."})
    assert "“We checked.” → “We looked.”" in editor.get(f"{entry}/history/").text
    assert editor.post(f"{entry}/delete/", {"post": "yes"}).status_code == 403


def test_declining_needs_a_reply_and_logs_nothing(report, editor):
    report()
    editor.post(address(), {"decline": "1"})
    assert Correction.objects.get().status == "open"
    editor.post(address(), {"decline": "1", "decline-reply": "That is another company."})
    assert (Correction.objects.get().status, Change.objects.count()) == ("declined", 0)
    assert "That is another company." in Alert.objects.get(to="sam@sender.example").body


def test_any_other_report_is_only_closed(report, editor):
    report(kind="other", details="Listed twice.", email="")
    editor.post(address(), {"confirmed": "1"})
    assert (Correction.objects.get().status, Change.objects.count()) == ("accepted", 0)


def test_a_reader_cannot_decide(report, client):
    report()
    reader = User.objects.create_user("rita", is_staff=True)
    reader.user_permissions.add(Permission.objects.get(codename="view_correction"))
    client.force_login(reader)
    assert "Decline" not in client.get(address()).text
    assert client.post(address(), {"decline": "1", "decline-reply": "No."}).status_code == 403


def test_the_log_names_the_first_window_locked_after_a_change(teas, client):
    running = make_window(teas, {"chatgpt": ["Frondly"]}, published=False)
    edit_catalog(edits.AddAlias(Brand.objects.get(slug="fernly"), "Frondly"))
    assert "Teas: from the next ranking" in client.get("/corrections/").text
    Window.objects.filter(pk=running.pk).update(status="abandoned")
    given_up = make_window(teas, {"chatgpt": ["Frondly"]}, published=False)
    assert f"{dated(given_up)}</span>, not yet published" in client.get("/corrections/").text
    Window.objects.filter(pk=given_up.pk).update(status="abandoned")
    first = make_window(teas, {"chatgpt": ["Frondly"]})
    make_window(teas, {"chatgpt": ["Frondly"]})
    assert f'href="/industries/teas/{first.key}/">{dated(first)}<' in client.get("/corrections/").text


class Mailbox:
    def __init__(self):
        self.letters = []

    async def handle_RCPT(self, server, session, envelope, address, options):
        if address.startswith("gone@"):
            return "550 No such mailbox"
        envelope.rcpt_tos.append(address)
        return "250 OK"

    async def handle_DATA(self, server, session, envelope):
        self.letters.append((envelope.rcpt_tos, message_from_bytes(envelope.content, policy=policy.default)))
        return "250 OK"


def test_mail_goes_after_commit_outlasts_an_outage_and_passes_a_dead_address(
    report, settings, django_capture_on_commit_callbacks
):
    port = send_mail_to_loopback(settings)

    def decline(email):
        report(email=email)
        with django_capture_on_commit_callbacks(execute=True):
            deciding.decline(correction=Correction.objects.latest("id"), reply="No.\nBcc: all@sender.example")

    decline("gone@sender.example")
    decline("sam@sender.example")
    mailbox = Mailbox()
    server = Controller(mailbox, hostname="127.0.0.1", port=port, ready_timeout=30)
    server.start()
    try:
        decline("kim@sender.example")
        assert [to for to, _ in mailbox.letters] == [["kim@sender.example"]]
        send_alerts()
        send_alerts()
    finally:
        server.stop()
    (_, (to, letter)) = mailbox.letters
    assert (to, letter["Bcc"]) == (["sam@sender.example"], None)
    assert letter["Subject"] == "[Shortlist] Your correction was declined"
    assert "No such mailbox" in Alert.objects.get(to="gone@sender.example").refusal
