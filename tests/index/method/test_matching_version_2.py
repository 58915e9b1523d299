"""The rules that version 2 added. The texts are synthetic, and the results model-labelled."""

import pytest

from index.method.matching import Alias, BrandRules, Matcher
from tests.index.method.roster import brand

PLAIN = ["Fernly", "Mossvale", "Oaken Goods", "Quill", "Song of the Hills", "The Humble", "Out Loud", "ZB1",
         "Tarnex", "GP", "Len", "Brindle Works, LLC", "Thistle Ltd", "Wren & Co.", "Ёлка", "Яndle"]  # fmt: skip
STRICT = ["Up", "Comfort", "March", "Balance", "Daily Habit"]
ROSTER = [*map(brand, PLAIN), *(BrandRules(name, (Alias(name, strict=True),)) for name in STRICT)]
MATCHER, VERSION_1 = Matcher(ROSTER), Matcher(ROSTER, version=1)

CASES = {
    "small words": [
        ("Song Of The Hills is grain-free.", "Song of the Hills"),
        ("We hummed a song of the hills.", ""),
        ("Buy the Humble serum.", "The Humble"),
        ("The humble onion.", ""),
        ("Say it out Loud.", ""),
    ],
    "plural": [
        ("My Fernlys outlasted two Tarnexes.", "Fernly|Tarnex"),
        ("Quills were pens.", ""),
        ("It has GPS and a Lens.", ""),
    ],
    "run-on": [
        ("BrandPriceOaken Goods Tote$40", "Oaken Goods"),
        ("Top pickMossvale", "Mossvale"),
        ("Tote 2$24.99Fernly Tee, model X71TARNEX", "Fernly|Tarnex"),
        ("A 2GP motor", ""),
        ("An InkQuill refill", ""),
        ("unfernly, FernlyCam", ""),
    ],
    "script": [("ZB1을 추천합니다", "ZB1"), ("ฉันชอบFernlyมาก", "Fernly"), ("Яndle или Ёлки", "Яndle")],
    "legal suffix": [
        ("brindle works ships fast.", "Brindle Works, LLC"),
        ("I like Thistle.", "Thistle Ltd"),
        ("A thistle and a Wren.", ""),
    ],
    "product token": [
        ('\ue200product\ue202["turn1product2","Tarnex 15\\" Tote",{"by":"Fernly"}]\ue201', "Tarnex"),
        ('\ue200products\ue202{"selections":[["turn0product1","ZB1"]],"tags":["Like Fernly"]}\ue201', "ZB1"),
        ("Good.\ue200cite\ue202turn0product1\ue202Fernly\ue201", ""),
    ],
    "source chip": [
        ("Wool breathes.\n\nMossvale Journal\n\n+3\n\nTry Fernly.", "Fernly"),
        ("Brand|Change\n-|-\nFernly|+2", "Fernly"),
        ("Most testers liked Fernly.\n+2", "Fernly"),
        ("Fernly\n+2 colors", "Fernly"),
    ],
    "strict, after a label": [
        ("Best overall: Comfort", "Comfort"),
        ("- **Budget pick:** Up ($90)", "Up"),
        ("### Best for wide feet – **Balance**", "Balance"),
        ("Best for: Comfort", ""),
        ("Best time to buy: March", ""),
        ("Best value: Up to 40% off", ""),
        ("Top pick: Comfort-first shoes", ""),
    ],
    "strict, as a subject or a title": [
        ("Comfort is a good mid-priced choice.", "Comfort"),
        ("Comfort is a personal choice.", ""),
        ("March is a good choice for a trip.", ""),
        ("Up has a long warranty.", "Up"),
        ("**Up** – light and firm", "Up"),
        ("**Comfort** – soft and wide", ""),
        ("Up, down and sideways", ""),
    ],
    "strict, a name": [
        ("Runners who want bounce choose Up.", "Up"),
        ("Up, Fernly and Tarnex all fit wide feet.", "Up|Fernly|Tarnex"),
        ("Comfort's kibble is dense.", "Comfort"),
        ("## Up Zephyra", "Up"),
        ("- Comfort PRO, for puppies", "Comfort"),
        ("**Up Glide 4** is light.", "Up"),
        ("Try March if you fly often.", "March"),
        ("I packed the March Carry All for a week.", "March"),
        ("### 1. Fernly\nSoft.\n### 2. Balance\nFirm.", "Fernly|Balance"),
        ("Brand|Price\n-|-\n| Tarnex | $5 |\n| March | $9 |", "Tarnex|March"),
        ("Comfort makes a salmon recipe.", "Comfort"),
        ("Daily Habit has a cheaper one.", "Daily Habit"),
    ],
    "strict, a word": [
        ("Up to ten washes. Comfort matters most.", ""),
        ("### Fit and Comfort", ""),
        ("**Support and Comfort** come first.", ""),
        ("A Lace-Up boot is safer.", ""),
        ("It ships in March, or by March 3.", ""),
        ("Sales run from March to May.", ""),
        ("Ask at Harbor Comfort about it.", ""),
        ("She works at the Balance Institute now.", ""),
        ("1. **Fernly**\n   - **Comfort:** high\n2. **Tarnex**\n   - **Comfort:** low", "Fernly|Tarnex"),
        ("- Fernly is soft.\n- Comfort is what counts.\n- Tarnex is firm.", "Fernly|Tarnex"),
        ("Note: Balance takes practice.", ""),
        ("Make it a daily habit. Daily habit trackers help.", ""),
        ("## Comfort Tips", ""),
        ("Up North, wool is a must.", ""),
    ],
}


