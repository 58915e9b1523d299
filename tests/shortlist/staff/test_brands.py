import pytest
from django.contrib.admin.models import LogEntry
from django.contrib.auth.models import Permission, User
from django.core.files.uploadedfile import SimpleUploadedFile

from index.catalog import edits, review_queues
from index.catalog.corrections.models import Change
from index.errors import UserError
from index.models import Alias, Brand, Industry
from index.text.excerpts import Sentence, sentence_at
from tests.catalog import edit_catalog
from tests.factories import make_industry, make_window
from tests.forms import filled
from tests.shared_rows import built_once
from tests.staff import act, confirm, edit_brand, editor_client
from verification.models import Store

pytestmark = pytest.mark.django_db
ANSWERS = [
    "Tea is nice. Try **Frondly** at night. It is calm.",
    "Oakwell Reserve is bold.",
    "Fernly, then Mossgrove.",
]


@pytest.fixture
def editor():
    return editor_client()


@built_once
def teas():
    industry = make_industry()
    make_window(industry, {"chatgpt": ANSWERS})
    return industry


def brand(slug):
    return Brand.objects.get(slug=slug)


def effects(page):
    return [
        (
            preview.window.industry.slug,
            preview.totals,
            [(change.gained, change.brand) for change in preview.differences],
        )
        for preview in page.context["outcome"].previews
    ]


def test_an_alias_is_previewed_and_saved_only_with_a_reason(editor, teas):
    entries = LogEntry.objects.count()
    page = edit_brand(editor, "fernly", {"alias_lines": "Frondly"})
    assert effects(page) == [("teas", [("Fernly", 1, 2)], [(True, "Fernly")])]
    assert ">Try <mark>Frondly</mark> at night.\n<" in page.text
    assert "required" in confirm(editor, page).text
    assert (Alias.objects.count(), Change.objects.count(), LogEntry.objects.count()) == (0, 0, entries)
    confirm(editor, page, reason="It trades under both names.")
    change = Change.objects.get()
    assert (Alias.objects.get().text, change.reason) == ("Frondly", "It trades under both names.")
    assert change.lines == ["“Frondly” now counts as a mention, whatever its capitals."]


def test_a_preview_shows_other_brands_losses_in_every_industry(editor, teas):
    make_window(make_industry("mugs", brands=["Fernly"]), {"chatgpt": ["An Oakwell Reserve mug."]})
    assert effects(edit_brand(editor, "fernly", {"alias_lines": "Oakwell Reserve"})) == [
        ("mugs", [("Fernly", 0, 1)], [(True, "Fernly")]),
        ("teas", [("Oakwell", 1, 0), ("Fernly", 1, 2)], [(False, "Oakwell"), (True, "Fernly")]),
    ]


@pytest.mark.parametrize("edit", [{"exception_lines": "Fernly tea"}, {"case_sensitive": "True"}])
def test_an_exception_or_case_rule_previews_its_losses(editor, edit):
    make_window(make_industry(), {"chatgpt": ["Some fernly tea.", "Fernly is good."]})
    page = edit_brand(editor, "fernly", edit)
    assert effects(page) == [("teas", [("Fernly", 2, 1)], [(False, "Fernly")])]
    assert (brand("fernly").case_sensitive, brand("fernly").exceptions.count()) == (None, 0)


def test_only_what_was_shown_can_be_confirmed(editor, teas):
    page = edit_brand(editor, "fernly", {"alias_lines": "Frondly"})
    again = confirm(editor, page, reason="Why not.", alias_lines="Leafly")
    assert "“Leafly” now counts" in again.text
    assert not Alias.objects.exists()


def test_going_back_keeps_what_was_typed(editor, teas):
    page = edit_brand(editor, "fernly", {"alias_lines": "Frondly"})
    back = editor.post(page.request["PATH_INFO"], filled(page, "confirmation") | {"back": "1"})
    assert filled(back, "brand_form")["alias_lines"] == "Frondly"
    assert not Alias.objects.exists()


