"""What keeps a site with many windows small and idle."""

import json

from django.db.models import JSONField, TextField, Value
from django.db.models.functions import Cast

from index.models import Answer
from index.models.generation import rests_until_changed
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