@pytest.mark.parametrize(
    ("text", "want"), [pytest.param(*case, id=kind) for kind, cases in CASES.items() for case in cases]
)
def test_the_brands_that_a_text_names(text, want):
    assert "|".join(match.brand for match in MATCHER.mentions(text)) == want


@pytest.mark.parametrize(
    ("text", "marked"),
    [
        ("é **Best** ForFernly Tee", "Fernly"),
        ("🌿 Two Fernlys.", "Fernlys"),
        ("좋은Fernly는", "Fernly"),
        ("From Brindle Works, LLC today", "Brindle Works, LLC"),
        ('é \ue200product_entity\ue202["turn0product1","New Tarnex Tote"]\ue201', "Tarnex"),
    ],
)
def test_offsets_mark_the_name(text, marked):
    (match,) = MATCHER.mentions(text)
    assert text[match.start : match.end] == match.text == marked


@pytest.mark.parametrize(
    ("text", "doubtful"),
    [
        ("### Choosing a Quill Pen", True),
        ("- **Best Quill:** a goose feather", True),
        ("Buy oaken goods.", True),
        ("Buy oaken goods from Oaken Goods.", False),
        ("Try Quill.", False),
        ("Comfort's kibble.", False),
    ],
)
def test_labels_and_lowercase_phrases_are_doubtful(text, doubtful):
    assert [match.doubtful for match in MATCHER.mentions(text)] == [doubtful]


def test_a_name_beats_another_brands_plural_or_short_form():
    matcher = Matcher(map(brand, ["Fernly", "Fernlys", "A Tarnex Inc.", "a tarnex"]))
    assert [match.brand for match in matcher.mentions("Fernlys, A Tarnex")] == ["Fernlys", "a tarnex"]


def test_version_1_has_none_of_these_rules():
    text = "Fernlys, ForFernly, ZB1을, Song Of The Hills, brindle works, oaken goods. Up we go.\n\nTarnex\n+2"
    found = [(match.brand, match.doubtful) for match in VERSION_1.mentions(text)]
    assert found == [("Oaken Goods", False), ("Up", True), ("Tarnex", False)]


def test_an_unknown_version_is_refused():
    with pytest.raises(ValueError, match="no matcher version 99"):
        Matcher(ROSTER, version=99)