def test_a_new_brand_is_previewed_too(editor, teas):
    address = "/admin/index/brand/add/"
    form = filled(editor.get(address), "brand_form") | {"name": "Frondly", "industries": teas.pk}
    page = editor.post(address, form)
    assert effects(page) == [("teas", [("Frondly", 0, 1)], [(True, "Frondly")])]
    confirm(editor, page, reason="It was missing.")
    assert brand("frondly").changes.get().lines == ["Added to Teas."]


def test_a_rename_keeps_the_slug_the_old_name_and_movement(editor, teas):
    page = edit_brand(editor, "fernly", {"name": "Frondly", "domain": "frondly.example"})
    confirm(editor, page, reason="It changed its name.")
    renamed = brand("fernly")
    assert (renamed.name, renamed.aliases.get().text, renamed.domain) == (
        "Frondly",
        "Fernly",
        "frondly.example",
    )
    result = make_window(teas, {"chatgpt": ANSWERS}).results.get(entry__slug="fernly")
    assert (result.entry.name, result.mentions, result.previous_rank) == ("Frondly", 2, 1)
    assert "Renamed from Fernly to Frondly." in Change.objects.get().lines


def test_an_old_file_still_loads_after_a_rename(teas):
    edit_catalog(edits.Rename(brand=brand("fernly"), name="Frondly"))
    make_industry()
    assert [brand.name for brand in Brand.objects.all()] == ["Frondly", "Mossgrove", "Oakwell"]


def test_renaming_to_an_alias_swaps_the_two_and_to_a_rival_is_refused(teas):
    edit_catalog(edits.AddAlias(brand=brand("fernly"), text="Frondly"))
    edit_catalog(edits.Rename(brand=brand("fernly"), name="Frondly"))
    assert [alias.text for alias in brand("fernly").rules().aliases] == ["Frondly", "Fernly"]
    with pytest.raises(UserError, match="“Oakwell” is claimed by two brands called Oakwell"):
        edit_catalog(edits.Rename(brand=brand("fernly"), name="Oakwell"))
    assert brand("fernly").name == "Frondly"


def test_an_override_needs_a_reason_which_the_log_shares(editor, teas):
    page = edit_brand(editor, "fernly", {"verdict_override": "not_shopify"})
    assert "required" in confirm(editor, page).text
    confirm(editor, page, reason="It moved.")
    assert Change.objects.get().reason == "It moved."
    assert make_window(teas, {"chatgpt": ANSWERS}).roster.get(slug="fernly").verdict == "not_shopify"


def test_a_merge_keeps_movement_and_the_old_address(editor, client):
    teas = make_industry()
    make_industry("mugs", brands=["Oakwell"])
    make_window(teas, {"chatgpt": ["Oakwell, Mossgrove, Fernly", "Oakwell, Mossgrove", "Oakwell"]})
    edit_catalog(edits.AddException(brand=brand("oakwell"), text="Oakwell Road"))
    page = act(editor, "merge", brand("oakwell"), into=brand("fernly").pk)
    assert brand("oakwell").merged_into is None
    (preview,) = page.context["outcome"].previews
    assert (preview.gained, preview.lost, preview.totals) == (2, 0, [("Oakwell", 3, 0), ("Fernly", 1, 3)])
    confirm(editor, page, reason="They are one company.")
    fernly = brand("fernly")
    assert (fernly.aliases.get().text, fernly.exceptions.get().text) == ("Oakwell", "Oakwell Road")
    assert {listing.industry.slug for listing in fernly.listings.all()} == {"teas", "mugs"}
    assert brand("oakwell").changes.first().lines == ["Merged into Fernly."]
    window = make_window(teas, {"chatgpt": ["Mossgrove, Oakwell", "Mossgrove"]})
    result = window.results.get(entry__slug="fernly")
    assert (result.rank, result.previous_rank, window.dropped) == (2, 1, [])
    moved = client.get("/brands/oakwell/")
    assert (moved.status_code, moved["Location"]) == (301, "/brands/fernly/")


