"""`load --starter` on an installation that loaded the first release's catalog."""

import io

import pytest
from django.core.management import call_command
from django.db.models import Q

from index.catalog import edits
from index.catalog.changelog import CatalogRows, brand_changes, snapshots
from index.catalog.loading import load
from index.catalog.starter import first_release
from index.errors import UserError
from index.files.catalog import read_catalog, starter_files
from index.files.records import BrandRow, Catalog, IndustryRow, QuestionRow
from index.models import Brand, Industry
from tests.catalog import edit_catalog
from tests.shared_rows import built_once

BEDDING_FILES = [path for path in starter_files() if path.stem == "bedding"]


@pytest.fixture(autouse=True)
def only_bedding(bedding, monkeypatch):
    """The starter catalog is cut down to one industry, for speed."""
    monkeypatch.setattr("shortlist.management.commands.load.starter_files", lambda: BEDDING_FILES)


@built_once
def bedding():
    """Loads the bedding industry as it was released, and returns today's catalog of it."""
    old, current = first_release()["bedding"], read_catalog(BEDDING_FILES)
    domains = {row.name: row.domain for row in current.brands}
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
    return current


def questions():
    return [question.text for question in Industry.objects.get().current_questions().questions()]


def test_an_unattended_update_delivers_every_change(command, bedding):
    ran = command("load", "--starter", "--yes")
    assert (ran.code, ran.err) == (0, "")
    assert "Slip: It counts again inside the words “Slip on”." in ran.out
    assert "Target: Removed from Bedding." in ran.out
    listed = [brand.rules() for brand in Brand.objects.listed_in(Industry.objects.get()).with_rules()]
    assert {(frozenset(rules.aliases), frozenset(rules.exceptions)) for rules in listed} == {
        (frozenset(row.names()), frozenset(row.exceptions)) for row in bedding.brands
    }
    assert questions() == [row.text for row in bedding.questions]


def test_staff_edits_survive_before_and_after_an_update(command):
    own = [*questions()[1:], "Which hammock is best?"]
    edit_catalog(edits.SetQuestions(industry=Industry.objects.get(), questions=[(text, "") for text in own]))
    Brand.objects.get(name="Saatva").aliases.get(text="Zenhaven").delete()
    Brand.objects.get(name="Buffy").listings.all().delete()
    edit_catalog(edits.Rename(brand=Brand.objects.get(name="Slip"), name="Slip Beauty"))
    edit_catalog(edits.SetDomain(brand=Brand.objects.get(name="Sijo"), domain="moved.example"))

    assert command("load", "--starter", "--yes").code == 0
    assert (len(questions()), questions()[-1]) == (30, "Which hammock is best?")
    assert not Brand.objects.filter(aliases__text="Zenhaven").exists()
    assert not Brand.objects.get(name="Buffy").listings.exists()
    slip = Brand.objects.get(name="Slip Beauty")
    assert slip.aliases.filter(text="Slip", strict=True).update(strict=False)
    slip.exceptions.create(text="Slip on")
    assert "Nothing changed." in command("load", "--starter", "--yes").out


@pytest.mark.parametrize("answer", ["n", "y"])
def test_in_a_terminal_it_asks_first(command, monkeypatch, answer):
    terminal = io.StringIO(answer)
    terminal.isatty = lambda: True
    monkeypatch.setattr("sys.stdin", terminal)
    if answer == "y":
        call_command("load", "--starter", "--yes")
    else:
        with pytest.raises(UserError, match="nothing was changed"):
            call_command("load", "--starter")
    assert Brand.objects.get(name="Slip").strict == (answer == "y")


def test_a_change_that_clashes_with_staffs_work_is_skipped_and_the_rest_are_loaded(command, bedding):
    industry = Industry.objects.get()
    new_question = next(row.text for row in bedding.questions if row.text not in questions())
    own = [
        BrandRow("bedding", "Casaluna", "elsewhere.example", (), (), "own"),
    ]
    Brand.objects.get(name="Target").aliases.all().delete()
    load(catalog=Catalog(brands=own))
    Brand.objects.get(name="Buffy").aliases.create(text=new_question)
    staffs = "Is a PARACHUTE weave breathable?"
    edit_catalog(
        edits.SetQuestions(industry=industry, questions=[(text, "") for text in [*questions(), staffs]])
    )

    ran = command("load", "--starter", "--yes")
    assert ran.code == 0
    assert "Skipped the starter alias “PARACHUTE” of Parachute. In bedding, the question" in ran.err
    assert "Skipped the starter catalog’s entry for Casaluna." in ran.err
    assert f"Skipped a new starter question in bedding: the question “{new_question}”" in ran.err
    assert staffs in questions()
    assert new_question not in questions()
    assert not Brand.objects.filter(aliases__text="PARACHUTE").exists()
    assert Brand.objects.get(aliases__text="COOP").name == "Coop Sleep Goods"
    assert Brand.objects.get(name="Slip").strict

    again = command("load", "--starter")
    assert ("Nothing changed." in again.out, again.err) == (True, "")


def test_an_error_in_another_file_still_stops_the_whole_load(command, tmp_path):
    path = tmp_path / "brands.csv"
    path.write_text("industry,name,aliases\nbedding,Fernly,Brooklinen\n")
    ran = command("load", "--starter", str(path))
    assert (ran.code, "claimed by both" in ran.err) == (1, True)
    assert not Brand.objects.get(name="Slip").strict


def test_a_name_that_stops_being_strict_is_described_so():
    Brand.objects.filter(name="Slip").update(strict=True)
    before = CatalogRows.read(Q())
    Brand.objects.filter(name="Slip").update(strict=False)
    assert [found.lines for found in brand_changes(*snapshots(before, CatalogRows.read(Q())))] == [
        ["“Slip” now counts even where it may be an ordinary word, only with exactly these capitals."]
    ]


def test_without_a_terminal_an_update_needs_yes(command):
    ran = command("load", "--starter")
    assert (ran.code, "Add --yes" in ran.err, "Target: Removed from Bedding." in ran.out) == (1, True, True)
    assert not Brand.objects.get(name="Slip").strict


def test_an_update_gives_a_heading_but_keeps_one_that_staff_chose(command):
    command("load", "--starter", "--yes")
    assert Industry.objects.get().group == "Home"
    edit_catalog(edits.SaveIndustry(Industry.objects.get(), {"group": "Sleep"}))
    assert "Nothing changed." in command("load", "--starter", "--yes").out
    assert Industry.objects.get().group == "Sleep"


def test_an_update_corrects_a_domain_that_the_starter_catalog_got_wrong(command):
    edit_catalog(edits.SetDomain(brand=Brand.objects.get(name="Sijo"), domain="myollie.com"))
    command("load", "--starter", "--yes")
    assert Brand.objects.get(name="Sijo").domain == "sijohome.com"
