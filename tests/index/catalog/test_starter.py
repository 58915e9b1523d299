"""The starter catalog: its shape, the variety of its questions, and how its names match."""

import re
from collections import Counter, defaultdict
from itertools import combinations

import pytest

from index.files.catalog import read_catalog, starter_files
from index.method.matching import Alias, BrandRules, Matcher, conflicts
from index.method.names import fold

SLUGS = [path.stem for path in starter_files()]
each_industry = pytest.mark.parametrize("industry", SLUGS)


@pytest.fixture(scope="module")
def catalog():
    return read_catalog(starter_files())


def of(industry, rows):
    return [row for row in rows if row.industry == industry]


def roster(catalog, industry):
    return [BrandRules(brand.name, brand.names(), brand.exceptions) for brand in of(industry, catalog.brands)]


def words(question):
    return re.findall(r"[\w']+", question.text.lower())


def test_forty_industries_load_cleanly_from_files_named_by_slug(catalog):
    assert [industry.slug for industry in catalog.industries] == SLUGS
    assert len(SLUGS) == 40
    assert {"supplements", "skincare", "coffee", "pet-food", "bedding", "cookware"} <= set(SLUGS)
    assert all(
        row.description and row.group and not row.open and not row.simulated for row in catalog.industries
    )
    assert catalog.warnings == []


def test_every_file_says_that_a_model_wrote_it():
    for path in starter_files():
        assert path.read_text(encoding="utf-8").startswith("# Model-written:"), path.name


@each_industry
def test_thirty_distinct_questions_mix_the_three_forms(catalog, industry):
    questions = of(industry, catalog.questions)
    forms = Counter(question.form for question in questions)
    assert len(questions) == len({question.text for question in questions}) == 30
    assert set(forms) == {"need", "brand", "switch"}
    assert min(forms.values()) >= 7


@each_industry
def test_a_fifth_of_the_questions_are_short_searches(catalog, industry):
    short = [row for row in of(industry, catalog.questions) if len(words(row)) <= 8]
    assert sum(bool(re.match("best .+ for ", row.text, re.IGNORECASE)) for row in short) >= 6


@each_industry
def test_no_question_names_a_brand(catalog, industry):
    matcher = Matcher(roster(catalog, industry))
    assert [row.text for row in of(industry, catalog.questions) if matcher.mentions(row.text)] == []


def test_no_two_questions_share_most_of_their_words(catalog):
    bags = [(question.text, set(words(question))) for question in catalog.questions]
    alike = [(one, other) for (one, a), (other, b) in combinations(bags, 2) if len(a & b) / len(a | b) > 0.6]
    assert alike == []


def test_no_opening_is_used_more_than_once_an_industry_on_average(catalog):
    openings = Counter(" ".join(words(question)[:4]) for question in catalog.questions)
    assert {opening: count for opening, count in openings.items() if count > len(SLUGS)} == {}


@each_industry
def test_an_industry_repeats_no_opening_more_than_twice(catalog, industry):
    openings = Counter(" ".join(words(question)[:4]) for question in of(industry, catalog.questions))
    assert max(openings.values()) <= 2


@each_industry
def test_at_least_twenty_five_distinct_brands_have_domains(catalog, industry):
    brands = of(industry, catalog.brands)
    assert len({fold(brand.name) for brand in brands}) == len(brands)
    assert sum(bool(brand.domain) for brand in brands) >= 25


@each_industry
def test_no_two_brands_claim_one_alias(catalog, industry):
    assert conflicts(roster(catalog, industry)) == []


def test_a_brand_is_the_same_in_every_industry(catalog):
    versions = defaultdict(set)
    for brand in catalog.brands:
        versions[fold(brand.name)].add(
            (brand.name, brand.domain, brand.aliases, brand.exceptions, brand.strict)
        )
    assert [name for name, found in versions.items() if len(found) > 1] == []


@each_industry
def test_every_name_and_alias_finds_its_own_brand_alone(catalog, industry):
    brands = roster(catalog, industry)
    matcher = Matcher(brands)
    for brand in brands:
        for alias in brand.aliases:
            found = [match.brand for match in matcher.mentions(f"Try {alias.text} first.")]
            assert found == [brand.slug], alias.text


def test_no_alias_is_a_spelling_that_the_name_already_matches(catalog):
    for brand in catalog.brands:
        matcher = Matcher([BrandRules(brand.name, (Alias(brand.name),))])
        for alias in brand.aliases:
            assert alias not in [match.text for match in matcher.mentions(alias)], brand.name


