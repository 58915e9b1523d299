import re
import tomllib
from collections import Counter
from functools import cache
from itertools import product

import pytest

from index.method import trends
from index.method.matching import Alias, BrandRules, Matcher, conflicts
from index.method.tally import Named
from simulator import answers, world
from simulator.faults import blemish
from simulator.stores import KINDS
from tests.simulator.clients import PANEL, ask
from verification.fetcher import Fetcher
from verification.shopify import check_store

CATALOG = {path.stem: tomllib.loads(path.read_text(encoding="utf-8")) for path in world.catalog_files()}
each_industry = pytest.mark.parametrize("industry", world.industries(), ids=lambda industry: industry.slug)


def rules(industry):
    return [
        BrandRules(
            b["name"], tuple(map(Alias, [b["name"], *b.get("aliases", [])])), tuple(b.get("except", []))
        )
        for b in CATALOG[industry.slug]["brands"]
    ]


@cache
def window(industry, week):
    return {(p, q): answers.write(p, q, week, True) for p, q in product(PANEL, industry.questions)}


def counts(industry, week):
    return Counter(name for answer in window(industry, week).values() for name in answer.named)


def listed(industry, names):
    return [name for name in names if any(b.name == name and b.listed for b in industry.brands)]


@each_industry
def test_the_catalog_is_a_full_simulated_industry_that_gives_no_truth_away(industry):
    entry = CATALOG[industry.slug]
    assert set(entry) == {"slug", "name", "description", "simulated", "questions", "brands"}
    assert entry["simulated"] is True
    assert len(industry.questions) == 30
    assert {question["form"] for question in entry["questions"]} == {"need", "brand", "switch"}
    assert 16 <= len(entry["brands"]) <= 20
    assert all(set(brand) <= {"name", "domain", "aliases", "except"} for brand in entry["brands"])
    assert {brand["name"] for brand in entry["brands"]} == {b.name for b in industry.brands if b.listed}
    assert {b.strength for b in industry.brands} == {topic.slug for topic in industry.questions.values()}
    assert conflicts(rules(industry)) == []
    matcher = Matcher(rules(industry))
    assert not any(matcher.mentions(question) for question in industry.questions)


@each_industry
def test_an_industry_has_every_verdict_and_a_long_tail(industry):
    verdicts = Counter(KINDS[b.store] for b in industry.brands if b.listed and b.domain)
    assert verdicts["shopify"] >= 11
    assert verdicts["not_shopify"] in (2, 3)
    assert verdicts["unreachable"] in (1, 2)
    total = sum((counts(industry, week) for week in range(world.WEEKS)), Counter())
    shares = sorted(total[b.name] / (90 * world.WEEKS) for b in industry.brands if b.listed)
    assert shares[0] == 0 < shares[1] < 0.08
    assert shares[-1] > 0.45


@each_industry
def test_brands_outside_the_catalog_are_named_and_linked_from_their_first_week(industry):
    unlisted = [brand for brand in industry.brands if not brand.listed]
    assert {KINDS[brand.store] for brand in unlisted} == {"shopify", "not_shopify"}
    assert any(brand.first_week for brand in unlisted)
    text = "".join(a.text for week in range(world.WEEKS) for a in window(industry, week).values())
    for brand in unlisted:
        weeks = [week for week in range(world.WEEKS) if counts(industry, week)[brand.name]]
        assert weeks[0] == brand.first_week
        assert f"[{brand.name}](https://{brand.domain}/)" in text


@each_industry
def test_every_address_is_on_an_example_domain(industry):
    urls = [f"https://{brand.domain}" for brand in industry.brands if brand.domain]
    for answer in window(industry, 0).values():
        urls += [source.url for source in answer.sources] + re.findall(r"https?://\S+", answer.text)
    assert {url.split("/")[2].rpartition(".")[2] for url in urls} == {"example"}


@each_industry
def test_shortlists_mostly_repeat_while_order_varies_and_assistants_differ(industry):
    def overlap(pairs, measure=set):
        pairs = [(set(measure(a.named)), set(measure(b.named))) for a, b in pairs]
        return sum(2 * len(a & b) for a, b in pairs) / sum(len(a) + len(b) for a, b in pairs)

    first, second = window(industry, 0), window(industry, 1)
    weekly = [(first[key], second[key]) for key in first]
    between = [(first["openai", question], first["gemini", question]) for question in industry.questions]
    assert 0.7 < overlap(weekly) < 0.9
    assert overlap(weekly, enumerate) < overlap(weekly) - 0.3
    assert overlap(between) < overlap(weekly) - 0.08


