"""A brand that is not on Shopify has no score, but its pages show how often it is named."""

import json

import pytest

from tests.factories import make_industry, make_window

QUESTIONS = 12


@pytest.fixture
def windows(db):
    """Oakwell is named in 3 of ChatGPT's answers twice, and then in all 12. Gemini never names it."""
    industry = make_industry(questions=QUESTIONS)
    return [
        make_window(
            industry,
            {
                "chatgpt": ["Fernly or Oakwell."] * count + ["Fernly."] * (QUESTIONS - count),
                "gemini": ["Fernly."] * QUESTIONS,
            },
            verdicts={"Oakwell": "not_shopify", "Mossgrove": "not_shopify"},
        )
        for count in (3, 3, 12, 12)
    ]


def test_its_page_charts_how_often_it_is_named(windows, client):
    response = client.get("/brands/oakwell/")
    chart = response.context["score_chart"]
    assert chart.columns == ["Overall", "ChatGPT", "Gemini"]
    assert [[point.value for point in points] for _, points in chart.rows] == [
        *[[50.0, 100.0, 0.0]] * 2,
        *[[12.5, 25.0, 0.0]] * 2,
    ]
    assert "Visibility Score" not in response.text and "rank_chart" not in response.context


def test_changes_test_it_apart_from_the_ranked_brands(windows, client):
    response = client.get("/industries/teas/changes/")
    report = response.context["report"]
    assert [row.slug for row in report.rows] == ["fernly"]
    assert [(row.slug, row.difference.change) for row in report.unranked] == [("oakwell", "up")]
    section = response.text.partition('id="unranked"')[2]
    assert "12.5%" in section and "50.0%" in section and "Real gain" in section
    assert report.headline == "No ranked brand changed by more than chance explains"


def test_the_command_lists_it_too(windows, command):
    periods = (
        "--before",
        f"{windows[0].key}..{windows[1].key}",
        "--after",
        f"{windows[2].key}..{windows[3].key}",
    )
    [row] = json.loads(command("compare", "teas", *periods, "--format", "json").out)["unranked"]
    assert (row["slug"], row["before"], row["after"]) == ("oakwell", 12.5, 50.0)
    assert "Oakwell" in command("compare", "teas", *periods).out.partition("Named, but not ranked")[2]
