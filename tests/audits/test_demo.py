import json

import pytest

from audits.models import Audit
from index.catalog.loading import load
from index.files.catalog import read_catalog
from shortlist.demo.audit import ensure_audits
from simulator import world


@pytest.mark.slow
def test_the_demo_audits_its_own_product_unasked_and_without_its_history(shell):
    ran = shell("audit", "--demo", "--format", "json")
    data = json.loads(ran.out)
    assert (data["product"], data["simulated"], data["not_run"]) == ("Parlo Chat", True, [])
    modes = {run["mode"] for run in data["runs"] if run["status"] == "finished"}
    assert modes == {"planning", "shortlist", "one_tool", "head_to_head", "coding"}
    assert [each["picked"]["runs"] for each in data["coding"]["by_starter"]] == [4] * 5
    assert data["search"]["verdict"] == "worse_with_search"  # as it is in the simulator's world
    assert "Scanning weeks" not in ran.err


def test_the_demo_site_starts_a_stores_audit_and_then_one_of_software(all_keys, client):
    load(catalog=read_catalog(world.catalog_files()[:1]))
    ensure_audits()
    ensure_audits()
    store, software = Audit.objects.order_by("id")
    assert (store.subject.kind, software.subject.kind) == ("store", "software")
    page = client.get("/audits/").text
    assert page.index(store.path) < page.index(software.path)
    assert all_keys.calls == []  # so the site is not kept waiting
