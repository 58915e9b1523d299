import pytest

from index.catalog.corrections.models import Change
from index.models import Alias, Brand, Industry, Question
from index.text.slugs import slug_of
from tests.factories import make_industry, make_window

pytestmark = pytest.mark.django_db
BRANDS = "industry,name,domain,aliases,except\n"


@pytest.fixture
def load(command, tmp_path):
    def run(*contents, flags=()):
        paths = [tmp_path / f"file{number}.csv" for number in range(len(contents))]
        for path, content in zip(paths, contents, strict=True):
            path.write_text(content, encoding="utf-8")
        return command("load", *paths, *flags)

    return run


def questions(*texts, industry="teas"):
    return "industry,question\n" + "".join(f"{industry},{text}\n" for text in texts)


def test_spellings_of_one_name_are_one_brand(load):
    load(
        BRANDS + "teas,Fernly,,,\nteas,FERNLY,fernly.example,,\nteas,Paula's Pick,,,\nteas,Paula’s Pick,,,\n"
    )
    assert list(Brand.objects.values_list("slug", "name", "domain")) == [
        ("fernly", "Fernly", "fernly.example"),
        ("paulas-pick", "Paula's Pick", ""),
    ]
    assert not Alias.objects.exists()


def test_another_case_of_an_ordinary_word_becomes_an_alias(load):
    load(BRANDS + "teas,Ritual,,,\nteas,RITUAL,,,\n")
    assert [alias.text for alias in Brand.objects.get().rules().aliases] == ["Ritual", "RITUAL"]


def test_loading_twice_changes_nothing(load):
    files = (
        BRANDS + "Pet food,Seed,https://WWW.seed.example/shop,Seed Co|SeedCo,Seed oils\n",
        questions("Best kibble?", industry="pet-food"),
    )
    assert load(*files).code == 0
    assert "Nothing changed" in load(*files).out
    industry = Industry.objects.get()
    assert (industry.slug, industry.name, industry.question_sets.count()) == ("pet-food", "Pet food", 1)
    assert Brand.objects.get().domain == "seed.example"


def test_a_load_keeps_what_staff_changed(load):
    load(BRANDS + "teas,Fernly,,Frond,\n")
    Alias.objects.update(case_sensitive=False)
    Brand.objects.get().aliases.create(text="Fernly Labs")
    assert "Nothing changed" in load(BRANDS + "teas,Fernly,,Frond,\n").out
    assert Alias.objects.count() == 2


def test_a_brand_in_two_industries_is_one_unless_the_domains_differ(load):
    load(
        BRANDS
        + "teas,Fernly,fernly.example,,\nsoaps,Fernly,,,\ntyres,Moss,a.example,,\nteas,Moss,b.example,,\n"
    )
    assert Brand.objects.get(name="Fernly").listings.count() == 2
    assert sorted(Brand.objects.filter(name="Moss").values_list("slug", flat=True)) == ["moss", "moss-2"]
    refused = load(BRANDS + "hats,Moss,,,\n")
    assert "row 2: there are several brands called Moss" in refused.err


def test_two_brands_may_share_a_domain(load):
    load(BRANDS + "teas,Fernly,group.example,,\nteas,Oakwell,group.example,,\n")
    assert Brand.objects.count() == 2


def test_one_name_at_two_domains_in_an_industry_is_refused(load):
    ran = load(BRANDS + "teas,Fernly,a.example,,\nteas,Fernly,b.example,,\n")
    assert "file0.csv, row 3: teas already has Fernly at a.example" in ran.err
    assert not Industry.objects.exists()


def test_two_brands_claiming_an_alias_is_an_error_and_nothing_is_written(load):
    ran = load(BRANDS + "teas,Fernly,,Green Leafery,\nteas,Oakwell,,green leafery,\n", questions("Best tea?"))
    assert ran.code == 1
    assert all(
        part in ran.err for part in ("file0.csv, row 2", "row 3", "Fernly", "Oakwell", "Green Leafery")
    )
    assert not (Industry.objects.exists() or Brand.objects.exists() or Question.objects.exists())


def test_an_alias_that_collides_in_the_brands_other_industry_is_refused(load):
    load(BRANDS + "teas,Fernly,,,\nsoaps,Fernly,,,\nsoaps,Oakwell,,,\n")
    assert "in soaps" in load(BRANDS + "teas,Fernly,,Oakwell,\n").err


def test_a_question_that_names_a_brand_is_refused_whichever_comes_first(load):
    load(BRANDS + "teas,Fernly,,,\n", questions("Is Oakwell any good?"))
    assert "file0.csv, row 3" in load(questions("Best tea?", "Is fernly any good?")).err
    assert "names the brand Oakwell" in load(BRANDS + "teas,Oakwell,,,\n").err
    assert (Question.objects.count(), Brand.objects.count()) == (1, 1)


