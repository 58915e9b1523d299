from datetime import UTC, datetime

import pytest
from django.core.management import call_command
from django.db import IntegrityError, transaction

from index.catalog import edits
from index.errors import UserError
from index.method.verify import verify
from index.models import (
    Answer,
    Brand,
    Industry,
    Mention,
    PanelMember,
    Question,
    QuestionSetItem,
    Result,
    RosterEntry,
    Window,
)
from index.windows.bundles import bundle_json
from index.windows.exports import window_data
from index.windows.publishing import publish
from tests.catalog import edit_catalog
from tests.factories import FIRST_DAY, make_industry, make_window
from tests.shared_rows import built_once

pytestmark = pytest.mark.django_db
TEXTS = {"chatgpt": ["Oakwell, then Fernly.", "Fernly.", "Nothing."]}


@built_once
def industry():
    return make_industry()


def figures(window, field):
    return {row["brand"]: row[field] for row in window_data(window)["ranking"]}


def notices(window):
    return [(notice["kind"], notice["text"]) for notice in window.notices]


def test_each_verdict_has_its_list_and_all_take_a_place(industry):
    verdicts = {"Oakwell": "not_shopify", "Mossgrove": "unreachable"}
    data = window_data(make_window(industry, {"chatgpt": ["Oakwell, Mossgrove, Fernly"]}, verdicts=verdicts))
    assert [(row["brand"], row["rank"], row["average_position"]) for row in data["ranking"]] == [
        ("Fernly", 1, 3.0)
    ]
    assert data["not_on_shopify"] == [{"brand": "Oakwell", "slug": "oakwell", "mentions": 1}]
    assert data["awaiting_check"] == [{"brand": "Mossgrove", "slug": "mossgrove", "mentions": 1}]


def test_an_open_industry_ranks_every_brand():
    window = make_window(make_industry(open=True), TEXTS, verdicts={"Fernly": "", "Oakwell": "not_shopify"})
    assert figures(window, "rank") == {"Fernly": 1, "Oakwell": 2, "Mossgrove": None}


def test_an_override_beats_the_check(industry):
    Brand.objects.filter(name="Fernly").update(verdict_override="shopify", override_reason="Its checkout is.")
    assert figures(make_window(industry, TEXTS, verdicts={"Fernly": "unreachable"}), "rank")["Fernly"] == 1


def test_movement_is_positive_upwards_and_needs_both_ranks(industry):
    make_window(industry, {"chatgpt": ["Oakwell Fernly", "Oakwell", ""]})
    window = make_window(industry, {"chatgpt": ["Fernly", "Fernly Mossgrove", "None"]})
    assert figures(window, "movement") == {"Fernly": 1, "Mossgrove": None, "Oakwell": None}
    assert window.dropped == [{"brand": "Oakwell", "slug": "oakwell", "previous_rank": 1}]
    assert list(Window.objects.current()) == [window]


def test_a_second_window_of_a_day_is_numbered(industry):
    keys = [make_window(industry, TEXTS, at=FIRST_DAY).key for _ in range(3)]
    assert keys == ["2026-03-02", "2026-03-02-2", "2026-03-02-3"]


def test_the_date_is_the_utc_day_wherever_the_server_is(industry, settings):
    settings.TIME_ZONE = "America/Denver"
    assert (
        make_window(industry, TEXTS, at=datetime.fromisoformat("2026-03-01T18:30-07:00")).key == "2026-03-02"
    )


def test_a_window_may_not_predate_the_latest(industry):
    make_window(industry, TEXTS)
    with pytest.raises(UserError, match="predate"):
        make_window(industry, TEXTS, at=datetime(2026, 3, 1, tzinfo=UTC))


def test_no_edit_reaches_a_window_once_it_is_locked(industry):
    window = make_window(industry, {"chatgpt": ["Frondly and Oakwell"]}, published=False)
    Brand.objects.get(name="Fernly").aliases.create(text="Frondly")
    Brand.objects.get(name="Oakwell").listings.all().delete()
    assert figures(publish(window=window), "mentions") == {"Oakwell": 1, "Fernly": 0, "Mossgrove": 0}


def test_a_window_publishes_once(industry):
    with pytest.raises(UserError, match="already published"):
        publish(window=make_window(industry, TEXTS))


def test_nothing_changed_means_no_notice(industry):
    make_window(industry, TEXTS)
    assert make_window(industry, TEXTS).notices == []


def test_a_changed_model_is_a_notice(industry):
    make_window(industry, TEXTS, model="sol-1")
    assert notices(make_window(industry, TEXTS, model="sol-2")) == [
        ("model", "ChatGPT’s model changed from sol-1 to sol-2.")
    ]


def test_changed_panel_questions_and_roster_are_notices(industry):
    make_window(industry, TEXTS)
    make_industry(brands=["Teasel"])
    edit_catalog(
        edits.SetQuestions(industry=industry, questions=[("Which tea suits need 1?", ""), ("A new one?", "")])
    )
    window = make_window(industry, {"gemini": ["Fernly"]}, verdicts={"Oakwell": "not_shopify"})
    assert notices(window) == [
        ("panel", "Gemini answered in this window, but not in the previous one."),
        ("panel", "ChatGPT answered in the previous window, but not in this one."),
        ("questions", "The questions changed to version 2: 1 added, 2 removed."),
        ("roster", "Teasel joined the roster."),
        ("roster", "The store verdict of Oakwell changed."),
    ]


