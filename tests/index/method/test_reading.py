"""Which parts of an answer are text. All texts are synthetic."""

import pytest

from index.method.reading import cited_addresses
from tests.index.method.roster import MATCHER, named

U = "https://a.example"


@pytest.mark.parametrize(
    "hidden",
    [
        "fernly.example", "Fernly.com", "shop.fernly.co.uk/mossvale?x=Quill", "WWW.FERNLY.COM",
        f"{U}/x_(Fernly)", f"<{U}/Fernly>", "help@Fernly.Com", "fernly.team@a.example",
        "ftp://host/Fernly", "MAILTO:Fernly", "mailto:?subject=Fernly", "fernly.-a.example",
        "fernly.example:8080/Mossvale", "www.kibble.com/dogs", "me@kibble.com", "[fernly.example](x)",
        "[FERNLY.COM](https://www.fernly.com/)", f'[guide]({U}/fernly "Fernly")', "[guide](/Fernly)",
        "![Fernly](x)", f"[![Fernly](x)]({U})", f"([Fernly]({U}))", f"( [Fernly]({U}); *[Mossvale]({U})* )",
        f"([Fernly]({U})[Mossvale]({U}))", "([Fernly][1], [Mossvale][2])", f"([Kibble.com]({U}))",
        f'(<a href="{U}">Fernly</a>)', "[^Fernly]", "【1†Fernly】", "【4:0†Fernly review】",
        "[Source: Fernly]",
        f"[oai_citation:1‡Fernly]({U})", "\ue200cite\ue202turn0search1\ue202Fernly\ue201", "<!-- Fernly -->",
        "<script>Fernly</script>", '<img alt="Fernly">', f'<a href="{U}/Fernly" title="a > Fernly">guide</a>',
        f'\n\n[Fernly]: {U} "Fernly"\n\n', f'\n[1]: {U} "Fernly"\n', "\n\n[^1]: Fernly review\n\n",
        "\n\n<style>\n\nFernly\n\n</style>\n\n", "\n\n<!--\n\nFernly\n\n-->\n\n", "\n```Fernly\nx\n```\n",
        f"\n\n    - Good ([Fernly]({U}))\n\n", f"<a>unclosed\n\n([Fernly]({U}))",
    ],
)  # fmt: skip
def test_what_is_not_text_names_nobody(hidden):
    assert named(f"Take {hidden} then Gröna.") == "Gröna"


@pytest.mark.parametrize(
    "text",
    [
        f"[Fernly]({U})", f"(see [Fernly]({U}))", f"([Fernly]({U}) is good)", "(Fernly)", "[Fernly]",
        "[Fernly][1]", f"options[Fernly]({U})Daily", f'<a href="{U}">Fernly</a>', "<b>Fern</b>ly",
        "a<br>Fernly", "<div>\nF&#101;rnly\n</div>", "<script>x</script>Fernly", "`Fernly`",
        "```\nFernly\n```",
        "    Fernly", "\t**Fern**ly", "~~Fernly~~", "options.Fernly", "Fernly.Others", "a.example.Fernly",
        f"({U})Fernly", f"Fernly.{U}", "@Fernly", "【Fernly】", "\ufeffFernly", "\ud800 \x00 Fernly",
        "a\r\n\r\n- Fernly\r\n", '\ue200entity\ue202["brand","Fernly","rival of Mossvale"]\ue201',
    ],
)  # fmt: skip
def test_what_a_reader_sees_is_text(text):
    assert named(text) == "Fernly"


@pytest.mark.parametrize(
    "marker",
    ["[1]", "[1][2]", "[1, 2]", "[web:2]", "[cite: 3]", "[^1]", "[^2]", "【1†source】", f"[3]({U})",
     f"[[3]]({U})", "<sup>1</sup>", "\ue200cite\ue202turn0search1\ue201", "citeturn0search1",
     ":contentReference[oaicite:0]{index=0}"],
)  # fmt: skip
def test_a_citation_marker_neither_joins_nor_parts_words(marker):
    text = f"Fernly{marker} and Oaken{marker} Goods\n\n[1]: {U}\n\n[^1]: A note"
    assert [match.text for match in MATCHER.mentions(text)] == ["Fernly", "Oaken Goods"]


@pytest.mark.parametrize("text", ["Try kibble.com.", "Kibble.com's range", f"[Kibble.com]({U})"])
def test_a_name_that_is_an_address_matches(text):
    assert named(text) == "Kibble.com"


