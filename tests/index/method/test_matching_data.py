"""The matcher on the third-party test data."""

import csv
import json

import pytest

from index.method.matching import Alias, BrandRules, Matcher
from tests.data import shared


def lines(name):
    return [json.loads(line) for line in shared(name).read_text("utf-8").splitlines()]


def rows(name):
    with shared(name).open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def rules(row):
    aliases = [row["name"], *filter(None, row["aliases"].split("|"))]
    exceptions = filter(None, row.get("except", "").split("|"))
    return BrandRules(row["name"], tuple(map(Alias, aliases)), tuple(exceptions))


@pytest.mark.parametrize("case", lines("mentions/cases.jsonl"), ids=lambda case: case["kind"])
def test_labelled_case(case):
    matcher = Matcher(map(rules, rows("mentions/brands.csv")))
    assert [match.brand for match in matcher.mentions(case["text"])] == case["want"]
