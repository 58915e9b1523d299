from datetime import timedelta

import pytest
from axes.models import AccessAttempt
from django.contrib import admin
from django.contrib.admin.models import LogEntry
from django.contrib.auth.models import Group, Permission, User
from django.db.models import F
from django.urls import reverse

from index.integrity.history import NOBODY
from index.integrity.permissions import update_editors
from index.models import Assistant, Brand, Industry
from scans.models import ScanRequest
from shortlist.staff.dashboard import QUEUES
from tests.factories import make_industry
from tests.forms import filled
from tests.staff import PASSWORD, act, edit_brand, editor_client, make_editor

pytestmark = pytest.mark.django_db


def test_editors_reach_every_queue_and_all_but_accounts():
    editor = editor_client()
    for model in admin.site._registry:
        meta = model._meta
        status = editor.get(reverse(f"admin:{meta.app_label}_{meta.model_name}_changelist")).status_code
        assert status == (403 if meta.app_label in ("auth", "axes") else 200), model
    first = editor.get("/admin/").text
    for queue in QUEUES:
        assert queue.label in first
        assert editor.get(queue.url()).status_code == 200, queue.label


def test_editors_cannot_spend():
    editor, industry, assistant = editor_client(), make_industry(), Assistant.objects.first()
    address = f"/admin/index/industry/{industry.pk}/change/"
    page = editor.get(address)
    assert "Scan now" not in page.text
    editor.post(
        address, filled(page, "industry_form") | {"name": "Tea", "scheduled": "on", "cadence_days": 1}
    )
    assert Industry.objects.values_list("name", "scheduled", "cadence_days").get() == ("Tea", False, 7)
    act(editor, "scan_now", industry, confirmed="1")
    assert not ScanRequest.objects.exists()
    for page in ("add/", f"{assistant.pk}/change/", f"{assistant.pk}/delete/"):
        assert editor.post(f"/admin/index/assistant/{page}").status_code == 403


def test_a_migration_puts_the_group_right():
    group = Group.objects.get(name="Editors")
    before = set(group.permissions.all())
    group.permissions.set(Permission.objects.filter(codename__in=["spend", "change_user"]))
    update_editors()
    assert set(group.permissions.all()) == before


@pytest.mark.parametrize("page", ["brand/doubtful", "industry/barren", "industry/upload", "window/progress"])
def test_the_admins_own_pages_need_a_permission(client, page):
    assert client.get(f"/admin/index/{page}/").status_code == 302
    client.force_login(User.objects.create_user("nora", is_staff=True))
    assert client.get(f"/admin/index/{page}/").status_code == 403
    assert "no permissions yet" in client.get("/admin/").text


def history_of(row):
    entries = LogEntry.objects.filter(content_type__model=row._meta.model_name, object_id=row.pk)
    return list(entries.order_by("id").values_list("user__username", "change_message"))


def test_history_has_who_and_the_old_and_new_values():
    industry, editor = make_industry(), editor_client()
    edit_brand(editor, "fernly", {"domain": "frond.example", "alias_lines": "Frond"})
    edit_brand(editor, "fernly", {"alias_lines": "Frond | strict"})
    edit_brand(editor, "fernly", {"alias_lines": ""})
    brand = Brand.objects.get(slug="fernly")
    assert history_of(brand)[1:] == [
        (NOBODY, "Listing added (industry: “Teas”)."),
        ("edith", "Domain: “fernly.example” → “frond.example”."),
        ("edith", "Alias added (text: “Frond”; matches: “By the word list”; strict: no)."),
        ("edith", "Alias “Frond” changed (strict: no → yes)."),
        ("edith", "Alias removed (text: “Frond”; matches: “By the word list”; strict: yes)."),
    ]
    assert "→ “frond.example”" in editor.get(f"/admin/index/brand/{brand.pk}/history/").text
    Industry.objects.update(scheduled=True)
    make_industry(
        brands=[], questions=["Which tea suits need 1?", "Which tea suits need 2?", "Best at night?"]
    )
    assert history_of(industry)[-2:] == [
        (NOBODY, "Scheduled: no → yes."),
        (NOBODY, "Questions: version 2, with 3. Added “Best at night?” Removed “Which tea suits need 3?”"),
    ]


def test_a_history_entry_names_its_user_without_a_link_that_editors_cannot_follow():
    make_industry()
    entry = LogEntry.objects.filter(content_type__model="brand").first()
    page = editor_client().get(f"/admin/admin/logentry/{entry.pk}/change/").text
    assert (NOBODY in page, "/admin/auth/user/" in page) == (True, False)


def test_an_administrator_adds_an_editor_whose_history_cannot_be_erased(admin_client):
    form = filled(admin_client.get("/admin/auth/user/add/"), "user_form")
    group = Group.objects.get(name="Editors").pk
    given = {"username": "edith", "password1": PASSWORD, "password2": PASSWORD, "groups": group}
    admin_client.post("/admin/auth/user/add/", form | given)
    edith = User.objects.get(username="edith")
    assert edith.is_staff and edith.has_perm("index.change_brand")
    assert ("admin", "Groups added: “Editors”.") in history_of(edith)
    assert edith.password not in str(history_of(edith))
    make_industry()
    admin_client.force_login(edith)
    edit_brand(admin_client, "fernly", {"domain": "frond.example"})
    assert "Groups added" not in admin_client.get("/admin/admin/logentry/").text
    admin_client.force_login(User.objects.get(username="admin"))
    assert admin_client.post(f"/admin/auth/user/{edith.pk}/delete/", {"post": "yes"}).status_code == 403


@pytest.mark.parametrize("way_out", ["command", "time"])
def test_five_failures_lock_a_name_out_from_one_address(client, command, way_out):
    make_editor()

    def log_in(password, address="192.0.2.1"):
        client.logout()
        data = {"username": "edith", "password": password}
        return client.post("/admin/login/?next=/admin/", data, REMOTE_ADDR=address).status_code

    assert [log_in("mistyped") for _ in range(5)] == [200, 200, 200, 200, 429]
    assert (log_in(PASSWORD), log_in(PASSWORD, "192.0.2.2")) == (429, 302)
    assert "mistyped" not in str(AccessAttempt.objects.values().get())
    if way_out == "command":
        command("axes_reset_username", "edith")
    else:
        AccessAttempt.objects.update(attempt_time=F("attempt_time") - timedelta(minutes=61))
    assert log_in(PASSWORD) == 302