def test_edited_questions_make_a_version_and_the_others_keep_their_identity(load):
    assert "2 questions, not the usual 30" in load(questions("What's best?", "Cheapest?")).err
    kept = Question.objects.get(text="What's best?")
    assert "Nothing changed" in load(questions("What’s  best?", "Cheapest?")).out
    load(questions("What's best?", "Strongest?"))
    first, second = Industry.objects.get().question_sets.order_by("version")
    assert [question.text for question in first.questions()] == ["What's best?", "Cheapest?"]
    assert second.questions()[0] == kept


@pytest.mark.parametrize(
    "edited", [("Best for Christmas?", "Cheapest?"), ("Cheapest?", "Best for christmas?")]
)
def test_a_load_changes_capitals_and_order(load, edited):
    load(questions("Best for christmas?", "Cheapest?"))
    assert "loses" not in load(questions(*edited)).err
    assert (
        tuple(question.text for question in Industry.objects.get().current_questions().questions()) == edited
    )


def test_a_load_that_drops_questions_says_so(load):
    load(questions("Best?", "Cheapest?"))
    assert "loses" not in load(questions("Best?", "Cheapest?", "Greenest?")).err
    warnings = load(questions("Strongest?")).err
    assert "teas loses 3 questions" in warnings
    assert "teas has 1 question," in warnings


def test_answers_given_to_load_are_sent_to_ingest(command, tmp_path):
    (tmp_path / "answers.jsonl").write_text('{"industry": "teas", "question": "Best?"}')
    assert "`shortlist ingest`" in command("load", tmp_path / "answers.jsonl").err


def test_a_repeated_question_counts_once(load):
    assert "row 3 repeats" in load(questions("Best tea?", "best tea?")).err
    assert Question.objects.count() == 1


def test_an_exception_that_would_cancel_a_name_is_refused(load):
    assert "row 2: the exception “frond” is a name" in load(BRANDS + "teas,Fernly,,Frond,frond\n").err


def test_a_dry_run_writes_nothing(load):
    assert "Brands added: 1" in load(BRANDS + "teas,Fernly,,,\n", flags=["--dry-run"]).out
    assert not Brand.objects.exists()


def test_changes_to_a_ranked_industry_go_in_the_public_log(load, client):
    make_window(make_industry(), {"chatgpt": ["Fernly", "Oakwell", "Fernly"]})
    edit = BRANDS + "teas,Fernly,,Fern Leaf,Fernly Road\nteas,Oakwell,,,\nmugs,Tarnby,,Tarn Mugs,\n"
    assert "log of corrections: 1" in load(edit, flags=["--dry-run"]).out
    assert "longer than 300" in load(edit, flags=["--reason", "x" * 301]).err
    assert not Change.objects.exists()

    load(edit, flags=["--reason", "It sells as Fern Leaf too."])
    load(edit)
    assert list(Change.objects.values_list("brand_name", "lines")) == [
        (
            "Fernly",
            [
                "“Fern Leaf” now counts as a mention, whatever its capitals.",
                "It no longer counts inside the words “Fernly Road”.",
            ],
        )
    ]
    load(BRANDS + "teas,Quillon,,,\n")
    page = client.get("/corrections/").text
    assert "It sells as Fern Leaf too." in page
    assert "updated the catalog from a file" in page


def test_open_is_kept_by_a_later_load(load):
    load(BRANDS + "teas,Fernly,,,\n", flags=["--open"])
    load(BRANDS + "teas,Oakwell,,,\n")
    assert Industry.objects.get().open


def test_the_starter_catalog_loads_whole_and_switches_nothing_on(command):
    ran = command("load", "--starter")
    assert (ran.code, ran.err) == (0, "")
    assert Industry.objects.filter(scheduled=False, open=False).count() == 40
    assert Question.objects.count() == 1200


def test_real_brands_are_kept_from_simulated_figures(command, settings):
    settings.SIMULATED = True
    assert command("load", "--starter").code == 1


@pytest.mark.parametrize(
    ("name", "slug"),
    [("Wild & Pine", "wild-and-pine"), ("Fern+", "fern-plus"), ("Grüns™", "gruns"), ("Søl/Maß", "sol-mass")],
)
def test_slugs(name, slug):
    assert slug_of(name) == slug


def test_names_in_other_scripts_get_slugs_of_their_own():
    assert len({slug_of(name) for name in ("茶屋", "森", "森 Tea", "茶 Tea", "Tea")} - {""}) == 5


def test_a_question_that_only_may_name_a_brand_loads_with_a_warning(load):
    ran = load(
        "industry,name\ntea,Away\n", "industry,question\ntea,Away for a week: which tea travels well?\n"
    )
    assert (ran.code, "may name the brand Away" in ran.err) == (0, True)
    ran = load("industry,question\ntea,Is Away any good?\n")
    assert (ran.code, "names the brand Away" in ran.err) == (1, True)
