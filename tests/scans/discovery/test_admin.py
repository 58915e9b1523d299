import json

import pytest
from django.contrib.auth.models import Permission

from index.catalog.corrections.models import Change
from index.catalog.edits import SaveIndustry
from index.jobs.running import run
from index.models import Assistant, Brand, Industry, audience
from index.windows.purging import purge
from scans.calls import batches
from scans.calls.sending import Calls
from scans.discovery import drafting
from scans.discovery.models import Candidate, Draft
from scans.models import Batch
from tests.catalog import edit_catalog
from tests.factories import make_industry, make_private, make_window
from tests.forms import filled
from tests.scans.discovery.conftest import named
from tests.staff import act, confirm, edit_brand

QUEUE = "/admin/discovery/candidate/"
WINDOWS = "/admin/discovery/readablewindow/"
DRAFTS = "/admin/discovery/draft/"


@pytest.fixture
def staff(client, django_user_model):
    def with_permissions(*verbs):
        user = django_user_model.objects.create(username="-".join(verbs), is_staff=True)
        names = [f"{verb}_{model}" for verb in verbs for model in ("candidate", "draft")]
        user.user_permissions.set(Permission.objects.filter(codename__in=names))
        client.force_login(user)
        return client

    return with_permissions


@pytest.fixture
def editor(simulator, staff):
    return staff("view", "change")


@pytest.fixture
def quillby(discover):
    texts = ["Ablet is fine. Then **Quillby** &lt;b&gt;wins&lt;/b&gt; here. Last words.", "Quillby too."]
    discover(texts, named("Ablet"), named("Quillby"))
    return f"{QUEUE}{Candidate.objects.get(name='Quillby').pk}/change/"


def send(client, address, form, **changes):
    return client.post(address, filled(client.get(address), form) | changes, follow=True)


def make_calls():
    run([Calls()], until=lambda: not batches.still_working(Batch.objects.all()), poll=0.02)


def test_the_queue_is_most_named_first_with_sentences_as_text(quillby, editor):
    page = editor.get(QUEUE)
    assert [each.name for each in page.context["cl"].result_list] == ["Quillby", "Ablet"]
    assert ">Then <mark>Quillby</mark> &lt;b&gt;wins&lt;/b&gt; here.<" in page.text


def test_a_purge_takes_the_sentences_too(quillby, editor):
    purge(assistant=Assistant.objects.get(slug="chatgpt"), before=None)
    assert "wins" not in editor.get(quillby).text + editor.get(QUEUE).text


def test_accepting_takes_an_edited_name_and_domain_once(quillby, editor):
    assert "is not a domain" in send(editor, quillby, "brand", domain="no such").text
    data = filled(editor.get(quillby), "brand") | {
        "name": "Quillby Tea",
        "domain": "https://Quillby.example/x",
    }
    confirm(editor, editor.post(quillby, data))
    assert "already been accepted" in editor.post(quillby, data).text
    brand = Brand.objects.listed_in(Industry.objects.get()).get(name="Quillby Tea")
    assert (brand.domain, Candidate.objects.get(brand=brand).decided_by.is_staff) == ("quillby.example", True)


def test_an_alias_is_previewed_and_added_unless_it_collides(quillby, editor):
    fernly = Brand.objects.get(name="Fernly")
    assert "Fernly and Oakwell" in send(editor, quillby, "alias", brand=fernly.pk, text="Oakwell").text
    preview = send(editor, quillby, "alias", brand=fernly.pk)
    assert "2 mentions gained, 0 lost" in preview.text
    assert (fernly.aliases.count(), Candidate.objects.awaiting_review().count()) == (0, 2)
    confirm(editor, preview)
    assert [alias.text for alias in fernly.aliases.all()] == ["Quillby"]
    assert "Quillby" in editor.get("/corrections/").text


def test_a_name_accepted_under_another_spelling_still_counts(quillby, editor, teas):
    preview = send(editor, quillby, "brand", name="Quillby Tea Company", domain="fernly.example")
    assert "2 mentions gained, 0 lost" in preview.text
    assert "Fernly and Quillby Tea Company share the domain" in preview.text
    assert not Brand.objects.filter(name="Quillby Tea Company").exists()
    confirm(editor, preview)
    window = make_window(teas, {"chatgpt": ["Quillby is good."]})
    assert window.results.get(rank=1).entry.name == "Quillby Tea Company"
    assert not Change.objects.exists()


def test_a_known_brand_gets_the_spelling_with_an_entry_in_the_log(quillby, editor):
    make_industry("mugs", brands=["Kilnby"])
    confirm(editor, send(editor, quillby, "brand", name="Kilnby", domain="kilnby.example"))
    change = Change.objects.get(brand__name="Kilnby")
    assert change.lines == ["“Quillby” now counts as a mention, whatever its capitals."]


