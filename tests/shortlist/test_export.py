import csv
import io
import json
import re

import pytest

from tests.factories import make_industry, make_window

pytestmark = pytest.mark.django_db
PANEL = ("chatgpt", "perplexity", "gemini")


def exported(command, form):
    return list(csv.DictReader(io.StringIO(command("export", "teas", "--format", form).out)))


def test_9_of_90_is_10_on_the_page_in_csv_and_in_json(command, client):
    teas = make_industry(brands=["Fernly"], questions=30)
    make_window(teas, dict.fromkeys(PANEL, ["Fernly"] * 3 + ["Any will do."] * 27))
    (row,) = json.loads(command("export", "teas").out, parse_float=str)["ranking"]
    assert (row["mentions"], row["score"]) == (9, "10.0")
    assert [row["score"] for row in exported(command, "csv")] == ["10.0"]
    cells = re.search(r"<tbody.*?</tr>", client.get("/industries/teas/").text, re.DOTALL)[0]
    assert "10.0" in re.sub(r"<[^>]*>", " ", cells).split()


def test_1350_mentions_are_1350_rows(command):
    brands = [f"Fernly{number}" for number in range(15)]
    make_window(make_industry(brands=brands, questions=30), dict.fromkeys(PANEL, [", ".join(brands)] * 30))
    rows = exported(command, "mentions")
    assert len(rows) == len({tuple(row.values()) for row in rows}) == 1350
