"""What keeps a site with many windows small and idle."""

import json
from unittest.mock import patch

import pytest
from django.db.models import JSONField, TextField, Value
from django.db.models.functions import Cast

from index.catalog import changes
from index.catalog.changelog import snapshots
from index.catalog.edits import Merge
from index.models import Answer, Brand
from index.models.generation import rests_until_changed
from tests.catalog import edit_catalog
from tests.factories import make_industry, make_window

REPLY = {"output": [{"text": "Fernly’s tea is “mild” 🍵", "score": 0.5, "url": None}] * 50}


def test_a_raw_reply_is_stored_compressed_and_an_older_one_still_reads(db):
    make_window(make_industry(), {"chatgpt": ["Fernly"]}, raw=REPLY, published=False)
    stored = Answer.objects.values_list(Cast("raw", TextField()), flat=True)
    assert Answer.objects.get().raw == REPLY
    assert len(stored.get()) < len(json.dumps(REPLY)) / 10

    Answer.objects.update(raw=Cast(Value(json.dumps(REPLY)), JSONField()))
    assert json.loads(stored.get()) == Answer.objects.get().raw == REPLY


def test_a_catch_up_runs_until_it_finds_nothing_and_again_after_a_change(db):
    found = [True, True, False, False]
    catch_up = rests_until_changed(lambda: found.pop(0))
    for _ in range(5):
        catch_up()
    assert found == [False]
    make_industry()
    catch_up()
    assert found == []


@pytest.mark.parametrize(("most_named", "also_read"), [(500, set()), (1, {"Woolly"})])
def test_a_small_change_reads_only_the_brands_near_it(db, monkeypatch, most_named, also_read):
    make_industry("teas", brands=["Fernly", "Oakwell"])
    make_industry("mugs", brands=["Clayden"])
    make_industry("socks", brands=["Woolly"])
    monkeypatch.setattr("index.catalog.touched.MOST_NAMED", most_named)
    fernly, clayden = (Brand.objects.get(name=name) for name in ("Fernly", "Clayden"))
    with patch.object(changes, "snapshots", wraps=snapshots) as compared:
        outcome = edit_catalog(Merge([clayden], into=fernly))
    assert outcome.lines[:2] == ["Clayden: Merged into Fernly.", "Fernly: Added to Mugs."]
    for catalog in compared.call_args.args:
        assert {row.name for row in catalog.rows.brands} == {"Fernly", "Oakwell", "Clayden", *also_read}