@pytest.mark.parametrize(("keep", "aliases"), [("on", ["Quillby Tea", "Quillby"]), ("", ["Quillby Tea"])])
def test_a_reworded_alias_keeps_the_spelling_unless_told_not_to(quillby, editor, keep, aliases):
    fernly = Brand.objects.get(name="Fernly")
    confirm(editor, send(editor, quillby, "alias", brand=fernly.pk, text="Quillby Tea", keep_spelling=keep))
    assert [alias.text for alias in fernly.aliases.all()] == aliases
    assert Candidate.objects.get(name="Quillby").status == "alias"


@pytest.mark.parametrize(
    "remove",
    [
        lambda client, brand: client.post(f"/admin/index/brand/{brand.pk}/delete/", {"post": "yes"}),
        lambda client, brand: act(client, "delete_selected", brand, post="yes"),
        lambda client, brand: confirm(
            client, edit_brand(client, brand.slug, {"industries": []}), reason="A mistake."
        ),
    ],
    ids=["deleted", "deleted from the list", "unlisted"],
)
def test_a_removed_brands_name_returns_to_review_and_stays_there(discover, admin_client, remove):
    pipwick = named("Pipwick", domain="pipwick.example")
    discover("Try Pipwick.", pipwick)
    remove(admin_client, Candidate.objects.get(status="joined").brand)
    assert Candidate.objects.get().status == "review"
    discover("Pipwick again.", pipwick)
    assert (Candidate.objects.get().status, Candidate.objects.get().named) == ("review", 2)
    confirm(admin_client, send(admin_client, f"{QUEUE}{Candidate.objects.get().pk}/change/", "brand"))
    assert Candidate.objects.get().status == "joined"


def test_a_removed_alias_returns_to_review_but_a_merged_brand_does_not(quillby, admin_client):
    fernly, oakwell = Brand.objects.filter(name__in=["Fernly", "Oakwell"])
    confirm(admin_client, send(admin_client, quillby, "alias", brand=fernly.pk))
    confirm(admin_client, act(admin_client, "merge", fernly, into=oakwell.pk), reason="One company.")
    for fields, status in (
        ({"alias_lines": "Fernly\nQuillby\nOaky"}, "alias"),
        ({"alias_lines": "Fernly"}, "review"),
    ):
        confirm(admin_client, edit_brand(admin_client, "oakwell", fields), reason="Checked.")
        assert Candidate.objects.get(name="Quillby").status == status


def test_a_deleted_industrys_draft_returns_to_review(simulator, admin_client):
    draft = drafting.start_draft(name="Kettles", description="Kettles for home.")
    make_calls()
    industry = drafting.accept_draft(draft=draft)
    admin_client.post(f"/admin/index/industry/{industry.pk}/delete/", {"post": "yes"})
    assert (Industry.objects.count(), Draft.objects.get().status) == (0, "review")


def test_a_rejection_leaves_the_queue_and_can_be_taken_back(quillby, editor):
    send(editor, quillby, "reject")
    assert [each.name for each in Candidate.objects.awaiting_review()] == ["Ablet"]
    assert "Quillby" in editor.get(f"{QUEUE}?status=rejected").text
    confirm(editor, send(editor, quillby, "brand"))
    assert Brand.objects.filter(name="Quillby").exists()


@pytest.mark.parametrize(("action", "status"), [("reject", "rejected"), ("accept", "joined")])
def test_many_are_decided_at_once(quillby, editor, action, status):
    chosen = list(Candidate.objects.values_list("pk", flat=True))
    page = editor.post(QUEUE, {"action": action, "_selected_action": chosen})
    if action == "accept":
        assert "3 mentions gained" in page.text
        assert Candidate.objects.awaiting_review().count() == 2
        confirm(editor, page, _selected_action=chosen)
    assert [candidate.status for candidate in Candidate.objects.all()] == [status] * 2


def test_only_staff_see_and_only_editors_decide(quillby, client, staff):
    assert client.get(quillby).status_code == 302
    assert staff("delete").get(quillby).status_code == 403
    assert staff("view").get(quillby).status_code == 200
    assert client.post(quillby, {"decision": "reject"}).status_code == 403


def test_an_editor_reads_a_window_for_free_but_cannot_spend(teas, editor):
    chosen = {
        "_selected_action": make_window(teas, {"chatgpt": ["- **Quillby**: good"]}).pk,
        "confirmed": "1",
    }
    for action in ("read_with_model", "read_structure"):
        editor.post(WINDOWS, {"action": action, **chosen})
    assert editor.post(f"{DRAFTS}add/", {"name": "Kettles", "description": "Kettles."}).status_code == 403
    assert (Batch.objects.count(), Candidate.objects.get().name) == (0, "Quillby")
    assert editor.get(WINDOWS).context["cl"].result_list[0].name_count == 1


def test_reading_with_a_model_shows_an_estimate_first(teas, admin_client, model_says):
    window = make_window(teas, {"chatgpt": ["Try Quillby."]})
    page = admin_client.post(WINDOWS, {"action": "read_with_model", "_selected_action": window.pk})
    assert "estimated at $" in page.text
    assert not Batch.objects.exists()
    admin_client.post(WINDOWS, filled(page, "confirmation") | {"confirmed": "1"})
    model_says(named("Quillby"))
    make_calls()
    assert Candidate.objects.get().status == "searching"


