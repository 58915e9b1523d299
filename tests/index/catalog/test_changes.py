import pytest
from django.contrib import admin
from django.contrib.admin.models import LogEntry

from index.catalog import edits
from index.catalog.changes import Outcome, change_catalog
from index.catalog.corrections.models import Change
from index.errors import UserError
from index.models import Alias, Brand, Industry
from shortlist.staff.catalog.previews import CatalogAdmin
from tests.catalog import stray_writes
from tests.factories import make_industry, make_window
from tests.staff import make_editor

pytestmark = pytest.mark.django_db


@pytest.fixture
def fernly():
    make_window(make_industry(), {"chatgpt": ["Try Frondly."]})
    return Brand.objects.get(slug="fernly")


def test_a_dry_run_reports_what_the_change_does_and_saves_nothing(fernly):
    edit, editor = edits.AddAlias(fernly, "Frondly"), make_editor()
    preview = change_catalog(edit, dry_run=True)
    assert [(found.gained, found.lost) for found in preview.previews] == [(1, 0)]
    assert (preview.saved, Alias.objects.count(), Change.objects.count()) == (False, 0, 0)
    outcome = change_catalog(edit, reason="Its other name.", actor=editor)
    assert (outcome.saved, outcome.digest, Change.objects.get().reason) == (
        True,
        preview.digest,
        "Its other name.",
    )
    assert LogEntry.objects.latest("id").user == editor


def test_a_public_change_needs_a_reason(fernly):
    with pytest.raises(UserError, match="needs a reason"):
        change_catalog(edits.SetDomain(fernly, "frond.example"))
    assert Brand.objects.get(pk=fernly.pk).domain == "fernly.example"


@pytest.mark.parametrize(
    "edit",
    [
        lambda brand: edits.AddAlias(brand, "Frondly"),
        lambda brand: edits.OverrideVerdict(brand, "shopify"),
        lambda brand: edits.Unlist([brand]),
        lambda brand: edits.SetQuestions(Industry.objects.get(), [("Best chai?", "")]),
        lambda brand: edits.SaveIndustry(None, {"name": "Mugs", "slug": "mugs"}),
    ],
)
def test_the_suite_notices_product_code_that_writes_the_catalog_another_way(fernly, edit):
    edit(fernly).apply(Outcome("Why."))
    assert stray_writes.pop().startswith("index/catalog/")
    stray_writes.clear()


def test_the_suite_notices_a_write_by_djangos_own_admin(fernly, admin_client, monkeypatch):
    monkeypatch.setattr(CatalogAdmin, "delete_model", admin.ModelAdmin.delete_model)
    admin_client.post(f"/admin/index/industry/{make_industry('mugs').pk}/delete/", {"post": "yes"})
    assert any('DELETE FROM "index_industry"' in write for write in stray_writes)
    stray_writes.clear()
