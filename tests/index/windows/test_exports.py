import csv
import io
import json

import pandas as pd
import pytest

from index.models import Assistant
from index.windows import exports
from tests.factories import FIRST_DAY, make_industry, make_window


def rows(text):
    return list(csv.DictReader(io.StringIO(text, newline="")))


@pytest.fixture
def window(db):
    teas = make_industry(brands=("Fernly", "Oakwell", "Mossgrove", "Quillon", "Tarnby"))
    verdicts = {"Mossgrove": "not_shopify", "Quillon": "unreachable"}
    make_window(teas, {"chatgpt": ["Oakwell, Tarnby", "Oakwell", "Fernly"]}, verdicts=verdicts)
    texts = {"chatgpt": ["Mossgrove, FERNLY", "Fernly", "Quillon, Oakwell"], "gemini": ["fernLY", None, None]}
    return make_window(teas, texts, verdicts=verdicts)


def test_json_has_the_figures_and_the_lists(window):
    data = json.loads(exports.window_json(window))
    assert (data["window"], data["previous"], data["answers"], data["errors"]) == (
        "2026-03-09",
        "2026-03-02",
        4,
        2,
    )
    assert [[row[name] for name in exports.FIGURES] for row in data["ranking"]] == [
        ["Fernly", "fernly", 1, 3, 75.0, 1.3, 2, 1],
        ["Oakwell", "oakwell", 2, 1, 25.0, 2.0, 1, -1],
        ["Tarnby", "tarnby", None, 0, 0.0, None, 0, None],
    ]
    assert data["not_on_shopify"] == [{"brand": "Mossgrove", "slug": "mossgrove", "mentions": 1}]
    assert data["awaiting_check"] == [{"brand": "Quillon", "slug": "quillon", "mentions": 1}]
    assert data["dropped"] == [{"brand": "Tarnby", "slug": "tarnby", "previous_rank": 2}]


def test_csv_has_a_row_per_brand_and_negative_numbers_stay_numbers(window):
    found = [(row["slug"], row["movement"], row["gemini_score"]) for row in rows(exports.ranking_csv(window))]
    assert found == [("fernly", "1", "100.0"), ("oakwell", "-1", "0.0"), ("tarnby", "", "0.0")]


def test_pandas_reads_the_date_of_a_days_second_window(db):
    teas = make_industry()
    *_, second = (make_window(teas, {"chatgpt": ["Fernly"]}, at=FIRST_DAY) for _ in range(2))
    table = pd.read_csv(io.StringIO(exports.ranking_csv(second)), parse_dates=["date"])
    assert (table.window[0], table.date[0]) == ("2026-03-02-2", pd.Timestamp(2026, 3, 2))


@pytest.mark.parametrize(
    "text", ["=1+1", "+1", "-1+A1", "@SUM(A1)", " =1", "\t1", "\r=1", "＝1", '=a,"b"\nc']
)
def test_a_spreadsheet_runs_no_text(text):
    assert rows(exports.to_csv([text], [[text]])) == [{f"'{text}": f"'{text}"}]


def test_mentions_quote_only_public_text_unless_private_is_asked_for(command, window):
    def spellings(*options):
        found = rows(command("export", "teas", "--format", "mentions", *options).out)
        return [(row["assistant"], row["text"]) for row in found if row["slug"] == "fernly"]

    everything = [("chatgpt", "FERNLY"), ("gemini", "fernLY"), ("chatgpt", "Fernly")]
    assert spellings() == [("chatgpt", "FERNLY"), ("gemini", ""), ("chatgpt", "Fernly")]
    assert spellings("--private") == everything
    Assistant.objects.update(public=True)
    assert spellings() == everything
