from decimal import Decimal

import pytest
from django.core.management import call_command
from django.db import IntegrityError

from index.catalog import edits
from index.catalog.catalog_rules import get_industry
from index.catalog.changes import change_catalog
from index.catalog.starter import LoadStarter
from index.errors import UserError
from index.files.records import BrandRow, Catalog, IndustryRow
from index.models import Brand, Industry, Question, audience
from tests.catalog import edit_catalog
from tests.factories import make_industry, make_private

pytestmark = pytest.mark.django_db
BRANDS = "industry,name,client\nTeas,Fernly,yes\nTeas,Oakwell,\n"
QUESTIONS = "industry,question\nTeas,Which tea is best?\n"


def toml(*lines, name="Teas", brands=("Fernly", "Oakwell")):
    tables = [f'[[brands]]\nname = "{brand}"' for brand in brands]
    return "\n".join([f'name = "{name}"', 'questions = ["Which tea is best?"]', *lines, *tables])


def private(client="Fernly", *lines, **options):
    return toml("private = true", f'client = "{client}"', *lines, **options)


@pytest.fixture
def load(tmp_path):
    def run(*arguments):
        """An argument with several lines is a file's text."""
        words = list(arguments)
        for number, text in enumerate(arguments):
            if "\n" in text:
                words[number] = tmp_path / f"{number}.{'toml' if text.startswith('name =') else 'csv'}"
                words[number].write_text(text)
        call_command("load", *map(str, words))

    return run


def clients():
    return {row.slug: row.client and row.client.name for row in Industry.objects.all()}


def test_a_file_loads_an_open_private_industry_that_spends_nothing(load, capsys):
    text = private("Fernly", 'panel = ["chatgpt"]', "cadence_days = 14", "monthly_budget = 7.5")
    load(text)
    industry = Industry.objects.get()
    assert (industry.private, industry.open, industry.scheduled) == (True, True, False)
    assert (industry.cadence_days, industry.monthly_budget) == (14, Decimal("7.5"))
    assert [assistant.slug for assistant in industry.panel.all()] == ["chatgpt"]
    assert not Brand.objects.exists()
    assert industry.secret not in "".join(capsys.readouterr())
    load(text)
    assert "Nothing changed." in capsys.readouterr().out
    assert Industry.objects.get().secret == industry.secret


@pytest.mark.parametrize(
    "arguments",
    [
        (BRANDS, QUESTIONS, "--private"),
        (QUESTIONS, BRANDS, "--private"),
        ("name\nOakwell\nFernly\n", QUESTIONS, "--industry", "teas", "--private", "--client", "fernly"),
        (BRANDS.replace("yes", "Fernly"), QUESTIONS, "--private"),
        (toml('client = "Fernly"'), "--private"),
        (BRANDS, private(brands=()), "--private"),
    ],
)
def test_the_ways_to_name_the_client(load, arguments):
    load(*arguments)
    assert clients() == {"teas": "Fernly"}
    assert (Brand.all_objects.count(), Brand.objects.count(), Question.objects.count()) == (2, 0, 1)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ((toml('client = "Fernly"'),), "Add private = true"),
        ((toml("monthly_budget = 5"),), "Add private = true"),
        ((BRANDS,), "with --private"),
        (("industry,name,private\nTeas,Fernly,TRUE\n",), "with --private"),
        ((toml(), "--client", "Fernly"), "Add --private"),
        ((toml(), "--private"), "needs a client"),
        ((toml("private = false"), "--private"), "private = false"),
        ((private("Fernly", "open = false"),), "Remove open = false"),
        ((private("Fenrly"),), "not among the industry’s brands"),
        ((private(), "--private", "--client", "Oakwell"), "--client says"),
        ((BRANDS + "Teas,Mossgrove,x\n", "--private"), "one client"),
        ((private("Fernly", 'panel = ["nobody"]'),), "no assistant called"),
        ((private("Fernly", "cadence_days = 0"),), "from 1 to 365"),
        ((private("Fernly", "cadence_days = true"),), "whole number"),
        ((private("Fernly", "monthly_budget = nan"),), "dollars and cents"),
        ((private("Fernly", "monthly_budget = -1"),), "dollars and cents"),
        ((private("Fernly", 'slug = "own"'), QUESTIONS), "is a private industry"),
        ((toml(name="Coffee"), private(), private("Nobody", name="Mugs")), "not among"),
    ],
)
def test_a_doubtful_load_saves_nothing(load, arguments, message):
    with pytest.raises(UserError, match=message):
        load(*arguments)
    assert not Industry.objects.exists()


