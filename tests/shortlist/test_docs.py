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


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_page_is_in_the_readme_and_its_links_lead_somewhere(page):
    assert page.name == "README.md" or f"docs/{page.name}" in read("README.md")
    prose = re.sub(r"(?s)```.*?```|`[^`\n]*`", "", page.read_text("utf-8"))
    targets = re.findall(r"\]\((?!https?:|#)([^)#]+)", prose)
    assert [target for target in targets if not (page.parent / target).exists()] == []
