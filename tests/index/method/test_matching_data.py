"""The matcher on the third-party test data."""

import csv
import json
from collections import defaultdict

import pytest

from index.method.matching import Alias, BrandRules, Matcher
from index.method.names import fold
from tests.data import shared


def lines(name):
    return [json.loads(line) for line in shared(name).read_text("utf-8").splitlines()]


def rows(name):
    with shared(name).open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def rules(row):
    aliases = [row["name"], *filter(None, row["aliases"].split("|"))]
    exceptions = filter(None, row.get("except", "").split("|"))
    strict = row.get("strict", "").split("|")
    return BrandRules(
        row["name"], tuple(Alias(text, strict=text in strict) for text in aliases), tuple(exceptions)
    )


@pytest.mark.parametrize(
    ("folder", "version"),
    [
        ("mentions", 1),
        ("mentions", 2),
        ("mentions", 3),
        ("mentions-hard", 2),
        ("mentions-hard", 3),
        ("mentions-strict", 3),
    ],
)
def test_labeled_cases(folder, version):
    matcher = Matcher(map(rules, rows(f"{folder}/brands.csv")), version=version)
    wanted = {case["text"]: case["want"] for case in lines(f"{folder}/cases.jsonl")}
    assert {text: [match.brand for match in matcher.mentions(text)] for text in wanted} == wanted


@pytest.fixture(scope="module")
def real():
    """Each real answer with the matcher of its industry."""
    rosters = defaultdict(list)
    for row in rows("answers/brands.csv"):
        rosters[row["industry"]].append(rules(row))
    matchers = {industry: Matcher(roster) for industry, roster in rosters.items()}
    return [(answer, matchers[answer["industry"]]) for answer in lines("answers/answers.jsonl")]


def test_offsets_in_real_answers_point_at_the_name(real):
    found = [
        (answer["text"], match) for answer, matcher in real for match in matcher.occurrences(answer["text"])
    ]
    assert len(found) > 5000
    listed = {
        (row["name"], fold(alias.text)) for row in rows("answers/brands.csv") for alias in rules(row).aliases
    }
    listed |= {(brand, name + ending) for brand, name in listed for ending in ("s", "es")}
    assert {(match.brand, fold(text[match.start : match.end])) for text, match in found} - listed == set()


def test_nearly_every_brand_that_the_source_labeled_is_found(real):
    def identity(row):
        return row["industry"], row["question"], row["assistant"], row["run"]

    labels = {identity(row): row["products"] for row in lines("answers/labels.jsonl")}
    listed = {(row["industry"], fold(row["name"])) for row in rows("answers/brands.csv")}
    labeled = found = 0
    for answer, matcher in real:
        brands = {fold(product["brand"] or "") for product in labels.get(identity(answer), [])}
        brands = {brand for brand in brands if (answer["industry"], brand) in listed}
        labeled += len(brands)
        found += len(brands & {fold(match.brand) for match in matcher.mentions(answer["text"])})
    assert found / labeled > 0.95


def test_real_answers_leave_a_quarter_of_version_2s_doubtful_marks_at_most(real):
    rosters = defaultdict(list)
    for row in rows("answers/brands.csv"):
        rosters[row["industry"]].append(rules(row))
    earlier = {industry: Matcher(roster, version=2) for industry, roster in rosters.items()}
    before = [match for answer, _ in real for match in earlier[answer["industry"]].mentions(answer["text"])]
    after = [match for answer, matcher in real for match in matcher.mentions(answer["text"])]
    assert [match.brand for match in after] == [match.brand for match in before]
    assert 0 < 4 * sum(match.doubtful for match in after) <= sum(match.doubtful for match in before)