# Synthetic answers, written around the names that are also everyday words.
@pytest.mark.parametrize(
    ("industry", "answer", "named"),
    [
        ("supplements", "Seed oils are common fillers. For now, supplements can be a daily ritual.", []),
        ("supplements", "**Seed DS-01**, Ritual or NOW Magnesium", ["Seed", "Ritual", "NOW Foods"]),
        ("skincare", "Bubble masks and topicals beat the ordinary scrub, says a Rhode Island clinic.", []),
        ("skincare", "1. Bubble Slam Dunk\n2. Hero Mighty Patch", ["Bubble", "Hero Cosmetics"]),
        ("coffee", "Buy fair-trade coffee or **Direct Trade** beans.\n\n### Trade-offs\nPrice.", []),
        ("coffee", "Trade ships Onyx and Peet’s.", ["Trade Coffee", "Onyx Coffee Lab", "Peet's"]),
        ("pet-food", "Wellness matters: keep a natural balance of fats, and prep meals on Sundays.", []),
        ("pet-food", "Science Diet, Pro Plan or the Farmer’s Dog", ["Hill's", "Purina", "The Farmer's Dog"]),
        ("bedding", "**Target weight:** 10% of yours. Non-Slip corners help. It comes in purple.", []),
        ("bedding", "Slip silk, Casaluna linen and the Coop Eden", ["Slip", "Casaluna", "Coop Sleep Goods"]),
        ("cookware", "## Made In The USA\nA made-in-USA pan is the perfect pot for our place.", []),
        ("cookware", "Made In's skillet is made in France, unlike the Always Pan.", ["Made In", "Our Place"]),
        ("mattresses", "Bear in mind that a puffy top can sag. Many people sleep on latex.", []),
        ("mattresses", "Bear Elite, TEMPUR-Adapt or the WinkBed", ["Bear", "Tempur-Pedic", "WinkBeds"]),
        ("haircare", "**Curl Pattern:** 4C. Oils are head and shoulders above gels for glossy ends.", []),
        ("haircare", "PATTERN Beauty or Shea Moisture", ["Pattern Beauty", "SheaMoisture"]),
        ("activewear", "Go beyond yoga: these last ten thousand steps, unlike Brooks Brothers chinos.", []),
        ("mens-grooming", "A 3-Month Supply is cheaper at Sally Beauty Supply. Check the bevel.", []),
        ("mens-grooming", "The Supply SE or a Norelco OneBlade", ["Supply", "Philips Norelco"]),
        ("luggage", "As of July 2026, Aer Lingus is strict.\n\n### Stow-Away straps\nA travel pro tip.", []),
        ("luggage", "Away, July and BEIS all sell one.", ["Away", "July", "Béis"]),
        ("sneakers", "On balance, spend more on running shoes if you are keen.", []),
        ("sneakers", "On Cloud 6, KEEN Jasper or Chuck Taylors", ["On Running", "Keen", "Converse"]),
        (
            "sneakers",
            "Hoka, On and PUMA all make one. On wet roads, go slow.",
            ["Hoka", "On Running", "Puma"],
        ),
        (
            "pet-food",
            "I feed Wellness, or a Natural Balance recipe.",
            ["Wellness Pet Food", "Natural Balance"],
        ),
        ("pet-food", "Taste Of The Wild\n\n## Dental Wellness", ["Taste of the Wild"]),
        ("skincare", "Use the Bubble cleanser and patches from Hero.", ["Bubble", "Hero Cosmetics"]),
        ("skincare", "**Hero Ingredient:** kale, at Youth To The People", ["Youth to the People"]),
        ("supplements", "Bloom, HUM and Gaia sell one.", ["Bloom Nutrition", "HUM Nutrition", "Gaia Herbs"]),
        ("supplements", "In sports research, it aids life extension.", []),
        ("activewear", "There is no universal standard, but I like Girlfriend.", ["Girlfriend Collective"]),
        ("cookware", "- **Material:** steel\n- **Size:** a Goldilocks choice", []),
        ("cookware", "The pan from Material is light.", ["Material Kitchen"]),
        ("coffee", "Nespresso-compatible pods from Bones or Purity.", ["Bones Coffee", "Purity Coffee"]),
        ("luggage", "The AWAY sale ends July 9, 2031.", ["Away"]),
        ("bedding", "Buy Mellanni at Target. Slip it over the insert.", ["Mellanni"]),
        ("haircare", "Pattern matters less than porosity.", []),
        ("mens-grooming", "- **Supply:** 90 days", []),
    ],
)
def test_everyday_words_are_told_from_brands(catalog, industry, answer, named):
    assert [match.brand for match in Matcher(roster(catalog, industry)).mentions(answer)] == named
