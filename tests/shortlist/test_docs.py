import re
from pathlib import Path

import pytest
from django.core.management import find_commands

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def read(name):
    return (ROOT / name).read_text("utf-8")


def test_every_setting_is_documented():
    names = set(re.findall(r'"(SHORTLIST_\w+|[A-Z]\w+_(?:KEY|URL))"', read("shortlist/settings.py")))
    assert len(names) > 40
    assert {name for name in names if f"`{name}`" not in read("docs/settings.md")} == set()


def test_every_command_is_documented():
    names = find_commands(str(ROOT / "shortlist" / "management"))
    assert [name for name in names if not re.search(rf"`{name}\b", read("docs/commands.md"))] == []


def prose(page):
    return re.sub(r"(?s)```.*?```", "", page.read_text("utf-8"))


def anchors(page):
    headings = re.findall(r"(?m)^#+ (.+)", prose(page))
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


def test_the_readme_lists_every_page():
    assert [page.name for page in PAGES[1:] if f"(docs/{page.name})" not in read("README.md")] == []


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_to_a_file_and_a_heading_that_exist(page):
    dead = []
    for link in re.findall(r"\]\((?!https?:)([^)]+)", re.sub(r"`[^`\n]*`", "", prose(page))):
        name, _, anchor = link.partition("#")
        target = page.parent / name if name else page
        if not target.exists() or (anchor and anchor not in anchors(target)):
            dead.append(link)
    assert dead == []