@pytest.mark.parametrize(
    "change",
    [
        lambda: edit_catalog(edits.Merge(brands=[brand("fern")], into=brand("fern-labs"))),
        lambda: edit_catalog(edits.Merge(brands=[brand("fern-labs")], into=brand("fern"))),
        lambda: edit_catalog(edits.AddAlias(brand=brand("fern"), text="Fern Works")),
        lambda: edit_catalog(edits.Rename(brand=brand("fern"), name="Fern Works")),
    ],
)
def test_an_exception_goes_when_it_becomes_a_name(change):
    teas = make_industry(brands=["Fern", "Fern Labs"])
    for text in ("fern labs", "fern works"):
        edit_catalog(edits.AddException(brand=brand("fern"), text=text))
    change()
    window = make_window(teas, {"chatgpt": ["Try Fern Labs.", "Try Fern Works."]})
    assert sum(window.results.values_list("mentions", flat=True)) == window.roster.count()


def test_a_brands_page_refuses_its_own_name_as_an_exception(editor, teas):
    page = edit_brand(editor, "fernly", {"exception_lines": "FERNLY"})
    assert "“FERNLY” is a name of Fernly" in page.text
    assert not brand("fernly").exceptions.exists()


@pytest.mark.parametrize(
    ("domain", "override"), [("", "shopify"), ("oakwell.example", "shopify"), ("fernly.example", "")]
)
def test_in_a_merge_an_override_follows_its_domain(teas, domain, override):
    Brand.objects.filter(slug="fernly").update(domain=domain)
    edit_catalog(edits.OverrideVerdict(brand=brand("oakwell"), verdict="shopify"))
    edit_catalog(edits.Merge(brands=[brand("oakwell")], into=brand("fernly")))
    assert brand("fernly").verdict_override == override


def test_merges_form_no_chain_and_no_circle(teas):
    edit_catalog(edits.Merge(brands=[brand("oakwell")], into=brand("fernly")))
    edit_catalog(edits.Merge(brands=[brand("fernly")], into=brand("mossgrove")))
    assert make_window(teas, {"chatgpt": ANSWERS}).roster.get().absorbed == ["fernly", "oakwell"]
    with pytest.raises(UserError, match="was merged into Mossgrove"):
        edit_catalog(edits.Merge(brands=[brand("mossgrove")], into=brand("oakwell")))


def test_a_merge_that_would_collide_elsewhere_is_refused(editor, teas):
    make_industry("mugs", brands=["Oakwell", "Claywick"])
    edit_catalog(edits.AddAlias(brand=brand("fernly"), text="Claywick"))
    page = act(editor, "merge", brand("oakwell"), brand("fernly"), into=brand("fernly").pk)
    assert "in mugs, “Claywick” is claimed by both Claywick and Fernly" in page.text
    assert brand("oakwell").listings.count() == 2


def test_a_store_is_rechecked_from_its_brand(editor, teas):
    act(editor, "recheck_store", brand("fernly"))
    assert Store.objects.due().get().domain == "fernly.example"


def test_one_click_makes_a_doubtful_name_strict(editor):
    teas = make_industry(brands=["Seed", "Fernly"])
    answers = {"chatgpt": ["Seed oils are fine.", "I take Seed daily."]}
    make_window(teas, answers)
    url = "/admin/index/brand/doubtful/"
    assert 'name="name" value="Seed"' in editor.get(url).text
    form = {"brand": brand("seed").pk, "phrase": "Seed oils", "name": "Seed", "strict": "1"}
    assert "would remove 1 mention." in editor.post(url, form, follow=True).text
    assert Change.objects.get().lines == ["“Seed” now counts only where the text uses it as a name."]
    assert review_queues.doubts() == []
    assert make_window(teas, answers).results.get(entry__slug="seed").mentions == 1