def test_a_new_alias_is_a_notice_and_not_a_gain():
    industry = make_industry(questions=30)
    make_window(industry, {"chatgpt": ["Frondly"] * 30})
    Brand.objects.get(name="Fernly").aliases.create(text="Frondly")
    window = make_window(industry, {"chatgpt": ["Frondly and Oakwell"] * 30})
    assert figures(window, "change") == {"Fernly": "noise", "Oakwell": "up", "Mossgrove": "noise"}
    assert notices(window) == [("aliases", "The aliases or exceptions of Fernly changed.")]


def test_a_new_matcher_is_a_notice_and_earlier_answers_are_matched_again(industry, monkeypatch):
    with monkeypatch.context() as released:
        released.setattr("index.windows.publishing.MATCHER_VERSION", 1)
        make_window(industry, TEXTS)
    window = make_window(industry, TEXTS)
    assert [kind for kind, _ in notices(window)] == ["matcher"]
    assert set(figures(window, "change").values()) == {"noise"}


def test_a_window_opened_before_an_upgrade_keeps_its_matcher(industry):
    window = make_window(industry, {"chatgpt": ["We own two Fernlys and one Oakwell."]}, published=False)
    Window.objects.update(matcher_version=1)
    window = publish(window=window)
    assert window.matcher_version == 1
    assert [mention.text for mention in Mention.objects.all()] == ["Oakwell"]
    report = verify(bundle_json(window).encode())
    assert (report.differences, report.matcher_known) == ([], True)


def test_making_a_name_strict_is_a_notice_and_reaches_the_bundle(industry):
    make_window(industry, TEXTS)
    edit_catalog(edits.MakeStrict(brand=Brand.objects.get(name="Fernly"), text="Fernly"))
    window = make_window(industry, TEXTS)
    assert ("aliases", "We now count “Fernly” only when used as a name.") in notices(window)
    report = verify(bundle_json(window).encode())
    assert report.differences == []
    assert [entry.slug for entry in report.bundle.roster if entry.aliases[0].strict] == ["fernly"]


def _copy(row, **changes):
    row.pk, row._state.adding = None, True
    for name, value in changes.items():
        setattr(row, name, value)
    row.save()


ATTEMPTS = {
    "edit the window": lambda: Window.objects.update(answer_count=9),
    "unpublish it": lambda: Window.objects.update(status="held", published_at=None),
    "save it": lambda: Window.objects.get().save(),
    "delete it": lambda: Window.objects.get().delete(),
    "edit a result": lambda: Result.objects.update(score=99),
    "delete a result": lambda: Result.objects.first().delete(),
    "edit the roster": lambda: RosterEntry.objects.update(name="Other"),
    "add to the roster": lambda: _copy(
        RosterEntry.objects.first(), brand=Brand.objects.create(slug="x", name="X")
    ),
    "edit the panel": lambda: PanelMember.objects.update(answer_count=1),
    "edit an answer": lambda: Answer.objects.update(text="Mossgrove"),
    "edit a hash while purging": lambda: Answer.objects.update(text="", citations=[], raw=None, sha256="0"),
    "delete an answer": lambda: Answer.objects.filter(mentions=None).delete(),
    "edit a mention": lambda: Mention.objects.update(doubtful=True),
    "delete a mention": lambda: Mention.objects.all().delete(),
    "add a mention": lambda: _copy(Mention.objects.first(), answer=Answer.objects.get(mentions=None)),
    "reword a question": lambda: Question.objects.filter(items__number=1).update(text="Other?"),
    "drop a question": lambda: QuestionSetItem.objects.first().delete(),
    "delete a brand": lambda: Brand.objects.first().delete(),
    "change a brand's slug": lambda: Brand.objects.filter(slug="fernly").update(slug="other"),
    "delete the industry": lambda: Industry.objects.get().delete(),
}


@pytest.mark.parametrize("attempt", ATTEMPTS)
def test_a_published_window_cannot_be_changed(industry, attempt):
    make_window(industry, TEXTS)
    with (
        pytest.raises(IntegrityError, match=r"published window|permanent|new version|protected"),
        transaction.atomic(),
    ):
        ATTEMPTS[attempt]()


def test_renaming_a_brand_leaves_its_windows_alone(industry):
    window = make_window(industry, TEXTS)
    before = window_data(window)
    Brand.objects.filter(slug="fernly").update(name="Frondly", domain="other.example")
    assert window_data(Window.objects.get()) == before


@pytest.mark.parametrize(
    "attempt",
    [
        lambda: _copy(Window.objects.get(), key="another"),
        lambda: _copy(Answer.objects.first()),
        lambda: Window.objects.update(status="published"),
        lambda: Brand.objects.update(verdict_override="shopify"),
    ],
    ids=[
        "two unfinished windows",
        "two answers to an ask",
        "published with no time",
        "override with no reason",
    ],
)
def test_the_database_holds_the_invariants(industry, attempt):
    make_window(industry, TEXTS, published=False)
    with pytest.raises(IntegrityError), transaction.atomic():
        attempt()


def test_the_migrations_match_the_models():
    call_command("makemigrations", "--check", "--dry-run")