@pytest.mark.parametrize("blemishes", [False, True])
def test_one_week_shows_only_the_mover_and_the_trend_also_shows_the_climber(blemishes):
    def answered(industry, week):
        return trends.WindowAnswers(
            [
                Named(question=question, assistant=provider, brands=answer.named)
                for (provider, question), answer in window(industry, week).items()
                if not (blemishes and blemish(provider, question, week))
            ]
        )

    weekly, lasting = [], []
    for industry in world.industries():
        scored = [b.name for b in industry.brands if b.listed and KINDS.get(b.store) == "shopify"]
        history = [answered(industry, week) for week in range(world.WEEKS)]
        for week in range(1, world.WEEKS):
            for name, found in trends.latest(history[: week + 1], 1, scored).differences().items():
                if found.change != "noise":
                    weekly.append((industry.slug, name, week, found.change))
        for name, trend in trends.trend("trend", history, scored).items():
            if trend["change"] != "noise":
                lasting.append((industry.slug, name, trend["change"]))
    assert weekly == [(*world.MOVER, 5, "up")]
    assert lasting == [(*world.MOVER, "up"), (*world.CLIMBER, "up")]


def test_the_mover_goes_from_about_a_tenth_of_answers_to_nearly_half():
    slug, name = world.MOVER
    industry = next(industry for industry in world.industries() if industry.slug == slug)
    *before, last = (counts(industry, week)[name] / 90 for week in range(world.WEEKS))
    assert all(0.04 < share < 0.17 for share in before)
    assert 0.38 < last < 0.52


def test_answers_vary_and_a_few_name_nobody():
    written = [answer for industry in world.industries() for answer in window(industry, 0).values()]
    assert len({answer.text for answer in written}) > 0.97 * len(written)
    assert 0 < sum(not answer.named for answer in written) < 0.08 * len(written)
    for sign in ("\n## ", "\n### ", "\n1. ", "\n- ", "|---|", "top pick", "Best for", "caution", "$"):
        assert 0 < sum(sign in answer.text for answer in written) < len(written), sign


def test_only_gemini_sometimes_does_not_search():
    unsearched = Counter(p for i in world.industries() for (p, _), a in window(i, 0).items() if not a.queries)
    assert set(unsearched) == {"gemini"}
    assert 15 < unsearched["gemini"] < 45


@each_industry
def test_the_real_matcher_finds_what_the_world_named_in_every_week(industry):
    matcher = Matcher(rules(industry))
    written = [answer for week in range(world.WEEKS) for answer in window(industry, week).values()]
    for answer in written:
        assert [match.brand for match in matcher.mentions(answer.text)] == listed(industry, answer.named), (
            answer.text
        )
    (exception,) = (phrase for brand in rules(industry) for phrase in brand.exceptions)
    assert any(exception in answer.text for answer in written)


@pytest.mark.parametrize("provider", [*PANEL, "anthropic", "compatible"])
def test_what_the_world_named_survives_the_wire_the_real_adapter_and_the_real_matcher(server, provider):
    server.week = 3
    for industry in world.industries():
        matcher = Matcher(rules(industry))
        for question in list(industry.questions)[::3]:
            truth = answers.write(provider, question, 3, search=provider != "compatible")
            reply = ask(server, provider, question)
            assert [match.brand for match in matcher.mentions(reply.text)] == listed(industry, truth.named)
            assert reply.searched == bool(truth.queries)
            assert {c.domain for c in reply.citations} == {
                p.source.domain for p in truth.passages if p.source
            }


def test_the_real_store_check_finds_every_verdict(server):
    fetcher = Fetcher(user_agent="test", origin=server.origin)
    for brand in (brand for industry in world.industries() for brand in industry.brands if brand.domain):
        assert check_store(brand.domain, fetcher, name=brand.name).verdict == KINDS[brand.store], brand.name


def test_a_store_can_be_added_and_any_other_host_is_unreachable(server):
    fetcher = Fetcher(user_agent="test", origin=server.origin)
    server.stores["fernly.example"] = ("shop_subdomain", "Fernly")
    assert check_store("fernly.example", fetcher, name="Fernly").shop_host == "shop.fernly.example"
    assert check_store("oakwell.example", fetcher).verdict == "unreachable"
    assert server.calls == []