def test_neither_kind_of_industry_becomes_the_other(load):
    load(private(), toml(name="Coffee"))
    for arguments in [(toml(),), (QUESTIONS,), (toml('slug = "teas"', name="Other"),)]:
        with pytest.raises(UserError, match="is a private industry"):
            load(*arguments)
    with pytest.raises(UserError, match="cannot become private"):
        load(private(name="Coffee"))
    with pytest.raises(IntegrityError, match="so is being private"):
        edit_catalog(edits.SaveIndustry(get_industry("teas"), {"private": False, "secret": ""}))
    assert clients() == {"teas": "Fernly", "coffee": None}


def test_two_clients_may_share_a_name_but_not_a_slug(load):
    for _ in range(2):
        load(private(), private("Oakwell"))
    assert clients() == {"teas": "Fernly", "oakwell-teas": "Oakwell"}
    with pytest.raises(UserError, match="Give each client its own slug"):
        load(private("Oakwell", 'slug = "teas"'))
    with pytest.raises(UserError, match="Name the client"):
        load(QUESTIONS, "--private")
    with pytest.raises(UserError, match="teas, oakwell-teas"):
        get_industry("Teas")


def test_the_starter_catalog_passes_over_a_private_industry():
    make_private("teas")
    starter = Catalog(
        industries=[IndustryRow(slug, slug, "Public.", None, False, "test") for slug in ("teas", "mugs")],
        brands=[BrandRow(slug, "Quillon", "", (), (), "test") for slug in ("teas", "mugs")],
    )
    outcome = change_catalog(LoadStarter(starter, Catalog()))
    assert "a private industry has its slug" in outcome.warnings[0]
    assert clients() == {"teas": "Fernly", "mugs": None}
    assert not get_industry("teas").description
    assert get_industry("teas").listings.count() == 3


def test_a_private_brand_starts_as_a_copy_of_its_public_twin(load):
    twin = BrandRow(
        "mugs", "Fernly", "fernly.example", ("Fern Co", "Oakwell"), ("Fernly Road",), "", ("Fern Co",)
    )
    make_industry("mugs", brands=[twin])
    load(private())
    own = get_industry("teas").client
    assert (own.domain, own.rules().exceptions) == ("fernly.example", ("Fernly Road",))
    assert [(alias.text, alias.strict) for alias in own.aliases.all()] == [("Fern Co", True)]
    with audience.of(own.owner):
        change_catalog(edits.AddAlias(own, "Fernly Tea"))
    assert Brand.objects.get().aliases.count() == 2


def test_no_edit_loses_the_client_or_mixes_owners():
    public, own, other = make_industry(), make_private("own"), make_private("other")
    client, rival = own.client, own.own_brands.get(slug="oakwell")

    def listed_in(brand, *industries):
        return edits.SaveBrand(brand, brand.rules().aliases[0], brand.domain, None, (), (), (), industries)

    refused = [
        (own, edits.Unlist([client])),
        (None, edits.Unlist([client])),
        (own, edits.Delete([own.own_brands.get(slug="fernly")])),
        (own, edits.Merge([client], rival)),
        (own, edits.Merge([Brand.objects.get(slug="oakwell")], rival)),
        (own, edits.Merge([other.own_brands.get(slug="oakwell")], rival)),
        (own, listed_in(rival, own, public)),
        (own, listed_in(rival, own, other)),
        (None, listed_in(Brand.objects.get(slug="oakwell"), public, own)),
    ]
    for reader, edit in refused:
        with audience.of(reader), pytest.raises(UserError, match=r"its client|brands of its own"):
            edit_catalog(edit)
    with audience.of(own):
        assert change_catalog(edits.Merge([rival], client)).saved


def test_share_prints_only_the_link_and_revoke_replaces_it(client, capsys, settings):
    make_industry()
    make_private()
    paths = []
    for flags in ([], [], ["--revoke"]):
        call_command("share", "client-teas", *flags)
        (line,) = capsys.readouterr().out.splitlines()
        paths.append(line.removeprefix(settings.SITE_URL))
    assert paths[0] == paths[1]
    assert [client.get(path, follow=True).status_code for path in paths] == [404, 404, 200]
    with pytest.raises(UserError, match="is public"):
        call_command("share", "teas")
