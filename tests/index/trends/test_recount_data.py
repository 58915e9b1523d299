"""Recounting skips answers that cannot hold a changed name. On the third-party data, it must skip no mention."""

from collections import defaultdict
from functools import cache

import pytest

from index.method.matching import MATCHER_VERSION
from index.method.tally import Named
from index.method.trends_recount import RuleChange, Rules
from tests.index.method.test_matching_data import lines, rows, rules


@pytest.mark.parametrize(
    ("folder", "file", "step"),
    [("mentions", "cases.jsonl", 1), ("mentions-hard", "cases.jsonl", 1), ("answers", "answers.jsonl", 8)],
)
def test_a_brand_that_joins_is_found_wherever_the_matcher_finds_it(folder, file, step):
    rosters = defaultdict(dict)
    for row in rows(f"{folder}/brands.csv"):
        rosters[row["industry"] if folder == "answers" else ""][row["name"]] = rules(row)
    latest = {industry: Rules(MATCHER_VERSION, roster) for industry, roster in rosters.items()}

    @cache
    def joining(industry, brand):
        others = {name: each for name, each in rosters[industry].items() if name != brand}
        return RuleChange(Rules(MATCHER_VERSION, others), latest[industry])

    found = []
    for line in lines(f"{folder}/{file}")[::step]:
        industry, text = line["industry"] if folder == "answers" else "", line["text"]
        for match in latest[industry].matcher.mentions(text):
            (answer,) = joining(industry, match.brand).recount([(Named("q", "a", ()), text)]).answers
            found.append((match.brand, text, match.brand in answer.brands))
    assert len(found) > 20
    assert [(brand, text) for brand, text, was_found in found if not was_found] == []
