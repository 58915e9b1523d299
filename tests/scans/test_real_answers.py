"""528 recorded answers go through the pipeline, and pandas recomputes every figure from the files."""

import io
import json
from decimal import ROUND_HALF_UP, Decimal

import pandas as pd
import pytest

from index.method.names import fold
from index.models import Window
from tests.data import shared


def half_up(numerator, denominator):
    return float((Decimal(int(numerator)) / int(denominator)).quantize(Decimal("0.1"), ROUND_HALF_UP))


def recompute(answers, keys):
    """For each group of answers, a row per named brand in ranking order. All groups are computed at once."""
    named = answers.explode("brands").dropna(subset="brands")
    named["place"] = named.groupby(level=0).cumcount() + 1
    table = named.groupby([*keys, "brands"]).agg(
        mentions=("place", "size"), places=("place", "sum"), questions_hit=("question", "nunique")
    )
    table["rank"] = table.groupby(keys).mentions.rank(method="min", ascending=False).astype(int)
    totals = answers.groupby(keys).size().to_dict()
    table["score"] = [half_up(100 * count, totals[key[:-1]]) for key, count in table.mentions.items()]
    table["average_position"] = list(map(half_up, table.places, table.mentions))
    rows = table.sort_values(["rank", "places", "brands"]).drop(columns="places").to_dict("index")
    groups = {key: {} for key in totals}
    for (*key, brand), row in rows.items():
        groups[tuple(key)][brand] = row
    return groups


UNNAMED = {"mentions": 0, "questions_hit": 0, "rank": None, "score": 0.0, "average_position": None}


@pytest.mark.django_db
def test_every_figure_of_the_66_windows_can_be_recomputed(command, client):
    folder = shared("answers")
    assert command("load", "--open", folder / "questions.csv", folder / "brands.csv").code == 0
    assert "Published 66 windows" in command("ingest", folder / "answers.jsonl").out

    answers = pd.read_json(folder / "answers.jsonl", lines=True)
    matched = command("mentions", "--brands", folder / "brands.csv", folder / "answers.jsonl").out.split(
        "\n"
    )[:-1]
    answers["brands"] = [
        [fold(mention["brand"]) for mention in json.loads(line)["mentions"]] for line in matched
    ]
    rosters = (
        pd.read_csv(folder / "brands.csv").groupby("industry").name.agg(lambda names: set(map(fold, names)))
    )
    assert (len(answers), Window.objects.public().count()) == (528, 66)

    tables = recompute(answers, ["industry", "run"])
    assistant_tables = recompute(answers, ["industry", "run", "assistant"])
    previous = {}
    for (industry, run), rows in answers.groupby(["industry", "run"]):
        window = Window.objects.get(industry__slug=industry, run=run)
        data = json.loads(command("export", industry, "--window", window.key).out)
        ranking = {fold(row["brand"]): row for row in data["ranking"]}
        table = tables[industry, run]
        by_assistant = {slug: assistant_tables[industry, run, slug] for slug in rows.assistant.unique()}
        assert (data["answers"], data["date"]) == (len(rows), f"{rows.asked_at.min():%Y-%m-%d}")
        assert set(ranking) == rosters[industry]
        assert list(ranking)[: len(table)] == list(table)
        for brand, row in ranking.items():
            assert {name: row[name] for name in UNNAMED} == table.get(brand, UNNAMED)
            assert row["by_assistant"] == {
                slug: own.get(brand, UNNAMED) for slug, own in by_assistant.items()
            }
            before = previous.get(industry, {}).get(brand)
            assert row["movement"] == (before["rank"] - row["rank"] if before and row["rank"] else None)
        previous[industry] = table

        if run != len(previous) % 3 + 1:
            continue  # the page and the CSV are slow, so each industry shows them for one of its three runs
        exported = command("export", industry, "--window", window.key, "--format", "mentions").out
        assert len(pd.read_csv(io.StringIO(exported))) == rows.brands.map(len).sum()
        page = client.get(window.get_absolute_url())
        assert page.status_code == 200
        assert f"{data['ranking'][0]['score']:.1f}" in page.text