def test_a_draft_becomes_an_unscheduled_industry_once_it_obeys_the_rules(simulator, admin_client):
    assert "estimated at" in admin_client.get(f"{DRAFTS}add/").text
    page = send(admin_client, f"{DRAFTS}add/", "start", name="Kettles", description="Kettles for home.")
    assert "is writing" in page.text
    make_calls()
    draft = Draft.objects.awaiting_review().get()
    address, brand = f"{DRAFTS}{draft.pk}/change/", draft.brands.split()[0]
    assert drafting.check(draft) == drafting.DraftReview([], [])

    page = send(admin_client, address, "draft", switch_questions=f"What beats {brand}?", accept="1")
    assert f"names the brand {brand}" in page.text
    assert (Industry.objects.count(), Brand.objects.count()) == (0, 0)
    assert Draft.objects.get().switch_questions == f"What beats {brand}?"

    send(admin_client, address, "draft", switch_questions=draft.switch_questions, accept="1")
    industry = Industry.objects.get(slug="kettles", scheduled=False)
    forms = [question.form for question in industry.current_questions().questions()]
    assert forms == ["need"] * 10 + ["brand"] * 10 + ["switch"] * 10
    assert Brand.objects.listed_in(industry).exclude(domain="").count() == 12
    assert (len(simulator.calls), Draft.objects.awaiting_review().count()) == (1, 0)


def test_a_model_s_bad_draft_shows_its_problems(simulator, editor):
    seeds = [
        {"name": "<b>Fernly</b>", "domain": "no such"},
        {"name": "Oakwell | a.example | Tea", "domain": ""},
    ]
    written = {"need": ["One\nline?"], "brand": ["x" * 600], "switch": ["Switch?"], "brands": seeds}
    simulator.structured = lambda title, prompt: json.dumps(written)
    draft = drafting.start_draft(name="Kettles", description="Kettles.")
    make_calls()
    page = editor.get(f"{DRAFTS}{draft.pk}/change/")
    too_long, no_domain = page.context["findings"].problems
    assert ("the limit is 500" in too_long, no_domain.startswith("Brands, line 1")) == (True, True)
    assert "<b>" not in page.text
    assert Draft.objects.get().brands.count("|") == 1


def test_a_failed_draft_says_why_and_can_be_written_by_hand(simulator, editor):
    simulator.fail("refusal")
    address = f"{DRAFTS}{drafting.start_draft(name='Kettles', description='Kettles.').pk}/change/"
    make_calls()
    assert "The model wrote nothing" in editor.get(address).text
    assert send(editor, address, "draft", again="1").status_code == 403  # an editor cannot spend
    page = send(editor, address, "draft", need_questions="Which kettle?", brands="Fernly")
    assert len(page.context["findings"].warnings) == 4  # the count, two forms and a domain


def test_a_failed_draft_can_be_tried_again_once(simulator, admin_client):
    write, simulator.structured = simulator.structured, lambda title, prompt: "{}"
    address = f"{DRAFTS}{drafting.start_draft(name='Kettles', description='Kettles.').pk}/change/"
    make_calls()
    simulator.structured, page = write, admin_client.get(address)
    assert 'value="Try again"' in page.text
    for _ in range(2):
        admin_client.post(address, filled(page, "draft") | {"again": "1"})
    make_calls()
    draft = Draft.objects.awaiting_review().get()
    assert (draft.failure, len(draft.need_questions.splitlines()), Batch.objects.count()) == ("", 10, 2)
    assert "Try again" not in admin_client.get(address).text


def test_a_draft_needs_a_key_and_never_replaces_an_industry(teas, admin_client, settings):
    page = send(admin_client, f"{DRAFTS}add/", "start", name="TEAS", description="Tea.")
    assert "already an industry called Teas" in page.text
    settings.VENDOR_KEYS = dict.fromkeys(settings.VENDOR_KEYS, "")
    assert "nothing can be drafted" in admin_client.get(f"{DRAFTS}add/").text
    assert not Batch.objects.exists()


def test_a_second_click_buys_no_second_draft(simulator, admin_client):
    form = filled(admin_client.get(f"{DRAFTS}add/"), "start") | {"description": "For the kitchen."}
    for name in ("Kettles", "Kettles", "Mugs"):
        admin_client.post(f"{DRAFTS}add/", form | {"name": name})
    assert sorted(Draft.objects.values_list("name", flat=True)) == ["Kettles", "Mugs"]
    assert Batch.objects.count() == 2


def test_a_clients_industry_keeps_only_its_slug_from_a_draft(simulator, admin_client):
    client = make_private("fernly")
    with audience.of(client):
        edit_catalog(SaveIndustry(client, {"name": "Coffee"}))
    page = send(admin_client, f"{DRAFTS}add/", "start", name="Fernly", description="Beans.")
    assert "Choose another name" in page.text
    send(admin_client, f"{DRAFTS}add/", "start", name="Coffee", description="Beans.")
    make_calls()
    industry = drafting.accept_draft(draft=Draft.objects.get())
    assert (industry.slug, industry.private, client.questions.count()) == ("coffee", False, 3)
