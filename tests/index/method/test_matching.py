"""Which spellings are a name. All texts are synthetic."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from index.method.matching import Alias, BrandRules, Conflict, Match, Matcher, conflicts
from tests.index.method.roster import MATCHER, brand, named

SPELLINGS = {
    "Fernly": ["fernly", "FERNLY’S", "Fernly-made", "non-Fernly", "Fern\xadly", "Fern**ly**", "F&#101;rnly",
               "Fernly®Daily", "Fernly¹", "Fernly½", "'Fernly'", "推荐Fernly产品", "𝐅𝐞𝐫𝐧𝐥𝐲", "x/Fernly/y"],
    "Quill": ["Quill", "Quill's", "Quill™", "Quíll"],
    "Oaken Goods": ["oaken goods", "OakenGoods", "Oaken-Goods", "Oaken–Goods", "Oaken\u202fGoods",
                    "Oaken\nGoods", "Oaken® Goods", "Oaken(TM) Goods", "Oaken&nbsp;Goods", "**Oaken **Goods",
                    "Oaken Goods'"],
    "Dr. Loam": ["Dr Loam", "DR.LOAM", "drloam", "Dr\\. Loam", "dr.loam"],
    "J.Marl": ["J. Marl", "J Marl", "JMarl"],
    "Wren & Alder": ["Wren&Alder", "wren AND alder", "Wren+Alder", "Wren + Alder", "Wren-and-Alder"],
    "Salt + Slate": ["Salt & Slate", "salt and slate"],
    "Fern+": ["Fern+", "fern+", "Fern®+", "Fern\\+", "**Fern**+", "Fern+'s"],
    "Norby's": ["Norbys", "NORBY’S", "Norbyʼs", "Norby`s"],
    "Marlows' End": ["Marlows End", "Marlow's End", "Marlows’ End"],
    "L'Orvane": ["LOrvane", "L’Orvané's"],
    "Gröna": ["Grona", "Gro\u0308na", "Gr&ouml;na"],
    "Sørvik": ["Sorvik", "SØRVIK"],
    "Weißdorn": ["Weissdorn", "WEISSDORN"],
    "La Côte-Vire": ["La Cote Vire", "LaCoteVire", "La Côte‑Vire", "La Côte - Vire"],
    "Out Loud": ["Out Loud", "OutLoud", "Out-Loud"],
    "Kind/of": ["Kind/of", "Kind / of"],
    "o.w.l.": ["o.w.l.", "O.W.L"],
    "Ёлка": ["ёлка"],
    "花西子": ["我推荐花西子口红"],
    "हिमालय": ["हिमालय"],
}  # fmt: skip


@pytest.mark.parametrize(
    ("name", "written"), [(n, w) for n, spellings in SPELLINGS.items() for w in spellings]
)
def test_a_spelling_of_the_name_matches(name, written):
    assert named(f"We like {written} a lot") == name


@pytest.mark.parametrize(
    "text",
    ["Fernlyish", "unfernly", "Fernly2", "ZB10", "Fernlyé", "O'Fernly", "Fernly\xadish", "Fern**ly**ish",
     "We'll see", "Norby", "Orvane", "हिमालयी", "Fern", "Fern + zinc", "Fern and zinc"],
)  # fmt: skip
def test_part_of_a_word_is_not_a_mention(text):
    assert named(text) == ""


@pytest.mark.parametrize("text", ["a quill", "QUILL", "out loud", "Out loud", "OUT LOUD", "kind/of"])
def test_an_ordinary_name_matches_only_in_its_own_case(text):
    assert named(text) == ""


@pytest.mark.parametrize(
    "text",
    ["oaken. Goods", "oaken.Goods", "oaken! goods", "oaken, goods", "oaken: goods", "oaken—goods",
     "oaken - goods", "oaken… goods", "oaken/goods", "oaken\n\ngoods", "# oaken\ngoods", "1. oaken\n2. goods",
     "- oaken\n  - goods", "oaken<br>goods", "oaken\n> goods", "a|b\n-|-\noaken|goods",
     "```\noaken\ngoods\n```", "Dr.\n\nLoam", "<td>oaken</td><td>goods</td>", "oaken ![x](y) goods",
     "Dry kibble. Com"],
)  # fmt: skip
def test_a_name_does_not_cross_a_boundary(text):
    assert named(text) == ""


@pytest.mark.parametrize(
    "text", ["Pure Leafy", "Pure-Leafy", "Fern ly", "owl", "OWL", "Kind of", "Wren Alder"]
)
def test_loose_matching_has_limits(text):
    assert named(text) == ""


def test_the_dot_of_a_title_does_not_end_the_sentence():
    assert Matcher([brand("Dr Loam")]).mentions("Try Dr. Loam.")[0].text == "Dr. Loam"


def test_staff_can_override_case_either_way():
    matcher = Matcher([BrandRules("q", (Alias("Quill", False),)), BrandRules("f", (Alias("Fernly", True),))])
    assert [match.text for match in matcher.occurrences("quill fernly Fernly")] == ["quill", "Fernly"]


@pytest.mark.parametrize(
    ("names", "text", "want"),
    [
        (["Thistle", "Thistle Bakery"], "Thistle Bakery, then Thistle", ["Thistle Bakery", "Thistle"]),
        (["Red Oak", "Oak Harbor Mills"], "Red Oak Harbor Mills", ["Oak Harbor Mills"]),
        (["Fern", "Fern+"], "Fern+ or Fern", ["Fern+", "Fern"]),
        (["Acorn", "Acorns"], "Acorn's box", ["Acorn"]),
        (["Norby", "Norby's"], "Norby's box", ["Norby's"]),
    ],
)
def test_the_longest_name_wins(names, text, want):
    assert [match.brand for match in Matcher(map(brand, names)).occurrences(text)] == want


def test_an_exception_hides_only_what_is_inside_it():
    text = "Acorn SQUASH, roasted **Acorn**, Acorn-squash, Fernly and Acorn. Squash is next."
    assert [(match.brand, match.start) for match in MATCHER.occurrences(text)] == [
        ("Fernly", text.index("Fernly")),
        ("Acorn", text.index("Acorn.")),
    ]


def test_an_exception_belongs_to_one_brand():
    matcher = Matcher([brand("Acorn", exceptions=("Acorn Fernly",)), brand("Fernly")])
    assert [match.brand for match in matcher.mentions("Acorn Fernly")] == ["Fernly"]


@pytest.mark.parametrize(
    ("text", "doubtful"),
    [
        ("Quill pens are old.", True),
        ("Write. Quill pens are old! “Quill ink” too.", True),
        ("Pens\n\n- **Quill** pens", True),
        ("### 2) Quill", True),
        ("It is old.[1] Quill pens are.", True),
        ("Quill is good. I like Quill.", False),
        ("Best: Quill", False),
        ("This vs. Quill", False),
        ("A pen, e.g. Quill", False),
        ("Acorn is good. Acorn Labs makes it.", False),
        ("Fernly is good.", False),
        ("Out Loud is good.", False),
    ],
)
def test_an_ordinary_word_seen_only_at_sentence_starts_is_doubtful(text, doubtful):
    assert [match.doubtful for match in MATCHER.mentions(text)] == [doubtful]


def test_a_match_says_where_it_is_in_the_markdown():
    text = "🌿 é **Wren** &amp; Alder’s, o.w.l. or Wren+Alder"
    first = Match("Wren & Alder", 1, "Wren & Alder", 6, 24, False)
    second = Match("o.w.l.", 2, "o.w.l.", 28, 34, False)
    assert MATCHER.mentions(text) == [first, second]
    assert MATCHER.occurrences(text) == [first, second, Match("Wren & Alder", 1, "Wren+Alder", 38, 48, False)]


def test_a_match_keeps_its_last_accent():
    assert MATCHER.mentions("L'Orvane\u0301®")[0].end == 9


def test_a_name_without_letters_matches_nothing():
    assert Matcher([brand("", "+", "®", exceptions=("",))]).mentions("a + b® 's") == []


def test_threads_share_a_matcher():
    texts = [f"{'é ' * n}Fernly and Quill" for n in range(200)]
    with ThreadPoolExecutor(4) as pool:
        assert [found[0].start for found in pool.map(MATCHER.mentions, texts)] == list(range(0, 400, 2))


@pytest.mark.parametrize(
    ("one", "other", "same"),
    [
        (Alias("Fernly"), Alias("FERNLY®"), True),
        (Alias("Wren & Alder"), Alias("wren and alder"), True),
        (Alias("Dr. Loam"), Alias("Dr Loam"), True),
        (Alias("Quill"), Alias("Quill", True), True),
        (Alias("Quill"), Alias("QUILL"), False),
        (Alias("quill"), Alias("quill", False), False),
        (Alias("Fernly", True), Alias("FERNLY", True), False),
        (Alias("PureLeafy"), Alias("Pure Leafy"), False),
        (Alias("Fern+"), Alias("Fern", False), False),
    ],
)
def test_keys_are_equal_for_the_same_alias(one, other, same):
    assert (one.key == other.key) is same


def test_two_brands_claiming_the_same_words_conflict():
    brands = [
        brand("b", "PureLeafy", "quill"),
        brand("a", "Pure Leafy"),
        BrandRules("c", (Alias("Quill", False),)),
    ]
    want = [Conflict("Pure Leafy", "a", "b"), Conflict("quill", "b", "c")]
    assert conflicts(brands) == conflicts(reversed(brands)) == want


def test_names_that_the_matcher_tells_apart_do_not_conflict():
    names = ["Quill", "QUILL", "Fern", "Fern+", "Owl", "o.w.l.", "Thistle", "Thistle Bakery"]
    assert conflicts([*map(brand, names), brand("Fernly", "FERNLY")]) == []
