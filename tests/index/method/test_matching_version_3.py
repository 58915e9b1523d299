"""The rules that version 3 added. The texts are synthetic, and the results model-labelled."""

import pytest

from index.method.matching import Alias, BrandRules, Matcher
from tests.index.method.roster import brand
from tests.index.method.test_matching_starter import matcher_for

STRICT = ["Up", "March", "Comfort"]
ROSTER = [
    *map(brand, ["Fernly", "Quill", "Out Loud"]),
    *(BrandRules(name, (Alias(name, strict=True),)) for name in STRICT),
]
MATCHER, VERSION_2 = Matcher(ROSTER), Matcher(ROSTER, version=2)

GAINED = [
    ("Up Women's Skyrunner", "Up"),
    ("Up Men's Glide 4", "Up"),
    ("### Up The Harbor Low\nA canvas shoe.", "Up"),
    ("March Weekend Bag is here.\n\nMarch Cabin Case\n$295.00", "March"),
    ("## March Cabin Pro", "March"),
    ("Comfort 50-Pint Dehumidifier", "Comfort"),
    ("It is light.Comfort Night Balm: This one is rich.", "Comfort"),
    ("Up® shoes run small.", "Up"),
    ("Sale$99Up Men's Skyrunner", "Up"),
    ("OUT LOUD™ Speaker", "Out Loud"),
    ("Try the **QUILL**&reg; pen.", "Quill"),
    ("Best for notesQuill Fine Pen", "Quill"),
]


@pytest.mark.parametrize(("text", "name"), GAINED)
def test_a_name_that_version_2_missed_counts_only_from_version_3(text, name):
    (match,) = MATCHER.mentions(text)
    assert match.brand == name
    assert text[match.start : match.end].lower() == name.lower()
    assert not VERSION_2.mentions(text)


@pytest.mark.parametrize(
    "text",
    [
        "#### Up Next\n\n*$54.50*",
        "## Up The Hill\nA short climb.",
        "## Up Men's Sizing",
        "Up Men's Skyrunner shoes, the heel narrows.",
        "Comfort 30 Days Later",
        "- **Comfort Tips For Runners**: lace loosely.",
        "Lace-Up® boots",
        "QUILL[1] is a word for a pen.\n\n[1]: https://words.example",
        "OUT LOUD READING™",
        "a quill® pen",
        "The InkQuill Pen and the eQuill Pen",
    ],
)
def test_ordinary_words_still_do_not_count(text):
    assert not MATCHER.mentions(text)


@pytest.mark.parametrize(
    ("text", "was_doubtful", "is_doubtful"),
    [
        ("### Quill ZX200", True, False),
        ("Quill's nibs last.", True, False),
        ("### 🥇 Fernly\n\n### 🥈 Quill", True, False),
        ("Fernly: cheap.Quill: sturdy.", True, False),
        ("## Fernly Quill Edition", True, False),
        ("Quill pens were cut from feathers.", True, True),
        ("## Quill Care\nFernly sells a cloth.", True, True),
        ("It works with the Acme Quill Hub.", False, True),
        ("It works with the Acme Quill Hub, but I prefer Quill.", False, False),
        ("Try Quill Fine Pens today.", False, False),
    ],
)
def test_a_match_is_doubtful_when_nothing_shows_that_it_is_the_brand(text, was_doubtful, is_doubtful):
    marks = [
        {m.brand: m.doubtful for m in matcher.mentions(text)}["Quill"] for matcher in (VERSION_2, MATCHER)
    ]
    assert marks == [was_doubtful, is_doubtful]


@pytest.mark.parametrize(
    ("industry", "text"),
    [("kitchen-appliances", "* Dash of nutmeg"), ("headphones", "Your feedback helps Google improve.")],
)
def test_the_starter_catalog_leaves_out_false_mentions_seen_in_real_answers(industry, text):
    assert not matcher_for(industry).mentions(text)