def test_one_click_settles_a_doubtful_match(editor):
    teas = make_industry(brands=["Seed", "Fernly"])
    answers = {"chatgpt": ["Seed oils are fine.", "Fernly. **Seed** oils help.", "- **Seed**: a probiotic"]}
    make_window(teas, answers)
    assert [(doubt.phrase, len(doubt.places), doubt.can_except) for doubt in review_queues.doubts()] == [
        ("Seed oils", 2, True),
        ("Seed", 1, False),
    ]
    address, seed = "/admin/index/brand/doubtful/", brand("seed").pk
    assert "<mark>Seed</mark> oils help." in editor.get(address).text
    assert (
        "2 mentions"
        in editor.post(address, {"brand": seed, "phrase": "Seed oils", "except": "1"}, follow=True).text
    )
    editor.post(address, {"brand": seed, "phrase": "Seed", "confirm": "1"})
    assert review_queues.doubts() == []
    assert Change.objects.get().lines == ["It no longer counts inside the words “Seed oils”."]
    assert make_window(teas, answers).results.get(entry__slug="seed").mentions == 1
    assert review_queues.doubts() == []


@pytest.mark.parametrize(
    ("first", "second"), [("except", "confirm"), ("confirm", "except"), ("confirm", "strict")]
)
def test_the_first_decision_on_a_doubtful_match_stands(editor, first, second):
    make_window(make_industry(brands=["Seed"]), {"chatgpt": ["Seed oils are fine."]})
    url = "/admin/index/brand/doubtful/"
    form = {"brand": brand("seed").pk, "phrase": "Seed oils", "name": "Seed"}
    editor.post(url, form | {first: "1"}, follow=True)
    decided = brand("seed").rules(), brand("seed").confirmed_phrases.count()
    [message] = editor.post(url, form | {second: "1"}, follow=True).context["messages"]
    assert message.level_tag == "error" and "already left the queue" in message.message
    assert (brand("seed").rules(), brand("seed").confirmed_phrases.count()) == decided


@pytest.mark.parametrize(("text", "cause"), [("fernly", "is a name of"), ("green tea", "holds no name")])
def test_an_exception_must_be_words_around_the_name(teas, text, cause):
    with pytest.raises(UserError, match=cause):
        edit_catalog(edits.AddException(brand=brand("fernly"), text=text))


def test_a_question_that_yields_no_brands_is_flagged_until_it_is_replaced(editor, teas):
    page = editor.get("/admin/index/industry/barren/")
    assert [each.question.text for each in page.context["found"]] == ["Which tea suits need 1?"]
    (each,) = page.context["found"]
    answers = editor.get(f"/admin/index/answer/?window={each.window.pk}&question={each.question.pk}")
    assert answers.context["cl"].result_count == 1
    edit_catalog(edits.SetQuestions(industry=teas, questions=[("Which tea suits need 2?", "")]))
    assert review_queues.questions_without_brands() == []


@pytest.mark.parametrize(
    ("markdown", "expected"),
    [
        ("# Tops\n\n1. **Fernly** – good. Next.", ("", "Fernly", " – good.")),
        ("Hi there. Café é [Fernly](https://f.example) wins!\n\nMore", ("Café é ", "Fernly", " wins!")),
        ("It is dear.[1] Try Fernly now.[2][3] Next.", ("Try ", "Fernly", " now.")),
        ("Try Fernly. It is calm.", ("Try ", "Fernly", ".")),
        ("| a | b |\n|-|-|\n| one | Try Fernly |", ("Try ", "Fernly", "")),
    ],
)
def test_the_sentence_around_a_match(markdown, expected):
    start = markdown.index("Fernly")
    assert sentence_at(markdown, start, start + 6) == Sentence(*expected)


def upload(client, name, content):
    return client.post("/admin/index/industry/upload/", {"file": SimpleUploadedFile(name, content)})


