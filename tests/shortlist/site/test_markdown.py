import csv
import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from index.method.matching import Alias, BrandRules, Matcher
from index.method.names import fold
from index.models import Mention, RosterEntry
from shortlist.site.markdown import excerpt, highlighted
from tests.data import shared
from tests.shortlist.site.pages import Html

SAFE = {"p", "blockquote", "pre", "ul", "ol", "li", "em", "strong", "del", "span", "div", "table", "tr", "td"}
SAFE |= {"a", "mark", "sup", "br", "hr"}


def finder(*names):
    matcher = Matcher(BrandRules(f"brand-{n}", (Alias(name),)) for n, name in enumerate(names))
    return lambda text: [
        Mention(entry=RosterEntry(slug=m.brand), position=m.position, text=m.text, start=m.start, end=m.end)
        for m in matcher.mentions(text)
    ]


mentions = finder("Wren & Alder", "Solvéra")


def shown(text):
    return Html(highlighted(text, mentions(text)))


@pytest.mark.parametrize(
    ("text", "marked"),
    [
        ("**Wren** &amp; Alder is good", "Wren & Alder"),
        ("\ufeff😀 é 日本 Solvéra’s beans", "Solvéra"),
        ("Solv&eacute;ra", "Solvéra"),
        ("\\$5 at Wren \\& Alder", "Wren & Alder"),
        ("`` Solvéra `` and Solvéra", "Solvéra"),
        ("```\nbuy Solvéra\n```", "Solvéra"),
        ("Picks:\n\n    - Solvéra", "Solvéra"),
        ("<div>\nSolvéra\n</div>", "Solvéra"),
        ("| a |\r\n|---|\r\n| x \\| Solvéra<br>y |", "Solvéra"),
        ("[Solvéra]()", "Solvéra"),
        ("> a\r\n> Solvéra", "Solvéra"),
    ],
)
def test_the_mark_covers_the_name_and_no_more(text, marked):
    page = shown(text)
    assert "".join(page.marks) == marked
    assert len([mark for mark in page.all("mark") if "id" in mark]) == 1


def test_only_web_addresses_become_links():
    page = shown(
        "[a](javascript:x) [b](JaVa&#83;cript:x) [c](data:text/html,x) [d](//far.example) [e](/admin/)"
        " <x@far.example> [](https://far.example/empty) ![f](https://far.example/f.png) [g](https://far.example/g)"
    )
    assert page.all("a") == [{"href": "https://far.example/g", "rel": "nofollow noopener"}]
    assert page.text == "a b c d e x@far.example [image: f] g"


def test_html_shows_as_text():
    assert shown("<script>alert(1)</script>\n\na <b onclick=x>b</b>").text.count("<") == 4


def test_an_excerpt_keeps_to_its_paragraph_and_is_cut_at_words():
    text = f"Before.\n\n{'word ' * 40}&lt;i> **Solvéra** {'more ' * 60}\n\nAfter."
    page = Html(excerpt(text, mentions(text)[0]))
    assert page.marks == ["Solvéra"]
    assert set(page.text.split()) == {"…word", "word", "<i>", "Solvéra", "more", "more…"}


def test_an_excerpt_from_a_table_has_its_whole_row():
    text = "| No. | Brand | Why |\n|---|---|---|\n| 1 | **Solvéra** | Mild. Cheap |\n| 2 | Other | Strong |"
    assert excerpt(text, mentions(text)[0]) == "1 · <mark>Solvéra</mark> · Mild. Cheap"


PARTS = [
    "Solvéra",
    "Wren",
    " & ",
    "&amp;",
    "Alder",
    "**",
    "*",
    "`",
    "```",
    "\n",
    "\n\n",
    "\r\n",
    "\t",
    " ",
    "    ",
]
PARTS += [
    "[",
    "](",
    ")",
    "![",
    "javascript:x",
    "https://a.example/",
    '"',
    "<",
    ">",
    "<script>",
    "<img src=x ",
]
PARTS += ["|", "|-|", "- ", "1. ", "# ", "\\", "😀", "[^1]", ": ", "\ufeff"]


@settings(derandomize=True, database=None, deadline=None, max_examples=400)
@given(st.lists(st.sampled_from(PARTS), max_size=25).map("".join))
def test_any_text_gives_only_our_own_tags_and_marks_every_mention(text):
    page = shown(text)
    assert {name for name, _ in page.tags} <= SAFE
    assert {key for _, each in page.tags for key in each} <= {
        *("href", "rel", "id", "class", "start", "tabindex", "data-position")
    }
    assert all(link.startswith("https://") for link in page.links)
    assert len([mark for mark in page.all("mark") if "id" in mark]) == len(mentions(text))


def test_every_mention_in_the_real_answers_is_marked_as_it_reads():
    with shared("answers/brands.csv").open(encoding="utf-8") as file:
        find = finder(*{fold(row["name"]): row["name"] for row in csv.DictReader(file)}.values())
    count = 0
    for line in shared("answers/answers.jsonl").read_text(encoding="utf-8").split("\n")[:-1]:
        text = json.loads(line)["text"]
        found = find(text)
        marked = "".join(Html(highlighted(text, found)).marks)
        assert "".join(marked.split()) == "".join("".join(each.text for each in found).split())
        count += len(found)
    assert count > 2000
