"""Seeded properties of the matcher, on synthetic answers."""

from hypothesis import given, settings
from hypothesis import strategies as st

from index.method.matching import Matcher
from index.method.names import fold
from index.method.reading import cited_addresses
from tests.index.method.roster import BRANDS, MATCHER, brand

seeded = settings(derandomize=True, database=None, deadline=None, max_examples=200)

names = st.sampled_from([rules.slug for rules in BRANDS])
SHOWN = ["{}", "**{}**", "_{}_", "[{}](https://a.example)", "## {}", "- {}", "> {}", "`{}`", "    {}",
         "<p>{}</p>", "a|b\n-|-\né|{}", "🌿 &amp; \\* {}®[1]", "```\n{}\n```",
         "ß\xad ﬁ e\u0301, {}"]  # fmt: skip
HIDDEN = ["![{}](x)", "([{}](https://a.example))", '[x](y "{}")', "<!-- {} -->", "【1†{}】"]
SCRAPS = [
    *"*_[]()<>`|#-&+.'’\\!\n\t é\xad\u0301®\x00",
    "\n\n",
    "    ",
    "&amp;",
    "<a>",
    "</a>",
    "[1]",
    "](x)",
    "Sources",
]
soup = st.lists(names | st.sampled_from(SCRAPS) | st.text(max_size=3), max_size=30).map("".join)


@seeded
@given(st.lists(st.tuples(names, st.sampled_from(SHOWN + HIDDEN)), max_size=8))
def test_exactly_the_names_on_show_are_found_where_they_were_put(placed):
    text, want = "", []
    for name, form in placed:
        if form in SHOWN:
            start = len(text) + form.index("{}")
            want.append((name, name, start, start + len(name)))
        text += form.format(name) + "\n\nNext.\n\n"
    assert [(match.brand, match.text, match.start, match.end) for match in MATCHER.occurrences(text)] == want


@seeded
@given(soup)
def test_offsets_are_ordered_and_point_at_the_match(text):
    done = 0
    for match in MATCHER.occurrences(text):
        assert done <= match.start < match.end <= len(text)
        assert (text[match.start], text[match.end - 1]) == (match.text[0], match.text[-1])
        done = match.end


@seeded
@given(soup)
def test_mentions_are_the_first_occurrences(text):
    firsts = {}
    for match in MATCHER.occurrences(text):
        firsts.setdefault(match.brand, match)
    mentions = MATCHER.mentions(text)
    assert mentions == list(firsts.values())
    assert [match.position for match in mentions] == list(range(1, len(mentions) + 1))


RIVALS = [
    *BRANDS,
    brand("FERNLY"),
    brand("Pure Leafy"),
    brand("Norbys"),
    brand("Fern"),
    brand("Goods Fernly"),
]


@settings(seeded, max_examples=60)
@given(st.lists(names, max_size=8).map(" ".join), st.permutations(RIVALS))
def test_roster_order_never_matters(text, shuffled):
    assert Matcher(shuffled).occurrences(text) == Matcher(RIVALS).occurrences(text)


@seeded
@given(st.text("abAB19éøßЖ花 -'’&+/®", max_size=10))
def test_a_name_matches_itself_unless_it_folds_to_nothing(name):
    escaped = "".join(f"&#{ord(character)};" for character in name)
    assert bool(Matcher([brand(name)]).mentions(f"Try: {escaped}")) == bool(fold(name))


@seeded
@given(soup)
def test_an_address_is_cited_whatever_follows(text):
    assert cited_addresses(f"https://a.example/x\n\n{text}")[0] == "https://a.example/x"