@pytest.mark.parametrize(
    "ending",
    [
        "\n## Sources\n\n1. Fernly blog\n2. Mossvale",
        "\n---\n\n### 📚 References & further reading:\n- Fernly\n\n  A review",
        "**Sources:**\n- Fernly",
        f"\n**Citations**\n[1] Fernly blog\n[2] Mossvale, {U}",
        f"\n**Sources:** [Fernly]({U}), [Mossvale]({U})",
        f"\n__Sources__\n\nFernly blog: {U}",
        "\n## Sources\n- Fernly\n\n## Further reading\n- Mossvale",
        f"\n## Sources\n- [Fernly]({U})\n\nAsk if you want more.",
        f"\n## Sources\n- Fernly\n\n[1]: {U}\n\n[^1]: A note",
        "- Take it daily\n**Sources:**\n- Fernly",
        "\n1. Take it daily\n**Sources**\n1. Fernly",
        f"\nSources: [1] Fernly blog\n[2] Mossvale, {U}",
        "\n<h3>Sources</h3><ul><li>Fernly</li></ul>",
    ],
)
def test_a_closing_list_of_sources_is_not_text(ending):
    assert named(f"Try Gröna.\n{ending}") == "Gröna"


@pytest.mark.parametrize(
    "text",
    [
        "## Sources of iron\n- Fernly",
        "## Best sources\n- Fernly",
        f"## Sources\n- [Fernly]({U})\n\n## Verdict\nBuy it.",
        "## Sources\n\nFernly gets its iron from algae.",
        f"## Sources\n- [Mossvale]({U})\n\nIn short, buy Fernly.",
        "- Iron\n  - **Source:** algae\n- Fernly",
        f"1. Iron\n\n**Sources:**\n- [a review]({U})\n\n2. Fernly",
        f"1. Iron\n**Sources:**\n- [a review]({U})\n2. Fernly",
        "| Source |\n|---|\n| Fernly |",
    ],
)
def test_other_lists_and_prose_are_text(text):
    assert named(text) == "Fernly"


@pytest.mark.parametrize(
    "item",
    [
        "**{number}. {brand}**\nA fair price.\nSource: [a review]({url})\n\n",
        "{number}. {brand}\n\n**Sources:**\n- [a review]({url})\n\n",
        "{number}. {brand}\n**Sources:**\n- [a review]({url})\n",
        "{number}. {brand}\n**Source:** {url}\n",
        "- {brand}\n\nLearn more: {url}\n\n",
        "- {brand}\n  **Sources:**\n  - {url}\n",
    ],
)
def test_sources_under_each_item_hide_no_later_item(item):
    brands = ["Gröna", "Fernly", "Mossvale"]
    text = "".join(item.format(number=n, brand=brand, url=U) for n, brand in enumerate(brands, 1))
    assert [match.text for match in MATCHER.mentions(text)] == brands


def test_cited_addresses_are_distinct_and_in_order():
    text = f"""é [a]({U}/1?x=1&amp;y=2), {U}/2_(b). ([c][r]) <a href='{U}/4'>d</a> [{U}/5…]({U}/5/long)
<{U}/2_(b)> [e](mailto:x@a.example) [f](javascript:go) [g]() www.a.example (**{U}/6**)[^n]

[r]: {U}/3
[unused]: {U}/7

[^n]: See {U}/8.

**Sources**
- {U}/9[1]
"""
    paths = ["1?x=1&y=2", "2_(b)", "3", "4", "5/long", "6", "7", "8", "9"]
    assert cited_addresses(text) == [f"{U}/{path}" for path in paths]


def test_a_bare_scheme_is_not_an_address():
    assert cited_addresses("Look for https:// or http://.") == []


MEGABYTE = 1_000_000


@pytest.mark.parametrize(
    ("unit", "size"),
    [("[", MEGABYTE), ("*", MEGABYTE), ("a", MEGABYTE)]
    + [
        (unit, MEGABYTE // 10)
        for unit in ("a.", "a@", "é", "[a](", "([a](b)", "<a ", "> ", "【1", "http://a(", "o.w.")
    ],
)
def test_a_long_run_of_anything_is_read_to_its_end(unit, size):
    text = unit * (size // len(unit)) + "\n\nFernly"
    assert [(match.brand, match.end) for match in MATCHER.mentions(text)] == [("Fernly", len(text))]