def test_an_upload_is_previewed_before_it_is_loaded(editor, teas):
    page = upload(editor, "mine.csv", b"industry,name,aliases\nteas,Fernly,Frondly\nmugs,Claywick,\n")
    assert "Brands added: 1." in page.text
    assert effects(page) == [("teas", [("Fernly", 1, 2)], [(True, "Fernly")])]
    assert (Industry.objects.count(), Alias.objects.count()) == (1, 0)
    assert "Loaded mine.csv" in confirm(editor, page, reason="From the brand list.").text
    assert (Industry.objects.count(), Change.objects.get().brand_name) == (2, "Fernly")


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("mine.csv", b"industry,name,aliases\nteas,Fernly,Oakwell\n", "claimed by both Fernly and Oakwell"),
        ("mine.toml", b"name = ", "mine.toml"),
        ("mine.csv", b"%PDF-1.4", "mine.csv: this is a PDF"),
        ("mine.csv", b"", "is empty"),
        ("mine.csv", b"x" * 2**21, "larger than 1.5 MB"),
    ],
    ids=["collision", "toml", "pdf", "empty", "large"],
)
def test_a_bad_upload_says_why(editor, teas, name, content, cause):
    page = upload(editor, name, content)
    assert cause in " ".join(page.context["form"].errors["file"])
    assert "/upload" not in " ".join(page.context["form"].errors["file"])


@pytest.mark.django_db(transaction=True)
def test_the_page_cache_follows_an_edit_and_ignores_a_preview(editor, client, teas):
    client.get("/brands/fernly/")
    page = edit_brand(editor, "fernly", {"name": "Frondly"})
    assert client.get("/brands/fernly/")["X-Cache"] == "hit"
    confirm(editor, page, reason="It changed its name.")
    assert "<title>Frondly" in client.get("/brands/fernly/").text
    confirm(editor, act(editor, "merge", brand("fernly"), into=brand("oakwell").pk), reason="One company.")
    assert client.get("/brands/fernly/").status_code == 301


def test_a_doubtful_match_in_a_question_blocks_neither_the_question_nor_the_brand(editor):
    teas = make_industry(brands=["Away", "Fernly"])
    url = f"/admin/index/industry/{teas.pk}/change/"
    form = filled(editor.get(url), "industry_form") | {
        "question_lines": "Away for a week, which tea travels well?"
    }
    assert "may name the brand Away" in editor.post(url, form, follow=True).text
    assert teas.current_questions().items.count() == 1
    edit_catalog(edits.AddAlias(brand=brand("away"), text="Away Teas"))
    assert brand("away").aliases.count() == 1


def test_an_alias_line_carries_its_rules(editor):
    make_industry()
    typed = "On | strict, exact case\nA | B |\nFERN | any case"
    edit_brand(editor, "fernly", {"alias_lines": typed})
    assert list(Alias.objects.values_list("text", "case_sensitive", "strict")) == [
        ("On", True, True),
        ("A | B", None, False),
        ("FERN", False, False),
    ]
    page = editor.get(f"/admin/index/brand/{brand('fernly').pk}/change/")
    assert filled(page, "brand_form")["alias_lines"] == typed.replace(
        "strict, exact case", "exact case, strict"
    )
    assert "“strikt” is not a rule" in edit_brand(editor, "fernly", {"alias_lines": "On | strikt"}).text


@pytest.mark.parametrize("model", [Brand, Industry])
def test_a_reader_sees_the_form_and_cannot_send_it(client, teas, model):
    reader, name = User.objects.create_user("rita", is_staff=True), model._meta.model_name
    url = f"/admin/index/{name}/{model.objects.first().pk}/change/"
    client.force_login(reader)
    assert client.get(url).status_code == 403
    reader.user_permissions.add(Permission.objects.get(codename=f"view_{name}"))
    page = client.get(url)
    assert (page.context["adminform"].form["name"].field.disabled, 'name="_save"' in page.text) == (
        True,
        False,
    )
    assert client.post(url, filled(page, f"{name}_form")).status_code == 403
    assert client.get(f"/admin/index/{name}/add/").status_code == 403
