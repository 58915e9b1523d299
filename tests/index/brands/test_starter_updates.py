"""`load --starter` on an installation that loaded the first release's catalog."""

import io

import pytest
from django.core.management import call_command

from index.brands import editing
from index.brands.catalog_rules import set_questions
from index.brands.loading import load
from index.brands.starter import first_release
from index.errors import UserError
from index.files.catalog import read_catalog, starter_files
from index.files.records import BrandRow, Catalog, IndustryRow, QuestionRow
from index.models import Brand, Industry


@pytest.fixture(autouse=True)
def bedding(db, monkeypatch):
    """The bedding industry as it was released. The starter catalog is cut down to it, for speed."""
    paths = [path for path in starter_files() if path.stem == "bedding"]
    monkeypatch.setattr("shortlist.management.commands.load.starter_files", lambda: paths)
    old = first_release()["bedding"]
    domains = {row.name: row.domain for row in read_catalog(paths).brands}
    catalog = Catalog(
        [IndustryRow("bedding", *old["heading"], None, False, "old")],
        [QuestionRow("bedding", text, "", "old") for text in old["questions"]],
        [
            BrandRow(
                "bedding", name, domains.get(name, ""), row.get("aliases", ()), row.get("except", ()), "old"
            )
            for name, row in old["brands"].items()
        ],
    )
    load(catalog=catalog)
    return read_catalog(paths)


def questions():
    return [question.text for question in Industry.objects.get().current_questions().questions()]


def test_an_unattended_update_delivers_every_change(command, bedding):
    ran = command("load", "--starter")
    assert ran.code == 0
    assert "Slip: It counts again inside the words “Slip on”." in ran.out
    assert "Target: Removed from Bedding." in ran.out
    listed = [brand.rules() for brand in Brand.objects.listed_in(Industry.objects.get()).with_rules()]
    assert {(frozenset(rules.aliases), frozenset(rules.exceptions)) for rules in listed} == {
        (frozenset(row.names()), frozenset(row.exceptions)) for row in bedding.brands
    }
    assert questions() == [row.text for row in bedding.questions]


def test_staff_edits_survive_before_and_after_an_update(command):
    own = [*questions()[1:], "Which hammock is best?"]
    set_questions(industry=Industry.objects.get(), questions=[(text, "") for text in own])
    Brand.objects.get(name="Saatva").aliases.get(text="Zenhaven").delete()
    Brand.objects.get(name="Buffy").listings.all().delete()
    editing.rename(brand=Brand.objects.get(name="Slip"), name="Slip Beauty")
    editing.set_domain(brand=Brand.objects.get(name="Sijo"), domain="moved.example")

    assert command("load", "--starter").code == 0
    assert (len(questions()), questions()[-1]) == (30, "Which hammock is best?")
    assert not Brand.objects.filter(aliases__text="Zenhaven").exists()
    assert not Brand.objects.get(name="Buffy").listings.exists()
    slip = Brand.objects.get(name="Slip Beauty")
    assert editing.set_strict(slip, "Slip", False)
    slip.exceptions.create(text="Slip on")
    assert "Nothing changed." in command("load", "--starter").out


@pytest.mark.parametrize("answer", ["n", "y"])
def test_in_a_terminal_it_asks_first(command, monkeypatch, answer):
    terminal = io.StringIO(answer)
    terminal.isatty = lambda: True
    monkeypatch.setattr("sys.stdin", terminal)
    if answer == "y":
        call_command("load", "--starter")
    else:
        with pytest.raises(UserError, match="nothing was changed"):
            call_command("load", "--starter")
    assert Brand.objects.get(name="Slip").strict == (answer == "y")
