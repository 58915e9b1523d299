import csv
import io
import json

import pytest
from django.db import IntegrityError, transaction

from index.catalog import edits
from index.errors import UserError
from index.method import verify
from index.method.trends_recount import RuleChange
from index.method.verify_format import digest
from index.models import Alias, Assistant, Brand, Recount
from index.windows import bundles, exports
from index.windows.publishing import publish
from index.windows.purging import purge
from tests.catalog import edit_catalog
from tests.factories import make_industry, make_window
from tests.shared_rows import built_once

pytestmark = pytest.mark.django_db


def week(industry, fernly, **options):
    texts = ["Secretly, Fernly or Oakie."] * fernly + ["Oakie."] * (10 - fernly)
    return make_window(industry, {"chatgpt": texts}, **options)


def rows(window):
    return {row["slug"]: row for row in exports.window_data(window)["ranking"]}


def add_alias():
    Alias.objects.create(brand=Brand.objects.get(slug="oakwell"), text="Oakie")


def differences(data):
    return verify.verify(json.dumps(data | {"sha256": digest(data)}).encode()).differences


@built_once
def teas():
    industry = make_industry(questions=10)
    for count in (1, 2, 8):
        week(industry, count)
    return industry


def test_the_fourth_window_has_a_trend_in_every_export(teas):
    assert rows(teas.windows.newest_first().first())["fernly"]["trend"] is None
    window = week(teas, 9)
    fernly = rows(window)["fernly"]
    assert (fernly["change"], fernly["long_trend"]) == ("noise", None)
    assert fernly["trend"] == {"change": "up", "windows": 2, "before": 15, "after": 85, "interval": [44, 96]}
    first = next(csv.DictReader(io.StringIO(exports.ranking_csv(window))))
    assert (first["trend_change"], first["trend_after"], first["long_trend_change"]) == ("up", "85.0", "")


def test_a_new_alias_is_not_a_gain_and_earlier_figures_stay(teas):
    earlier = teas.windows.newest_first().first()
    before = bundles.bundle_json(earlier)
    add_alias()
    oakwell = rows(week(teas, 9))["oakwell"]
    assert (oakwell["score"], oakwell["change"]) == (100, "noise")
    assert (oakwell["trend"]["before"], oakwell["trend"]["change"]) == (100, "noise")
    assert bundles.bundle_json(earlier) == before


def test_a_merge_is_not_a_gain(teas):
    edit_catalog(
        edits.Merge(brands=[Brand.objects.get(slug="fernly")], into=Brand.objects.get(slug="mossgrove"))
    )
    window = week(teas, 9)
    survivor = rows(window)["mossgrove"]
    assert (survivor["change"], survivor["trend"]["before"], survivor["trend"]["after"]) == ("noise", 15, 85)
    assert differences(bundles.bundle_data(window)) == []


def test_with_the_text_purged_only_the_brand_whose_rules_changed_has_no_result(teas):
    purge(assistant=Assistant.objects.get(slug="chatgpt"))
    add_alias()
    window = week(teas, 9)
    found = rows(window)
    assert (found["oakwell"]["change"], found["oakwell"]["trend"]) == (None, None)
    assert found["fernly"]["trend"]["change"] == "up"
    assert differences(bundles.bundle_data(window)) == []


def test_a_purge_changes_no_published_trend_and_the_history_holds_no_text(teas):
    add_alias()
    window = week(teas, 9)
    history = bundles.bundle_data(window)["history"]
    purge(assistant=Assistant.objects.get(slug="chatgpt"))
    data = bundles.bundle_data(window)
    assert (data["history"], differences(data)) == (history, [])
    assert "Secretly" not in json.dumps(data)


def test_earlier_windows_are_counted_when_the_rules_change_and_before_publishing(
    teas, monkeypatch, django_capture_on_commit_callbacks
):
    counted, recount = [], RuleChange.recount
    monkeypatch.setattr(RuleChange, "recount", lambda *given: counted.append(1) or recount(*given))
    add_alias()
    with django_capture_on_commit_callbacks(execute=True):
        window = week(teas, 9, published=False)
    assert len(counted) == 3
    publish(window=window)
    week(teas, 9)
    assert len(counted) == 5  # each new window alone


def test_the_long_trend_looks_back_26_windows_and_no_further():
    industry = make_industry(questions=10)
    for count in (10, *[1] * 13, *[8] * 13):
        window = week(industry, count)
    data = bundles.bundle_data(window)
    trend, long_trend = (data["ranking"][0][name] for name in ("trend", "long_trend"))
    assert (trend["windows"], trend["change"]) == (4, "noise")
    assert [long_trend[key] for key in ("windows", "change", "before", "after")] == [13, "up", 10, 80]
    assert (len(data["history"]["windows"]), differences(data)) == (25, [])


def test_a_recount_cannot_be_changed(teas):
    with pytest.raises(IntegrityError), transaction.atomic():
        Recount.objects.update(assistants={})


def test_verify_recomputes_trends_from_the_history(teas):
    window = week(teas, 9)
    data = bundles.bundle_data(window)
    assert differences(data) == []
    data["ranking"][0]["trend"]["change"] = "noise"
    assert differences(data) == [
        'ranking, fernly, trend, change: the bundle says "noise", but recomputing gives "up"'
    ]
    for place, expected in (
        (0, "ranking, fernly, trend, before"),
        (2, "differ from those in previous_window"),
    ):
        data = bundles.bundle_data(window)
        data["history"]["windows"][place]["assistants"]["chatgpt"]["named"]["fernly"] = "1" * 10
        assert any(expected in line for line in differences(data))


@pytest.mark.parametrize(
    ("edit", "message"),
    [
        (lambda data: data.pop("history"), "malformed at history"),
        (lambda data: data["history"]["questions"].pop(), "a digit per question"),
        (lambda data: data["history"]["windows"][0].update(window="2099-01-01"), "oldest first"),
        (lambda data: data.update(method=99), "Upgrade Shortlist"),
    ],
)
def test_verify_refuses_a_history_that_it_cannot_read(teas, edit, message):
    data = bundles.bundle_data(teas.windows.newest_first().first())
    edit(data)
    with pytest.raises(UserError, match=message):
        differences(data)
