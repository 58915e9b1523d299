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


def recompute(answers):
    """A row per named brand, from a frame of answers with their lists of brands."""
    named = answers.explode("brands").dropna(subset="brands")
    named["place"] = named.groupby(level=0).cumcount() + 1
    table = named.groupby("brands").agg(
        mentions=("place", "size"), places=("place", "sum"), questions_hit=("question", "nunique")
    )
    table["rank"] = table.mentions.rank(method="min", ascending=False).astype(int)
    table["score"] = [half_up(100 * count, len(answers)) for count in table.mentions]
    table["average_position"] = list(map(half_up, table.places, table.mentions))
    return (
        table.reset_index()
        .sort_values(["rank", "places", "brands"])
        .set_index("brands")
        .drop(columns="places")
    )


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
    answers["brands"] = [[fold(each["brand"]) for each in json.loads(line)["mentions"]] for line in matched]
    rosters = (
        pd.read_csv(folder / "brands.csv").groupby("industry").name.agg(lambda names: set(map(fold, names)))
    )
    assert (len(answers), Window.objects.public().count()) == (528, 66)

    previous = {}
    for (industry, run), rows in answers.groupby(["industry", "run"]):
        window = Window.objects.get(industry__slug=industry, run=run)
        data = json.loads(command("export", industry, "--window", window.key).out)
        ranking = {fold(row["brand"]): row for row in data["ranking"]}
        table = recompute(rows).to_dict("index")
        by_assistant = {slug: recompute(own).to_dict("index") for slug, own in rows.groupby("assistant")}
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

        exported = command("export", industry, "--window", window.key, "--format", "mentions").out
        assert len(pd.read_csv(io.StringIO(exported))) == rows.brands.map(len).sum()
        page = client.get(window.get_absolute_url())
        assert page.status_code == 200
        assert f"{data['ranking'][0]['score']:.1f}" in page.text
